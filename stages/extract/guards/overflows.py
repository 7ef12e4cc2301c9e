"""The sinks of `size-overflow`: arithmetic on an unchecked number that may wrap or be cut, and sizes an allocation.

The search follows each size back, from a parameter to its arguments, from a field to its stores, and from a call to its
returns. Of the operations that one expression has, only the first that may wrap is a sink.
"""

from functools import partial

from dyetrace.stages.extract.ir import Branch, Call, Formula, Move, Offset, Operation, Position, Return, Store, Symbol

from .checks import Checks
from .contexts import Contexts, Verdict
from .cursors import is_cursor
from .decoded import variable_of
from .edits import Edits, operands_with_data
from .origins import Handover, computed_from, origins
from .suspects import Suspect, add_sink, last_check
from .symbolic import NEVER, Body, Frame, Known, Point, Term, argument, is_loop_variable, range_of, tests_in
from .unchecked import Unchecked

RULE = "size-overflow"
_FARTHEST = 4  # arguments, stores and returns between the arithmetic and the allocation
_STORE = 3  # what a store counts as; after two fields, a number is mostly that of some other object
_OPERATIONS = {"add": "an addition", "sub": "a subtraction", "mul": "a multiplication", "shl": "a shift"}
_MODEST = 1 << 10  # what a factor is taken to be if it is trusted, or below a trusted limit: three make no 32 bits


class Overflows:
    def __init__(self, edits: Edits, contexts: Contexts, unchecked: Unchecked) -> None:
        self._edits, self._contexts, self._unchecked = edits, contexts, unchecked
        self._followed: set[object] = set()
        self._wrapping: set[tuple[Body, int]] = set()

    def add_sinks(self, body: Body) -> None:
        for call, (name, model, _) in body.calls.items():
            sizes = model.allocation if model and (call.is_inlined or not call.via) else []
            todo = [(Handover(body, call, argument(call, each)), 0) for each in sizes]
            for handover, distance in todo:
                owner, _, value = handover
                term = self._edits.frames.root(owner).term(value)
                if distance <= _FARTHEST and self._contexts.is_direct(term) and self._unchecked.leaves(term):
                    self._add_within(handover, call.via or name)
                    before = origins(self._edits.frames, owner, value, self._followed) if distance < _FARTHEST else ()
                    todo += [(each, distance + (_STORE if isinstance(each.operation, Store) else 1)) for each in before]

    def _add_within(self, handover: Handover, allocator: str) -> None:
        body = handover.body
        parts = computed_from(self._edits.frames, body, handover.value)
        for value in sorted(
            parts.keys() & body.definitions.keys(), key=lambda each: body.points[body.definitions[each]]
        ):
            formula, move = body.function.formulas.get(value), _arithmetic(body, value)
            if any((body, each) in self._wrapping for each in parts[value]):
                self._wrapping.add((body, value))
            if not formula or not move or not move.at or (body, value) in self._wrapping:
                continue
            if body.points[move] > body.points[handover.operation]:  # it counts for the next round of a loop
                continue
            verdict = self._contexts.judged(body, partial(self._judge, handover, move, move.at, value, formula))
            if verdict.suspects:
                self._wrapping.add((body, value))
                kind = _OPERATIONS.get(formula.operator.split()[0])
                harm = f"may wrap around in {kind} of" if kind else "may be cut by a cast to"
                text = f"{harm} {formula.bits} bits, and then decides how much {allocator}() allocates"
                add_sink(self._edits, body, move, move.at, RULE, text, verdict.suspects)

    def _judge(self, size: Handover, move: Move, at: Position, value: int, formula: Formula, frame: Frame) -> Verdict:
        body, facts = frame.body, self._edits.facts
        point, operands = body.points[size.operation], [frame.term(each) for each in formula.operands]
        is_suspect = any(self._contexts.is_direct(each) and self._unchecked.leaves(each) for each in operands)
        if not is_suspect or _is_parsing(frame, value):
            return Verdict([])
        known = facts.before(frame, body.points[move]) | facts.before(frame, point)
        checks = self._unchecked.checks(frame, known, at)
        results = {frame.terms.wrapped(each, formula.bits, frame.term(value)) for each in ("signed", "unsigned")}
        if formula.operator != "trunc":  # a later cast merges with the wrapping
            results |= {each.operands[1] for each in results if each.operator in ("signed", "unsigned")}
        if NEVER in known or _is_tested(results, operands, known) or _cannot_wrap(checks, frame, formula):
            return Verdict([])
        values = [each for each in formula.operands if checks.leaves(frame.term(each))]
        is_local = formula.operator == "trunc" and not _lives_on(operands[0])
        given = {part for each in operands for part in each.parts if checks.leaves(part)}
        is_settled = is_local or not checks.blamed(size.value)
        if is_settled and not _is_used_again(frame, given, results, point):
            return Verdict([])  # only the result is used, so nothing disagrees with it
        suspects = [Suspect(each, False, last_check(frame.term(each), known)) for each in values]
        asks = any(part.operator == "parameter" for each in operands for part in each.parts)
        return Verdict(self._contexts.unaccepted(frame, point, RULE, suspects), asks)


