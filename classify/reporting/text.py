"""Users' text, made safe to print."""


def printable(text: str) -> str:
    """The text on one line, with control characters escaped so that a terminal obeys none."""
    return "".join(
        letter if letter.isprintable() else letter.encode("unicode_escape").decode()
        for letter in text
    )
