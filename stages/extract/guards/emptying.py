"""Writes after which a buffer's old string is gone, though its bytes are not."""

from dyetrace.stages.extract.ir import INDEX, MEMBER, STRING, UNBOUNDED, Call, Offset, Store

from .edits import Edits
from .symbolic import TEXT, Body, argument, buffer_at, plain_name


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
    if targets or plain_name(name) not in ("strncpy", "memcpy", "memset") or len(call.arguments) != 3:
        return
    frame, (target, source, count) = edits.frames.root(body), call.arguments
    given, size = (body.function.constants.get(body.origin(each)) for each in (source, count))
    if name == "memset":
        is_gone = (
            given == 0
            and not isinstance(size, int)
            and (buffer := buffer_at(frame, target))
            and _is_all(edits, frame.term(count), buffer.size)
        )
    elif isinstance(given, str) and given:
        is_gone = isinstance(size, int) and size > len(given.encode())
    else:  # strncpy pads with zeros, and a last byte that it spares is the end of the string
        buffer = buffer_at(frame, target) if name != "memcpy" and isinstance(size, int) else None
        is_gone = (
            buffer
            and isinstance(size, int)
            and buffer.size.number in (size, size + 1)
            and body.place(source).root != body.place(target).root
        )
    if is_gone:
        edits.add(body, call, _emptied(argument(call, 0)))


def _is_all(edits: Edits, count: object, size: object) -> bool:
    return size is edits.frames.terms.wrapped("unsigned", 64, count)  # type: ignore[arg-type]


def _emptied(pointer: int) -> Store:
    return Store(0, pointer, STRING, False, UNBOUNDED)
