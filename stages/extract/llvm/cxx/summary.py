"""Short bodies that stand for functions of the C++ standard library, where a rule file cannot say what they do.

The real bodies depend on compiled code, and lead through so many layers that the uses of one template would be mixed.
A summary is written from the function's name and the types of its parameters, and so suits libstdc++ and libc++ alike.
"""

from typing import NamedTuple

from dyetrace.stages.extract.ir import (
    EXTENT,
    HIDDEN_RESULT,
    INDEX,
    THIS,
    UNBOUNDED,
    Allocate,
    Block,
    Call,
    Function,
    Load,
    Return,
    Store,
    decayed,
    is_reference,
    written,
)
from dyetrace.stages.extract.llvm.copies import copy_bytes, copy_struct
from dyetrace.stages.extract.llvm.cxx_symbols import Builder
from dyetrace.stages.extract.llvm.module import Body, Module
from dyetrace.stages.extract.llvm.operands import Operands
from dyetrace.stages.extract.llvm.parameters import read_parameters
from dyetrace.stages.extract.llvm.syntax import pointee_size


class Argument(NamedTuple):
    value: int  # its first register
    type: str
    size: int  # of what a reference refers to
    is_in_registers: bool  # a class that is passed so, and not through a pointer

    @property
    def is_reference(self) -> bool:
        return is_reference(self.type)

    @property
    def class_name(self) -> str:
        return written(decayed(self.type))


class Summary(Operands):
    def __init__(self, module: Module, body: Body) -> None:
        self.name, self.result = module.cxx.name(body.word), body.result
        super().__init__(module, Function(self.name.written, module.start_of(body), is_library=True))
        read_parameters(self, body)
        registers = [words for words in body.parameters for _ in self.types[words[0]].registers()]
        pairs = list(zip(self.function.parameters, registers, strict=False))
        first = {parameter.position: (parameter.value, words) for parameter, words in reversed(pairs)}
        self.this, self.hidden_result = (first.get(position, (0,))[0] for position in (THIS, HIDDEN_RESULT))
        self.arguments = [
            Argument(first[at][0], type_, pointee_size(first[at][1]), ".coerce" in first[at][1][-1])
            for at, type_ in enumerate(self.name.parameters)
            if at in first
        ]
        self.word = self.types.pointer.size
        self._returned = 0

    def finish(self) -> Function:
        registers = [scalar for _, scalar in self.types[self.result[-1]].registers()]
        self.function.results = len(registers)
        self.function.returns_pointer = any(scalar.kind == "pointer" for scalar in registers)
        self.out.append(Return([self._returned * scalar.points for scalar in registers], self.at))
        self.function.blocks = [Block(self.out, [])]
        return self.function

    def give(self, pointer: int) -> None:
        """Returns a pointer, or a class that starts with it."""
        self._returned = pointer
        if self.hidden_result:
            self.store(pointer, self.hidden_result)

    def give_element(self, pointer: int) -> None:
        """A reference is to any element of an array, as its address may be used to reach the others."""
        size = pointee_size(self.result)
        self.give(self.moved(pointer, INDEX, size) if size else pointer)

    def load(self, pointer: int) -> int:
        self.out.append(Load(value := self.function.new_value(), pointer, self.word, True, self.at))
        return value

    def store(self, value: int, pointer: int, overwrites: bool = False) -> None:
        self.out.append(Store(value, pointer, self.word, True, self.word * overwrites, self.at))

    def allocate(self, size: int = UNBOUNDED, heap: bool = True, is_many: bool = False) -> int:
        self.out.append(Allocate(value := self.function.new_value(), size, "", heap, is_many))
        return value

    def exchange(self, one: int, other: int) -> None:
        first, second = self.load(one), self.load(other)
        self.store(second, one, overwrites=True)
        self.store(first, other, overwrites=True)

    def data(self, pointer: int, size: int = EXTENT) -> int:
        self.out.append(Load(value := self.function.new_value(), pointer, size, False, self.at))
        return value

    def call(self, word: str, arguments: list[int]) -> None:
        symbol = self.module.use(word)
        positions = [THIS] if self.module.cxx.takes_this(word) else []  # only destructors are such
        self.out.append(Call([], symbol, arguments, symbol.signature or "", False, self.at, positions))

    def build(self, builder: Builder, target: int, arguments: list[int]) -> None:
        self.call(builder.word, [0] * builder.unused + [target, *arguments])

    def construct(self, type_: str, target: int, arguments: list[Argument]) -> None:
        """Makes a `type_` from references, as placement new does."""
        if builder := self.module.cxx.builders(type_).get(tuple(decayed(each.type) for each in arguments)):
            self.build(builder, target, [each.value for each in arguments])
            return
        for each in arguments:
            if decayed(each.type) == type_:
                self.copy(type_, target, each.value, each.size)
            else:
                self.copy("", target, each.value)

    def copy(self, type_: str, target: int, source: int, size: int = 0) -> None:
        """A copy that runs no code. It keeps fields apart if the layout is known."""
        if layout := self.types.of_class(type_):
            copy_struct(self, target, source, layout.leaves())
        else:
            copy_bytes(self, target, source, size, holds_pointers=True)

    def destroy(self, type_: str, target: int) -> None:
        if destructor := self.module.cxx.destructor(type_):
            self.call(destructor, [target])
