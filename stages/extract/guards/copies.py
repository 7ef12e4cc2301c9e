"""What a call of a function with a model writes into a buffer."""

from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

from dyetrace.stages.extract.ir import Call
from dyetrace.stages.extract.models import Model, conversions, scanned_strings

from .symbolic import WIDEST, Body, Frame, Term, argument, argument_bits


class Copy(NamedTuple):
    """How much a call writes: the product of its `counts`, or else some characters and its `texts`."""

    target: int
    counts: list[tuple[int, int]]  # with their bits
    texts: list[tuple[int, int | None]]  # with the most that is taken of each
    more: int = 1


def source_of(model: Model) -> int | None:
    return next((source.position for source, _ in (model.flows or []) + model.copies if not source.rest), None)


def counts_of(call: Call, model: Model) -> list[tuple[int, int]]:
    bits = argument_bits(call)
    return [(each, bits.get(each) or WIDEST) for each in (argument(call, operand) for operand in model.length)]


def product_of(frame: Frame, counts: list[tuple[int, int]], unit: int = 1) -> Term:
    """Of a unit and some counts, each read as unsigned in its bits."""
    terms = frame.terms
    factors = (terms.wrapped("unsigned", bits, frame.term(each)) for each, bits in counts)
    return reduce(terms.product, factors, terms.number(unit))


def copies_of(body: Body, call: Call, model: Model) -> Iterator[Copy]:
    """One with neither counts nor texts writes as much as comes in, or if it has `more`, at most that."""
    operand = model.scans or model.format
    format_ = body.constant(argument(call, operand))
    if model.scans:
        for index, width, _ in scanned_strings(format_) if isinstance(format_, str) else ():
            if target := argument(call, model.scans.position + 1 + index):
                source = argument(call, source_of(model))
                yield Copy(target, [], [(source, width)]) if source else Copy(target, [], [], width + 1 if width else 0)
    elif not (target := argument(call, model.fills)):
        return
    elif model.length and not model.length[0].stars:
        yield Copy(target, counts_of(call, model), [])
    elif model.length:
        yield Copy(target, [], [(argument(call, each), None) for each in model.length])
    elif model.format and isinstance(format_, str):
        found = conversions(format_)
        texts = [
            (argument(call, model.format.position + 1 + index), each)
            for index, each in enumerate(found)
            if each.letter == "s"
        ]
        more = 1 + len(format_) - sum(len(each.written) - (each.letter not in "s*") for each in found)
        if texts := [(pointer, each) for pointer, each in texts if pointer and ".*" not in each.written]:
            yield Copy(target, [], [(pointer, each.precision) for pointer, each in texts], more)
    else:
        yield Copy(target, [], [], 0)