def _arithmetic(body: Body, value: int) -> Move | None:
    """Arithmetic in the width of a pointer is two operations."""
    definition = body.definitions[value]
    found = body.definitions.get(definition.base) if isinstance(definition, Offset) else definition
    return found if isinstance(found, Move) else None


def _is_parsing(frame: Frame, value: int) -> bool:
    """A step of a loop that puts a number together from digits or bytes. Whatever comes out is that number."""
    loops = (each for each in frame.term(value).parts if is_loop_variable(each) and each.operands[0] is frame)
    return any(
        not is_cursor(each) and value in computed_from(frame.shared, frame.body, each.operands[1]) for each in loops
    )


def _lives_on(term: Term) -> bool:
    """Whether another function may use what a number is computed from."""
    return any(each.operator == "parameter" or variable_of(each) for each in term.parts)


def _cannot_wrap(checks: Checks, frame: Frame, formula: Formula) -> bool:
    """Signed arithmetic and casts may have either reading: bytes are put together in an int, whose sign is dropped."""
    terms, (opcode, _, is_signed) = frame.terms, formula.operator.partition(" ")
    operands = [frame.term(each) for each in formula.operands]
    prover = checks.prover(*operands)

    def estimate(term: Term) -> Term:
        low, high = prover.narrowed(term)
        if term.number is None and (not checks.leaves(term) or checks.is_bounded(term, _MODEST)):
            low, high = max(low, 0), min(high, _MODEST)
        elif term.number is None and term.operator in ("sum", "product"):
            return (terms.sum if term.operator == "sum" else terms.product)(*map(estimate, term.operands))
        elif term.operator in ("signed", "unsigned"):
            inner = estimate(term.operands[1])
            low, high = (inner.low, inner.high) if term.low <= inner.low and inner.high <= term.high else (low, high)
        return terms.number(low) if low == high else terms.make("range", low, high, within=(low, high))

    for reading in ("signed", "unsigned") if is_signed or opcode in ("trunc", "shl") else ("unsigned",):
        low, high = range_of(reading, formula.bits)
        read = [
            each if opcode == "trunc" or each.number is not None else terms.wrapped(reading, formula.bits, each)
            for each in operands
        ]
        rough, exact = (
            each[0] if opcode == "trunc" else terms.computed(f"{opcode} nsw", formula.bits, each)
            for each in (list(map(estimate, read)), read)
        )
        if rough and low <= rough.low and rough.high <= high:
            return True
        if exact and prover.proves(terms.number(low), exact) and prover.proves(exact, terms.number(high)):
            return True
    return False


def _is_tested(results: set[Term], operands: list[Term], known: Known) -> bool:
    """As in `sum < a`, `product / a != b`, `n + 1 == 0` or `(short)n != n`."""
    given = {each for operand in operands for each in operand.parts}
    for key in tests_in(known):
        if key.left in results and (key.relation, key.right.number, operands[-1].number) == ("!=", 0, 1):
            return True
        for one, other in ((key.left, key.right), (key.right, key.left)):
            is_undone = key.relation == "==" and any(each.operator in ("floor", "quotient") for each in one.parts)
            if results & one.parts and not results & other.parts and (is_undone or given & other.parts):
                return True
    return False


def _is_used_again(frame: Frame, given: set[Term], results: set[Term], start: Point) -> bool:
    """Whether what went into a result still counts for something later. To be printed is not that."""
    body = frame.body
    for operation, point in body.points.items():
        if point > start and body.dominates(start.block, point.block):
            terms = (frame.term(each) for each in _decisive(body, operation) if each)
            if any(given & each.parts and not results & each.parts for each in terms):
                return True
    return False


def _decisive(body: Body, operation: Operation) -> list[int]:
    match operation:
        case Branch():
            test = body.function.formulas.get(operation.value)
            return test.operands if test else [operation.value]
        case Offset():
            return [operation.index]
        case Call(callee=Symbol(signature=str(signature))) if signature.endswith("*"):
            return []
        case Call() | Store() | Return():
            return operands_with_data(operation)
    return []
