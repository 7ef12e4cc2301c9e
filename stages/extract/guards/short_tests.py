"""A *short test* ties a number to the whole length of its buffer, and yet does not keep the access inside.

It may forget an offset, the size of an element, or that an index counts from 0. Any other
trusted value will do as a limit, as it may be what is left of the buffer.
"""

from .decoded import variable_of
from .lengths import Lengths, Wholes, unit_of
from .suspects import leaves
from .symbolic import Buffer, Comparison, Frame, Prover, Term, argument, call_of, compared_by, tests_in, unwrapped


def is_tested_short(prover: Prover, numbers: list[Term], end: Term, wholes: Wholes) -> bool:
    """Whether an index or count of an access is proved to be within a whole length, and its `end` within none."""
    named = sorted({*leaves(end), *end.parts, *compared_by(tests_in(prover.known))}, key=lambda each: each.serial)
    terms, units = prover.search.terms, {each: wholes.get(each) or wholes.get(variable_of(each)) for each in named}
    sizes = {each: terms.product(each, terms.number(unit)) for each, unit in units.items() if unit}
    prover = prover.assuming(Comparison(">", each, terms.number(0)) for each in sizes)  # a default of 0 is taken to fit
    if any(prover.proves(end, size) or prover.search.steps <= 0 for size in sizes.values()):
        return False  # a search that runs out of steps shows no gap
    return any(prover.proves(_varying(number), length) for number in numbers for length in sizes)


def _varying(number: Term) -> Term:
    """Without the constants that are added to it, or that it is multiplied by."""
    while (number := unwrapped(number)).operator in ("sum", "product") and (number.operands[1].number or 0) > 0:
        number = number.operands[0]
    return number


def whole_lengths(frame: Frame, lengths: Lengths, buffer: Buffer | None, source: Term | None) -> Wholes:
    """For the `source` of a copy, they include the counts of the reads that have filled it, also in callers."""
    wholes = dict(lengths.wholes)
    if buffer:
        wholes |= {count: unit for count in leaves(buffer.size) if (unit := unit_of(count, buffer))}
    reader: Frame | None = frame
    while source and reader:
        for call, (_, model, _) in reader.body.calls.items():
            if model and model.source and len(model.length) == 1 and reader.term(argument(call, model.fills)) is source:
                wholes |= {count: 1 for count in map(reader.term, call.results) if call_of(count)}
        reader = reader.parent
    return wholes
