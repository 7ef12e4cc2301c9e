"""The count that a read returns is no input elsewhere, as the program limits it. But the limit may be too high."""

from dyetrace.stages.extract.ir import Call
from dyetrace.stages.extract.models import Model

from .bounds import COPY_RULE
from .edits import Edits
from .suspects import Suspect, add_sink, leaves
from .symbolic import Allowance, Body, Prover, Search, argument, buffer_at, call_of

_STEPS = 16  # of a proof, as for an allocation's limit


def add_count_sinks(edits: Edits, body: Body) -> None:
    """At each copy of as many bytes as were read, into an array that has less room than the read had."""
    frame, terms = edits.frames.root(body), edits.frames.terms
    if not any(model and model.source and model.fills for _, model, _ in body.calls.values()):
        return
    for call, (name, model, _) in body.calls.items():
        if not (model and model.fills and len(model.length) == 1 and not model.length[0].stars):
            continue
        count = frame.term(argument(call, model.length[0]))
        made = call_of(parts[0]) if len(parts := leaves(count)) == 1 else None
        reader = body.calls[made[1]].model if made and made[0] is frame else None
        if not (made and reader and reader.source and reader.fills and reader.length):
            continue
        buffer = buffer_at(frame, argument(call, model.fills))
        if buffer and (room := buffer.size.number) and _limit(body, edits, made[1], reader) > room:
            known = edits.facts.before(frame, body.points[call])
            if not Prover(Search(edits.facts, terms, call.at, Allowance(_STEPS)), known).proves(count, buffer.size):
                text = f"decides how much {name}() writes, with room for {room:,} bytes"
                add_sink(edits, body, call, call.at, COPY_RULE, text, [Suspect(argument(made[1], reader.fills), True)])


def _limit(body: Body, edits: Edits, read: Call, model: Model) -> int:
    """The most that a read can return, if that is constant, or else 0."""
    return edits.frames.root(body).term(argument(read, model.length[-1])).number or 0
