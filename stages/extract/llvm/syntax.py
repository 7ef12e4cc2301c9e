"""The words and types of LLVM's text form, as llvmlite prints it whichever clang made the module."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from dyetrace.stages.extract.ir import UNBOUNDED, written

Words = list[str]
NAME = r'(?:[-\w$.]+|"[^"]*")'

_NESTED = re.compile(r'["(\[{<]')
_PUNCTUATION = re.compile(r'"[^"]*"|\([^"()]*\)|[(\[{<)\]}> ]|, ')
_DEPTH = dict.fromkeys("([{<", 1) | dict.fromkeys(")]}>", -1)
_MOST_UNROLLED = 8  # elements of an array, or words of a union, that a copy keeps apart
# Models take these C++ classes for arrays of characters. The fields of the library's others count as part of the
# program's field that holds them.
_HOLDS_TEXT = re.compile(r"std::(string|\w*stream|filesystem::path)")
_OF_THE_LIBRARY = re.compile(r"(std|__gnu_cxx)::(?!pair$)")
_FLOAT_BYTES = {"half": 2, "bfloat": 2, "float": 4, "double": 8, "x86_fp80": 10, "fp128": 16, "ppc_fp128": 16}


def split(text: str) -> list[Words]:
    """The parts between commas, each as its words. Whatever stands in brackets or quotes stays within one word."""
    if not _NESTED.search(text):
        return [part.split() for part in text.split(", ")] if text else []
    parts: list[Words] = [[]]
    depth = start = 0
    for match in _PUNCTUATION.finditer(text):
        mark = match[0]
        if mark in _DEPTH:
            depth += _DEPTH[mark]
        elif depth == 0 and mark in ", ":
            parts[-1].append(text[start : match.start()])
            start = match.end()
            if mark == ", ":
                parts.append([])
    parts[-1].append(text[start:])
    return parts


def inside(word: str) -> list[Words]:
    """The parts within a word's outer brackets."""
    width = 2 if word.startswith("<{") else 1
    return split(word[width:-width].strip())


def pointee_size(words: Words) -> int:
    """The size of what a C++ reference with these attributes refers to, or 0."""
    return next((int(word[16:-1]) for word in words if word.startswith("dereferenceable(")), 0)


def unescape(text: str) -> str:
    """The text of a quoted name or string."""
    if "\\" not in text:
        return text.strip('"')
    raw = re.sub(rb"\\([0-9A-Fa-f]{2}|\\)", lambda m: b"\\" if m[1] == b"\\" else bytes([int(m[1], 16)]), text.encode())
    return raw.strip(b'"').decode(errors="replace")


class Repeat(NamedTuple):
    """An array of structs."""

    start: int
    size: int
    stride: int


class Leaf(NamedTuple):
    """A part of a type that is copied as one."""

    start: int
    type: "Type"
    field: str
    repeat: Repeat | None = None  # if so, `start` is within each element


@dataclass(eq=False)
class Type:
    kind: Literal["pointer", "number", "array", "struct", "union"]
    size: int
    alignment: int
    members: list["Type"] = field(default_factory=list)  # of an array: its element
    offsets: list[int] = field(default_factory=list)
    tag: str = ""  # of a struct that the C program declares; the same in every file
    name: str = ""
    points: bool = True  # False for a number that cannot hold an address

    def __post_init__(self) -> None:
        self.is_scalar = self.kind in ("pointer", "number")

    def element(self) -> "Type":
        """What is left without the arrays around it."""
        return self.members[0].element() if self.kind == "array" else self

    def field_at(self, index: int) -> str:
        return self.tag and f"{self.tag}+{self.offsets[index]}"

    def array_size(self) -> int:
        """An array of no or one element goes on behind its declared end."""
        return self.size if self.size > self.members[0].size else UNBOUNDED

    def leaves(self, start: int = 0, outer: str = "", repeat: Repeat | None = None) -> Iterator[Leaf]:
        inner = self.members[0] if self.members else self
        if self.kind == "struct":
            for index, (member, offset) in enumerate(zip(self.members, self.offsets, strict=True)):
                if member.size:
                    yield from member.leaves(start + offset, self.field_at(index) or outer, repeat)
        elif self.kind == "array" and inner.kind != "number" and 0 < self.size <= _MOST_UNROLLED * inner.size:
            for offset in range(0, self.size, inner.size):
                yield from inner.leaves(start + offset, outer, repeat)
        elif self.kind == "array" and inner.kind == "struct" and not repeat:
            yield from inner.leaves(0, outer, Repeat(start, self.size, inner.size))
        elif self.kind == "union" and 4 <= self.alignment < self.size <= _MOST_UNROLLED * self.alignment:
            word = Type("pointer", self.alignment, self.alignment)
            yield from (Leaf(start + offset, word, outer, repeat) for offset in range(0, self.size, word.size))
        else:
            yield Leaf(start, self, outer, repeat)

    def registers(self, start: int = 0) -> list[tuple[int, "Type"]]:
        """The scalars of a value of this type, each with its offset."""
        if self.is_scalar:
            return [(start, self)] if self.size else []
        if self.kind == "array":
            step = max(self.members[0].size, 1)
            return [part for at in range(0, self.size, step) for part in self.members[0].registers(start + at)]
        return [
            part for member, at in zip(self.members, self.offsets, strict=True) for part in member.registers(start + at)
        ]


