"""A function in one chain of calls, which turns its values into terms. A small callee is looked into as if inlined.

A load is named by its address and by the *version* of that memory: the nearest operation before it that may write
there, or else the block at which paths with different writes meet. So a check of one load holds for another only if
nothing was written between them. This is the clobber walk of LLVM's MemorySSA.
"""

from typing import NamedTuple

from dyetrace.stages.extract.ir import INDEX, UNBOUNDED, Address, Allocate, Call, Load, Offset, Operation, Store, Symbol

from .bodies import Bodies, Body, Point, argument
from .libc import CHARACTER_READERS, OF_NUMBER, OF_TEXT, SEARCHES, plain_name
from .terms import LONGEST_TEXT, WIDEST, Term, Terms, base_of, range_of
from .writes import RETAINED, TEXT, Access, Effect, Writes

LARGEST_HELPER = 64  # blocks
DEEPEST_HELPER = 3
_DEEPEST_TERM = 40
_DEEPEST_CONSTANT = 6
_LARGEST_REGION = 400  # blocks that are searched for a write between a block and its dominator


class Version(NamedTuple):
    frame: "Frame"
    write: Operation | int  # or a block; the first stands for what the caller left


class Case(NamedTuple):
    """One of the terms that a phi, a choice or a call may stand for."""

    term: Term
    frame: "Frame"
    before: int  # the block from which it comes
    block: int | None = None  # the block to which it goes
    condition: tuple[str, Term] | None = None  # a relation of a term to zero


class Frames:
    def __init__(self, bodies: Bodies) -> None:
        self.bodies, self.writes, self.terms, self.depth = bodies, Writes(bodies), Terms(), 0
        self.extended: dict[str, bool] = {}  # `buffers` keeps here which last arrays go on behind their struct
        self._roots: dict[Body, Frame] = {}

    def root(self, body: Body) -> "Frame":
        if body not in self._roots:
            self._roots[body] = Frame(self, body)
        return self._roots[body]


