"""From the instructions of a module to the operations of `ir`."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache

from dyetrace.stages.extract.ir import (
    BYTES,
    EXTENT,
    INDEX,
    UNBOUNDED,
    Allocate,
    Block,
    Call,
    Formula,
    Function,
    Load,
    Move,
    Offset,
    Operation,
    Return,
    Store,
    Symbol,
    promote,
    reverse_postorder,
    with_long_jumps,
    with_narrow_joins,
)
from dyetrace.stages.extract.models import has_standard_model

from .calls import add_arguments, note_parameters, note_types
from .conditions import note_call, note_formula, note_library_call, read_condition
from .copies import copy_bytes, copy_elements, copy_memory, counted_struct
from .cxx import UNWIND, Runtime, note_string_test, with_plain_array_sizes
from .cxx_symbols import is_mangled
from .module import Body, Module
from .operands import Operands, integer
from .parameters import read_parameters
from .syntax import NAME, Type, Words, inside, split

_INSTRUCTION = re.compile(
    rf'  (?:(%{NAME}) = )?(?:(?:must|no)?tail )?(\w+) ?([^!"]*(?:(?:"[^"]*"|(?<!, )!)[^!"]*)*)(?:!dbg (!\d+))?'
)
_CONTINUATION = re.compile(r"\n  (?:  +(?=\w)|(?=\]))")
_LABEL = re.compile(rf"({NAME}):")
_SUCCESSOR = re.compile(rf"label %({NAME})")
_LOCAL = re.compile(rf"%{NAME}")
_CALLEE = re.compile(rf"([@%]{NAME})(\(.*\))$")
_DECLARATION = re.compile(rf"#dbg_declare\(ptr (%{NAME}), (!\d+)")
_FLAGS = re.compile(r"^(?:(?:volatile|atomic|weak|inbounds|nuw|nsw|nusw|exact|disjoint|nneg|inalloca|fast|nnan|ninf"
                    r"|nsz|arcp|contract|afn|reassoc) )+")  # fmt: skip
_CONDITIONS = {"br", "switch", "icmp"}
_NO_DATA = {"indirectbr", "unreachable", "fence", "fcmp"}
_OF_RANGE_FOR = re.compile(r"__(range|begin|end)\d*")  # variables that clang makes up
_RETURNED = re.compile(rf"  ret \w+ (%{NAME})")
_POINTERS_FROM_INTEGERS = ("inttoptr", " x i64]", "atomic", "cmpxchg")
_ARITHMETIC = {"add", "sub", "and", "or", "xor", "mul", "udiv", "sdiv", "shl", "lshr", "ashr"}
_MAY_WRAP = {"add", "sub", "mul", "shl", "trunc"}  # a finding may stand at these
_INDEXED = {f"std::{name}::operator[]" for name in ("array", "deque", "span", "string", "string_view", "vector")}


class FunctionReader(Operands):
    def __init__(self, module: Module, body: Body) -> None:
        name, is_library = module.cxx.name(body.word).written, module.is_library(body)
        super().__init__(module, Function(name, module.start_of(body), is_library=is_library))
        self.function.results = len(self.types[body.result[-1]].registers())
        if module.symbols[body.word].exported and not is_mangled(body.word):
            self.function.handles = module.declared.handles(body.node)
        self._body, self._runtime = body, Runtime(self, body.text)
        # The library's landing pads only tidy up.
        text = UNWIND.sub("", body.text) if is_library else with_plain_array_sizes(body.text)
        self._declared = dict(_DECLARATION.findall(text))  # each variable's debug information
        self._variables: dict[int, str] = {}  # the same, by its address
        self._lines = _CONTINUATION.sub(" ", text).splitlines()
        self._makes_pointers = any(sign in text for sign in _POINTERS_FROM_INTEGERS)
        self._returned = set(_RETURNED.findall(text))
        self._scalars: dict[int, str] = {}
        self._addresses: set[int] = set()  # integers that were pointers
        self._read_from: dict[int, int] = {}
        self._second_halves: set[int] = set()  # pointers to the second register of a struct that is passed in two
        self._copies: list[Callable[[], None]] = []
        self._used_as: dict[int, list[Type]] = defaultdict(list)  # by the variable that holds the pointer
        self._measured: set[str] = set()  # the names of the strings whose length is taken
        self._runs = [self.out]  # of the block that is being read, parted by the gaps for copies
        self._located = False
        self._label = self._line = ""
        self._virtual: set[int] = set()  # pointers to the slots of vtables
        self._incoming: list[
            tuple[str, list[int], Words]
        ] = []  # a block's label, the variables of a phi, and its value

    def read(self) -> Function:
        read_parameters(self, self._body)
        blocks = list(self._read_blocks())
        index = {label: position for position, (label, _, _) in enumerate(blocks)}
        for label, variables, words in self._incoming:
            self.out = []
            blocks[index.get(label, 0)][1].append(self.out)  # without names, the first block has no label
            for variable, value, (_, scalar) in zip(
                variables, self.values(words), self.types[words[0]].registers(), strict=True
            ):
                self.out.append(Store(value, variable, scalar.size, scalar.points))
        for expand in self._copies:
            expand()
        joined = [
            Block([operation for run in runs for operation in run], [index[label] for label in dict.fromkeys(after)])
            for _, runs, after in blocks
        ]
        self.function.blocks = reverse_postorder(with_narrow_joins(with_long_jumps(self.function, joined)))
        promote(self.function, self._scalars)
        return self.function

    def _read_blocks(self) -> Iterator[tuple[str, list[list[Operation]], list[str]]]:
        """Each block's label, its runs of operations, and its successors."""
        for line in self._lines:
            if instruction := _INSTRUCTION.match(line):
                self._line = line
                self._read_instruction(*instruction.groups())
            elif start := _LABEL.match(line):
                if self._line:
                    yield self._label, self._runs, _SUCCESSOR.findall(self._line)
                    self.out = []
                    self._runs = [self.out]
                self._label = start[1]
        yield self._label, self._runs, _SUCCESSOR.findall(self._line)

    def _read_instruction(self, result: str, opcode: str, rest: str, location: str | None) -> None:
        if opcode in _NO_DATA:
            return
        if opcode in _CONDITIONS:
            read_condition(self, result, opcode, rest.removesuffix(", "), location)
            return
        at = self.module.position(location) if location else None
        self.at, self._located = at or self.at, at is not None
        parts = _parts(rest)
        if reader := _READERS.get(opcode):
            reader(self, result, parts)
        elif result:
            self._compute(result, opcode, parts, "nsw " in rest[:8])

    def _text(self, verb: str, pointer: int) -> str:
        return f"{verb} {self.names[pointer]}" if self.names.get(pointer) and self._located else ""

    def _alloca(self, result: str, parts: list[Words]) -> None:
        value, type_ = self.local(result), self.types[parts[0][0]]
        counted = len(parts) > 1 and parts[1][0].startswith("i")
        node = self._variables[value] = self._declared.get(result, "")
        name = self.module.attribute(node, "name")
        self.pointee[value], self.names[value] = type_, "" if _OF_RANGE_FOR.fullmatch(name) else name
        if counted:
            note_call(self, "alloca", self.value(parts[1]))
        self.out.append(Allocate(value, UNBOUNDED if counted else max(type_.size, 1), self.names[value], heap=counted))
        if type_.is_scalar and not counted:
            self._scalars[value] = self.names[value]

    def _load(self, result: str, parts: list[Words]) -> None:
        type_, base = self.types[parts[0][0]], self.value(_without_ordering(parts[1]))
        value, name = self.local(result), self.names.get(base, "")
        self._read_from[value], self.names[value] = base, name and f"*{name}"
        for part, (start, scalar) in enumerate(type_.registers()):
            pointer = self.accessed(base, start, scalar, type_)
            may_be_address = not type_.is_scalar or self._may_load_address(result, base)
            points = scalar.kind == "pointer" or (scalar.points and may_be_address)
            value = self.local(result, part) if part else value
            self.out.append(Load(value, pointer, scalar.size, points, self.at, self._text("read from", pointer)))
        if base in self.tables and (ends := self.module.range_of_table(self.tables[base], parts[0][0])):
            self.function.formulas[value] = Formula("entry", 0, [self.value([str(each)]) for each in ends])

    def _may_load_address(self, result: str, pointer: int) -> bool:
        """Most integers in memory are sizes, through which imprecise pointers would spread everywhere."""
        is_whole = pointer in self.pointee and not self.pointee[pointer].is_scalar  # a struct passed as an integer
        return self._makes_pointers or is_whole or pointer in self._scalars or result in self._returned

    def _store(self, _: str, parts: list[Words]) -> None:
        type_, base = self.types[parts[0][0]], self.value(_without_ordering(parts[1]))
        for value, (start, scalar) in zip(self.values(parts[0]), type_.registers(), strict=True):
            pointer = self.accessed(base, start, scalar, type_)
            at, text = self.at if self._located else None, self._text("stored in", pointer)
            self.out.append(Store(value, pointer, scalar.size, scalar.points, scalar.size, at, text))

    def _exchange(self, result: str, parts: list[Words]) -> None:
        """An atomic operation that gives the old content, and may write its last operand."""
        operand = _without_ordering(next(words for words in reversed(parts) if words[0] != "align"))
        pointer, scalar = self.value(parts[0]), self.types[operand[0]]
        self.out.append(Load(self.local(result), pointer, scalar.size, scalar.points))
        self.out.append(Store(self.value(operand), pointer, scalar.size, scalar.points))

    def _getelementptr(self, result: str, parts: list[Words]) -> None:
        self.element_pointer(self.local(result), parts, result[1:])
        if parts[1][-1][0] == "%":
            base = self.local(parts[1][-1])
            self._used_as[self._read_from.get(base, base)].append(self.types[parts[0][-1]])
        if result.startswith("%vfn"):
            self._virtual.add(self.local(result))
        if parts[0][-1][0] == "{" and len(parts) == 4 and parts[3][-1] == "1":
            self._second_halves.add(self.local(result))

    def _phi(self, result: str, parts: list[Words]) -> None:
        """A variable that each predecessor assigns, so that the phi follows later changes to the control flow."""
        type_word, variables = parts[0][0], []
        for part, (_, scalar) in enumerate(self.types[type_word].registers()):
            variables.append(variable := self.function.new_value())
            self._scalars[variable] = ""
            self.out.append(Load(self.local(result, part), variable, scalar.size, scalar.points))
        for value, (label,) in (inside(words[-1]) for words in parts):
            self._incoming.append((label[1:], variables, [type_word, *value]))

    def _select(self, result: str, parts: list[Words]) -> None:
        columns = zip(self.values(parts[1]), self.values(parts[2]), self.types[parts[1][0]].registers(), strict=True)
        for part, (*sources, (_, scalar)) in enumerate(columns):
            self.out.append(Move(value := self.local(result, part), sources, scalar.points))
            self.function.formulas[value] = Formula("select", 0, [self.value(parts[0]), *sources])

    def _extractvalue(self, result: str, parts: list[Words]) -> None:
        for part, value in enumerate(self.values(parts[0])[self._register_range(parts[0], parts[1:])]):
            self.out.append(Move(self.local(result, part), [value], True))

    def _insertvalue(self, result: str, parts: list[Words]) -> None:
        values = self.values(parts[0])
        values[self._register_range(parts[0], parts[2:])] = self.values(parts[1])
        self.out.extend(Move(self.local(result, part), [value], True) for part, value in enumerate(values))

    def _register_range(self, aggregate: Words, indices: list[Words]) -> slice:
        type_, first = self.types[aggregate[0]], 0
        for index in (int(words[0]) for words in indices):
            before = type_.members * index if type_.kind == "array" else type_.members[:index]
            first += sum(len(member.registers()) for member in before)
            type_ = type_.members[0 if type_.kind == "array" else index]
        return slice(first, first + len(type_.registers()))

    def _va_arg(self, result: str, parts: list[Words]) -> None:
        area = self.function.new_value()
        self.out.append(Load(area, self.value(parts[0]), EXTENT, True))
        self.out.append(Load(self.local(result), area, EXTENT, True))

    def _ret(self, _: str, parts: list[Words]) -> None:
        self.function.returns_pointer = any(
            scalar.kind == "pointer" for _, scalar in self.types[parts[0][0]].registers()
        )
        self.out.append(Return(self.values(parts[0]), self.at))

    def _compute(self, result: str, opcode: str, parts: list[Words], nsw: bool) -> None:
        """Casts and arithmetic. The distance between two pointers says nothing of what they point to."""
        value = self.local(result)
        sources = [self.value(words[: words.index("to")] if "to" in words else words) for words in parts]
        if opcode == "sub" and self._addresses.issuperset(sources):
            self.function.formulas[value] = Formula("distance", 0, sources)
            return
        note_formula(self, value, opcode, parts, sources, nsw)
        if opcode == "ptrtoint":
            self._addresses.add(value)
        if opcode == "bitcast":
            self._inherit(value, sources[0])
        at = self.at if opcode in _MAY_WRAP and self._located else None
        if opcode in _ARITHMETIC and self.types[parts[0][0]].points:
            amount = integer(parts[1][-1]) if opcode in ("add", "sub") else None
            how, amount = (INDEX, 1) if amount is None else (BYTES, amount if opcode == "add" else -amount)
            moved = self.function.new_value()
            self.out += [Move(moved, sources, True, at), Offset(value, moved, how, amount)]
        else:
            self.out.append(Move(value, sources, opcode.endswith(("element", "vector", "ext", "trunc")), at))

    def _inherit(self, cast: int, source: int) -> None:
        self._read_from[cast] = self._read_from.get(source, source)
        self.names[cast] = self.names.get(source, "")
        if source in self.pointee:
            self.pointee[cast] = self.pointee[source]

    def _call(self, result: str, parts: list[Words]) -> None:
        words = parts[0]
        position = next((index for index, word in enumerate(words) if _CALLEE.match(word)), None)
        if position is None:  # inline assembly
            self._pass_through(result, " ".join(word for part in parts for word in part))
            return
        callee, listed = _CALLEE.findall(words[position])[0]
        if callee.startswith("@llvm."):
            self._intrinsic(result, callee.split(".")[1], inside(listed))
            return
        registers = self.types[words[position - 1 - words[position - 1].startswith("(")]].registers()
        results = [self.local(result, part) for part in range(len(registers))] if result else []
        target: Symbol | int = self.module.use(callee) if callee[0] == "@" else self.local(callee)
        points, operands = any(scalar.kind == "pointer" for _, scalar in registers), inside(listed)
        call = Call(results, target, [], self.module.signature(operands), points, self.at)
        call.raises, cxx = self._runtime.raises(self._line), self.module.cxx
        takes_this = self._read_from.get(target) in self._virtual if isinstance(target, int) else cxx.takes_this(callee)
        add_arguments(self, call, operands, takes_this, lambda value: self._read_from.get(value) in self._second_halves)
        if cxx.is_reserved(callee) and has_standard_model(cxx.name(callee).written):
            note_types(call, cxx.name(callee).parameters)
            note_string_test(self, call, cxx.name(callee))
        else:
            note_parameters(call, cxx.name(callee).parameters if is_mangled(callee) else (), self._is_read_only)
        if cxx.is_reserved(callee) and cxx.name(callee).written in _INDEXED:
            note_call(self, "std::subscript", call.arguments[-1])
        if callee in ("@strlen", "@strnlen") and call.arguments and (name := self.names.get(call.arguments[0])):
            self._measured.add(name)
        if not self._runtime.lowers(callee, call, operands, self._label):
            self.out.append(call)

    def _is_read_only(self, pointer: int) -> bool:
        variable = self._variables.get(self._read_from.get(pointer, 0))
        return bool(variable and self.module.declared.is_read_only(variable))

    def _landingpad(self, result: str, _: list[Words]) -> None:
        self._runtime.land(self._label, result, self._line)

    def _resume(self, _: str, parts: list[Words]) -> None:
        self._runtime.leave(self.values(parts[0])[0])

    def _pass_through(self, result: str, text: str) -> None:
        if result:
            self.out.append(Move(self.local(result), [self.local(word) for word in _LOCAL.findall(text)], True))

    def _intrinsic(self, result: str, name: str, operands: list[Words]) -> None:
        if name in ("memcpy", "memmove", "memset"):
            note_library_call(self, name, operands[:3])
        if name in ("memcpy", "memmove", "va_copy"):
            self._defer_copy(operands)
        elif name == "memset":
            size = int(operands[2][-1]) if operands[2][-1].isdigit() else 0
            self.out.append(Store(self.value(operands[1]), self.value(operands[0]), size or EXTENT, False, size))
        elif name == "va_start":
            self._start_list(self.value(operands[0]))
        elif result and name != "objectsize":
            sources = [self.value(words) for words in operands]
            self.out.append(Move(self.local(result), sources, True))
            if name == "threadlocal":
                self._inherit(self.local(result), sources[0])
            else:
                self.function.formulas[self.local(result)] = Formula(name, 0, list(sources))

    def _start_list(self, holder: int) -> None:
        """A va_list leads to an area with the arguments. One of a single word is passed by value, where models expect
        its address, so there the area also points to itself."""
        self.out.append(Allocate(area := self.function.new_value(), UNBOUNDED, "...", heap=False))
        self.out.append(Store(self.function.parameters[-1].value, area, EXTENT, True))
        self.out.append(Store(area, holder, EXTENT, True))
        if self.pointee.get(holder, self.types.pointer).size <= self.types.pointer.size:
            self.out.append(Store(area, area, EXTENT, True))

    def _defer_copy(self, operands: list[Words]) -> None:
        """What is copied may show only in a later use of the pointers, so a gap is left to fill at the end."""
        target, source, at = self.value(operands[0]), self.value(operands[1]), self.at
        length = self.value(operands[2]) if len(operands) > 2 else 0  # va_copy has none
        size = max(int(self.function.constants.get(length, 0)), 0)
        alignment, of_source = (int(each[each.index("align") + 1]) if "align" in each else 1 for each in operands[:2])
        aligned = alignment >= self.types.pointer.size
        alignment = min(alignment, of_source) if of_source > 1 else alignment  # new memory has more than its type needs
        gap: list[Operation] = []
        self.out = []
        self._runs += [gap, self.out]

        def expand() -> None:
            self.out, self.at = gap, at
            shown = [self.pointee[pointer] for pointer in (target, source) if pointer in self.pointee]
            used = [type_ for end in (target, source) for type_ in self._used_as[self._read_from.get(end, end)]]
            variable = self._variables.get(self._read_from.get(source, 0), "")
            if (self.module.declared.is_text(variable) or self.names.get(source) in self._measured) and not aligned:
                copy_bytes(self, target, source, size, holds_pointers=False)
            elif struct := counted_struct(self, length, shown):
                copy_elements(self, target, source, struct)
            else:
                copy_memory(self, target, source, size, alignment, shown, used)

        self._copies.append(expand)


