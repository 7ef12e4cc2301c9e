"""One file of IR, cut into its types, symbols, function bodies and debug information.

llvmlite reads the text and bitcode of any recent clang. Its API hides debug locations and initialisers, and is slow,
so the module is printed once, in the one form of llvmlite's own LLVM, and that text is read.
"""

import re
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from pathlib import Path

import llvmlite.binding as llvm

from dyetrace.stages.extract.clang import relative_to
from dyetrace.stages.extract.ir import Position, Program, Symbol
from dyetrace.stages.model import InputError

from .cxx_symbols import CxxSymbols, is_mangled
from .declarations import Declarations
from .syntax import NAME, Type, Types, Words, inside, split, unescape
from .version import BITCODE_MAGIC, refuse_newer

_LOCAL_LINKAGE = {"private", "internal"}
_WEAK_LINKAGE = {"weak", "weak_odr", "linkonce", "linkonce_odr", "common", "appending", "available_externally"}
_DISCARDABLE = {"linkonce_odr", "available_externally", *_LOCAL_LINKAGE}
_TYPE_INFO = ("@_ZTI", '@"_ZTI')
# On these systems the function has other arguments or flags than on Linux, and so a model of its own.
_BSD_VARIANTS = {"qsort_r": "apple", "getnameinfo": "apple|freebsd|netbsd|dragonfly|android|windows"}
_IFUNC = re.compile(rf"^(@{NAME}) = (.*?)\bifunc (.+?) (\(.*\)), ptr (@{NAME})", re.M)
_LOCATION = re.compile(r"!\d+ = !DILocation\(line: (\d+), column: (\d+), scope: (!\d+)")
_OLD_RANGE = re.compile(r", inrange (?=i\d)")  # a hint on vtables, which LLVM 19 no longer reads in this form
_HEADER = re.compile(rf"(@{NAME})(\(.*\))$")


@dataclass
class Variable:
    type: Type
    initializer: Words | None  # its type and value
    constant: bool


@dataclass
class Body:
    """A function that the file defines or declares."""

    word: str
    result: Words  # its attributes and type
    parameters: list[Words]
    node: str  # its debug information
    text: str  # empty for a declaration


def normalized_text(name: str, content: bytes) -> str:
    refuse_newer(name, content)
    context = llvm.create_context()  # in a shared one, LLVM would rename the structs of later modules
    try:
        if content.startswith(BITCODE_MAGIC):
            module = llvm.parse_bitcode(content, context)
        else:
            module = llvm.parse_assembly(_OLD_RANGE.sub(", ", content.decode("utf-8-sig")), context)
        with module:
            module.verify()
            return str(module)
    except (RuntimeError, UnicodeDecodeError) as error:
        cause = " ".join(str(error).replace("<string>:", "line ").splitlines()[:2])
        raise InputError(f"{name}: cannot be read as LLVM IR: {cause}") from None


def _through_resolver(name: str, linkage: str, result: str, listed: str, resolver: str) -> str:
    """An ifunc, as the text of a function that calls whatever its resolver returns."""
    parameters = ", ".join(f"{each[0]} %{at}" for at, each in enumerate(inside(listed)) if each[0] != "...")
    call = f"call {result} %chosen({parameters})"
    lines = [call, "ret void"] if result == "void" else [f"%result = {call}", f"ret {result} %result"]
    return (
        "\n  ".join([f"{linkage}{result} {name}({parameters}) {{", f"%chosen = call ptr {resolver}()", *lines]) + "\n}"
    )


@cache
def _attribute(key: str) -> re.Pattern[str]:
    return re.compile(rf'{key}: (?<=\b{key}: )("[^"]*"|[^,)]*)')  # a search for a literal start is the quickest