class Frame:
    def __init__(self, shared: Frames, body: Body, parent: "Frame | None" = None, call: Call | None = None) -> None:
        self.shared, self.terms, self.body, self.parent, self.call = shared, shared.terms, body, parent, call
        self.depth: int = parent.depth + 1 if parent else 0
        self.values: dict[int, Term] = {}
        self.holders: dict[Term, list[int]] = {}  # the inverse of `values`
        self._callees: dict[Call, Frame] = {}
        self._writers: dict[int, list[tuple[int, Operation, list[tuple[Access, bool]]]]] = {}
        self._versions: dict[tuple[Access, int], Version] = {}

    def enter(self, call: Call, callee: Body) -> "Frame":
        if call not in self._callees:
            self._callees[call] = Frame(self.shared, callee, self, call)
        return self._callees[call]

    def helper(self, call: Call) -> "Frame | None":
        """The frame of a callee that is worth looking into."""
        callee = self.shared.bodies.callee(self.body, call)
        if not callee or self.depth >= DEEPEST_HELPER or len(callee.function.blocks) > LARGEST_HELPER:
            return None
        return self.enter(call, callee) if len(callee.returns) == 1 and callee is not self.body else None

    def given(self, value: int) -> "tuple[Frame, int] | None":
        """The argument that a parameter stands for."""
        index = self.body.parameters.get(value)
        if index is None or not self.parent or not self.call or index >= len(self.call.arguments):
            return None
        is_rest = self.body.function.variadic and index == len(self.body.parameters) - 1
        return None if is_rest else (self.parent, self.call.arguments[index])

    def is_constant(self, value: int, depth: int = 0) -> bool:
        """Whether it is computed from constants alone, in this chain of calls."""
        function, value = self.body.function, self.body.origin(value)
        if outer := self.given(value):
            return outer[0].is_constant(outer[1], depth)
        if (formula := function.formulas.get(value)) and formula.operator != "phi" and depth < _DEEPEST_CONSTANT:
            return all(self.is_constant(each, depth + 1) for each in formula.operands)
        return value in function.constants

    def term(self, value: int) -> Term:
        if not value:
            return self.terms.unknown()
        if value not in self.values:
            self.shared.depth += 1
            origin = self.body.origin(value)
            if origin != value:
                self.values[value] = self.term(origin)
            else:
                term = self._evaluate(value) if self.shared.depth < _DEEPEST_TERM else None
                self.values[value] = term or self._opaque("unknown", value)
            self.holders.setdefault(self.values[value], []).append(value)
            self.shared.depth -= 1
        return self.values[value]

    def _opaque(self, kind: str, value: int) -> Term:
        return self.terms.make(kind, self, value, within=self._range(value))

    def _range(self, value: int) -> tuple[int, int]:
        return range_of("signed", self.body.widths.get(value, WIDEST))

    def _evaluate(self, value: int) -> Term | None:
        function, terms, definition = self.body.function, self.terms, self.body.definitions.get(value)
        if (constant := function.constants.get(value)) is not None:
            return terms.number(constant) if isinstance(constant, int) else terms.make("literal", constant)
        if formula := function.formulas.get(value):
            if formula.operator in ("phi", "select"):
                return self._opaque(formula.operator, value)
            operands = [self.term(each) for each in formula.operands]
            if formula.operator == "entry":
                return terms.make("entry", self, value, within=(operands[0].low, operands[1].high))
            if formula.operator == "distance" or (formula.operator == "sub" and operands[0].operator in SEARCHES):
                return terms.make("distance", *operands)
            return terms.computed(formula.operator, formula.bits, operands)
        if isinstance(definition, Offset):
            if definition.how != INDEX:
                return terms.moved(self.term(definition.base), definition.amount)
            base, index = self.term(definition.base), self.term(definition.index)
            if index.number is not None:
                return terms.moved(base, index.number * definition.amount)
            return terms.make("element", base, index, definition.amount)
        if isinstance(definition, Load) and definition.size >= TEXT:
            access = self.access(definition.pointer, definition.size)
            return self.load(self.term(definition.pointer), access, self.body.points[definition])
        if isinstance(definition, Address):
            return terms.make("global", definition.symbol)
        if isinstance(definition, Call):
            return self._result(definition, value)
        if outer := self.given(value):
            return outer[0].term(outer[1])
        return self._opaque("parameter", value) if value in self.body.parameters else None

    def _result(self, call: Call, value: int) -> Term:
        """A function of the C library that only computes gives equal terms for equal arguments."""
        name, model, targets = self.body.calls[call]
        name, point = "" if targets or (model and model.validator) else plain_name(name), self.body.points[call]
        if (shape := OF_TEXT.get(name)) and len(call.arguments) == len(shape):
            given = zip(call.arguments, shape, strict=True)
            operands = [self.text(each, point) if kind == "s" else self.term(each) for each, kind in given]
            if name == "strlen" and operands[0].operator == "literal":
                return self.terms.number(len(operands[0].operands[0].encode()))
            within = (0, LONGEST_TEXT) if name.endswith(("len", "spn")) else self._range(value)
            return self.terms.make(name, *operands, within=within)
        if name in OF_NUMBER and len(call.arguments) == 1:
            return self.terms.make(name, self.term(call.arguments[0]), within=self._range(value))
        if name in CHARACTER_READERS:
            return self.terms.make("call", self, value, within=(-1, 255))
        if model and model.returns and name != "realloc" and (same := self.body.parents(value)):
            return self.term(same[0])
        helper = self.helper(call) if len(call.results) == 1 else None
        if helper and len(helper.body.function.blocks) == 1 and not helper.body.calls and helper.body.returns[0].values:
            return helper.term(helper.body.returns[0].values[0])
        return self._opaque("call", value)

    def text(self, pointer: int, point: Point) -> Term:
        """The string that a pointer leads to at this point."""
        term = self.term(pointer)
        if term.operator == "literal":
            return term
        return self.terms.make("text", term, self.version(self.access(pointer, TEXT), point), origin=(self, pointer))

    def load(self, pointer: Term, access: Access, point: Point) -> Term:
        version = frame, write = self.version(access, point)
        while isinstance(write, Store) and _is_beside(frame.term(write.pointer), write.size, pointer, access.size):
            version = frame, write = frame.version(access, frame.body.points[write])
        if isinstance(write, Store) and write.size == access.size and frame.term(write.pointer) is pointer:
            return frame.term(write.source)
        return self.terms.make(
            "load", pointer, version, access.size, within=range_of("signed", 8 * access.size), origin=access
        )

    def access(self, pointer: int, size: int, field: str = "", is_exact: bool = True) -> Access:
        root, offset, own = self.body.place(pointer)
        offset = offset if is_exact and size > TEXT else None
        if outer := self.given(root):
            access = outer[0].access(outer[1], size, field or own, offset is not None)
            return access if offset is None or access.offset is None else access._replace(offset=access.offset + offset)
        owner = self.shared.writes.owner(self.body, root)
        is_private = isinstance(owner, Allocate | Call) and not self.shared.writes.usage(self.body, root) & RETAINED
        return Access(owner, offset if owner else None, size, field or own, is_private, root in self.body.parameters)

    def version(self, access: Access, point: Point) -> Version:
        passed, block, version = [], point.block, self._last_write(access, *point)
        while not version and not (version := self._versions.get((access, block))):
            passed.append(block)
            dominator = self.body.control.dominator[block]
            if block == 0 and self.parent and self.call:
                version = self.parent.version(access, self.parent.body.points[self.call])
            elif block == 0 or self._is_written_between(access, dominator, block):
                version = Version(self, block)
            else:
                block, version = dominator, self._last_write(access, dominator, UNBOUNDED)
        for each in passed:
            self._versions[access, each] = version
        return version

    def _last_write(self, access: Access, block: int, position: int) -> Version | None:
        write = self._writer(access, block, position)
        if isinstance(write, Call) and (helper := self.helper(write)):
            return helper.version(access, helper.body.points[helper.body.returns[0]])
        return Version(self, write) if write else None

    def _writer(self, access: Access, block: int, position: int) -> Operation | None:
        """A constant that is written into a text is no input, and leaves the checks of that text standing."""
        if block not in self._writers:
            self._writers[block] = [
                (index, each, [(self._resolved(effect), effect.is_constant) for effect in effects])
                for index, each in reversed(list(enumerate(self.body.function.blocks[block].operations)))
                if isinstance(each, Store | Call) and (effects := self.shared.writes.of(self.body, each))
            ]
        for index, operation, writes in self._writers[block]:
            for write, is_constant in writes if index < position else ():
                if not (is_constant and access.size == TEXT) and access.may_overlap(write):
                    return operation
        return None

    def _resolved(self, effect: Effect) -> Access:
        if isinstance(effect.target, int):
            return self.access(effect.target, effect.size, effect.field, effect.is_exact)
        return Access(effect.target, None, effect.size, effect.field)

    def _is_written_between(self, access: Access, dominator: int, block: int) -> bool:
        predecessors = self.body.control.predecessors
        seen, todo = {dominator}, list(predecessors[block])
        while todo:
            if (each := todo.pop()) not in seen:
                seen.add(each)
                if len(seen) > _LARGEST_REGION or self._writer(access, each, UNBOUNDED):
                    return True
                todo += predecessors[each]
        return False


