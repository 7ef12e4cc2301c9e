"""Binds each call to the body of its callee, to its model, or to both."""

from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from dyetrace.stages.extract.ir import Address, Call, Function, Load, Move, Offset, Operation, Position, Program, Symbol
from dyetrace.stages.report import UNMODELLED_TAG

from .configuration import STANDARD_INPUT
from .expansion import Expansion
from .operands import EVERY_ARGUMENT, RESULT
from .rules import OPENS, Model, RuleSet
from .states import States
from .unknown import LARGEST_POINTER, data_model, other_callbacks, pointer_effects, uses_in

_STANDARD_STREAMS = (*STANDARD_INPUT, "stdout", "__stdoutp", "stderr", "__stderrp")


class Binding(NamedTuple):
    """What a call leads to, as far as that is known without following pointers."""

    name: str
    model: Model | None
    targets: list[Function]  # none, if the model stands in their place


class Library:
    def __init__(self, rules: RuleSet) -> None:
        self._rules = rules
        self.unmodelled: set[str] = set()
        self.refined: dict[Call, Model] = {}  # the models of calls whose surroundings say more
        self._dispatched: dict[Call, set[Symbol]] = {}
        self._input_fields: dict[int, str] = {}  # of the function that is being expanded, by the pointer to each
        self._states = States()
        self._uses = cache(partial(uses_in, is_unknown=lambda symbol: not (symbol.definitions or self._model(symbol))))
        self.is_plain = cache(self._is_plain)

    def expand_direct_calls(self, program: Program) -> None:
        fields = {field: name for field, name in program.field_names.items() if name in self._rules.variables}
        for function in program.functions:
            offsets = (each for each in function.operations() if isinstance(each, Offset)) if fields else ()
            self._input_fields = {each.result: fields[each.field] for each in offsets if each.field in fields}
            expanded = [
                [new for old in each.operations for new in self._expand(function, old)] for each in function.blocks
            ]
            for block, operations in zip(function.blocks, expanded, strict=True):
                block.operations = operations
            function.blocks[0].operations[:0] = self._inputs(function)
        self._states.define_pointers()

    def expand_indirect_calls(self, program: Program, callees: dict[Call, list[Symbol]], stray: set[Call]) -> bool:
        """Takes note of what each call may reach. Returns whether that added a model to the program.

        A `stray` call reaches nothing, not even unseen code, so only its result is taken to depend on its arguments.
        """
        added = False
        for function in program.functions:
            for block in function.blocks:
                for index, call in reversed(list(enumerate(block.operations))):
                    if isinstance(call, Call) and call in callees:
                        block.operations[index + 1 : index + 1] = more = self._dispatch(
                            function, call, callees[call], call in stray
                        )
                        added |= bool(more)
        self._states.define_pointers()
        return added

    def bind(self, caller: Function, call: Call) -> Binding:
        if not isinstance(symbol := call.callee, Symbol):
            return Binding("", None, call.targets)
        defined = bool(symbol.definitions) and not call.is_inlined
        model = self._rules.model(symbol.written, defined)
        targets = _definitions(symbol, caller) if defined and not (model and model.replaces_body) else []
        return Binding(self._rules.shown_name(symbol.written), model, targets)

    def takes_input(self, function: Function) -> bool:
        model = self._rules.model(function.name, defined=True)
        return bool(model and model.inputs)

    def _is_plain(self, symbol: Symbol) -> bool:
        """Whether the function's body says all that a call of it does."""
        return bool(symbol.definitions) and not self._model(symbol)

    def _model(self, symbol: Symbol) -> Model | None:
        return self._rules.model(symbol.written, defined=bool(symbol.definitions))

    def _expand(self, function: Function, operation: Operation) -> list[Operation]:
        if isinstance(operation, Address) and operation.symbol.exported:
            kinds = self._rules.variables[operation.symbol.written] if operation.symbol.signature is None else []
            text = f"input comes from {operation.symbol.written}"
            found: list[Operation] = [operation]
            if (
                operation.symbol.name in _STANDARD_STREAMS
            ):  # they lead to nothing of the program's, as outside memory may
                operation.symbol.size = LARGEST_POINTER
            if operation.symbol.name in STANDARD_INPUT:  # a stream that may be this one is no configuration
                opened = Move(function.new_value(), [], False, operation.at, "standard input", (OPENS + "file",))
                found += [opened, Move(operation.result, [opened.result], False)]
            return [*found, *self._source(function, operation.result, kinds, operation.at, text)]
        if isinstance(operation, Load) and (name := self._input_fields.get(operation.pointer)):
            at, text = operation.at or function.at, f"input comes from {name}"
            return [operation, *self._source(function, operation.result, self._rules.variables[name], at, text)]
        if isinstance(operation, Call) and isinstance(operation.callee, Symbol):
            return self._call(function, operation, operation.callee)
        return [operation]

    def _dispatch(self, function: Function, call: Call, symbols: list[Symbol], is_stray: bool) -> list[Operation]:
        if not symbols and call not in self._dispatched:
            self._dispatched[call], call.targets = set(), []
            return self._unknown(function, call, "an unknown function", is_stray)
        known = self._dispatched.setdefault(call, set())
        others = [symbol for symbol in symbols if symbol not in known and not self.is_plain(symbol)]
        known.update(others)
        call.targets = [callee for symbol in symbols if self.is_plain(symbol) for callee in symbol.definitions]
        expanded = [new for symbol in others for new in self._call(function, replace(call), symbol)]
        for each in expanded:
            if isinstance(each, Call) and each.targets:
                each.callee = 0  # it stays one of several possible calls, but its target is settled
        return _one_step_a_role(expanded)

    def _call(self, function: Function, call: Call, symbol: Symbol) -> list[Operation]:
        model, call.targets = self._model(symbol), _definitions(symbol, function)
        if call.is_inlined:
            model, call.targets = self._rules.model(symbol.name, defined=False), []
        if model is None and call.targets:
            return [call]
        name = call.via if call.via and symbol.written.startswith("std::") else self._rules.shown_name(symbol.written)
        if model is None:
            self.unmodelled.add(symbol.written)
            return self._unknown(function, call, f"{name}()")
        expansion = Expansion(self._rules, function, call, f"{name.partition('$')[0]}()", self._states)
        expanded = expansion.of(self.refined.get(call, model))
        return [*expanded, *other_callbacks(function, call, expanded)]

    def _unknown(self, function: Function, call: Call, name: str, is_stray: bool = False) -> list[Operation]:
        expansion = Expansion(self._rules, function, call, name, self._states)
        uses = self._uses(function)
        model = Model(flows=[(EVERY_ARGUMENT, RESULT)]) if is_stray else data_model(function, call, name, uses)
        guessed = expansion.of(model)
        for step in (each for each in guessed if isinstance(each, Move) and each.text):
            step.tags = (UNMODELLED_TAG,)
        return guessed if is_stray else [*pointer_effects(function, call, uses.variables), *guessed]

    def _inputs(self, function: Function) -> list[Operation]:
        model, found = self._rules.model(function.name, defined=True), []
        for kind, operands in model.inputs.items() if model else ():
            for parameter in (
                each for operand in operands for each in function.parameters if operand.takes(each.position)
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
