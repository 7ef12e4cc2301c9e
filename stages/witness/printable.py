"""Users' text, made harmless for a terminal."""


def printable(text: str) -> str:
    """Escape sequences, line breaks and bidirectional overrides are spelled out instead of obeyed."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
