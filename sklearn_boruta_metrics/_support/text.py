"""Make a user's label safe to show."""


def printable(label: object) -> str:
    """Return the label as one line, with no control characters for a terminal to obey."""
    return "".join(letter if letter.isprintable() else " " for letter in str(label))


def short_label(label: object, longest: int = 32) -> str:
    """Keep both ends of a long label, since columns often differ only in a suffix."""
    text, half = printable(label), longest // 2
    return text if len(text) <= longest else f"{text[: half - 1]}…{text[-half:]}"
