"""Whether an operation may write what a check has read. It runs before the points-to analysis, so it goes by names.

Two accesses are apart if they are to different variables, to fields of different names, or to scalars of different
sizes; or if one is to a local variable whose address is not kept anywhere. A function's effect is summarised on demand.
"""

from collections.abc import Iterator
from typing import NamedTuple

from dyetrace.stages.extract.ir import Address, Allocate, Call, Load, Move, Offset, Operation, Return, Store, Symbol
from dyetrace.stages.extract.models import Model, conversions, filled_positions

from .bodies import Bodies, Body, argument

TEXT, RAW = 1, 0  # in place of a scalar's size: characters, and bytes of any type
# What is done with a pointer. To follow it is to load another pointer through it.
WRITTEN, STORED, RETURNED, FOLLOWED = 1, 2, 4, 8
RETAINED = STORED | RETURNED
_DEEPEST_CALL = 8
_MOST_EFFECTS = 48
_SMALL_ALLOCATOR = 16  # blocks


class Access(NamedTuple):
    owner: Allocate | Call | Symbol | None  # the variable, or the call that made the memory
    offset: int | None
    size: int
    field: str
    is_private: bool = False  # no pointer from elsewhere leads to the owner
    is_given: bool = False  # through a parameter, which cannot lead to what the function itself made

    def may_overlap(self, write: "Access") -> bool:
        if self.owner and write.owner:
            if self.owner is not write.owner:
                return False
            if self.offset is not None and write.offset is not None and min(self.size, write.size) > TEXT:
                return self.offset < write.offset + write.size and write.offset < self.offset + self.size
            return not (self.field and write.field) or self.field == write.field
        for one, other in ((self, write), (write, self)):
            if one.is_private or (other.is_given and isinstance(one.owner, Allocate | Call)):
                return False
        if self.field and write.field:
            return self.field == write.field
        return write.size in (RAW, self.size)


class Effect(NamedTuple):
    """A write, in the terms of one function."""

    target: int | Symbol | None  # a pointer, a global variable, or anything
    size: int
    field: str = ""
    is_exact: bool = False  # it is at the pointer, and not somewhere behind it
    is_constant: bool = False


_ANYTHING = [Effect(None, RAW)]


