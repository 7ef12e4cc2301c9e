"""Calls of functions that have a model, spelled out as the loads, stores and tagged steps that the model describes."""

import re
from dataclasses import replace

from dyetrace.stages.extract.ir import (
    ANYWHERE,
    EXTENT,
    UNBOUNDED,
    Address,
    Allocate,
    Call,
    Function,
    Load,
    Move,
    Offset,
    Operation,
    Position,
    Program,
    Store,
    Symbol,
)

from .rules import Model, Operand, RuleSet, tag

_CONVERSION = re.compile(r"%[-+ #0'!,]*(\*?)\d*\.?(\*?)\d*(?:hh?|ll?|[Ljt]|z(?=[diouxXn]))?(.)", re.S)
_NUMERIC = "diouxXeEfFgGaApn*"
_EVERY_ARGUMENT = Operand("arg", 0, True, 1)
_RESULT = Operand("return", 0, False, 0)


class Library:
    def __init__(self, rules: RuleSet) -> None:
        self._rules = rules
        self.unmodelled: set[str] = set()

    def expand_direct_calls(self, program: Program) -> None:
        for function in program.functions:
            state: dict[str, Allocate] = {}
            for block in function.blocks:
                block.operations = [new for old in block.operations for new in self._expand(function, old, state)]
            function.blocks[0].operations[:0] = [*state.values(), *self._inputs(function)]

    def expand_indirect_calls(self, program: Program, callees: dict[Call, list[Symbol]]) -> list[Position]:
        """Returns where the calls are that have no target."""
        for function in program.functions:
            state: dict[str, Allocate] = {}
            for block in function.blocks:
                block.operations = [
                    new
                    for old in block.operations
                    for new in (
                        self._dispatch(function, old, callees[old], state)
                        if isinstance(old, Call) and old in callees
                        else [old]
                    )
                ]
            function.blocks[0].operations[:0] = state.values()
        return [call.at for call, symbols in callees.items() if not symbols]

    def _model(self, symbol: Symbol) -> Model | None:
        return self._rules.model(symbol.name, defined=bool(symbol.definitions))

    def _expand(self, function: Function, operation: Operation, state: dict[str, Allocate]) -> list[Operation]:
        if isinstance(operation, Address) and operation.symbol.exported:
            kinds = self._rules.variables.get(operation.symbol.name, [])
            text = f"input comes from {operation.symbol.name}"
            return [operation, *self._source(function, operation.result, kinds, operation.at, text)]
        if isinstance(operation, Call) and isinstance(operation.callee, Symbol):
            return self._call(function, operation, operation.callee, state)
        return [operation]

    def _dispatch(
        self, function: Function, call: Call, symbols: list[Symbol], state: dict[str, Allocate]
    ) -> list[Operation]:
        if not symbols:
            return _Expansion(self._rules, function, call, "an unknown function", state).of_unknown()
        plain = [symbol for symbol in symbols if symbol.definitions and not self._model(symbol)]
        call.targets = [callee for symbol in plain for callee in _definitions(symbol, function)]
        others = (symbol for symbol in symbols if symbol not in plain)
        expanded = [new for symbol in others for new in self._call(function, replace(call), symbol, state)]
        return [call, *_one_step_a_role(expanded)]

    def _call(self, function: Function, call: Call, symbol: Symbol, state: dict[str, Allocate]) -> list[Operation]:
        model, call.targets = self._model(symbol), _definitions(symbol, function)
        if model is None and call.targets:
            return [call]
        expansion = _Expansion(self._rules, function, call, f"{self._rules.shown_name(symbol.name)}()", state)
        if model is None:
            self.unmodelled.add(symbol.name)
            return expansion.of_unknown()
        return expansion.of(model)

    def _inputs(self, function: Function) -> list[Operation]:
        model, found = self._rules.model(function.name, defined=True), []
        for kind, operands in model.inputs.items() if model else ():
            for parameter in (
                each for operand in operands for each in operand.pick(function.parameters[function.returns_struct :])
            ):
                text = f"input comes to {function.name}() in {parameter.name}"
                found += self._source(function, parameter.value, [kind], function.at, text)
        return found

    def _source(self, function: Function, value: int, kinds: list[str], at: Position, text: str) -> list[Operation]:
        if not kinds:
            return []
        source = function.new_value()
        return [Move(source, [], False, at, text, self._rules.source_tags(kinds)), Move(value, [source], False)]