def _is_beside(written: Term, size: int, read: Term, read_size: int) -> bool:
    """Whether two places lie apart by offsets that only the terms show to be constant, as after `v[n++] = a`."""
    (base, start), (other, at) = (each.operands if each.operator == "moved" else (each, 0) for each in (written, read))
    return base is other and min(size, read_size) > TEXT and (start + size <= at or at + read_size <= start)


def cases(term: Term) -> list[Case]:
    """Nothing, unless the term is one of several."""
    if term.cases is None:
        term.cases = _cases(term)
    return term.cases


def _cases(term: Term) -> list[Case]:
    if term.operator == "load":
        pointer, (frame, block), _ = term.operands
        if not isinstance(block, int) or not block or frame.body.is_loop_header(block):
            return []
        befores = frame.body.control.predecessors[block]
        return [Case(frame.load(pointer, term.origin, frame.body.end(each)), frame, each, block) for each in befores]
    if term.operator not in ("phi", "select", "call"):
        return []
    frame, value = term.operands
    body: Body = frame.body
    definition = body.definitions[value]
    block = body.points[definition].block
    if isinstance(definition, Call):
        helper = frame.helper(definition)
        if not helper or len((left := helper.body.returns[0]).values) != 1:
            return []
        return [Case(helper.term(left.values[0]), helper, helper.body.points[left].block)]
    operands = [frame.term(each) for each in body.function.formulas[value].operands]
    if term.operator == "select":
        return [
            Case(each, frame, block, None, (how, operands[0]))
            for each, how in zip(operands[1:], ("!=", "=="), strict=True)
        ]
    return [
        Case(each, frame, before, block)
        for each, before in zip(operands, body.control.predecessors[block], strict=True)
    ]


def is_loop_variable(term: Term) -> bool:
    if term.operator != "phi":
        return False
    body: Body = term.operands[0].body
    return body.is_loop_header(body.points[body.definitions[term.operands[1]]].block)


def call_of(term: Term) -> tuple[Frame, Call] | None:
    """The call whose result this is."""
    return (term.operands[0], term.operands[0].body.definitions[term.operands[1]]) if term.operator == "call" else None


def writer_of(term: Term, *names: str) -> tuple[Frame, Call] | None:
    """The call that last wrote a text or a loaded value, if it is of one of these functions of the C library."""
    if term.operator not in ("text", "load"):
        return None
    frame, write = term.operands[1]
    binding = frame.body.calls[write] if isinstance(write, Call) else None
    return (frame, write) if binding and not binding.targets and plain_name(binding.name) in names else None


def term_at(frame: Frame, call: Call, position: int) -> Term:
    return frame.term(argument(call, position))


def symbol_under(pointer: Term) -> Symbol | None:
    """The global variable that a pointer leads into."""
    base = base_of(pointer)
    return base.operands[0] if base.operator == "global" else None