class Writes:
    def __init__(self, bodies: Bodies) -> None:
        self._bodies, self._depth = bodies, 0
        self._summaries: dict[Body, list[Effect]] = {}
        self._usages: dict[tuple[Body, int], int] = {}
        self._allocators: dict[Body, bool] = {}
        self._prints: dict[Body, bool] = {}

    def of(self, body: Body, operation: Operation) -> list[Effect]:
        if isinstance(operation, Store):
            is_constant = not operation.source or operation.source in body.function.constants
            return [Effect(operation.pointer, max(operation.size, RAW), "", True, is_constant)]
        if not isinstance(operation, Call):
            return []
        _, model, targets = body.calls[operation]
        effects = list(_of_model(body, operation, model)) if model else []
        if isinstance(operation.callee, int) or (model and model.calls):
            return _ANYTHING
        if not model and not targets:
            return [Effect(each, RAW) for each in operation.arguments if each not in body.function.constants]
        for effect in (each for target in targets for each in self._summary(self._bodies.of[target])):
            if isinstance(effect.target, int):
                effects += [effect._replace(target=each) for each in operation.arguments[effect.target :][:1]]
            else:
                effects.append(effect)
        if _ANYTHING[0] in effects:  # that leaves out private memory, which the callee may yet be given
            effects += [Effect(each, RAW) for each in operation.arguments if self.use(body, operation, each) & WRITTEN]
        return effects

    def _summary(self, body: Body) -> list[Effect]:
        """Its targets are parameters, by their index."""
        if body not in self._summaries and self._depth < _DEEPEST_CALL:
            self._summaries[body], self._depth = _ANYTHING, self._depth + 1
            self._summaries[body], self._depth = self._summarize(body), self._depth - 1
        return self._summaries.get(body, _ANYTHING)

    def _summarize(self, body: Body) -> list[Effect]:
        found: dict[Effect, None] = {}
        for effect in (each for operation in body.points for each in self.of(body, operation)):
            target, field = effect.target, effect.field
            if isinstance(target, int):
                root, _, own = body.place(target)
                if isinstance(owner := self.owner(body, root), Allocate | Call) or root in body.function.constants:
                    continue
                target, field = owner or body.parameters.get(root), field or own
            found[Effect(target, effect.size, field, False, effect.is_constant)] = None
            if len(found) > _MOST_EFFECTS or _ANYTHING[0] in found:
                return _ANYTHING
        return list(found)

    def usage(self, body: Body, root: int) -> int:
        """All that is done with a pointer, and with those that are made from it."""
        if (body, root) not in self._usages:
            if self._depth >= _DEEPEST_CALL:
                return WRITTEN | RETAINED
            self._usages[body, root], self._depth = WRITTEN | RETAINED, self._depth + 1
            usage, derived, seen = 0, [root], {root}
            for value in derived:
                usage |= RETAINED * (body.place(value).root != root)
                for user in body.users.get(value, ()):
                    usage |= self.use(body, user, value)
                    made = user.results if isinstance(user, Call) else [getattr(user, "result", 0)]
                    derived += (new := [each for each in made if each not in seen and value in body.parents(each)])
                    seen.update(new)
            self._usages[body, root], self._depth = usage, self._depth - 1
        return self._usages[body, root]

    def use(self, body: Body, user: Operation, value: int) -> int:
        """What one operation does with a pointer."""
        if isinstance(user, Move | Offset):
            return 0
        if isinstance(user, Load):
            return FOLLOWED * user.points
        if isinstance(user, Store | Return):
            return RETURNED if isinstance(user, Return) else STORED if user.source == value else WRITTEN
        assert isinstance(user, Call)
        (name, model, targets), usage = body.calls[user], 0
        if isinstance(user.callee, int):
            return WRITTEN | RETAINED
        if model:
            usage |= WRITTEN * any(each.target == value for each in _of_model(body, user, model))
            kept = [*model.calls, *(source for source, to in model.pointer_flows if to.root != "return")]
            usage |= RETAINED * any(argument(user, each) == value for each in kept)
        elif not targets:
            usage |= WRITTEN * any(argument(user, at) == value for at in filled_positions(body.function, user, name))
        printed = self.printed(body, user)
        for callee in (self._bodies.of[target] for target in targets):
            parameters = callee.function.parameters
            for index in (index for index, each in enumerate(user.arguments) if each == value and index not in printed):
                own = self.usage(callee, parameters[min(index, len(parameters) - 1)].value) if parameters else 0
                usage |= own | STORED * bool(own & RETURNED)  # the result is not followed
        return usage

    def owner(self, body: Body, root: int) -> Allocate | Call | Symbol | None:
        """The variable that a pointer leads into, or the call that made its memory."""
        definition = body.definitions.get(root)
        if isinstance(definition, Call):
            _, model, targets = body.calls[definition]
            callee = self._bodies.callee(body, definition)
            is_fresh = self._is_allocator(callee) if callee else model and not targets and not model.pointer_flows
            return definition if is_fresh else None
        if isinstance(definition, Address):
            return definition.symbol
        return definition if isinstance(definition, Allocate) else None

    def _is_allocator(self, body: Body) -> bool:
        """Whether it returns new memory, or null, and keeps no pointer to it."""
        if body not in self._allocators and self._depth < _DEEPEST_CALL:
            self._allocators[body], self._depth = False, self._depth + 1
            returned = [value for each in body.returns for value in each.values]
            if body.function.returns_pointer and len(returned) == 1 and len(body.function.blocks) <= _SMALL_ALLOCATOR:
                root = body.place(returned[0]).root
                made = self.owner(body, root)
                is_new = isinstance(made, Call) and ((model := body.calls[made].model) is None or model.allocation)
                self._allocators[body] = bool(is_new) and not self.usage(body, root) & STORED
            self._depth -= 1
        return self._allocators.get(body, False)

    def is_constant(self, symbol: Symbol) -> bool:
        """Whether a variable keeps the literals that it starts with."""
        uses = (self.usage(body, value) for body, value in self._bodies.mentions[symbol])
        return bool(symbol.size) and not any(usage & (WRITTEN | RETAINED) for usage in uses)

    def printed(self, body: Body, call: Call) -> dict[int, str]:
        """The conversion of each argument, by its index, if this is a call of the program's own kind of printf."""
        callee = self._bodies.callee(body, call)
        if not callee or not callee.function.variadic or not 1 < len(callee.parameters) <= len(call.arguments):
            return {}
        first = len(callee.parameters) - 1
        formats = (body.constant(each) for each in reversed(call.arguments[:first]))
        letters = [each.letter for each in conversions(next((each for each in formats if isinstance(each, str)), ""))]
        return (
            dict(enumerate(letters, first))
            if first + len(letters) == len(call.arguments) and self._is_printer(callee)
            else {}
        )

    def _is_printer(self, body: Body, depth: int = 0) -> bool:
        if body not in self._prints and depth < _DEEPEST_CALL:
            self._prints[body] = False
            models = [each.model for each in body.calls.values() if each.model and "format-string" in each.model.sink]
            callees = (self._bodies.callee(body, call) for call in body.calls)
            self._prints[body] = not any(each.scans for each in models) and (
                bool(models) or any(callee and self._is_printer(callee, depth + 1) for callee in callees)
            )
        return self._prints.get(body, False)


def _of_model(body: Body, call: Call, model: Model) -> Iterator[Effect]:
    size, constants = TEXT if model.strings and not model.scans else RAW, body.function.constants
    positions = list(zip(call.arguments, call.positions or range(len(call.arguments)), strict=True))
    sourced = [each for operands in model.source.values() for each in operands]
    read = [value for source, _ in model.flows or () for value, position in positions if source.takes(position)]
    is_constant = not sourced and not model.copies and all(value in constants for value in read)
    is_fresh = call.returns_pointer and not model.pointer_flows
    pointers = [*model.allocates, *(to for _, to in model.pointer_flows)]
    for operand in {*sourced, *model.overwrites, *pointers, *(to for _, to in (model.flows or []) + model.copies)}:
        if operand.root == "return" and is_fresh and (operand in sourced or read):
            yield Effect(call.results[0], size)
        elif operand.root == "arg" and operand.stars > 1:
            yield Effect(None, TEXT)
        elif operand.root == "arg":
            own = (RAW, "", False, False) if operand in pointers else (size, "", False, is_constant)
            yield from (Effect(value, *own) for value, at in positions if operand.takes(at) and value not in constants)
