"""One call of a function that has a model, spelled out as the loads, stores and tagged steps of that model."""

from dataclasses import replace

from dyetrace.stages.extract.ir import (
    EXTENT,
    INDEX,
    STRING,
    UNBOUNDED,
    Allocate,
    Call,
    Function,
    Load,
    Move,
    Offset,
    Operation,
    Store,
    Symbol,
)

from .formats import NUMERIC, Conversion, conversions, is_escaped
from .operands import EVERY_ARGUMENT, RESULT, Operand
from .rules import OPENS, STREAM, FunctionEntry, Model, RuleSet, tag
from .states import States

_DEEPEST_ELEMENT = 2  # pointers from a container: to its elements, and to what those point to


def _sanitizer_tags(model: Model, operand: Operand) -> tuple[str, ...]:
    return tuple(tag("sanitizer", rule) for rule, operands in model.sanitizer.items() if operand in operands)


class Expansion:
    """One call. All that it reads is read before anything is written."""

    def __init__(self, rules: RuleSet, function: Function, call: Call, name: str, states: States) -> None:
        self._rules, self._function, self._call, self._name, self._states = rules, function, call, name, states
        self._out: list[Operation] = []
        self._results = [function.new_value() for _ in call.results]
        self._positions = call.positions or range(len(call.arguments))
        self._size = EXTENT
        self._of_callback: dict[str, int] = {}  # `data` and `reply`
        self._certain = isinstance(call.callee, Symbol)  # else this is one of several functions that may be called

    def of(self, model: Model) -> list[Operation]:
        self._add_options(model)
        model = next((case for entry, case in model.cases if self._meets(entry)), model)
        self._size = STRING if model.strings else EXTENT
        for rule, operands in model.sink.items():
            self._step(self._read_lists(operands), f"reaches {self._name}", (tag("sink", rule),))
        if self._call.is_inlined:
            return self._out
        if self._call.targets and not model.replaces_body:
            self._out.append(replace(self._call, results=self._results))
        else:
            self._apply(model)
        has_stream = not model.stream or self._numbers(model.stream) != [-1]  # else memory is mapped with no file
        for kind, operands in model.source.items() if has_stream else ():
            source = self._step([], f"input comes from {self._name}", self._rules.source_tags([kind]))
            for operand in operands:
                self._write(operand, source)
        for kind, operands in model.opens.items():
            for operand in operands:
                self._write(operand, self._step([], f"opened by {self._name}", (OPENS + kind,)))
        if model.stream:
            self._step(self._values(model.stream), f"read by {self._name}", (STREAM,))
        as_number = {rule: [RESULT] for rule in self._rules.of_text if model.number}
        self._sanitize(replace(model, sanitizer=as_number | model.sanitizer) if as_number else model)
        return self._out + [Move(to, [own], True) for to, own in zip(self._call.results, self._results, strict=True)]

    def _apply(self, model: Model) -> None:
        flows = model.flows or []
        if model.flows is None and any(
            operand.root == "return" for found in model.sanitizer.values() for operand in found
        ):
            flows = [(EVERY_ARGUMENT, RESULT)]  # for the sake of the rules that it does not sanitise for
        read = {source: self._read_formatted(source, model) for source in dict.fromkeys(source for source, _ in flows)}
        inflows: dict[Operand, list[int]] = {}
        for source, target in flows:
            inflows.setdefault(target, []).extend(read[source])
        data = [(self._step(values, f"passes through {self._name}"), target) for target, values in inflows.items()]
        for source, target in model.copies:
            for pointer, to in ((a, b) for a in self._pointers(source) for b in self._pointers(target)):
                for points in (False, True):
                    copied = self._load(pointer, points)
                    self._out.append(Store(copied, to, self._size, points, 0, self._call.at, f"copied by {self._name}"))
        self._set_pointers(model)
        for operand in model.overwrites if self._certain and self._has_room(model) else ():
            self._out += [Store(0, pointer, self._size, False, UNBOUNDED) for pointer in self._pointers(operand)]
        for value, target in data:
            # A buffer cannot always be cleaned in place, so what the call puts there is clean on its way in.
            tags = _sanitizer_tags(model, target) if target.root == "arg" else ()
            self._write(target, self._step([value], f"sanitised by {self._name}", tags) if tags else value)
        for operands in filter(None, (model.also_calls, model.calls)):
            self._call_back(operands, model.concurrent)

    def _add_options(self, model: Model) -> None:
        call = self._call
        for option, own in model.options:
            for at in (at for at, number in enumerate(call.numbers[:-1]) if number == option):
                if call.numbers[at + 1] is None:  # else this is the value of another option
                    rest = replace(call, results=[], arguments=call.arguments[at:], positions=[], numbers=[])
                    self._out += Expansion(self._rules, self._function, rest, self._name, self._states).of(own)

    def _numbers(self, operand: Operand) -> list[int | None]:
        return [each for at, each in zip(self._positions, self._call.numbers, strict=False) if operand.takes(at)]

    def _meets(self, entry: FunctionEntry) -> bool:
        """Whether the call has the constants, flags and arguments that an entry names."""
        return (
            all(any(each in wanted for each in self._numbers(operand)) for operand, wanted in entry.when.items())
            and all(
                any((each or 0) & flag for each in self._numbers(operand)) for operand, flag in entry.unless.items()
            )
            and (entry.given is None or entry.given.position in self._positions)
        )

    def _has_room(self, model: Model) -> bool:
        """A call that may be given a size of 0 may write nothing."""
        return model.size is None or any(self._numbers(model.size))

    def _set_pointers(self, model: Model) -> None:
        pointed = model.returns or any(target.root == "return" for _, target in model.pointer_flows)
        for operand in sorted({*model.allocates, *([RESULT] if self._call.returns_pointer and not pointed else [])}):
            fresh = self._function.new_value()
            self._out.append(Allocate(fresh, UNBOUNDED, f"memory from {self._name}", heap=True))
            self._assign(operand, fresh)
        for value in self._roots(model.returns) if model.returns else ():
            self._assign(RESULT, value)
        for source, target in model.points_into:
            for value in self._values(source):
                self._out.append(Offset(moved := self._function.new_value(), value, INDEX, 1))
                self._assign(target, moved)
        for source, target in model.stores:
            for value in self._values(source):
                self._assign(target, value)

    def _call_back(self, operands: list[Operand], concurrent: bool) -> None:
        callee, *arguments = [next(iter(self._values(operand)), 0) for operand in operands]
        if callee and callee not in self._function.constants:
            replies = [self._of_callback["reply"]] if "reply" in self._of_callback else []
            signature, at = "p" * len(arguments), self._call.at
            self._out.append(Call(replies, callee, arguments, signature, bool(replies), at, concurrent=concurrent))

    def _sanitize(self, model: Model) -> None:
        """Data goes through one tagged step to the sanitised operand, which holds nothing else afterwards."""
        for operand in sorted({operand for operands in model.sanitizer.values() for operand in operands}):
            tags = _sanitizer_tags(model, operand)
            text, whole = f"sanitised by {self._name}", operand._replace(stars=1)
            if operand.root == "return" and self._results:
                clean = self._step(self._read(whole), text, tags)
                self._results = [self._function.new_value() for _ in self._results]
                self._out.append(Allocate(self._results[0], UNBOUNDED, f"memory from {self._name}", heap=True))
                self._write(RESULT, clean)
                continue
            for pointer in self._roots(operand) if self._certain else ():
                self._out.append(Move(self._function.new_value(), [pointer], False, self._call.at, text, tags, pointer))
                content = self._step([self._load(pointer, False)], text, tags)
                self._out.append(Store(content, pointer, STRING, False, UNBOUNDED, self._call.at, puts_back=True))

    def _step(self, sources: list[int], text: str, tags: tuple[str, ...] = ()) -> int:
        self._out.append(Move(value := self._function.new_value(), sources, False, self._call.at, text, tags))
        return value

    def _load(self, pointer: int, points: bool) -> int:
        self._out.append(
            Load(value := self._function.new_value(), pointer, EXTENT if points else self._size, points, self._call.at)
        )
        return value

    def _roots(self, operand: Operand) -> list[int]:
        if operand.root == "state":  # a null pointer goes on where the last call stopped
            begins = 0 not in map(self._function.constants.get, self._call.arguments)
            return [self._states.pointer(self._function, f"the state of {self._name}", begins)]
        if operand.root.startswith("state:"):
            return [self._states.pointer(self._function, f"the {operand.root.replace(':', ' of ')}", begins=False)]
        if operand.root in ("data", "reply"):
            if operand.root not in self._of_callback:
                self._of_callback[operand.root] = self._function.new_value()
            return [self._of_callback[operand.root]]
        if operand.root == "return":
            return self._call.arguments[:1] if self._call.returns_struct else self._results
        left_out = self._call.no_text if operand.rest else ()
        given = zip(self._call.arguments, self._positions, strict=True)
        picked = [value for value, at in given if operand.takes(at) and at not in left_out]
        return [self._load(value, True) if value in self._call.in_memory else value for value in picked]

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
        if not operand.stars:
            return self._roots(operand)
        pointers = self._pointers(operand)
        for position in filter(operand.takes, self._call.containers if operand.root == "arg" else ()):
            inner = self._pointers(operand._replace(position=position, rest=False))
            for _ in range(_DEEPEST_ELEMENT):
                pointers += (inner := [self._load(pointer, True) for pointer in inner])
        return [self._load(pointer, False) for pointer in pointers]

    def _read_lists(self, operands: list[Operand]) -> list[int]:
        """A null pointer ends a list of arguments, such as that of execle."""
        values = [value for operand in operands if not operand.rest for value in self._read(operand)]
        for operand in (operand for operand in operands if operand.rest):
            for position in sorted(filter(operand.takes, set(self._positions))):
                one = operand._replace(position=position, rest=False)
                pointer = self._call.arguments[self._positions.index(position)]
                if self._function.constants.get(pointer) == 0 and self._numbers(one) == [None]:
                    break
                values += self._read(one)
        return values

    def _read_formatted(self, operand: Operand, model: Model) -> list[int]:
        """What a constant format prints as a number is no text, and what it escapes is sanitised."""
        if model.prints and operand.rest:  # such a number may be read back
            given = zip(self._call.arguments, self._positions, strict=True)
            numbers = [value for value, at in given if operand.takes(at) and at in self._call.no_text]
            tags = tuple(tag("sanitizer", rule) for rule in self._rules.of_text)
            return self._read(operand) + [self._step([each], "printed as a number", tags) for each in numbers]
        formats = self._roots(model.format) if model.format and operand.rest else []
        if not model.format or not formats or not isinstance(text := self._function.constants.get(formats[0]), str):
            return self._read(operand)
        values: list[int] = []
        printed = dict(enumerate(conversions(text), model.format.position + 1))
        for index in range(operand.position, max(self._positions) + 1):
            if (how := printed.get(index, Conversion("s"))).letter not in NUMERIC:
                read = self._read(operand._replace(position=index, rest=False))
                tags = tuple(tag("sanitizer", rule) for rule, each in model.escapes.items() if is_escaped(how, each))
                values += [self._step(read, f"escaped by %{how.letter}", tags)] if tags else read
        return values

    def _write(self, operand: Operand, data: int) -> None:
        if operand.root == "data" or (operand.root == "return" and not self._call.returns_struct):
            self._out += [Move(result, [data], False) for result in self._roots(operand)]
        else:
            written = operand._replace(stars=1) if operand.root == "return" else operand
            self._out += [
                Store(data, pointer, self._size, False, 0, self._call.at) for pointer in self._pointers(written)
            ]

    def _assign(self, operand: Operand, pointer: int) -> None:
        if operand.stars:
            self._out += [Store(pointer, holder, EXTENT, True, 0, self._call.at) for holder in self._pointers(operand)]
        else:
            self._out += [Move(result, [pointer], True) for result in self._results]