def _one_step_a_role(operations: list[Operation]) -> list[Operation]:
    """A call through a pointer is one source, and one sink of a rule, whichever function it reaches."""
    first: dict[tuple[str, ...], Move] = {}
    for move in (each for each in operations if isinstance(each, Move) and each.tags):
        if move.tags[0].startswith(("source", "sink")) and (kept := first.setdefault(move.tags, move)) is not move:
            kept.sources += move.sources
            kept.text += f" or {move.text.split()[-1]}"
            move.sources, move.text, move.tags = [kept.result], "", ()
    return operations


def _definitions(symbol: Symbol, caller: Function) -> list[Function]:
    return [each for each in symbol.definitions if each.at.file == caller.at.file] or symbol.definitions


def _conversions(format_: str) -> str:
    """The letter by which a printf format prints each argument; nothing, if it numbers them."""
    found = [match for match in _CONVERSION.findall(format_) if match[2] not in "%m"]
    return "" if any(letter == "$" for _, _, letter in found) else "".join(map("".join, found))


class _Expansion:
    """One call. All that it reads is read before anything is written."""

    def __init__(self, rules: RuleSet, function: Function, call: Call, name: str, state: dict[str, Allocate]) -> None:
        self._rules, self._function, self._call, self._name, self._state = rules, function, call, name, state
        self._out: list[Operation] = []
        self._results = [function.new_value() for _ in call.results]
        self._arguments = call.arguments[call.returns_struct :]
        self._certain = isinstance(call.callee, Symbol)  # else this is one of several functions that may be called

    def of_unknown(self) -> list[Operation]:
        """With nothing to go by, the result is taken to depend on every argument.

        What is passed along with a function may be passed to that function later, and so is shared.
        """
        if self._function.function_addresses.intersection(self._arguments):
            self._out.append(Address(kept := self._function.new_value(), Symbol(self._name, False), self._call.at))
            self._out += [Store(argument, kept, EXTENT, True) for argument in self._arguments]
        return self.of(Model(flows=[(_EVERY_ARGUMENT, _RESULT)]))

    def of(self, model: Model) -> list[Operation]:
        for rule, operands in model.sink.items():
            self._step(self._read_all(operands), f"reaches {self._name}", (tag("sink", rule),))
        if self._call.targets and not model.replaces_body:
            self._out.append(replace(self._call, results=self._results))
        else:
            self._apply(model)
        for kind, operands in model.source.items():
            source = self._step([], f"input comes from {self._name}", self._rules.source_tags([kind]))
            for operand in operands:
                self._write(operand, source)
        self._sanitize(model)
        return self._out + [Move(to, [own], True) for to, own in zip(self._call.results, self._results, strict=True)]

    def _apply(self, model: Model) -> None:
        flows = model.flows or []
        if model.flows is None and any(
            operand.root == "return" for found in model.sanitizer.values() for operand in found
        ):
            flows = [(_EVERY_ARGUMENT, _RESULT)]  # for the sake of the rules that it does not sanitise for
        data = [
            (self._step(self._read_formatted(source, model), f"passes through {self._name}"), to)
            for source, to in flows
        ]
        for source, target in model.copies:
            for pointer, to in ((a, b) for a in self._pointers(source) for b in self._pointers(target)):
                self._out.append(
                    Store(self._load(pointer, True), to, EXTENT, True, 0, self._call.at, f"copied by {self._name}")
                )
        self._set_pointers(model)
        for pointer in (
            pointer for operand in model.overwrites if self._certain for pointer in self._pointers(operand)
        ):
            self._out.append(Store(0, pointer, EXTENT, False, UNBOUNDED))
        for value, target in data:
            self._write(target, value)
        if model.calls:
            self._call_back(model.calls)

    def _set_pointers(self, model: Model) -> None:
        pointed = model.returns or any(target.root == "return" for _, target in model.points_into)
        for operand in sorted({*model.allocates, *([_RESULT] if self._call.returns_pointer and not pointed else [])}):
            fresh = self._function.new_value()
            self._out.append(Allocate(fresh, UNBOUNDED, f"memory from {self._name}", heap=True))
            self._assign(operand, fresh)
        for value in self._roots(model.returns) if model.returns else ():
            self._assign(_RESULT, value)
        for source, target in model.points_into:
            for value in self._values(source):
                self._out.append(Offset(moved := self._function.new_value(), value, precision=ANYWHERE))
                self._assign(target, moved)

    def _call_back(self, operands: list[Operand]) -> None:
        callee, *arguments = [next(iter(self._roots(operand)), 0) for operand in operands]
        if callee:
            self._out.append(Call([], callee, arguments, "p" * len(arguments), False, self._call.at))

    def _sanitize(self, model: Model) -> None:
        """Data goes through one tagged step to the sanitised operand, which holds nothing else afterwards."""
        for operand in sorted({operand for operands in model.sanitizer.values() for operand in operands}):
            tags = tuple(tag("sanitizer", rule) for rule, operands in model.sanitizer.items() if operand in operands)
            text, whole = f"sanitised by {self._name}", operand._replace(stars=1)
            if operand.root == "return" and self._results:
                clean = self._step(self._read(whole), text, tags)
                self._results = [self._function.new_value() for _ in self._results]
                self._out.append(Allocate(self._results[0], UNBOUNDED, f"memory from {self._name}", heap=True))
                self._write(_RESULT, clean)
                continue
            for pointer in self._roots(operand) if self._certain else ():
                self._out.append(Move(self._function.new_value(), [pointer], False, self._call.at, text, tags, pointer))
                content = self._step([self._load(pointer, False)], text, tags)
                self._out.append(Store(content, pointer, EXTENT, False, UNBOUNDED))

    def _step(self, sources: list[int], text: str, tags: tuple[str, ...] = ()) -> int:
        self._out.append(Move(value := self._function.new_value(), sources, False, self._call.at, text, tags))
        return value

    def _load(self, pointer: int, points: bool) -> int:
        self._out.append(Load(value := self._function.new_value(), pointer, EXTENT, points))
        return value

    def _roots(self, operand: Operand) -> list[int]:
        if operand.root == "state":
            fresh = Allocate(self._function.new_value(), UNBOUNDED, f"the state of {self._name}", heap=False)
            return [self._state.setdefault(self._name, fresh).result]
        if operand.root == "return":
            return self._call.arguments[:1] if self._call.returns_struct else self._results
        return operand.pick(self._arguments)

    def _values(self, operand: Operand) -> list[int]:
        """The pointers that an operand holds."""
        values = self._roots(operand)
        for _ in range(operand.stars):
            values = [self._load(value, True) for value in values]
        return values

    def _pointers(self, operand: Operand) -> list[int]:
        """The pointers to an operand that has a star."""
        return self._values(operand._replace(stars=operand.stars - 1))

    def _read(self, operand: Operand) -> list[int]:
        """Whatever a pointer carries comes along with what is loaded through it."""
        return (
            [self._load(pointer, False) for pointer in self._pointers(operand)]
            if operand.stars
            else self._roots(operand)
        )

    def _read_all(self, operands: list[Operand]) -> list[int]:
        return [value for operand in operands for value in self._read(operand)]

    def _read_formatted(self, operand: Operand, model: Model) -> list[int]:
        """What a constant format prints as a number is no text, and what it escapes is sanitised."""
        formats = self._roots(model.format) if model.format and operand.rest else []
        if not model.format or not formats or formats[0] not in self._function.constants:
            return self._read(operand)
        values: list[int] = []
        letters = dict(enumerate(_conversions(self._function.constants[formats[0]]), model.format.position + 1))
        for index in range(operand.position, len(self._arguments)):
            if (letter := letters.get(index, "s")) not in _NUMERIC:
                read = self._read(operand._replace(position=index, rest=False))
                tags = tuple(tag("sanitizer", rule) for rule, escaping in model.escapes.items() if letter in escaping)
                values += [self._step(read, f"escaped by %{letter}", tags)] if tags else read
        return values

    def _write(self, operand: Operand, data: int) -> None:
        if operand.root == "return" and not self._call.returns_struct:
            self._out += [Move(result, [data], False) for result in self._results]
        else:
            written = operand._replace(stars=1) if operand.root == "return" else operand
            self._out += [Store(data, pointer, EXTENT, False) for pointer in self._pointers(written)]

    def _assign(self, operand: Operand, pointer: int) -> None:
        if operand.stars:
            self._out += [Store(pointer, holder, EXTENT, True) for holder in self._pointers(operand)]
        else:
            self._out += [Move(result, [pointer], True) for result in self._results]
