"""The count that a read returns is no input elsewhere, as the program limits it. But it may not suit its use.

That is judged in the function that reads or calls a wrapper, where the read has a constant limit or none, and the
buffer a constant size. Input does not decide that a read fails, so the count is taken not to be -1.
"""

from collections.abc import Iterator
from typing import NamedTuple

from dyetrace.stages.extract.ir import INDEX, Call, Offset, Position, Store
from dyetrace.stages.extract.models import Model

from .bounds import COPY_RULE
from .copies import counts_of, product_of
from .edits import Edits
from .indices import RULE as INDEX_RULE
from .indices import array_in_words
from .suspects import Suspect, add_sink, leaves
from .symbolic import (
    Allowance,
    Body,
    Comparison,
    Frame,
    Prover,
    Search,
    Term,
    argument,
    buffer_at,
    call_of,
    is_loop_variable,
)

_STEPS = 48  # of a proof. It must first show that the count survives its conversions
_SMALL_WRAPPER = 6  # calls: a wait, the read, and some words on its errors


class _Read(NamedTuple):
    frame: Frame
    call: Call
    model: Model


class _Write(NamedTuple):
    operation: Call | Store
    at: Position
    pointer: int
    length: Term  # in bytes
    source: int = 0  # what a copy reads


def add_count_sinks(edits: Edits, body: Body) -> None:
    """At each copy and each store that a count moves or sizes, as in `text[count] = 0`."""
    frame, terms = edits.frames.root(body), edits.frames.terms
    if not _reads(edits, body):
        return
    for write in _writes(frame):
        if not (buffer := buffer_at(frame, write.pointer)) or not (room := buffer.size.number):
            continue
        end = terms.sum(buffer.offset, write.length)
        if not (read := _read_behind(end)) or not (text := _buffer_of(read, frame) or write.source):
            continue
        known = edits.facts.before(frame, body.points[write.operation])
        prover = Prover(Search(edits.facts, terms, write.at, Allowance(_STEPS)), known)
        is_total = any(map(is_loop_variable, end.parts))  # of several reads. Only its test can bound that
        prover.search.is_lenient = is_total
        prover = prover.assuming(_range_of_count(*read))
        if prover.proves(end, buffer.size) and (is_total or prover.proves(terms.number(0), buffer.offset)):
            continue
        if isinstance(write.operation, Call):
            name = body.calls[write.operation].name
            rule, harm = COPY_RULE, f"decides how much {name}() writes, with room for {room:,} bytes"
        else:
            array = array_in_words(room, write.operation.size)
            rule, harm = INDEX_RULE, f"indexes {array} by the count of a read"
        add_sink(edits, body, write.operation, write.at, rule, harm, [Suspect(text, True)])


def _writes(frame: Frame) -> Iterator[_Write]:
    body, terms = frame.body, frame.terms
    for call, (_, model, _) in body.calls.items():
        if model and model.fills and model.length and not model.length[0].stars and not call.via:
            length = product_of(frame, counts_of(call, model), model.unit)
            source = argument(call, model.reads[0]) if model.reads else 0
            yield _Write(call, call.at, argument(call, model.fills), length, source)
    for store in (each for each in body.points if isinstance(each, Store) and each.size > 0):
        if store.at and isinstance(step := body.definitions.get(store.pointer), Offset) and step.how == INDEX:
            yield _Write(store, store.at, store.pointer, terms.number(store.size))


def _range_of_count(frame: Frame, read: Call, model: Model) -> Iterator[Comparison]:
    count = frame.term(read.results[0])
    yield Comparison(">=", count, frame.terms.number(0))
    yield from (Comparison("<=", count, frame.term(argument(read, limit))) for limit in model.length[-1:])


def _gives_count(model: Model) -> bool:
    """A read into a given buffer, or into one that it allocates as getline does."""
    given = [operand for operands in model.source.values() for operand in operands]
    return bool(given) and all(each.root == "arg" for each in given) and bool(model.length or model.allocates)


def _reads(edits: Edits, body: Body, depth: int = 0) -> bool:
    """Itself, or by a wrapper."""
    callees = (edits.bodies.callee(body, call) for call in body.calls if call.results and not depth)
    has_own = any(model and _gives_count(model) for _, model, _ in body.calls.values())
    return has_own or any(each and len(each.calls) <= _SMALL_WRAPPER and _reads(edits, each, 1) for each in callees)


def _read_behind(number: Term) -> _Read | None:
    """The one read whose count decides a number."""
    made = call_of(parts[0]) if len(parts := leaves(number)) == 1 else None
    if not (made and (model := made[0].body.calls[made[1]].model) and _gives_count(model)):
        return None
    return _Read(*made, model) if all(made[0].term(argument(made[1], each)).number for each in model.length) else None


def _buffer_of(read: _Read, frame: Frame) -> int:
    """What a read fills, as a value of the function that calls it or its wrapper. 0 if it has none."""
    owner, pointer = read.frame, argument(read.call, read.model.fills)
    while owner is not frame and (outer := owner.given(owner.body.origin(pointer))):
        owner, pointer = outer
    return pointer if owner is frame else 0
