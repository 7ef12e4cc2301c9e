"""A number is no text while it is printed as a number, and is text again once it is stored as a character."""

from itertools import islice

from dyetrace.stages.extract.ir import MEMBER, Address, Call, Load, Move, Offset, Return, Store
from dyetrace.stages.extract.models import NUMERIC, conversions

from .edits import Edits
from .symbolic import CASE_TABLES, TEXT, Body, argument, variable_at

_MOST_VALUES = 128  # that are followed from one parsed number
_DIGITS = ("urem", "srem")  # what a hand-made printer of numbers stores


def guard_printed_numbers(edits: Edits, body: Body, call: Call, of_sizes: tuple[str, ...]) -> None:
    """At a call of the program's own kind of printf. Of numbers, only a width bears on the rules `of_sizes`."""
    letters = edits.frames.writes.printed(body, call)
    as_text = {call.arguments[index] for index, letter in letters.items() if letter not in NUMERIC}
    widths = {call.arguments[index] for index, letter in letters.items() if letter == "*"}
    for value in {call.arguments[index] for index in letters} - as_text - {0} - body.function.constants.keys():
        cleans = edits.rules.of_text + of_sizes * (value not in widths)
        printed = edits.step(body, call, [edits.current(call, value)], call.at, "printed as a number", cleans)
        edits.replace(call, value, printed)


def guard_printed_digits(edits: Edits, body: Body) -> None:
    """A character such as '0' + n % 10 belongs to a number that is printed by hand. As with printf, it is no input."""
    if any(each.operator in _DIGITS for each in body.function.formulas.values()):
        for store in (each for each in body.points if isinstance(each, Store) and each.size == TEXT):
            term = edits.frames.root(body).term(store.source)
            if term.operator == "sum" and term.operands[1].number == ord("0") and term.high == ord("9"):
                edits.replace(store, store.source, 0)


def becomes_character(edits: Edits, start: Body, values: list[int]) -> bool:
    """Whether one of these values may be stored in a string. It is followed through calls, returns and fields."""
    bodies, todo = edits.bodies, [(start, each) for each in values]
    for body, value in todo:
        after: list[tuple[Body, int]] = []
        for user in body.users.get(value, ()):
            if isinstance(user, Store) and user.source == value:
                place = body.definitions.get(user.pointer)
                if user.size == TEXT and not (
                    isinstance(place, Address) or (isinstance(place, Offset) and place.how == MEMBER)
                ):
                    return True
                name = variable_at(body, user.pointer)
                same = bodies.by_field[name] if name else [(body, each) for each in body.users[user.pointer]]
                after += [(owner, each.result) for owner, each in same if isinstance(each, Load)]
            elif isinstance(user, Call):
                if value in _as_characters(edits, body, user):
                    return True
                if callee := bodies.callee(body, user):
                    given = zip(user.arguments, callee.function.parameters, strict=False)
                    after += [(callee, each.value) for passed, each in given if passed == value and each.name != "..."]
            elif isinstance(user, Return):
                after += [(caller, each) for caller, call in bodies.callers[body.function] for each in call.results]
            elif isinstance(user, Move | Offset):
                formula = body.function.formulas.get(user.result)
                after += [] if formula and formula.operator in _DIGITS else [(body, user.result)]
        todo[:] = islice(dict.fromkeys(todo + after), _MOST_VALUES)
    return False


def _as_characters(edits: Edits, body: Body, call: Call) -> list[int]:
    model = body.calls[call].model
    format_ = body.constant(argument(call, model.format)) if model else None
    if not model or not model.format or not isinstance(format_, str):
        return [call.arguments[at] for at, letter in edits.frames.writes.printed(body, call).items() if letter == "c"]
    printed = enumerate(conversions(format_), model.format.position + 1)
    return [argument(call, position) for position, each in printed if each.letter == "c"]


def follow_case_tables(edits: Edits, body: Body, call: Call) -> None:
    """The macros toupper and tolower index a table. Elsewhere, no data flows from an index to the element."""
    todo = list(call.results) if body.calls[call].name in CASE_TABLES else []
    for user in (user for value in todo for user in body.users.get(value, ())):
        if isinstance(user, Offset) and user.index:
            for load in (each for each in body.users.get(user.result, ()) if isinstance(each, Load)):
                edits.add(body, load, Move(load.result, [user.index], False), after=True)
        elif isinstance(user, Load) or (isinstance(user, Move) and len(user.sources) == 1):
            todo.append(user.result)
