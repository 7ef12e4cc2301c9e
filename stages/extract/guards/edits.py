"""Changes to the program, which wait until all questions about it have been answered."""

from collections import defaultdict

from dyetrace.stages.extract.ir import STRING, Call, Load, Move, Operation, Position, Return, Store
from dyetrace.stages.extract.models import RuleSet, tag

from .symbolic import Bodies, Body, Facts, Frames, OfNumbers


class Edits:
    """Also holds what the passes share."""

    def __init__(self, bodies: Bodies, rules: RuleSet) -> None:
        self.bodies, self.rules, self.frames = bodies, rules, Frames(bodies)
        self.facts = Facts(self.frames, rules, OfNumbers())
        self._before: dict[Operation, list[Operation]] = defaultdict(list)
        self._after: dict[Operation, list[Operation]] = defaultdict(list)
        self._operands: dict[Operation, dict[int, int]] = defaultdict(dict)
        self._arguments: dict[tuple[Call, int, int], None] = {}
        self._changed: set[Body] = set()

    def add(self, body: Body, beside: Operation, new: Operation, after: bool = False) -> None:
        (self._after if after else self._before)[beside].append(new)
        self._changed.add(body)

    def step(
        self,
        body: Body,
        before: Operation,
        sources: list[int],
        at: Position,
        text: str,
        cleans: tuple[str, ...] = (),
        points: bool = False,
    ) -> int:
        """A step of paths, which is a barrier for the rules that it `cleans`."""
        tags = tuple(tag("sanitizer", rule) for rule in cleans)
        self.add(body, before, Move(value := body.function.new_value(), sources, points, at, text, tags))
        return value

    def text(self, body: Body, beside: Operation, pointer: int, at: Position, after: bool = False) -> int:
        """The string behind a pointer, as a value."""
        self.add(body, beside, Load(value := body.function.new_value(), pointer, STRING, False, at), after)
        return value

    def current(self, user: Operation, value: int) -> int:
        """What stands in the place of an operand so far."""
        return self._operands[user].get(value, value)

    def replace(self, user: Call | Store | Return | Move, value: int, by: int) -> None:
        self._operands[user][value] = by

    def add_argument(self, call: Call, position: int, value: int) -> None:
        """A model does to it what it does to the argument that already has this position."""
        self._arguments[call, position, value] = None

    def apply(self) -> None:
        for call, position, value in self._arguments:
            call.arguments, call.positions = [*call.arguments, value], [*call.positions, position]
            call.numbers = [*call.numbers, None]
        for user, by in self._operands.items():
            if isinstance(user, Store):
                user.source = by.get(user.source, user.source)
            elif isinstance(user, Call | Return | Move):
                listed = operands_with_data(user)
                listed[:] = [by.get(value, value) for value in listed]
        for block in (block for body in self._changed for block in body.function.blocks):
            block.operations = [
                each
                for old in block.operations
                for each in (*self._before.get(old, ()), old, *self._after.get(old, ()))
            ]


def operands_with_data(user: Call | Store | Return | Move) -> list[int]:
    if isinstance(user, Store):
        return [user.source]
    return user.arguments if isinstance(user, Call) else user.values if isinstance(user, Return) else user.sources
