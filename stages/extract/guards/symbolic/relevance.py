"""Which branches are worth reading. Most test nothing that could make input safe, and reading one is not cheap."""

from dyetrace.stages.extract.ir import MEMBER, Address, Call, Load, Offset, in_loops

from .bodies import Body
from .frames import Frame, Frames
from .libc import CLASS_TABLE, OF_CHARACTER, OF_TEXT, plain_name
from .writes import TEXT

_TESTS = {*OF_TEXT, *OF_CHARACTER, CLASS_TABLE} - {
    "strlen",
    "strnlen",
    "basename",
    "toupper",
    "tolower",
    "atoi",
    "atol",
}
_DEEPEST_CALL = 3
_MOST_VALUES = 12  # that a condition is followed back through
_SMALL_BLOCKS, _SMALL_CALLS = 24, 6  # of a helper that may test a number
_MOST_CALLS = 10  # of a helper that may test a string
_WIDEST_CHOICE = 12  # blocks between a test and the place where its alternatives meet


class OfNumbers:
    """For the bounds of a number: the tests on the way from the entry, and small helpers."""

    def reads_branch(self, frame: Frame, value: int) -> bool:
        return True

    def reads_helper(self, body: Body) -> bool:
        return len(body.function.blocks) <= _SMALL_BLOCKS and len(body.calls) <= _SMALL_CALLS

    def reads_merge(self, body: Body, block: int) -> bool:
        """Only where alternatives meet at once, as in `a || b`."""
        befores, blocks = body.control.predecessors[block], body.function.blocks
        is_near = block - body.control.dominator[block] <= _WIDEST_CHOICE
        return is_near and all(blocks[each].successors[1:] or not blocks[each].operations for each in befores)


class OfStrings(OfNumbers):
    """For the characters of a string: the tests of characters, wherever they are."""

    def __init__(self, frames: Frames) -> None:
        self._frames = frames
        self._examining: dict[Body, bool] = {}
        self._branches: dict[tuple[Body, int], bool] = {}

    def reads_merge(self, body: Body, block: int) -> bool:
        return True

    def reads_helper(self, body: Body) -> bool:
        return len(body.calls) <= _MOST_CALLS and (
            self.examines(body) or (not body.calls and super().reads_helper(body))
        )

    def examines(self, body: Body, depth: int = 0) -> bool:
        """Whether it may test a string, or calls a validator."""
        if body not in self._examining and depth <= _DEEPEST_CALL:
            self._examining[body], blocks = False, body.function.blocks
            looping = (block for block, loops in zip(blocks, in_loops(blocks), strict=True) if loops)
            self._examining[body] = any(self._is_test(body, call, depth) for call in body.calls) or any(
                isinstance(each, Load) and _is_character(body, each) for block in looping for each in block.operations
            )
        return self._examining.get(body, False)

    def _is_test(self, body: Body, call: Call, depth: int = 0) -> bool:
        name, model, _ = body.calls[call]
        if model:
            return plain_name(name) in _TESTS or bool(model.validator)
        helper = self._frames.root(body).helper(call)
        if helper and not call.results and not self._frames.bodies.may_stop(helper.body):
            return False
        return bool(helper and len(helper.body.calls) <= _MOST_CALLS and self.examines(helper.body, depth + 1))

    def reads_branch(self, frame: Frame, value: int) -> bool:
        if (key := (frame.body, value)) not in self._branches:
            self._branches[key] = self._may_test_text(*key)
        return self._branches[key]

    def _may_test_text(self, body: Body, value: int) -> bool:
        seen = [value]
        for each in seen:
            each = body.origin(each)
            definition, formula = body.definitions.get(each), body.function.formulas.get(each)
            if each in body.parameters or (formula and formula.operator == "phi" and _is_flag(body, formula.operands)):
                return True
            if isinstance(definition, Load):
                if _is_character(body, definition):
                    return True
                element = body.definitions.get(definition.pointer)
                seen += [element.index] if isinstance(element, Offset) and element.index else []
            elif isinstance(definition, Call):
                if self._is_test(body, definition) or body.calls[definition].name.endswith(("len", "getc", "getchar")):
                    return True
                seen += definition.arguments if len(definition.arguments) == 1 else []
            elif formula and len(seen) < _MOST_VALUES:
                seen += [operand for operand in formula.operands if operand not in seen]
        return False


def _is_flag(body: Body, values: list[int]) -> bool:
    """A choice between constants, and perhaps other choices."""
    origins = [body.origin(each) for each in values]
    others = [each for each in origins if each not in body.function.constants]
    return len(others) < len(origins) and not any(
        isinstance(body.definitions.get(each), Load | Call) for each in others
    )


def _is_character(body: Body, load: Load) -> bool:
    """A field or variable of one byte is a flag."""
    place = body.definitions.get(load.pointer) if load.size == TEXT else None
    return (
        load.size == TEXT
        and not (isinstance(place, Offset) and place.how == MEMBER)
        and not (isinstance(place, Address) and place.symbol.size == TEXT)
    )
