"""The source files that locations name. Only files under the source root are read, as reports get shared."""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import xxhash

from .triage import SourceCode, Span, source_code

if TYPE_CHECKING:
    from dyetrace.stages.witness import Place

CONTEXT_LINES = 2
MAX_LINE_LENGTH = 400


def relative_name(root: Path, name: str) -> str:
    """A location's file as reports write it: relative to the root, with forward slashes."""
    return Path(os.path.relpath(root / name.replace("\\", "/"), root)).as_posix()


def read_source(root: Path, name: str) -> bytes | None:
    try:
        path = (root / relative_name(root, name)).resolve()
        return path.read_bytes() if path.is_relative_to(root.resolve()) and path.is_file() else None
    except (OSError, ValueError):
        return None


def source_digests(root: Path, names: Iterable[str]) -> dict[str, str]:
    """For each file, a digest of all that a report takes from it. A report is stale once one of them differs."""
    return {name: _digest(root, name, read_source(root, name)) for name in names}


def _digest(root: Path, name: str, text: bytes | None) -> str:
    shown = relative_name(root, name)
    return xxhash.xxh3_128_hexdigest(repr((shown, _outside_uri(root, shown))).encode() + (text or b""))


def _outside_uri(root: Path, shown: str) -> str | None:
    return Path(os.path.normpath(root.absolute() / shown)).as_uri() if shown.split("/")[0] == ".." else None


class SourceFiles:
    """Reads each file once, and notes the digest of what it read."""

    def __init__(self, root: Path, byte_columns: bool) -> None:
        self._root, self._byte_columns = root, byte_columns
        self._names: dict[str, str] = {}
        self._read: dict[str, SourceCode | None] = {}
        self.digests: dict[str, str] = {}
        self.outside: dict[str, str] = {}

    def placed(self, place: "Place") -> "Place":
        """The place with its file named from the root. The other methods take such places."""
        if not place.file:
            return place
        if place.file not in self._names:
            text = read_source(self._root, place.file)
            name = self._names[place.file] = relative_name(self._root, place.file)
            self.digests[place.file] = _digest(self._root, place.file, text)
            self._read[name] = None if text is None else source_code(name, text)
            if uri := _outside_uri(self._root, name):
                self.outside[name] = uri
        return replace(place, file=self._names[place.file])

    def source(self, place: "Place") -> SourceCode | None:
        """The place's file, if that can be read and has its line."""
        source = self._read.get(place.file or "")
        return source if source and source.has_line(place.line) else None

    def span(self, place: "Place") -> Span | None:
        """The code at the place."""
        if not (source := self.source(place)) or not place.line:
            return None
        column = (
            source.byte_column(place.line, place.column) if place.column and not self._byte_columns else place.column
        )
        return source, *source.expression(place.line, column)

    def in_characters(self, place: "Place") -> "Place":
        """A compiler's columns count bytes, and SARIF's cannot."""
        if self._byte_columns and place.line and place.column and (source := self.source(place)):
            return replace(place, column=source.character_column(place.line, place.column))
        return place

    def last_line(self, place: "Place") -> int | None:
        """Of the code at the place, if that goes on past its first."""
        span = self.span(place)
        more = span[0].code[span[1] : span[2]].rstrip().count(b"\n") if span else 0
        return (place.line or 0) + more if more else None

    def lines_near(self, places: Iterable[tuple["Place", int | None]]) -> dict[str, dict[str, str]]:
        """By file and line number, around places with their last lines. A file that cannot be read is left out."""
        wanted: dict[str, dict[int, int]] = defaultdict(dict)  # the column to show of each line
        for place, last in places:
            if place.file and place.line:
                for line in range(place.line - CONTEXT_LINES, (last or place.line) + CONTEXT_LINES + 1):
                    wanted[place.file].setdefault(line, 0)
                wanted[place.file][place.line] = max(wanted[place.file][place.line], place.column or 0)
        return {
            name: {
                str(line): _excerpt(source.lines[line - 1].decode("utf-8-sig", errors="replace"), column)
                for line, column in sorted(columns.items())
                if source.has_line(line)
            }
            for name, columns in sorted(wanted.items())
            if (source := self._read[name])
        }


def _excerpt(line: str, column: int) -> str:
    """Of a long line, the part around the column, with a mark at each cut."""
    start = max(min(column - MAX_LINE_LENGTH // 2, len(line) - MAX_LINE_LENGTH), 0)
    rest = len(line) - start - MAX_LINE_LENGTH
    before, after = f"[{start:,} characters] … " * (start > 0), f" … [{rest:,} more characters]" * (rest > 0)
    return before + line[start : start + MAX_LINE_LENGTH] + after
