"""Finds the lines of the keys in a TOML text. tomllib keeps no positions, so it is given one statement at a time."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

KeyPath = Sequence[str | int]
Key = tuple[str | int, ...]

MAX_DEPTH = 32

# Strings and comments are matched only to be passed over. tomllib refuses one that is never closed.
MARK = re.compile(
    r"""  "{3} (?: [^"\\] | \\. | "(?!"") )* "{0,5}  |  " (?: [^"\\\n] | \\. )* "?
        | '{3} (?: [^'] | '(?!'') )* '{0,5}         |  ' [^'\n]* '?
        | \# [^\n]*  |  (?P<mark> [][{}.,\n] )""",
    re.VERBOSE | re.DOTALL,
)


class KeyLines:
    def __init__(self, text: str) -> None:
        self._lines: dict[Key, int] = {}
        self._lengths: Counter[Key] = Counter()  # of the arrays of tables
        table: Key = ()
        for line, statement, value in _statements(text):
            keys = list(_keys(value))
            if statement.startswith("["):
                table = self._enter(keys[-1], is_array=statement.startswith("[["))
            for key in [table] if statement.startswith("[") else [(*table, *key) for key in keys]:
                self._lines.setdefault(_without_firsts(key), line)

    def _enter(self, header: Key, is_array: bool) -> Key:
        """A name in a header stands for the latest table of that array."""
        table: Key = ()
        for depth, name in enumerate(header, 1):
            table = (*table, name)
            self._lengths[table] += is_array and depth == len(header)
            if self._lengths[table]:
                table = (*table, self._lengths[table] - 1)
        return table

    def line_of(self, path: KeyPath) -> int | None:
        """The line that sets `path`, or else the longest prefix of it that the text has."""
        key = _without_firsts(path)
        return next((self._lines[key[:end]] for end in range(len(key), 0, -1) if key[:end] in self._lines), None)


def line_nested_too_deeply(text: str) -> int | None:
    """Call this before tomllib, which recurses on brackets, and takes quadratic memory for a key of many dots."""
    return next((text.count("\n", 0, end) + 1 for _, end, depth in _marks(text) if depth > MAX_DEPTH), None)


def _marks(text: str) -> Iterator[tuple[str, int, int]]:
    """Each mark, where it ends, and how many brackets and dots the text after it is within."""
    opened, depth = [0], 0
    for match in MARK.finditer(text):
        mark = match["mark"]
        if not mark:
            continue
        if mark in "]}" and len(opened) > 1:
            opened.pop()
        depth = depth + 1 if mark in "[{." else opened[-1]
        if mark in "[{":
            opened.append(depth)
        yield mark, match.end(), depth


def _statements(text: str) -> Iterator[tuple[int, str, dict[str, Any]]]:
    start, line = 0, 1
    for end in [*(end for mark, end, depth in _marks(text) if mark == "\n" and not depth), len(text)]:
        if value := tomllib.loads(text[start:end]):
            yield line, text[start:end].lstrip(), value
        start, line = end, line + text.count("\n", start, end)


def _keys(value: Any) -> Iterator[Key]:
    for name, inner in value.items() if isinstance(value, dict) else ():
        yield (name,)
        yield from ((name, *key) for key in _keys(inner))


def _without_firsts(path: KeyPath) -> Key:
    """A lone value stands for a list of one, so the index 0 is dropped."""
    return tuple(step for step in path if step != 0)
