"""A source file, split into code and comments. Lines and columns count from 1, and columns count bytes."""

import re
from functools import cached_property, lru_cache
from itertools import accumulate
from pathlib import PurePosixPath

MAX_EXPRESSION_BYTES = 2_000

# A literal ends with its line at the latest, so that a stray quote misleads no further.
_LITERAL = rb""""(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+'"""
_SLASH_COMMENTS = re.compile(_LITERAL + rb"|//[^\n]*+|/\*.*?(?:\*/|\Z)", re.S)
_HASH_COMMENTS = re.compile(_LITERAL + rb"|#[^\n]*+", re.S)
_HASH_SUFFIXES = {".py", ".pyi", ".rb", ".sh", ".pl", ".pm", ".r", ".jl", ".ex", ".exs", ".toml", ".yml", ".yaml"}
_PUNCTUATION = re.compile(_LITERAL + rb"|[][(){};,]", re.S)
_BLANKS = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))


class SourceCode:
    def __init__(self, text: bytes, lexer: re.Pattern[bytes]) -> None:
        self.text, self._lexer = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n"), lexer

    @cached_property
    def lines(self) -> list[bytes]:
        return self.text.splitlines()

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.lines)]

    @cached_property
    def comments(self) -> list[tuple[int, int]]:
        """Where each starts and ends."""
        return [match.span() for match in self._lexer.finditer(self.text) if match[0][0] not in b"\"'"]

    @cached_property
    def code(self) -> bytes:
        """The text with spaces in place of its comments."""
        code = bytearray(self.text)
        for start, end in self.comments:
            code[start:end] = code[start:end].translate(_BLANKS)
        return bytes(code)

    def has_line(self, line: int | None) -> bool:
        return line is not None and 1 <= line <= len(self.lines)

    def code_on(self, line: int) -> bytes:
        return self.code[self.line_starts[line - 1] : self.line_starts[line]].strip() if self.has_line(line) else b""

    def byte_column(self, line: int, column: int) -> int:
        """The column in bytes, of one in characters."""
        before = self.lines[line - 1].decode(errors="surrogateescape")[: column - 1]
        return len(before.encode(errors="surrogateescape")) + 1

    def character_column(self, line: int, column: int) -> int:
        before = self.lines[line - 1][: column - 1]
        return column - len(before) + len(before.decode("utf-8-sig", errors="replace"))

    def expression(self, line: int, column: int | None) -> tuple[int, int]:
        """The span from this place to the end of its call or subscript, on whatever line. With no column, the line."""
        start, end = self.line_starts[line - 1], self.line_starts[line] - 1
        if not column or start + column > end:
            return start, end
        start, depth = start + column - 1, 0
        for match in _PUNCTUATION.finditer(self.code, start, start + MAX_EXPRESSION_BYTES):
            mark = match[0]
            if not depth and mark in b";,{})]":
                return start, match.start()
            depth += (mark in b"([") - (mark in b")]")
            if not depth and mark in b")]":
                return start, match.end()
        return start, end


def source_code(name: str, text: bytes) -> SourceCode:
    return _shared(text, _HASH_COMMENTS if PurePosixPath(name).suffix.lower() in _HASH_SUFFIXES else _SLASH_COMMENTS)


_shared = lru_cache(maxsize=16)(SourceCode)  # each query of a job reads the same large files