@lru_cache(4096)
def _parts(operands: str) -> list[Words]:
    """Unoptimised code repeats itself. The result is shared, and must not be changed."""
    return split(_FLAGS.sub("", operands.removesuffix(", ")))


def _without_ordering(words: Words) -> Words:
    """An operand of an atomic instruction, without the words that follow it."""
    while len(words) > 2 and (words[-1][0].isalpha() and words[-1] not in ("null", "undef", "poison")):
        words = words[:-1]
    return words


_READERS: dict[str, Callable[[FunctionReader, str, list[Words]], None]] = {
    "alloca": FunctionReader._alloca,
    "load": FunctionReader._load,
    "store": FunctionReader._store,
    "atomicrmw": FunctionReader._exchange,
    "cmpxchg": FunctionReader._exchange,
    "getelementptr": FunctionReader._getelementptr,
    "phi": FunctionReader._phi,
    "select": FunctionReader._select,
    "extractvalue": FunctionReader._extractvalue,
    "insertvalue": FunctionReader._insertvalue,
    "va_arg": FunctionReader._va_arg,
    "landingpad": FunctionReader._landingpad,
    "resume": FunctionReader._resume,
    "ret": FunctionReader._ret,
    "call": FunctionReader._call,
    "invoke": FunctionReader._call,
    "callbr": FunctionReader._call,
}
