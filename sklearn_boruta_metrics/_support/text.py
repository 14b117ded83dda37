"""Make a user's label safe to show."""


def printable(label: object) -> str:
    """Return the label as one line, with no control characters for a terminal to obey."""
    return "".join(letter if letter.isprintable() else " " for letter in str(label))