class Module:
    def __init__(self, name: str, text: str, root: Path) -> None:
        self.program, self.name, self._root = Program(), name, root
        # LLVM prints types and variables, then functions, then the nodes of metadata in the order of their numbers.
        code, first, rest = text.partition("\n!0 = ")
        self._metadata = (first[1:] + rest).split("\n")
        head, *functions = re.split(r"\nde(?:clare|fine) ", code)
        self.position = cache(self._position)
        self.string, self.range_of_table = cache(self._string), cache(self._range_of_table)
        self._scope_file = cache(lambda node: (file := self.attribute(node, "file")) and self._file(file))
        self._file = cache(self._file_name)
        target = dict(re.findall(r'^target (\w+) = "(.*)"', head, re.M))
        self._variants = {
            name for name, systems in _BSD_VARIANTS.items() if re.search(systems, target.get("triple", ""))
        }
        definitions = dict(re.findall(rf"^(%{NAME}) = type (.*)", head, re.M))
        self.types = Types(definitions, target.get("datalayout", ""))
        self.declared = Declarations(self.attribute, self._node)
        self.symbols: dict[str, Symbol] = {}
        self.variables: dict[str, Variable] = {}
        self.bodies: dict[str, Body] = {}
        self.roots: list[str] = []  # the symbols that count even if nothing names them
        self.used: list[str] = []  # the symbols that are to be read, in order; reading one may add more
        self._is_used: set[str] = set()
        self._parameters: dict[str, list[Words]] = {}
        self.cxx = CxxSymbols(self._parameters)
        for function in functions + [_through_resolver(*each) for each in _IFUNC.findall(head)]:
            header, _, lines = function.partition("\n")
            self._add_function(header.removesuffix(" {"), lines[: lines.find("\n}") + 1] * header.endswith("{"))
        for symbol, rest in re.findall(rf"^(@{NAME}) = (.*)", head, re.M):
            if symbol not in self.bodies:
                self._add_variable(symbol, split(rest))

    def use(self, word: str) -> Symbol:
        """C++ defines much that only the bodies of modelled functions name, so a symbol is read once it is used."""
        symbol = self.symbols[word]
        if word not in self._is_used:
            self._is_used.add(word)
            self.used.append(word)
            symbol.cxx_name = self.cxx.name(word).written if is_mangled(word) else symbol.cxx_name
        return symbol

    def declare(self, header: str) -> None:
        if next(_HEADER.finditer(header))[1] not in self.symbols:
            self._add_function(header, "")

    def start_of(self, body: Body) -> Position:
        return (self.position(body.node) if body.node else None) or Position(self.name, 1, 1)

    def is_library(self, body: Body) -> bool:
        """A program may define functions in `std` too, such as a hash."""
        at = self.position(body.node) if body.text and body.node else None
        return self.cxx.is_reserved(body.word) and (at is None or "/c++/" in at.file)

    def _string(self, word: str) -> str | None:
        """The text of a constant string. Any other constant that holds no address counts as an empty one."""
        if word.startswith(_TYPE_INFO):
            return ""
        variable = self.variables.get(word)
        if variable is None or not variable.constant or variable.initializer is None:
            return None
        value = variable.initializer[-1]
        if value.startswith('c"'):
            return unescape(value[1:]).partition("\0")[0]
        if variable.type.kind == "array" and variable.type.members[0].size == 4 and value.startswith("[i32 "):
            codes = takewhile(bool, map(int, re.findall(r"i32 (-?\d+)", value)))  # up to the NUL, as above
            return "".join(chr(code) if 0 <= code < 128 else "\N{REPLACEMENT CHARACTER}" for code in codes)
        return None if "@" in " ".join(variable.initializer) else ""

    def _range_of_table(self, word: str, element: str) -> tuple[int, int] | None:
        """The least and the largest number of a constant array that lists nothing but integers of this type."""
        variable = self.variables.get(word)
        listed = variable.initializer[-1] if variable and variable.initializer else ""
        if not re.fullmatch(rf"\[(?:{re.escape(element)} -?\d+(?:, )?)+\]", listed):
            return None
        numbers = [int(each.split()[1]) for each in listed[1:-1].split(", ")]
        return min(numbers), max(numbers)

    def attribute(self, node: str, key: str) -> str:
        found = _attribute(key).search(self._node(node))
        return unescape(found[1]) if found else ""

    def _node(self, node: str) -> str:
        return self._metadata[int(node[1:])] if node[1:].isdigit() else ""

    def _position(self, node: str) -> Position | None:
        """Where a debug location or a subprogram is. Code that the compiler made up has no line."""
        if plain := _LOCATION.match(self._node(node)):
            row, offset, scope = plain.groups()
            file = self._scope_file(scope)
            return Position(file, int(row), int(offset)) if file and row != "0" else None
        line, column = int(self.attribute(node, "line") or 0), int(self.attribute(node, "column") or 1)
        file = self.attribute(node, "file") or self.attribute(self.attribute(node, "scope"), "file")
        return Position(self._file(file), line, column) if line and file else None

    def _file_name(self, node: str) -> str:
        return relative_to(self._root, Path(self.attribute(node, "directory"), self.attribute(node, "filename")))

    def _symbol(self, word: str, qualifiers: Words, is_defined: bool = True) -> Symbol:
        name = unescape(word[1:]).lstrip("\1")
        symbol = Symbol(name + "$bsd" * (name in self._variants), exported=not _LOCAL_LINKAGE.intersection(qualifiers))
        symbol.weak = not _WEAK_LINKAGE.isdisjoint(qualifiers)
        self.symbols[word] = self.program.exported.setdefault(symbol.name, symbol) if symbol.exported else symbol
        if not is_mangled(word) or (is_defined and _DISCARDABLE.isdisjoint(qualifiers)):
            self.roots.append(word)
        return self.symbols[word]

    def _add_function(self, header: str, lines: str) -> None:
        words = [word for part in split(header) for word in part]
        place, (name, listed) = next(
            (at, found.groups()) for at, word in enumerate(words) if (found := _HEADER.match(word))
        )
        parameters = inside(listed)
        symbol = self._symbol(name, words, bool(lines))
        symbol.signature = self.signature(parameters)
        if not lines:
            parameters = [[*each, f"%{number}"] for number, each in enumerate(parameters)]
        node = words[words.index("!dbg") + 1] if "!dbg" in words else ""
        # An inline copy of a library function, as _FORTIFY_SOURCE makes them, would hide its model.
        is_copy = "available_externally" in words and not is_mangled(name)
        self.bodies[name] = Body(name, words[:place], parameters, node, "" if is_copy else lines)
        self._parameters[name] = parameters

    def signature(self, operands: list[Words]) -> str:
        return "".join(
            "*"
            if words[0] == "..."
            else "".join(
                "p" if part.kind == "pointer" else f"n{part.size}" for _, part in self.types[words[0]].registers()
            )
            for words in operands
        )

    def _add_variable(self, word: str, parts: list[Words]) -> None:
        words = parts[0]
        if "alias" in words and parts[1][-1] in self.symbols:
            self._add_alias(word, words, parts[1][-1])
            return
        symbol = self._symbol(word, words)
        keyword = next((index for index, found in enumerate(words) if found in ("global", "constant")), None)
        if keyword is not None:
            typed = words[keyword + 1 :]
            self.variables[word] = Variable(self.types[typed[0]], typed if typed[1:] else None, "constant" in words)
            type_ = self.types[typed[0]]
            first = next(type_.leaves(), None) if type_.element().kind == "struct" else None
            symbol.size = max(type_.size, 1) if typed[1:] and "external" not in words else 0
            if first and first.type.kind == "array" and first.type.size > 1:
                symbol.leading_array = first.type.size

    def _add_alias(self, word: str, qualifiers: Words, aliased: str) -> None:
        alias, target = self._symbol(word, qualifiers), self.symbols[aliased]
        alias.signature, alias.definitions = target.signature, target.definitions
        alias.cxx_name = self.cxx.name(word).written if is_mangled(word) else ""
        self.symbols[word] = target
        self.roots.append(aliased)
        if aliased in self.bodies:
            self._parameters[word] = self._parameters[aliased]
