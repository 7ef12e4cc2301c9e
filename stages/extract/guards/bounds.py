"""The sinks of `unbounded-copy` and `over-read`: calls that are not proved to stay in their buffers."""

from functools import partial

from dyetrace.stages.extract.ir import Call, Load, Store
from dyetrace.stages.extract.models import Model

from .contexts import Contexts, Verdict
from .copies import Copy, copies_of, counts_of, product_of, source_of
from .edits import Edits
from .suspects import Suspect, add_sink, last_check, leaves, may_be_input, suspects_of, unbounded
from .symbolic import (
    NEVER,
    Body,
    Buffer,
    Comparison,
    Frame,
    Point,
    Prover,
    Term,
    argument,
    buffer_at,
    is_loop_variable,
    length_of,
    longest_text,
    variable_at,
)
from .unsized import Unsized, Use

COPY_RULE, READ_RULE = "unbounded-copy", "over-read"


class Bounds:
    def __init__(self, edits: Edits, contexts: Contexts, unsized: Unsized) -> None:
        self._edits, self._contexts, self._unsized, self._terms = edits, contexts, unsized, edits.frames.terms

    def add_copies(self, body: Body) -> None:
        for call, (name, model, _) in body.calls.items():
            if not model or not (model.fills or model.scans) or call.via:
                continue
            for copy in copies_of(body, call, model):
                use = Use(call, call.at, copy.target, copy.counts, model.unit)
                if self._contexts.may_have_size(body, copy.target) or self._unsized.is_at_risk(body, use):
                    verdict = self._contexts.judged(body, partial(self._judge_copy, call, model, copy, use))
                    room = f", with room for {verdict.size:,} bytes" if verdict.size else ""
                    text = f"decides how much {name}() writes{room}"
                    is_after = not copy.counts and not copy.texts
                    add_sink(self._edits, body, call, call.at, COPY_RULE, text, verdict.suspects, is_after)

    def add_reads(self, body: Body) -> None:
        for call, (name, model, _) in body.calls.items():
            if not model or not model.reads or not model.length or call.via:
                continue
            uses = (
                Use(call, call.at, argument(call, each), counts_of(call, model), model.unit) for each in model.reads
            )
            for use in (each for each in uses if each.pointer and self._unsized.is_at_risk(body, each)):
                verdict = self._contexts.judged(body, partial(self._unsized.judge, READ_RULE, use))
                if verdict.suspects:
                    size = f" of {verdict.size:,} bytes" if verdict.size else ""
                    text = f"decides how much {name}() reads, which may pass the end of its source{size}"
                    add_sink(self._edits, body, call, call.at, READ_RULE, text, verdict.suspects)
                    break

    def _judge_copy(self, call: Call, model: Model, copy: Copy, use: Use, frame: Frame) -> Verdict:
        buffer, point = buffer_at(frame, copy.target), frame.body.points[call]
        if not buffer or not (copy.counts or buffer.size.number or _is_made_to_measure(frame, buffer, copy, point)):
            return self._unsized.judge(COPY_RULE, use, frame)
        if (
            copy.counts
            and buffer.offset.number is not None
            and not any(may_be_input(frame.term(each)) for each, _ in copy.counts)
        ):
            return Verdict([])
        prover = self._contexts.prover(frame, point, call.at, buffer)
        if NEVER in prover.known:
            return Verdict([])
        if buffer.moved_by and all(_is_fill_level(*each) for each in buffer.moved_by):
            within = (
                Comparison(">=", buffer.offset, self._terms.number(0)),
                Comparison("<=", buffer.offset, buffer.size),
            )
            prover = prover.assuming(within)
        if copy.counts:
            suspects = self._of_counts(frame, prover, buffer, copy, model, argument(call, source_of(model)))
        elif copy.texts:
            suspects = self._of_texts(frame, prover, buffer, copy, model, point)
        elif copy.more * model.unit > (buffer.size.number or 0) or not copy.more:
            return Verdict([Suspect(copy.target, True)], False, buffer.size.number)
        else:
            suspects = []
        suspects = self._contexts.unaccepted(frame, point, COPY_RULE, suspects)
        return Verdict(suspects, bool(suspects) and prover.search.needs_caller, buffer.size.number)

    def _fits(self, prover: Prover, buffer: Buffer, length: Term, unit: int) -> bool:
        terms = self._terms
        return prover.proves(terms.sum(buffer.offset, terms.product(length, terms.number(unit))), buffer.size)

    def _of_counts(
        self, frame: Frame, prover: Prover, buffer: Buffer, copy: Copy, model: Model, source: int
    ) -> list[Suspect]:
        terms, length = self._terms, product_of(frame, copy.counts)
        if not may_be_input(terms.sum(length, buffer.offset)) or self._fits(prover, buffer, length, model.unit):
            return []

        def is_bounded(term: Term) -> bool:
            return prover.proves(terms.number(0), term) and prover.proves(term, buffer.size)

        values = [value for value, _ in copy.counts] + [value for owner, value in buffer.moved_by if owner is frame]
        values = [each for each in values if frame.term(each).number is None]
        blamed = [part for value in values for part in unbounded(frame, value, is_bounded)] or values
        return [each for value in blamed for each in suspects_of(frame, value, prover.known, source)]

    def _of_texts(
        self, frame: Frame, prover: Prover, buffer: Buffer, copy: Copy, model: Model, point: Point
    ) -> list[Suspect]:
        terms, lengths = self._terms, {}
        total, checks = terms.number(copy.more), prover.known
        within = (
            Comparison("<=", length_of(frame.text(pointer, point), terms), terms.number(longest))
            for pointer, _ in copy.texts
            if (longest := longest_text(frame, pointer)) is not None
        )
        prover = prover.assuming(within)
        for pointer, most in copy.texts:
            length = length_of(frame.text(pointer, point), terms)
            if most is not None and not prover.proves(length, terms.number(most)):
                length = terms.number(most)
            lengths[pointer], total = length, terms.sum(total, length)
        held = length_of(frame.text(copy.target, point), terms) if model.appends else terms.number(0)
        # What a buffer already holds is seldom known, so a string that leaves room for anything is let pass.
        if self._fits(prover, buffer, terms.sum(total, held), model.unit) or (
            model.appends and self._fits(prover, buffer, terms.sum(total, terms.number(1)), model.unit)
        ):
            return []
        start = buffer._replace(offset=terms.number(0))
        blamed = [
            each
            for each, length in lengths.items()
            if not self._fits(prover, start, terms.sum(length, terms.number(1)), model.unit)
        ]
        pointers = [each for each in blamed or lengths if frame.term(each).operator != "literal"]
        return [Suspect(each, True, last_check(lengths[each], checks)) for each in pointers]


def _is_made_to_measure(frame: Frame, buffer: Buffer, copy: Copy, point: Point) -> bool:
    """Whether a buffer's size is the lengths of the very strings that are copied into it, and a constant."""
    lengths = {length_of(frame.text(pointer, point), frame.terms) for pointer, _ in copy.texts}
    return bool(lengths) and {each for each in lengths if each.number is None} == set(leaves(buffer.size))


def _is_fill_level(frame: Frame, value: int) -> bool:
    """A count that the function itself advances. It stays in the buffer if each write does, so that is assumed."""
    body = frame.body
    while (formula := body.function.formulas.get(value := body.origin(value))) and formula.operator.endswith("ext"):
        value = formula.operands[0]
    name = variable_at(body, load.pointer) if isinstance(load := body.definitions.get(value), Load) else ""
    stores = (each for each in body.points if isinstance(each, Store) and variable_at(body, each.pointer) == name)
    return (
        any(frame.term(value) in frame.term(each.source).parts for each in stores)
        if name
        else is_loop_variable(frame.term(value))
    )
