"""Finds the lines of the keys in a TOML text. tomllib keeps no positions, so it is given one statement at a time."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

KeyPath = Sequence[str | int]
Key = tuple[str | int, ...]

MAY_START_A_STATEMENT = re.compile(r"""^[ \t]*(\[[^,\n]*\][ \t]*(#.*)?\r?$|[\w"'-][^=\n]*=)""", re.MULTILINE)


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
        """Of the statement that sets `path`, or else the most of it that the text has."""
        key = _without_firsts(path)
        return next((self._lines[key[:end]] for end in range(len(key), 0, -1) if key[:end] in self._lines), None)


def _statements(text: str) -> Iterator[tuple[int, str, dict[str, Any]]]:
    start, line = 0, 1
    for end in [*(match.start() for match in MAY_START_A_STATEMENT.finditer(text)), len(text)]:
        try:
            value = tomllib.loads(text[start:end])
        except tomllib.TOMLDecodeError:
            continue  # inside a value of several lines
        if value:
            yield line, text[start:end].lstrip(), value
        start, line = end, line + text.count("\n", start, end)


def _keys(value: Any) -> Iterator[Key]:
    for name, inner in value.items() if isinstance(value, dict) else ():
        yield (name,)
        yield from ((name, *key) for key in _keys(inner))


def _without_firsts(path: KeyPath) -> Key:
    """A lone value stands for a list of one, so item 0 goes without saying."""
    return tuple(step for step in path if step != 0)
