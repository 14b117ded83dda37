"""Recognise amounts and times that are written for people, in order to refuse them.

``1,234`` and ``Jan-24`` mean different things in different places, so nothing here parses.
"""

import re
from typing import NoReturn

FEW_ODD_CELLS = 3
_MAX_UNITS = 5  # more are the letters of a code, as in the postcode 1012 AB
_IF_LABELS = 'If these are labels, put a word before each, as with "label " + column.'

_SYMBOLS = r"$£¥\u20a0-\u20bf"
_CURRENCY = rf"(?:[A-Z]{{0,2}}[{_SYMBOLS}]|USD|EUR|GBP|CHF|JPY|INR)"
_ABBREVIATION = r"[A-Za-z]{1,3}\.?(?= -?\d+[.,]\d)"  # kr 12,50, but not the ticket PC 17599
_SIGNS = r"[-+\u2212\u2013('<>≤≥~= ]{0,3}"
_GROUPED = r"[1-9]\d{0,2}(?P<mark>[,.'\u2019\s])(?:\d{3}(?P=mark)|\d\d,)*\d{3}"
_DIGITS = (
    rf"(?:{_GROUPED}(?:(?!(?P=mark))[.,]\d+)?|(?:0|[1-9]\d*)(?:[.,]\d+)?|[.,]\d+)(?:[eE][-+]?\d+)?"
)
# A capitalised second word makes an address: 12 Main St.
_UNIT = rf"""\s?(?:[^\W\d_]|[%‰°"/.{_SYMBOLS}]| (?![A-Z][a-z])){{1,20}}[23]?"""
_SEAT = r"\d+(?:[a-f]|(?![KM]$|[KMGT]B$)[A-Z]+)$"  # or a house, or an ID; but 12K is an amount
_AMOUNT = (
    rf"(?!{_SEAT}){_SIGNS}(?P<prefix>{_CURRENCY}|{_ABBREVIATION})?\s?{_SIGNS}{_DIGITS}"
    rf"(?P<unit>(?![/.]){_UNIT})?[-)]?"
)

YEAR = r"(?:1[5-9]|2[01]|99)\d\d"
WEEKDAY = r"(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?,? "
MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
# A month in another language, a month with its day or its year, and a duration in units.
_TIME = (
    rf"\d\d?\.? [^\W\d]{{3,9}}\.? {YEAR}(?:,? [\d:]+)?|{MONTH}[- ]\d\d"
    r"|\d{1,3} ?[dhm][a-z]*(?: \d\d? ?[hms][a-z]*){1,3}"
)

_as_amount = re.compile(_AMOUNT).fullmatch
_as_time = re.compile(_TIME).fullmatch
_is_like_a_phone_number = re.compile(r"\+?\d{3}(?:[ .]\d{3})+").fullmatch
# Most names fail this at once. It lets through all that might be parsed or refused.
may_be_value = re.compile(
    rf"\W*(?:{WEEKDAY})?(?:\d|{_CURRENCY}|{_ABBREVIATION}|{MONTH}[A-Za-z]{{0,6}}\W{{0,3}}\d)"
).match
is_gap_marker = re.compile(r"[\W0]*|#[A-Z].*|(?i:n\W?a\W?|nan|nat|null|none|missing)").fullmatch


class SpellingError(ValueError):
    """A column holds amounts or times in a spelling that is not read."""


def is_spelt_value(cell: str) -> bool:
    """Tell whether a cell looks like an amount or a time."""
    return bool(_as_amount(cell) or _as_time(cell))


def refuse_dates(label: str, doubt: str) -> NoReturn:
    """Raise for a column of dates or times that cannot be read with certainty."""
    raise SpellingError(
        f"{label} holds dates or times, but {doubt}. Parse it first, as with "
        "pandas.to_datetime(column, format=...), pandas.to_timedelta or polars' "
        f"str.to_datetime(format). {_IF_LABELS}"
    )


def refuse_spelt_values(unread: list[str], n_cells: int, label: str) -> None:
    """Raise if a column holds amounts or times, of which we would lose more than a stray.

    `unread` are those of its `n_cells` distinct cells that could not be parsed.
    """
    times = list(filter(_as_time, unread))
    amounts = list(filter(None, map(_as_amount, unread)))
    n_others = len(unread) - len(times) - len(amounts)
    if n_others > max(FEW_ODD_CELLS, n_cells / 5):
        return
    if len(times) > FEW_ODD_CELLS:
        refuse_dates(label, f"in a spelling that is not read, such as {times[0]!r}")
    if len({amount.group("prefix", "unit") for amount in amounts}) > _MAX_UNITS:
        return
    if len(unread) == n_cells and all(_is_like_a_phone_number(amount[0]) for amount in amounts):
        return  # amounts would not all begin with three digits
    # Even one 1,200 among smaller numbers is no stray: a gap would hide the largest value.
    telling = [amount for amount in amounts if "," in amount[0] or amount["mark"]]
    if telling or len(amounts) > FEW_ODD_CELLS:
        raise SpellingError(
            f"{label} holds numbers written with separators, signs or units, such as "
            f"{(telling or amounts)[0][0]!r}. Convert it to numbers first: pass thousands= and "
            "decimal= to pandas.read_csv, or decimal_comma= to polars', or remove the extra "
            f"characters with str.replace and cast the rest. {_IF_LABELS}"
        )
