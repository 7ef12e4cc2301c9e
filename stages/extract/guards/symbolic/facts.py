"""What is certain on each edge of the control flow: a forward must-analysis over terms.

    known(edge)  = known(its block) + what its branch implies
    known(block) = what all edges into it agree on

A term never changes its value, so nothing is killed, and an edge that closes a loop adds nothing. A test of a verdict
that a helper or a flag carries implies what all the ways to that verdict agree on.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import reduce
from itertools import islice

from dyetrace.stages.extract.ir import Branch, Call, Position, Store
from dyetrace.stages.extract.models import Model, RuleSet

from .bodies import Body, Point, argument, argument_bits
from .characters import CHARACTERS, FIRST_DECLARED, Characters, by_origin, closed, of_text
from .frames import Case, Frame, Frames, call_of, cases, is_loop_variable
from .known import LARGEST_LISTED, MOST_FACTS, NEVER, Comparison, Fact, Known, Listed, agreed, joined, ordered
from .relevance import OfNumbers
from .strings import Strings
from .terms import NEGATED, RELATIONS, SWAPPED, Term, unwrapped
from .writes import TEXT

_DEEPEST_VERDICT = 8
_MOST_STOPS = 8  # in one block
# By what a validator returns for valid input: whether a test that holds for some results implies that
_ACCEPTING: dict[str, Callable[[Callable[[int], bool]], bool]] = {
    "nonzero": lambda holds: not holds(0),
    "zero": lambda holds: holds(0) and not holds(1) and not holds(-1),
    "non-negative": lambda holds: not holds(-1) and (holds(0) or holds(1)),
}


class Facts:
    def __init__(self, frames: Frames, rules: RuleSet, relevance: OfNumbers) -> None:
        self._relevance = relevance
        self._frames, self._terms, self._characters = frames, frames.terms, Characters()
        self._strings, self._zero = Strings(frames.terms, self.in_case), frames.terms.number(0)
        self._declared = {name: 1 << FIRST_DECLARED + index for index, name in enumerate(rules.rules)}
        self._blocks: dict[Frame, dict[int, Known]] = {}
        self._edges: dict[tuple[Frame, int, int], Known] = {}
        self._verdicts: dict[Comparison, Known | None] = {}
        self._stops: dict[Body, dict[int, list[Call]]] = {}
        self._depth = 0

    def declared(self, rule: str) -> int:
        """The bit that says that a validator for this rule has accepted a value."""
        return self._declared[rule]

    def at(self, frame: Frame, block: int) -> Known:
        if block in (known := self._blocks.setdefault(frame, {})):
            return known[block]
        control, todo = frame.body.control, [block]
        if not known:
            parent, call = frame.parent, frame.call
            known[0] = self.before(parent, parent.body.points[call]) if parent and call else {}
        while block not in known:
            own = todo[-1]
            befores = control.predecessors[own]
            is_read = not befores[1:] or all(frame.body.dominates(own, each) for each in befores if each >= own)
            befores = [each for each in befores if each < own]
            if befores[1:]:
                befores = [each for each in befores if each not in self._frames.bodies.dead_ends(frame.body)] or befores
            is_read = is_read and (len(befores) == 1 or self._relevance.reads_merge(frame.body, own))
            befores = befores if is_read else [control.dominator[own]]
            if missing := [each for each in befores if each not in known]:
                todo += missing
            elif todo.pop() not in known:
                ways = [self.on(frame, each, own) if is_read else known[each] for each in befores]
                known[own] = agreed(ways, self._zero)
        return known[block]

    def before(self, frame: Frame, point: Point) -> Known:
        """Within a block, a helper that may end the program adds what holds when it returns."""
        if frame.body not in self._stops:
            self._stops[frame.body], root = defaultdict(list), self._frames.root(frame.body)
            for call in frame.body.calls:
                helper = root.helper(call)
                if helper and self._frames.bodies.may_stop(helper.body) and self._relevance.reads_helper(helper.body):
                    self._stops[frame.body][frame.body.points[call].block].append(call)
        stops = self._stops[frame.body].get(point.block)
        for call in reversed(stops[:_MOST_STOPS]) if stops else ():
            if frame.body.points[call].position < point.position and (helper := frame.helper(call)):
                return self.before(helper, helper.body.points[helper.body.returns[0]])
        return self.at(frame, point.block)

    def on(self, frame: Frame, before: int, block: int) -> Known:
        if (known := self._edges.get(edge := (frame, before, block))) is None:
            known = self._edges[edge] = self.before(frame, frame.body.end(before))
            known = self._edges[edge] = reduce(self._with, self._of_edge(frame, before, block), known)
        return known

    def in_case(self, case: Case, at: Position, test: Comparison | None = None) -> Known:
        """With a test, also what follows if the case's term passes it."""
        known = self.at(case.frame, case.before) if case.block is None else self.on(case.frame, case.before, case.block)
        if case.condition:
            known = self._with(known, self._implied(*case.condition, self._zero, at) or {})
        return joined(known, self._implied(test.relation, case.term, test.right, at) or {}) if test else known

    def possible(self, term: Term, known: Known) -> list[Case]:
        """The cases of a term that what is known leaves."""
        found = cases(term)
        taken = known.get((found[0].frame, found[0].block)) if found else None
        dead = self._frames.bodies.dead_ends(found[0].frame.body) if found else frozenset()
        return [
            case for at, case in enumerate(found) if not (taken and taken.mask >> at & 1) and case.before not in dead
        ]

    def _with(self, known: Known, implied: Known) -> Known:
        return joined(known, self._strings.completed(implied, known)) if implied else known

    def _of_edge(self, frame: Frame, before: int, block: int) -> Iterator[Known]:
        body, source = frame.body, frame.body.function.blocks[before]
        for each in source.operations:
            if isinstance(each, Store) and each.size == TEXT and each.at and body.function.constants.get(each.source):
                replaced = frame.load(frame.term(each.pointer), frame.access(each.pointer, TEXT), body.points[each])
                yield {replaced: Fact(CHARACTERS, each.at)} if replaced.operator == "load" else {}
            elif isinstance(each, Branch) and len(source.successors) == len(each.cases) + 1 > 1:
                if not self._relevance.reads_branch(frame, each.value):
                    return
                if index := source.successors.index(block):
                    yield agreed([self._of_case(frame, each, "==", case) for case in each.cases[index - 1]], self._zero)
                else:
                    others = islice((case for cases in each.cases for case in cases), MOST_FACTS // 4)
                    yield from (self._of_case(frame, each, "!=", case) for case in others)

    def _of_case(self, frame: Frame, branch: Branch, relation: str, case: int) -> Known:
        """Only constants rule a branch out. A flag in memory may be set by a signal handler, or another thread."""
        implied = self._implied(relation, frame.term(branch.value), self._terms.number(case), branch.at)
        return {NEVER: Fact(0, branch.at)} if implied is None and frame.is_constant(branch.value) else implied or {}

    def _implied(self, relation: str, left: Term, right: Term, at: Position) -> Known | None:
        """None if the comparison cannot hold."""
        if left.number is not None:
            relation, left, right = SWAPPED[relation], right, left
        if relation == "==" and left.operator == "strcspn" and (right.number or 0) < 0:
            return None
        if right.number is not None and left.high - left.low <= 1:
            possible = [value for value in {left.low, left.high} if RELATIONS[relation](value, right.number)]
            if len(possible) != 1 or left.number is not None:
                return {} if possible else None
            if simpler := self._of_truth(left, bool(possible[0])):
                found = [self._implied(*each, at) for each in simpler]
                return None if None in found else reduce(joined, (each or {} for each in found))
        known = self._of_comparison(Comparison(relation, left, right), at)
        test = Comparison(relation, unwrapped(left) if relation in ("==", "!=") and right.number == 0 else left, right)
        if right.number is None or test.left.operator not in ("phi", "select", "call"):
            return known
        if test not in self._verdicts and self._depth < _DEEPEST_VERDICT:
            self._verdicts[test], self._depth = {}, self._depth + 1
            self._verdicts[test], self._depth = self._of_verdict(test, at), self._depth - 1
        verdict = self._verdicts.get(test, {})
        return None if verdict is None else joined(verdict, known)

    def _of_truth(self, term: Term, truth: bool) -> list[Comparison]:
        """The parts of a logical expression that is known to be true, or false."""
        operands = term.operands
        if term.operator == "comparison":
            return [Comparison(operands[0] if truth else NEGATED[operands[0]], operands[1], operands[2])]
        if term.operator == "xor" and operands[1].number == 1:
            return [Comparison("==" if truth else "!=", operands[0], self._zero)]
        if term.operator == ("and" if truth else "or") and all(0 <= each.low <= each.high <= 1 for each in operands):
            return [Comparison("!=" if truth else "==", each, self._zero) for each in operands]
        return []

    def _of_comparison(self, test: Comparison, at: Position) -> Known:
        relation, left, right = test
        known: Known = {test: Fact(0, at)}
        if offsets := self._terms.offsets(unwrapped(left), unwrapped(right)):
            known[Comparison(relation, *offsets)] = Fact(0, at)
        if (pair := ordered(test)) and pair[1].operator == "ratio" and min(it.low for it in pair[1].operands) >= 0:
            whole, divisor = pair[1].operands
            known[Comparison("<=", self._terms.product(pair[0], divisor), whole)] = Fact(0, at)
        if relation == "==" and right.number is not None and 0 <= right.number <= LARGEST_LISTED:
            known[Listed(left)] = Fact(~(1 << right.number), at)
        if found := self._characters.ruled_out(*test):
            known[found[0]] = Fact(found[1], at)
        for way, one, other in ((relation, unwrapped(left), right), (SWAPPED[relation], unwrapped(right), left)):
            for key, mask in of_text(way, one, unwrapped(other), self._frames.writes):
                known[key] = Fact(closed(mask | by_origin(key)) if isinstance(key, Term) else 0, at, one.operator)
        return known

    def _of_verdict(self, test: Comparison, at: Position) -> Known | None:
        made = call_of(test.left)
        if made and (model := made[0].body.calls[made[1]].model) and model.validator:
            return self._of_validator(*made, model, test, at)
        ways, untaken = [], 0
        if made and not ((helper := made[0].helper(made[1])) and self._relevance.reads_helper(helper.body)):
            return {}
        found = [] if is_loop_variable(test.left) else cases(test.left)
        if not made and not any(case.term.high - case.term.low <= 1 or case.term.operator == "phi" for case in found):
            return {}  # it is no flag
        for index, case in enumerate(found):
            if (implied := self._implied(test.relation, case.term, test.right, at)) is None:
                untaken |= 1 << index
            else:
                ways.append(self._with(self.in_case(case, at), implied))
        if not ways:
            return None if found else {}
        known = agreed(ways, self._zero)
        if made:  # a path shows the test as the call of the helper
            frame, call = made
            name, old = frame.body.calls[call].name, self.before(frame, frame.body.points[call])
            return {key: Fact(fact.mask, at, name) for key, fact in known.items() if old.get(key) is not fact}
        if not (block := found[0].block):
            return known
        old = self.at(frame := found[0].frame, frame.body.control.dominator[block])
        known = {key: fact for key, fact in known.items() if old.get(key) is not fact}
        return known | {(frame, block): Fact(untaken, at)} if untaken else known

    def _of_validator(self, frame: Frame, call: Call, model: Model, test: Comparison, at: Position) -> Known:
        is_valid = _ACCEPTING[model.accepts](lambda result: RELATIONS[test.relation](result, test.right.low))
        known: Known = {}
        for rule, operands in model.validator.items():
            fact = Fact(self._declared[rule] * is_valid, at, frame.body.calls[call].name)
            for value in filter(None, (argument(call, operand) for operand in operands)):
                is_number = argument_bits(call).get(value)
                known = joined(
                    known, {frame.term(value) if is_number else frame.text(value, frame.body.points[call]): fact}
                )
        return known
