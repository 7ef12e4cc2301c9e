"""Writes after which a buffer's old string is gone, though its bytes are not."""

from dyetrace.stages.extract.ir import INDEX, MEMBER, STRING, UNBOUNDED, Call, Offset, Store
from dyetrace.stages.extract.models import Model

from .edits import Edits
from .symbolic import TEXT, WIDEST, Body, Frame, argument, buffer_at, plain_name


def empty_at_stores(edits: Edits, body: Body) -> None:
    """As in `line[0] = 0`. It hides the old string only from a reader that starts at that very place."""
    zeros = [value for value, constant in body.function.constants.items() if constant == 0]
    for store in body.points if zeros else ():
        if isinstance(store, Store) and store.source == zeros[0] and store.size == TEXT:
            place = body.definitions.get(store.pointer)
            if not (isinstance(place, Offset) and place.how in (MEMBER, INDEX)):
                edits.add(body, store, _emptied(store.pointer))


def empty_at_call(edits: Edits, body: Body, call: Call) -> None:
    name, _, targets = body.calls[call]
    is_writer = not targets and plain_name(name) in ("strncpy", "memcpy", "memset") and len(call.arguments) == 3
    if is_writer and _replaces_string(edits.frames.root(body), plain_name(name), *call.arguments):
        edits.add(body, call, _emptied(call.arguments[0]))


def widen_sanitized(edits: Edits, body: Body, call: Call, model: Model) -> None:
    """A string that was sanitised in place is clean from any place in its buffer, where that is of known size."""
    for operand in sorted({operand for operands in model.sanitizer.values() for operand in operands}):
        buffer = buffer_at(edits.frames.root(body), pointer) if (pointer := argument(call, operand)) else None
        if buffer and buffer.offset.number == 0 and (size := buffer.size.number):
            clean = edits.text(body, call, pointer, call.at, after=True)
            edits.add(body, call, Store(clean, pointer, size, False, size, call.at), after=True)


def _replaces_string(frame: Frame, name: str, target: int, source: int, count: int) -> bool:
    if name == "memcpy" and frame.body.origin(source) not in frame.body.function.constants:
        return False
    given, size = frame.term(source), frame.terms.wrapped("unsigned", WIDEST, frame.term(count))
    if given.operator == "literal" and given.operands[0]:
        return size.low > len(given.operands[0].encode())
    buffer = buffer_at(frame, target) if name == "strncpy" or given.number == 0 else None
    if not buffer or frame.body.place(source).root == frame.body.place(target).root:
        return False
    # strncpy pads with zeros, and a last byte that it spares is the end of the string.
    return buffer.size in (size, frame.terms.sum(size, frame.terms.number(1)))


def _emptied(pointer: int) -> Store:
    return Store(0, pointer, STRING, False, UNBOUNDED)