class Types(dict[str, Type]):
    """One module's types, by their text."""

    def __init__(self, definitions: dict[str, str], layout: str) -> None:
        """`layout` is the module's data layout. LLVM aligns an i64 to 32 bits unless that says otherwise."""
        self._definitions = definitions
        given = dict(re.findall(r"(?:^|-)([if]\d+|p)0??:(\d+)", "i64:32-" * bool(layout) + layout))
        pointer_bytes = int(given.pop("p", 64)) // 8
        self._alignments = {name: int(bits) // 8 for name, bits in given.items()}
        self.pointer = Type("pointer", pointer_bytes, pointer_bytes)
        self["ptr"] = self.pointer

    def __missing__(self, text: str) -> Type:
        self[text] = self._parse(text)
        return self[text]

    def of_class(self, name: str) -> Type | None:
        """By its name in C++. The IR does not tell the instances of a template apart."""
        words = (f"%{quote}{keyword}.{name}{quote}" for keyword in ("struct", "class") for quote in ("", '"'))
        return next((self[word] for word in words if word in self._definitions), None)

    def _parse(self, text: str) -> Type:
        if text in self._definitions:
            return self._named(unescape(text[1:]), self._definitions[text])
        if text.startswith(("{", "<{")):
            return self._struct(text)
        if text[0] in "[<":
            words = inside(text)[0]
            count, element = int(next(word for word in words if word.isdigit())), self[words[-1]]
            if text[0] == "<":  # a vector is one value
                return Type(element.kind, count * element.size, count * element.size, points=element.points)
            return Type("array", count * element.size, element.alignment, [element])
        size = (int(text[1:]) + 7) // 8 if re.fullmatch(r"i\d+", text) else _FLOAT_BYTES.get(text, 0)
        name = text if text[0] == "i" else "f80" if text == "x86_fp80" else f"f{8 * size}"
        alignment = self._alignments.get(name, 1 << max(size - 1, 0).bit_length())
        size = -(-size // alignment) * alignment if name == "f80" else size
        return Type("number", size, alignment, points=text[0] == "i" and size >= self.pointer.size)

    def _struct(self, text: str) -> Type:
        struct = Type("struct", 0, 1, [self[words[0]] for words in inside(text)])
        for member in struct.members:
            alignment = 1 if text[0] == "<" else member.alignment
            struct.offsets.append(-(-struct.size // alignment) * alignment)
            struct.size, struct.alignment = struct.offsets[-1] + member.size, max(struct.alignment, alignment)
        struct.size = -(-struct.size // struct.alignment) * struct.alignment
        return struct

    def _named(self, name: str, body: str) -> Type:
        struct = self._struct("{}" if body == "opaque" else body)
        keyword, _, struct.name = re.sub(r"(\.\d+|\.base)+$", "", name).partition(".")
        struct.name = written(struct.name or keyword)
        if _HOLDS_TEXT.fullmatch(struct.name) and struct.size:
            return Type("array", struct.size, struct.alignment, [self["i8"]])
        if keyword == "union":
            struct.kind = "union"
        elif not _OF_THE_LIBRARY.match(struct.name):
            # Clang numbers unnamed structs anew in each file, so only their layout tells them apart.
            layout = f"{struct.offsets}{[member.kind for member in struct.members]}"
            struct.tag = f"anon{zlib.crc32(layout.encode()):x}" if struct.name == "anon" else struct.name
        return struct
