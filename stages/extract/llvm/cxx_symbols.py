"""What the mangled names of one file's C++ symbols say."""

import re
from collections import defaultdict
from functools import cache, cached_property
from itertools import takewhile
from typing import NamedTuple

from pycxxfilt import demangle

from dyetrace.stages.extract.ir import Name, decayed, is_reference, parse_name

from .syntax import Words, pointee_size, unescape

_MANGLED = ("@_Z", '@"_Z')
_RESERVED = ("std::", "__", "operator new", "operator delete")
_BUILDER = re.compile(r"16allocator_traits.*9construct|St10_Construct|12(__)?construct_at|14__construct_at")
_BUILDERS = {
    "std::allocator_traits::construct": 1,
    "std::_Construct": 0,
    "std::construct_at": 0,
    "std::__construct_at": 0,
}


class Builder(NamedTuple):
    """A function of the standard library that runs a constructor on the memory that it is given."""

    word: str
    unused: int  # parameters before the pointer to that memory
    argument_size: int  # of what its last parameter refers to


def is_mangled(word: str) -> bool:
    return word.startswith(_MANGLED)


class CxxSymbols:
    def __init__(self, parameters: dict[str, list[Words]]) -> None:
        """`parameters` are those of each function in the IR."""
        self._parameters = parameters
        self.name = cache(self._name)
        self.takes_this = cache(self._takes_this)

    def is_reserved(self, word: str) -> bool:
        return is_mangled(word) and self.name(word).written.startswith(_RESERVED)

    def builders(self, type_: str) -> dict[tuple[str, ...], Builder]:
        """Those that make a `type_`, by the types of the constructor's arguments."""
        return self._builders[type_]

    def destructor(self, type_: str) -> str | None:
        return self._destructors.get(decayed(type_))

    def _name(self, word: str) -> Name:
        symbol = unescape(word[1:]).lstrip("\1")
        try:
            demangled = demangle(symbol) if is_mangled(word) else None
        except ValueError:
            demangled = None
        return parse_name(demangled) if demangled else Name(symbol, "", (), ())

    def _takes_this(self, word: str) -> bool:
        """A mangled name does not say. But `this` is passed as a reference is, and is not among the name's types."""
        name = self.name(word)
        if not name.scope:
            return False
        passed = [words for words in self._parameters[word] if not any(each.startswith("sret(") for each in words)]
        if passed and not passed[0][-1][1:].isdigit():
            return passed[0][-1] == "%this"
        references = takewhile(lambda words: "nonnull" in words and "align" in words, passed)
        declared = takewhile(is_reference, name.parameters)
        return name.is_constructor or name.member[0] == "~" or len(list(references)) > len(list(declared))

    @cached_property
    def _builders(self) -> dict[str, dict[tuple[str, ...], Builder]]:
        found: dict[str, dict[tuple[str, ...], Builder]] = defaultdict(dict)
        for word in filter(_BUILDER.search, self._parameters):
            if (unused := _BUILDERS.get((name := self.name(word)).written)) is not None:
                target, *arguments = name.parameters[unused:]
                builder = Builder(word, unused, pointee_size(self._parameters[word][-1]))
                found[decayed(target.removesuffix("*"))].setdefault(tuple(map(decayed, arguments)), builder)
        return found

    @cached_property
    def _destructors(self) -> dict[str, str]:
        words = [word for word in self._parameters if word.rstrip('"').endswith(("D1Ev", "D2Ev"))]
        return {self.name(word).scope: word for word in words}
