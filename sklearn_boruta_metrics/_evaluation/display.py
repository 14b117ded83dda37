"""Show a report as a table, in a terminal or a notebook."""

import html
import math
import shutil
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from .._support.text import printable

_DIGITS = 4
_GAP = "  "


class ReportTable(NamedTuple):
    """Rows of cells, of which the first is the row's label, and notes to go below them."""

    header: list[list[Any]]
    body: list[list[Any]]
    notes: list[str]


class DisplayMixin:
    """Gives a report its text and HTML forms, both from the `ReportTable` of its `_table`."""

    def _table(self) -> ReportTable:
        raise NotImplementedError

    def __repr__(self) -> str:
        header, body, notes = self._table()
        labels, *columns = (
            list(map(printable, cells)) for cells in zip(*header, *body, strict=True)
        )
        margin = [label.ljust(max(map(len, labels))) for label in labels]
        room = shutil.get_terminal_size(fallback=(120, 24)).columns
        blocks = [margin]
        for cells in columns:
            width = max(map(len, cells))
            if blocks[-1] is not margin and len(blocks[-1][0]) + len(_GAP) + width > room:
                blocks.append(margin)
            pairs = zip(blocks[-1], cells, strict=True)
            blocks[-1] = [line + _GAP + cell.rjust(width) for line, cell in pairs]
        table = "\n\n".join("\n".join(map(str.rstrip, block)) for block in blocks)
        return "\n".join([table, *map(printable, notes)])

    def _repr_html_(self) -> str:
        header, body, notes = self._table()
        head = "".join(f"<tr>{_tagged('th', row)}</tr>" for row in header)
        rows = "".join(f"<tr>{_tagged('th', row[:1])}{_tagged('td', row[1:])}</tr>" for row in body)
        # The classes keep MathJax from reading a name with dollar signs as a formula.
        return (
            '<div class="tex2jax_ignore mathjax_ignore"><table style="white-space: nowrap">'
            f"<thead>{head}</thead><tbody>{rows}</tbody></table>{_tagged('p', notes)}</div>"
        )


def numbers(*values: float) -> list[str]:
    """Format values to the same decimal place, with four digits in the largest."""
    largest = max((abs(value) for value in values if math.isfinite(value)), default=0)
    rounded = float(f"{largest:.{_DIGITS}g}")  # so that 0.99999 has the digits of 1
    if rounded == 0:
        pattern = "z.0f"
    elif 1e-4 <= rounded < 1e15:
        pattern = f"z,.{max(_DIGITS - 1 - math.floor(math.log10(rounded)), 0)}f"
    else:
        pattern = f".{_DIGITS - 1}e"
    return ["-" if math.isnan(value) else format(value, pattern) for value in values]


def with_interval(value: float, low: float, high: float) -> list[str]:
    """Format a value and its interval, which is blank if it is missing."""
    text, *ends = numbers(value, low, high)
    return [text, "" if math.isnan(low) else f"[{', '.join(ends)}]"]


def percent(level: float) -> str:
    """Format a confidence level."""
    return f"{100 * level:g}%"


def metric_header(metrics: Iterable[str], fractions: frozenset[str]) -> list[list[str]]:
    """Return the header of a table with a column per metric."""
    names = list(metrics)
    units = ["fraction" if name in fractions else "" for name in names]
    return [["", *names], ["", *units]] if any(units) else [["", *names]]


def footnotes(reasons_by_model: Mapping[Any, Mapping[str, str]]) -> list[str]:
    """Return each distinct reason once, naming the models unless it holds for all."""
    models_by_reason: dict[str, dict[Any, None]] = {}
    for name, reasons in reasons_by_model.items():
        for reason in reasons.values():
            models_by_reason.setdefault(reason, {})[name] = None
    return [
        f"- {reason}"
        if len(models) == len(reasons_by_model)
        else f"- {', '.join(map(str, models))}: {reason}"
        for reason, models in models_by_reason.items()
    ]


def _tagged(tag: str, texts: Iterable[Any]) -> str:
    return "".join(f"<{tag}>{html.escape(printable(text))}</{tag}>" for text in texts)
