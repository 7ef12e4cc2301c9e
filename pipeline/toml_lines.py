"""Finds the line of a key in a TOML text, for messages. tomllib keeps no positions, so it is asked about prefixes."""

import re
import tomllib
from collections.abc import Sequence
from typing import Any

KeyPath = Sequence[str | int]
MAY_START_A_STATEMENT = re.compile(r"""^[ \t]*(\[\[?[\w."' -]+\]\]?[ \t]*(#.*)?\r?$|[\w."' -]+=)""", re.MULTILINE)


def line_of(text: str, path: KeyPath) -> int | None:
    """The line of the statement that sets `path`, or else the most of it that the text has."""
    starts = [match.start() for match in MAY_START_A_STATEMENT.finditer(text)]
    line, deepest, statement = None, 0, 0
    for end in [*starts, len(text)]:
        try:
            depth = _depth(tomllib.loads(text[:end]), path)
        except tomllib.TOMLDecodeError:
            continue  # inside a value of several lines
        if depth > deepest:
            line, deepest = text.count("\n", 0, statement) + 1, depth
        if deepest == len(path):
            break
        statement = end
    return line


def _depth(value: Any, path: KeyPath) -> int:
    """How many steps of the path lead somewhere."""
    for depth, step in enumerate(path):
        if step == 0 and not isinstance(value, list):
            continue  # a lone value stands for a list of one
        try:
            value = value[step]
        except (KeyError, IndexError, TypeError):
            return depth
    return len(path)
