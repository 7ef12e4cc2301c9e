"""C++ names as people write them: `ns::Class::method`, with no template arguments, parameters or inline namespaces.

The overloads of a function, and the instances of a template, share such a name.
"""

import re
from functools import cache
from typing import NamedTuple

_UNWRITTEN = re.compile(
    r"\[abi:\w+\]|\(anonymous namespace\)::|(?<=::)(?:__cxx11|__cxx1998|__debug|__\d|__ndk\d|__fs|_V2)::|\(anonymous\)"
    r"|^(?:non-virtual|virtual|covariant return) thunk to "
)
# An operator's name may hold brackets that pair with none, and so may an expression in a template argument.
_TOKEN = re.compile(r"\boperator(?:\(\)|<=>|<<=|<<(?!\w)|<=?|>>?=?|->)|->| [<>]{1,2}=? |[<({]|[>)}]|, ")
_HOLE = "\0"  # stands for a pair of brackets and what is within them
_FUNCTION = re.compile(rf"(.*){_HOLE}(?: const| volatile| &&?)*(?: requires .*)?")
_LOCAL_SCOPE = re.compile(r"(?: const| volatile| &&?)+(?=::)")
_LAST_WORD = re.compile(r"\S*\boperator\W.*|\S*$")
_LAMBDA = re.compile(r"(?:\$_\d+|'lambda\d*')(?:::operator\(\))?")
_BASIC = re.compile(r"(?<=[:~])basic_")
_REFERENCE = re.compile(r"&(\) (\[\d*\])+)?$")
_QUALIFIERS = re.compile(r"(?: const| volatile)*&{0,2}$")


class Name(NamedTuple):
    written: str
    scope: str  # the class or namespace, with its template arguments
    template: tuple[str, ...]  # a function's own template arguments
    parameters: tuple[str, ...]  # their types

    @property
    def owner(self) -> str:
        return (
            self.written.partition("::operator")[0]
            if "::operator" in self.written
            else self.written.rpartition("::")[0]
        )

    @property
    def member(self) -> str:
        return self.written.removeprefix(f"{self.owner}::")

    @property
    def is_constructor(self) -> bool:
        return self.member == self.owner.rpartition("::")[2]


def parse_name(demangled: str) -> Name:
    text = _UNWRITTEN.sub("", demangled)
    outline, groups = _outline(text)
    parameters: tuple[str, ...] = ()
    if function := _FUNCTION.fullmatch(outline):
        outline = function[1]
        parameters = groups[outline.count(_HOLE)][1]
    outline = _LOCAL_SCOPE.sub("", outline)
    start = next(_LAST_WORD.finditer(outline)).start() if function else 0
    name, groups = outline[start:], groups[outline.count(_HOLE, 0, start) : outline.count(_HOLE)]
    scope = name.partition("::operator")[0] if "::operator" in name else name.rpartition("::")[0]
    brackets = iter(whole for whole, _ in groups)
    template = groups[-1][1] if name.endswith(_HOLE) else ()
    if template and "T&&" in parameters:  # a parameter whose type has a constraint is not filled in
        filled = template[0] if template[0].endswith("&") else f"{template[0]}&&"
        parameters = tuple(filled if each == "T&&" else each for each in parameters)
    return Name(_plain(name), re.sub(_HOLE, lambda _: next(brackets), scope), template, parameters)


def written(text: str) -> str:
    """The name that a type, or a name in a rule file, comes to."""
    return _plain(_outline(_UNWRITTEN.sub("", text))[0])


def template_arguments(type_: str) -> tuple[str, ...]:
    outline, groups = _outline(type_)
    return groups[-1][1] if outline.endswith(_HOLE) else ()


def decayed(type_: str) -> str:
    """A type without its reference and its `const`."""
    return _QUALIFIERS.sub("", type_, count=1)


def is_reference(type_: str) -> bool:
    """To an object or an array."""
    return bool(_REFERENCE.search(type_))


def _plain(outline: str) -> str:
    name = _LAMBDA.sub("lambda", outline.replace(_HOLE, ""))
    return _BASIC.sub("", name) if name.startswith("std::") else name


@cache
def _outline(text: str) -> tuple[str, list[tuple[str, tuple[str, ...]]]]:
    """The text with a hole for each outermost pair of brackets, and each such pair: whole, and as the items in it."""
    outline, groups, items = [], [], list[str]()
    depth = end = opened = item = 0
    for token in _TOKEN.finditer(text):
        mark = token[0]
        if mark in ("<", "(", "{"):
            if (depth := depth + 1) == 1:
                outline.append(text[end : token.start()] + _HOLE)
                opened, item, items = token.start(), token.end(), []
        elif mark in (">", ")", "}", ", ") and depth:
            if depth == 1:
                items.append(text[item : token.start()])
                item = token.end()
            if mark != ", " and (depth := depth - 1) == 0:
                groups.append((text[opened : (end := token.end())], tuple(filter(None, items))))
    if depth:
        return text, []
    return "".join(outline) + text[end:], groups
