"""Operands and address arithmetic: from LLVM's words to values, and to the operations that compute them."""

import re

from dyetrace.stages.extract.ir import (
    ANYWHERE,
    ELEMENT,
    EXACT,
    UNBOUNDED,
    Address,
    Function,
    Move,
    Offset,
    Operation,
    Position,
)

from .module import Module
from .syntax import Leaf, Type, Words, inside


class Operands:
    def __init__(self, module: Module, function: Function) -> None:
        self.module, self.function, self.types = module, function, module.types
        self.out: list[Operation] = []  # the block that is being read
        self.at: Position = function.at
        self.names: dict[int, str] = {}  # what a pointer points to, in the program's words
        self.pointee: dict[int, Type] = {}  # where the IR shows it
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
        if word[0] != "(" or "@" not in word:
            return 0
        if "getelementptr" in words:
            return self.element_pointer(self.function.new_value(), inside(word))
        operand = next(part for part in inside(word) if "@" in "".join(part))
        return self.value(operand[: operand.index("to")] if "to" in operand else operand)

    def _global(self, word: str) -> int:
        value = self.function.new_value()
        if (text := self.module.string(word)) is not None:
            self.function.constants[value] = text
            return value
        symbol = self.module.symbols[word]
        self.out.append(Address(value, symbol, self.at))
        if word in self.module.variables:
            self.pointee[value] = self.module.variables[word].type
            self.names[value] = symbol.name.rpartition(".")[2]  # a static local is named function.variable
        else:
            self.function.function_addresses.add(value)
        return value

    def element_pointer(self, result: int, parts: list[Words], hint: str = "") -> int:
        """A getelementptr. All elements of an array count as its first."""
        type_, base = self.types[parts[0][-1]], self.value(parts[1])
        if base in self.function.constants:
            self.out.append(Move(result, [base], False))
            return base
        first, *indices = [words[-1] for words in parts[2:] if words[0][0] != "!"] or ["0"]
        offset, name = Offset(result, base), self.names.get(base, "")
        if first != "0" or not indices:
            offset.precision = ANYWHERE if type_.size == 1 else ELEMENT
        for index in indices:
            if type_.kind in ("struct", "union"):
                type_ = self._member(offset, type_, int(index), hint)
                name = self.module.program.field_names.get(offset.field, name)
            else:
                type_ = self._element(offset, type_, index)
        self.out.append(offset)
        self.pointee[result], self.names[result] = type_, name
        return result

    def _member(self, offset: Offset, struct: Type, index: int, hint: str) -> Type:
        end = struct.member_end(index)
        offset.start, offset.end = offset.start + struct.offsets[index], min(offset.start + end, UNBOUNDED)
        if struct.number:
            offset.field = struct.field_number(index)
            self._name_field(offset.field, struct, hint)
        elif not offset.field:  # a struct that is passed in registers is taken apart as a type of no name
            offset.field = self.field_at(offset.base, offset.start)
        return struct.members[index]

    @staticmethod
    def _element(offset: Offset, array: Type, index: str) -> Type:
        element = array.members[0] if array.members else array
        if index != "0" or not element.is_scalar:
            offset.precision = max(offset.precision, ELEMENT)
        return element

    def _name_field(self, field: int, struct: Type, hint: str) -> None:
        """Clang names the pointer after the field, with a number behind it if that name is taken."""
        names, stem = self.module.program.field_names, hint.rstrip("0123456789")
        if re.fullmatch(r"[A-Za-z_]\w*", hint):
            is_certain = stem == hint or (f"%{stem}", 0) not in self._values
            if is_certain or field not in names:
                names[field] = f"{struct.name}.{hint if is_certain else stem}".removeprefix("anon.")

    def field_at(self, pointer: int, start: int) -> int:
        leaves = self.pointee[pointer].leaves() if pointer in self.pointee else ()
        return next((leaf.field for leaf in leaves if leaf.start <= start < leaf.end), 0)

    def part(self, pointer: int, leaf: Leaf) -> int:
        result = self.function.new_value()
        self.out.append(Offset(result, pointer, leaf.start, leaf.end, leaf.field, leaf.precision))
        self.names[result] = self.module.program.field_names.get(leaf.field) or self.names.get(pointer, "")
        return result

    def accessed(self, pointer: int, start: int, scalar: Type, whole: Type) -> int:
        """The pointer to one scalar of a load or store. Clang leaves out the step to a first field where it can."""
        pointee = self.pointee.get(pointer)
        if whole.is_scalar and (pointee is None or pointee.element().kind != "struct"):
            return pointer
        leaves = [leaf for leaf in pointee.leaves() if leaf.start <= start < leaf.end] if pointee else []
        if leaves and leaves[0].end >= start + scalar.size:
            return self.part(pointer, leaves[0])
        return self.part(pointer, Leaf(start, start + scalar.size, self.field_at(pointer, start), EXACT, 0, False))
