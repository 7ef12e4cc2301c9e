"""The count that a read returns is no input elsewhere, as the program limits it. But it may not suit its use.

That is judged in the function that reads, where the read has a constant limit or none, and the buffer a constant size.
Input does not decide that a read fails, so the count is taken not to be -1.
"""

from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

from dyetrace.stages.extract.ir import INDEX, Call, Offset, Position, Store
from dyetrace.stages.extract.models import Model

from .bounds import COPY_RULE
from .copies import counts_of
from .edits import Edits
from .indices import RULE as INDEX_RULE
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


class _Write(NamedTuple):
    operation: Call | Store
    at: Position
    pointer: int
    length: Term  # in bytes
    source: int = 0  # what a copy reads


def add_count_sinks(edits: Edits, body: Body) -> None:
    """At each copy and each store that a count moves or sizes, as in `text[count] = 0`."""
    frame, terms = edits.frames.root(body), edits.frames.terms
    if not any(model and _gives_count(model) for _, model, _ in body.calls.values()):
        return
    for write in _writes(frame):
        if not (buffer := buffer_at(frame, write.pointer)) or not (room := buffer.size.number):
            continue
        end = terms.sum(buffer.offset, write.length)
        if not (read := _read_behind(frame, end)) or not (text := argument(read[0], read[1].fills) or write.source):
            continue
        known = edits.facts.before(frame, body.points[write.operation])
        prover = Prover(Search(edits.facts, terms, write.at, Allowance(_STEPS)), known)
        is_total = any(map(is_loop_variable, end.parts))  # of several reads. Only its test can bound that
        prover.search.is_lenient = is_total
        prover = prover.assuming(_range_of_count(frame, *read))
        if prover.proves(end, buffer.size) and (is_total or prover.proves(terms.number(0), buffer.offset)):
            continue
        if isinstance(write.operation, Call):
            name = body.calls[write.operation].name
            rule, harm = COPY_RULE, f"decides how much {name}() writes, with room for {room:,} bytes"
        else:
            array = f"an array of {room // write.operation.size:,} elements"
            rule, harm = INDEX_RULE, f"indexes {array} by the count of a read"
        add_sink(edits, body, write.operation, write.at, rule, harm, [Suspect(text, True)])


def _writes(frame: Frame) -> Iterator[_Write]:
    body, terms = frame.body, frame.terms
    for call, (_, model, _) in body.calls.items():
        if model and model.fills and model.length and not model.length[0].stars and not call.via:
            counts = (terms.wrapped("unsigned", bits, frame.term(each)) for each, bits in counts_of(call, model))
            length = reduce(terms.product, counts, terms.number(model.unit))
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


def _read_behind(frame: Frame, number: Term) -> tuple[Call, Model] | None:
    """The one read whose count decides a number."""
    made = call_of(parts[0]) if len(parts := leaves(number)) == 1 else None
    if not (made and made[0] is frame and (model := frame.body.calls[made[1]].model) and _gives_count(model)):
        return None
    is_fixed = all(frame.term(argument(made[1], each)).number for each in model.length)
    return (made[1], model) if is_fixed else None
