"""Operands and address arithmetic: from LLVM's words to values, and to the operations that compute them."""

import re

from dyetrace.stages.extract.ir import (
    ARRAY,
    BYTES,
    ELEMENTS,
    INDEX,
    MEMBER,
    Address,
    Function,
    Move,
    Offset,
    Operation,
    Position,
)

from .module import Module
from .syntax import Leaf, Type, Words, inside

_IDENTIFIER = re.compile(r"[A-Za-z_]\w*")
_NAMED_NUMBERS = {"null": 0, "false": 0, "true": 1}


class Operands:
    def __init__(self, module: Module, function: Function) -> None:
        self.module, self.function, self.types = module, function, module.types
        self.out: list[Operation] = []  # the block that is being read
        self.at: Position = function.at
        self.names: dict[int, str] = {}  # what a pointer points to, in the program's words
        self.pointee: dict[int, Type] = {}  # where the IR shows it
        self.tables: dict[int, str] = {}  # the constants that pointers lead into
        self._values: dict[tuple[str, int], int] = {}

    def local(self, word: str, part: int = 0) -> int:
        value = self._values.get((word, part))
        if value is None:
            value = self._values[word, part] = self.function.new_value()
        return value

    def values(self, words: Words) -> list[int]:
        """A typed operand, as a value for each of its scalars."""
        type_ = self.types[words[0]]
        if type_.is_scalar:
            return [self.value(words)] if type_.size else []
        if words[-1][0] in "{[<":
            return [value for member in inside(words[-1]) for value in self.values(member)]
        return [self.local(words[-1], part) if words[-1][0] == "%" else 0 for part in range(len(type_.registers()))]

    def value(self, words: Words) -> int:
        word = words[-1]
        if word[0] == "%":
            return self.local(word)
        if word[0] == "@":
            return self._global(word)
        if (number := _NAMED_NUMBERS.get(word, integer(word))) is not None:
            self.function.constants[value := self.local(str(number))] = number
            return value
        if word[0] != "(" or "@" not in word:
            return 0
        if "getelementptr" in words:
            return self.element_pointer(self.function.new_value(), inside(word))
        operand = next(part for part in inside(word) if "@" in "".join(part))
        value = self.value(operand[: operand.index("to")] if "to" in operand else operand)
        return value if "to" in operand else self.moved(value, INDEX, 1)

    def _global(self, word: str) -> int:
        value = self.function.new_value()
        if (text := self.module.string(word)) is not None:
            self.function.constants[value], self.tables[value] = text, word
            return value
        self.out.append(Address(value, self.module.use(word), self.at))
        if word in self.module.variables:
            self.pointee[value] = self.module.variables[word].type
            self.names[value] = self.module.cxx.name(word).written.rpartition(".")[
                2
            ]  # a static local is named function.variable
        else:
            self.function.function_addresses.add(value)
        return value

    def moved(self, base: int, how: int, amount: int, size: int = 0, field: str | None = None) -> int:
        self.out.append(Offset(result := self.function.new_value(), base, how, amount, size, field))
        return result

    def element_pointer(self, result: int, parts: list[Words], hint: str = "") -> int:
        """A getelementptr, as one `Offset` for each index that moves the pointer or narrows what it points into."""
        type_, base = self.types[parts[0][-1]], self.value(parts[1])
        if base in self.function.constants and not any(words[-1][0] == "%" for words in parts[2:]):
            self.out.append(Move(result, [base], False))
            return base
        first, *indices = [words[-1] for words in parts[2:] if words[0][0] != "!"] or ["0"]
        pointer, name = self._indexed(base, type_, first), self.names.get(base, "")
        is_array = False  # whether the pointer is known to be at the start of the array `type_`
        for index in indices:
            if type_.kind in ("struct", "union"):
                position = int(index)
                field = self._field(type_, position, base, hint)
                name = self.module.program.field_names.get(field, name)
                pointer = self._member(pointer, type_.offsets[position], type_.members[position], field)
                type_, is_last = type_.members[position], position == len(type_.members) - 1
                is_array = type_.kind == "array"
                if isinstance(step := self.out[-1], Offset):
                    step.is_last = is_array and is_last
            else:
                if type_.kind == "array" and not is_array:
                    pointer = self.moved(pointer, ARRAY, 0, type_.array_size())
                type_, is_array = type_.members[0] if type_.members else type_, False
                pointer = self._indexed(pointer, type_, index)
        self.out.append(Move(result, [pointer], True))
        self.pointee[result], self.names[result] = type_, name
        if base in self.tables:
            self.tables[result] = self.tables[base]
        return result

    def _indexed(self, pointer: int, element: Type, index: str) -> int:
        count = integer(index)
        if count is None:
            result = self.function.new_value()
            self.out.append(Offset(result, pointer, INDEX, max(element.size, 1), index=self.value([index])))
            return result
        return self.moved(pointer, BYTES if element.size == 1 else ELEMENTS, count * element.size) if count else pointer

    def _member(self, pointer: int, start: int, member: Type, field: str) -> int:
        """A pointer to a nested struct is like any other pointer to such a struct, and so keeps no field."""
        named = "" if member.element().tag else field or None
        if member.kind == "array":
            return self.moved(pointer, ARRAY, start, member.array_size(), named)
        return self.moved(pointer, MEMBER, start, max(member.size, 1), named)

    def _field(self, struct: Type, index: int, base: int, hint: str) -> str:
        """Clang names the pointer after the field, with a number behind it if that name is taken."""
        if not struct.tag:  # a struct that is passed in registers is taken apart as a type of no name
            leaf = self._leaf_at(base, struct.offsets[index])
            return leaf.field if leaf else ""
        field, names, stem = struct.field_at(index), self.module.program.field_names, hint.rstrip("0123456789")
        if _IDENTIFIER.fullmatch(hint):
            shorter = (hint[:end] for end in range(len(stem), len(hint)))  # the name may end in digits of its own
            taken = next((each for each in shorter if (f"%{each}", 0) in self._values), None)
            if not taken or field not in names:
                names[field] = f"{struct.name}.{taken or hint}".removeprefix("anon.")
        return field

    def _leaf_at(self, pointer: int, start: int) -> Leaf | None:
        leaves = self.pointee[pointer].leaves() if pointer in self.pointee else ()
        return next((leaf for leaf in leaves if not leaf.repeat and 0 <= start - leaf.start < leaf.type.size), None)

    def part(self, pointer: int, leaf: Leaf) -> int:
        name = self.module.program.field_names.get(leaf.field) or self.names.get(pointer, "")
        if leaf.repeat:
            array = self.moved(pointer, ARRAY, leaf.repeat.start, leaf.repeat.size)
            pointer = self.moved(array, INDEX, leaf.repeat.stride)
        result = self._member(pointer, leaf.start, leaf.type, leaf.field)
        self.names[result] = name
        return result

    def accessed(self, pointer: int, start: int, scalar: Type, whole: Type) -> int:
        """The pointer to one scalar of a load or store. Clang leaves out the step to a first field where it can."""
        pointee = self.pointee.get(pointer)
        if whole.is_scalar and (pointee is None or pointee.is_scalar or pointee.element().kind != "struct"):
            return pointer
        leaf = self._leaf_at(pointer, start)
        return self.part(pointer, Leaf(start, scalar, leaf.field if leaf else ""))


def integer(word: str) -> int | None:
    return int(word) if word.lstrip("-").isdigit() else None
