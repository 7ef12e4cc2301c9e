"""Store-to-load forwarding: what a function has just written is all that it reads there, whatever else the place held.

Memory SSA knows that only of an object that is certain to be one piece of memory, and not of a tainted pointer.
"""

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from dyetrace.stages.extract.ir import UNBOUNDED, Allocate, Call, Load, Return, Store
from dyetrace.stages.extract.models import Model

from .edits import Edits, operands_with_data
from .symbolic import FOLLOWED, TEXT, Body, Frame, Point, Term, argument

_MOST_WRITES = 16  # that build one string
_LEAST_SCRATCH = 32  # bytes. A shorter strncpy may well fill one column of a record


class _Write(NamedTuple):
    operation: Call | Store
    position: int | None  # at which a call takes the buffer. None if the write only empties it


def forward_constants(edits: Edits, body: Body) -> None:
    """In an entry, whose pointers are input and so taint all that is loaded through them."""
    frame = edits.frames.root(body)
    for user in [each for each in body.points if isinstance(each, Call | Store | Return)]:
        for value in operands_with_data(user):
            if isinstance(body.definitions.get(body.origin(value)), Load) and frame.term(value).operator == "literal":
                edits.replace(user, value, 0)


def forward_scratch(edits: Edits, body: Body) -> None:
    """The calls that fill a shared buffer also fill one of the function's own, which the readers behind them get."""
    frame, models = edits.frames.root(body), [(call, each.model) for call, each in body.calls.items() if each.model]
    shared: dict[Term, list[_Write]] = {}  # by the buffer: the writes that start a string in it
    for start, pointer in _starts(frame):
        if isinstance(body.definitions.get(body.origin(pointer)), Load):
            shared.setdefault(frame.term(pointer), []).append(start)
    if not shared or any(each.root == "arg" for _, model in models for own in model.sanitizer.values() for each in own):
        return
    copies: dict[Call | Store, int] = {}  # by the write that starts the string
    for reader, pointer in ((call, each) for call in body.calls for each in dict.fromkeys(call.arguments) if each):
        if frame.term(pointer) in shared and _only_reads(edits, frame, reader, pointer):
            writes = _writes(frame, pointer, body.points[reader], shared[frame.term(pointer)])
            if writes and (first := writes[-1].operation) not in copies:
                copies[first] = body.function.new_value()
                edits.add(body, first, Allocate(copies[first], UNBOUNDED, "the string just written", heap=False))
            for write, position in writes:
                if isinstance(write, Call) and position is not None:
                    edits.add_argument(write, position, copies[first])
                edits.replace(reader, pointer, copies[first])


def _starts(frame: Frame) -> Iterator[tuple[_Write, int]]:
    """The writes after which a buffer's old string is gone, in their order and each with its pointer."""
    body = frame.body
    characters = [each for each in body.points if isinstance(each, Store) and each.size == TEXT]
    zeros = {each for each in characters if body.function.constants.get(each.source) == 0}
    # Another constant makes no new version of the string, and yet brings the old one back.
    others = (each for each in characters if zeros and body.function.constants.get(each.source))
    reopened = {frame.term(each.pointer) for each in others}
    for each in body.points:
        if isinstance(each, Store) and each in zeros:
            if not reopened or frame.term(each.pointer) not in reopened:
                yield _Write(each, None), each.pointer
        elif isinstance(each, Call) and (model := body.calls[each].model) and model.flows:
            targets = [model.fills] if model.fills and _pads(frame, each) else model.overwrites
            for target in (it for it in targets if it.stars == 1 and _has_room(frame, each, model)):
                yield _Write(each, target.position), argument(each, target)


def _pads(frame: Frame, call: Call) -> bool:
    """Whether it is a strncpy of a whole string, and not one that patches the start of another."""
    if frame.body.calls[call].name != "strncpy" or len(call.arguments) != 3:
        return False
    source, count = map(frame.term, call.arguments[1:])
    if source.operator == "literal":
        return count.low > len(source.operands[0].encode())
    return (count.number or 0) >= _LEAST_SCRATCH


def _only_reads(edits: Edits, frame: Frame, call: Call, pointer: int) -> bool:
    """It may not write the buffer by another way, either."""
    body, (block, position) = frame.body, frame.body.points[call]
    if edits.frames.writes.use(body, call, pointer) & ~FOLLOWED or any(
        pointer in body.parents(each) for each in call.results
    ):
        return False
    model = body.calls[call].model
    is_library = bool(model) and not body.calls[call].targets and not (model and model.calls)
    after = frame.text(pointer, Point(block, position + 1))
    return not call.is_inlined and (is_library or after is frame.text(pointer, body.points[call]))


def _writes(frame: Frame, pointer: int, point: Point, starts: list[_Write]) -> list[_Write]:
    """The calls that have built the string, last first. Writing a constant makes no new version of it."""
    body, found = frame.body, list[_Write]()
    while len(found) < _MOST_WRITES:
        text = frame.text(pointer, point)
        for start in reversed(
            starts[: bisect_left(starts, point, key=lambda each: body.points[each.operation])][-_MOST_WRITES:]
        ):
            block, position = body.points[start.operation]
            if body.dominates(block, point.block) and frame.text(pointer, Point(block, position + 1)) is text:
                return [*found, start]
        owner, write = text.operands[1]
        model = body.calls[write].model if owner is frame and isinstance(write, Call) else None
        if not model or not model.flows or not model.strings or model.source or write.is_inlined:
            break
        target, *others = {target for _, target in model.flows}
        if others or target.stars != 1 or target.rest or frame.term(argument(write, target)) is not frame.term(pointer):
            break
        found.append(_Write(write, target.position))
        point = body.points[write]
    return []


def _has_room(frame: Frame, call: Call, model: Model) -> bool:
    """The size of a scratch buffer is seldom a constant, but never 0."""
    return not model.size or frame.term(argument(call, model.size)).number != 0
