"""A *short test* compares a number with the whole length of its buffer, and so forgets something.

That is the offset of a copy, the size of an element, or that an index counts from 0. Elsewhere any trusted value will
do as a limit, as it may be what is left of the buffer.
"""

from .decoded import variable_of
from .lengths import Lengths, Wholes
from .symbolic import Buffer, Comparison, Frame, Prover, Term, argument, call_of, ordered, unwrapped


def short_limits(prover: Prover, number: Term, end: Term, wholes: Wholes) -> list[Term]:
    """The whole lengths that a number is tested against, if `end` may pass them all. It counts bytes."""
    terms, tests = prover.search.terms, (ordered(each) for each in prover.known if isinstance(each, Comparison))
    limits = {
        larger: unit
        for smaller, larger in filter(None, tests)
        if unwrapped(smaller) is unwrapped(number)
        and (unit := wholes.get(unwrapped(larger)) or wholes.get(variable_of(unwrapped(larger))))
    }
    fits = (prover.proves(end, terms.product(limit, terms.number(unit))) for limit, unit in limits.items())
    return [] if any(fits) else list(limits)


def whole_lengths(frame: Frame, lengths: Lengths, buffer: Buffer | None, read_from: Term | None) -> Wholes:
    """Of a copy's source, they include the counts of the reads that have filled it."""
    wholes = lengths.wholes | ({unwrapped(buffer.size): 1} if buffer and not buffer.size.number else {})
    for call, (_, model, _) in frame.body.calls.items() if read_from else ():
        if model and model.source and len(model.length) == 1 and frame.term(argument(call, model.fills)) is read_from:
            wholes |= {count: 1 for count in map(frame.term, call.results) if call_of(count)}
    return wholes
