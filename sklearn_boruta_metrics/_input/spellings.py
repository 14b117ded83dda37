"""Recognise amounts and times that are written for people, in order to refuse them.

``1,234`` and ``01/02/2024`` mean different things in different places, so nothing here parses.
"""

import re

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

_DAY = r"(?:[0-2]?\d|3[01])"
_YEAR = r"(?:1[89]|20)\d\d"
_MONTH = (
    r"(?i:(?:jan|febr?)(?:uary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|(?:sept?|nov|dec)(?:ember)?|oct(?:ober)?)\.?"
)
_WEEKDAY = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},? )?"
_DATE = (
    rf"{_YEAR}(?:[-/.]{_DAY}[-/.]{_DAY}|年{_DAY}月{_DAY}日)|{_DAY}[-/.] ?{_DAY}[-/.] ?{_YEAR}"
    rf"|{_DAY}[-/]{_DAY}[-/]\d\d|[0-3]\d\.[01]\d\.\d\d|{_DAY}\.? [^\W\d]{{3,9}}\.? {_YEAR}"
    rf"|{_WEEKDAY}(?:{_DAY}[a-z]{{0,2}}[-/ ]?{_MONTH}|{_MONTH} +{_DAY}[a-z]{{0,2}})"
    rf",?[-/ ]?\d{{2,4}}|{_YEAR}[-/ ]{_MONTH}[-/ ]{_DAY}"
    rf"|{_MONTH}[- ](?:{_YEAR}|\d\d)|[01]?\d/{_YEAR}"
)
_CLOCK = r"\d{1,3}:[0-5]\d(?::[0-5]\d(?:[.,]\d+)?)?(?: ?[APap][Mm])?(?: ?[-+A-Z][\w:+/]{0,20})?"
_TIME = (
    rf"(?:{_DATE})(?:,?[ T:]{_CLOCK})?|{_WEEKDAY}{_MONTH} +{_DAY} {_CLOCK}(?: {_YEAR})?"
    rf"|(?:-?\d+ days?,? \+?)?{_CLOCK}|\d{{1,3}} ?[dhm][a-z]*(?: \d\d? ?[hms][a-z]*){{1,3}}"
)

_as_amount = re.compile(_AMOUNT).fullmatch
_as_time = re.compile(_TIME).fullmatch
_is_like_a_phone_number = re.compile(r"\+?\d{3}(?:[ .]\d{3})+").fullmatch
# Most names fail this at once. It lets through all that the patterns above might match.
may_be_value = re.compile(
    rf"\W*(?:\d|{_CURRENCY}|{_ABBREVIATION}|{_WEEKDAY}(?:{_MONTH}[- ]+\d|\d\d?\w{{0,2}} {_MONTH}))"
).match


class SpellingError(ValueError):
    """A column holds amounts or times in a spelling that is not read."""


def is_spelt_value(cell: str) -> bool:
    """Tell whether a cell looks like an amount or a time."""
    return bool(_as_amount(cell) or _as_time(cell))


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
        raise SpellingError(
            f"{label} holds dates or times in a spelling that may be ambiguous, such as "
            f"{times[0]!r}. Parse it first, as with pandas.to_datetime(column, format=...), "
            f"pandas.to_timedelta or polars' str.to_datetime(format). {_IF_LABELS}"
        )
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
