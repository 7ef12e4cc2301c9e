"""Barrier guards, as CodeQL calls them: each use of a checked string or value goes through a step that names the check.

The step is a barrier for the rules whose characters the check rules out. A string that is only read is passed by
value, which needs no knowledge of where it lies. It is also cleaned in place, for code that finds it by another way.
"""

from dyetrace.stages.extract.ir import (
    BYTES,
    EXTENT,
    INDEX,
    STRING,
    UNBOUNDED,
    Call,
    Load,
    Offset,
    Operation,
    Return,
    Store,
)

from .edits import Edits, operands_with_data
from .opening import only_opens
from .symbolic import (
    CHARACTERS,
    CONFINED,
    EVERYTHING,
    FIRST_DECLARED,
    TEXT,
    Body,
    Fact,
    Facts,
    Frame,
    Known,
    LeadsInside,
    OfStrings,
    Point,
    Term,
    by_origin,
    cases,
    closed,
    is_loop_variable,
    mask_of,
    unwrapped,
)

_DEEPEST = 4


class Barriers:
    def __init__(self, edits: Edits) -> None:
        self._edits, self._relevance = edits, OfStrings(edits.frames)
        self._facts = Facts(edits.frames, edits.rules, self._relevance)
        models = (each.model for body in edits.bodies.of.values() for each in body.calls.values())
        self._has_validators = any(model and model.validator for model in models)
        self._rules: dict[int, tuple[str, ...]] = {}

    def _cleaned(self, mask: int) -> tuple[str, ...]:
        """The rules to which a value is harmless."""
        if mask not in self._rules:
            self._rules[mask] = tuple(
                name
                for name, rule in self._edits.rules.rules.items()
                if mask & self._facts.declared(name)
                or (rule.paths and mask & CONFINED)
                or (rule.dangerous and not mask_of(rule.dangerous.encode()) & ~mask)
            )
        return self._rules[mask]

    def add(self, body: Body) -> None:
        if not self._relevance.examines(body):
            return
        frame, facts = self._edits.frames.root(body), self._facts
        known: Known = {}
        useful: dict[Term, Fact] = {}
        is_any = False  # whether a choice between strings may have come from a checked one
        for number, block in enumerate(body.function.blocks):
            befores = (each for each in body.control.predecessors[number] if each < number)
            is_any = is_any or any(self._useful(facts.on(frame, each, number)) for each in befores)
            if is_any and block.operations:
                for text, fact in self._useful(facts.at(frame, number)).items():
                    if text.operator == "text" and self._cleaned(fact.mask):
                        self._clean_in_place(frame, text, fact, number)
            for user in [each for each in block.operations if isinstance(each, Call | Store | Return)]:
                if (current := facts.before(frame, body.points[user])) is not known:
                    known, useful = current, self._useful(current)
                for value in dict.fromkeys(operands_with_data(user)) if useful or is_any else ():
                    formula = body.function.formulas.get(body.origin(value))
                    is_choice = formula and formula.operator == "phi"
                    if value and value not in body.function.constants and (useful or is_choice):
                        self._guard(frame, user, value, known)

    def _useful(self, known: Known) -> dict[Term, Fact]:
        terms = ((key, fact) for key, fact in known.items() if isinstance(key, Term))
        return {
            term: fact
            for term, fact in terms
            if (_is_check(fact) if term.operator == "text" else self._cleaned(fact.mask))
        }

    def cleans(self, frame: Frame, value: int, is_text: bool, point: Point, rule: str) -> bool:
        """Whether a validator has accepted a string or number, or it equals a constant."""
        if not (is_text or self._has_validators):
            return False
        known = self._facts.before(frame, point)
        fact = self._of_text(frame, value, point, known) if is_text else self._of_value(frame, value, known)
        fact = fact or (None if is_text else self._of_default(frame, value))
        return bool(fact and rule in self._cleaned(fact.mask))

    def _of_text(self, frame: Frame, pointer: int, point: Point, known: Known, depth: int = 0) -> Fact | None:
        """What checks have ruled out of the string behind a pointer."""
        body, pointer = frame.body, frame.body.origin(pointer)
        text = frame.text(pointer, point)
        own, definition = known.get(text), body.definitions.get(pointer)
        if text.operator != "text" or depth == _DEEPEST or not definition:
            return own
        formula, block = body.function.formulas.get(pointer), body.points[definition].block
        if formula and formula.operator == "phi" and not body.is_loop_header(block):
            ways = zip(formula.operands, body.control.predecessors[block], strict=True)
            found = [
                self._of_choice(frame, each, point, self._facts.on(frame, before, block), depth)
                for each, before in ways
                if each and each not in body.function.constants
            ]
            inherited = _agreed(found)
        else:
            whole = self._around(body, pointer)
            inherited = self._of_text(frame, whole, point, known, depth + 1) if whole else None
            if inherited:  # that a string is "RUN" says nothing of what follows it
                inherited = inherited._replace(mask=inherited.mask & CHARACTERS * (inherited.mask != EVERYTHING))
        if own and inherited:
            return own._replace(mask=closed(own.mask | inherited.mask))
        return own or (inherited and inherited._replace(mask=closed(inherited.mask | by_origin(text))))

    def _of_choice(self, frame: Frame, pointer: int, point: Point, known: Known, depth: int) -> Fact | None:
        fact = self._of_text(frame, pointer, point, known, depth + 1)
        mask = 0 if fact else by_origin(frame.text(pointer, point))
        return Fact(mask, frame.body.function.at) if mask else fact

    @staticmethod
    def _around(body: Body, pointer: int) -> int:
        """The string in which a cursor, an index or a search has led to this pointer, or 0."""
        seen, is_searched = [pointer], False
        for value in seen:
            definition, parents = body.definitions.get(value), body.parents(value)
            if isinstance(definition, Offset) and not (definition.how in (BYTES, INDEX) and definition.amount == 1):
                parents = []
            if not parents or (is_searched and isinstance(definition, Call)):
                return value if is_searched else 0
            is_searched |= len(parents) > 1 or isinstance(definition, Call) or getattr(definition, "how", 0) == INDEX
            if definition and len(parents) > 1:  # only a cursor's start comes from outside its loop
                block = body.points[definition].block
                parents = [
                    each
                    for each in parents
                    if each not in body.definitions or body.points[body.definitions[each]].block < block
                ]
                if len(parents) != 1 or not body.is_loop_header(block):
                    return 0
            seen += [each for each in parents if each not in seen]
        return 0

    def _of_value(self, frame: Frame, value: int, known: Known) -> Fact | None:
        """What checks have ruled out of a character or number, or of the string that it was read from."""
        body, term = frame.body, frame.term(value)
        while term not in known and term.operator in ("signed", "unsigned", "tolower", "toupper"):
            term = term.operands[-1]
        fact = known.get(term)
        while (formula := body.function.formulas.get(value := body.origin(value))) and len(formula.operands) == 1:
            value = formula.operands[0]
        if isinstance(load := body.definitions.get(value), Load) and load.size in (TEXT, EXTENT):
            whole = self._of_text(frame, load.pointer, body.points[load], known)
            if whole and whole.mask & CHARACTERS and _is_check(whole):
                return whole._replace(mask=whole.mask & CHARACTERS | (fact.mask if fact else 0))
        if isinstance(load, Load) and not fact and self._has_validators:  # they may be given a whole struct
            whole = known.get(frame.text(body.place(load.pointer).root, body.points[load]))
            return (
                whole._replace(mask=whole.mask >> FIRST_DECLARED << FIRST_DECLARED)
                if whole and whole.mask > 0
                else None
            )
        return fact

    def _of_default(self, frame: Frame, value: int) -> Fact | None:
        """Of a number that has either passed a validator, or been replaced by a constant."""
        term = unwrapped(frame.term(value))
        ways = (case for case in cases(term) if case.term.number is None) if not is_loop_variable(term) else ()
        return _agreed([self._facts.in_case(case, frame.body.function.at).get(case.term) for case in ways])

    def _guard(self, frame: Frame, user: Call | Store | Return, value: int, known: Known) -> None:
        body, edits = frame.body, self._edits
        term, source = frame.term(value), edits.current(user, value)
        is_pointer = user.points if isinstance(user, Store) else term.high >= 1 << 32
        fact = self._of_value(frame, value, known)
        if fact and self._cleaned(fact.mask):
            may_decode = isinstance(user, Call) and user.results and body.calls[user].targets
            if fact.mask >> FIRST_DECLARED or not may_decode:  # a checked hex digit can still spell any character
                edits.replace(user, value, self._step(body, user, source, fact, is_pointer))
            return
        fact = (
            self._of_text(frame, value, body.points[user], known) if is_pointer and self._matters(body, user) else None
        )
        opened = self._of_opened(frame, user, value, known) if is_pointer and isinstance(user, Call) else None
        if opened:
            fact = opened._replace(mask=CONFINED | (fact.mask if fact else 0))
        if fact and _is_check(fact):
            if opened or self._only_reads(body, user, value):
                source, is_pointer = edits.text(body, user, source, user.at or fact.at), False
            edits.replace(user, value, self._step(body, user, source, fact, is_pointer))

    def _of_opened(self, frame: Frame, call: Call, name: int, known: Known) -> Fact | None:
        """The check of the path that a name was resolved to, if the call only opens that name."""
        if not any(isinstance(key, LeadsInside) for key in known):
            return None
        fact = known.get(LeadsInside(frame.text(name, frame.body.points[call])))
        return fact if fact and only_opens(self._edits, frame.body, call, name) else None

    @staticmethod
    def _matters(body: Body, user: Operation) -> bool:
        """A call that only examines a string passes nothing on."""
        _, model, targets = body.calls[user] if isinstance(user, Call) else ("", None, [])
        return not model or bool(targets or model.sink or model.replaces_body)

    def _only_reads(self, body: Body, user: Operation, value: int) -> bool:
        if not isinstance(user, Call) or self._edits.frames.writes.use(body, user, value):
            return False
        model = body.calls[user].model
        is_returned = any(value in body.parents(each) for each in user.results)
        return not is_returned and not (model and model.copies and not user.is_inlined)

    def _step(self, body: Body, before: Operation, source: int, fact: Fact, points: bool) -> int:
        cleans, by = self._cleaned(fact.mask), f" by {fact.by}()" if fact.by else ""
        text = f"checked{by}, which is not known to be enough" if not cleans else f"checked{by}, but not for this flaw"
        return self._edits.step(body, before, [source], fact.at, text, cleans, points)

    def _clean_in_place(self, frame: Frame, text: Term, fact: Fact, block: int) -> None:
        """Where a fact first holds. It takes effect if the points-to analysis finds one place there."""
        body, edits, point = frame.body, self._edits, Point(block, 0)
        earlier = self._facts.at(frame, body.control.dominator[block]).get(text) if block else fact
        if not self._cleaned(fact.mask) or (earlier and self._cleaned(earlier.mask) == self._cleaned(fact.mask)):
            return
        for pointer in frame.holders.get(text.operands[0], ()):
            definition = body.definitions.get(pointer)
            if definition and not body.dominates(body.points[definition].block, body.control.dominator[block]):
                continue
            if frame.text(pointer, point) is text and (fact.mask != EVERYTHING or frame.access(pointer, TEXT).owner):
                first = body.function.blocks[block].operations[0]
                clean = self._step(body, first, edits.text(body, first, pointer, fact.at), fact, False)
                edits.add(body, first, Store(clean, pointer, STRING, False, UNBOUNDED, fact.at, puts_back=True))
                self._clean_holder(frame, body.origin(pointer), fact, point)
            return

    def _clean_holder(self, frame: Frame, pointer: int, fact: Fact, point: Point) -> None:
        """Input may also come with the pointer itself, which a field or a global variable holds."""
        body, load = frame.body, frame.body.definitions.get(pointer)
        if isinstance(load, Load):
            held = frame.load(frame.term(load.pointer), frame.access(load.pointer, load.size), point)
            if held is frame.term(pointer):
                first = body.function.blocks[point.block].operations[0]
                clean = self._step(body, first, pointer, fact, True)
                store = Store(clean, load.pointer, load.size, True, load.size, fact.at, puts_back=True)
                self._edits.add(body, first, store)


def _is_check(fact: Fact) -> bool:
    """A test of the first byte alone is none. A zero there may as well start a packet as end a string."""
    is_empty = fact.mask > 0 and (fact.mask | 1) & CHARACTERS == CHARACTERS
    return not is_empty and bool(fact.by or fact.mask & (CHARACTERS | CONFINED))


def _agreed(facts: list[Fact | None]) -> Fact | None:
    mask = EVERYTHING
    for fact in facts:
        if not fact:
            return None
        mask &= fact.mask
    return facts[0] and facts[0]._replace(mask=mask) if facts else None
