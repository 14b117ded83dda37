"""The folders are the layers that docs/architecture.md lists, and no import runs upward."""

import ast
import re
from importlib.util import resolve_name
from pathlib import Path

import sklearn_boruta_metrics

PACKAGE = Path(sklearn_boruta_metrics.__file__).parent
PAGE = (Path(__file__).parents[1] / "docs" / "architecture.md").read_text("utf-8")
LAYERS = re.findall(r"^\| `(_\w+)(?:/|\.py)` \|", PAGE, re.MULTILINE)  # from the top down


def test_the_page_lists_every_layer():
    found = {path.stem for path in PACKAGE.glob("_*") if not path.name.startswith("__")}
    assert sorted(LAYERS) == sorted(found)


def test_no_import_runs_upward():
    edges = set()
    for path in PACKAGE.rglob("*.py"):
        parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level and parts[1] != "__init__":
                name = resolve_name("." * node.level + (node.module or ""), ".".join(parts[:-1]))
                edges.add((parts[1], name.split(".")[1]))
    assert ("_selector", "_boruta") in edges
    assert not {(a, b) for a, b in edges if LAYERS.index(a) > LAYERS.index(b)}
