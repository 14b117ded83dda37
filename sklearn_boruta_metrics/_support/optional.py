"""Import an optional dependency."""

import importlib
from typing import Any


def require(module: str, extra: str) -> Any:
    """Return the module, or say which extra installs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"This needs {module.partition('.')[0]}. Install it, or the extra that brings it: "
            f"sklearn_boruta_metrics[{extra}]."
        ) from error
