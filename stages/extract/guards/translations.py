"""Text that the program's own code turns into other text: by a table, a scanset, or a printf that escapes."""

from dyetrace.stages.extract.ir import (
    INDEX,
    STRING,
    UNBOUNDED,
    Address,
    Allocate,
    Call,
    Load,
    Move,
    Offset,
    Store,
    postorder,
)
from dyetrace.stages.extract.models import NUMERIC, Model, conversions, is_escaped, scanned_strings, tag

from .edits import Edits
from .numbers import becomes_character
from .symbolic import TEXT, Body, argument, plain_name

_SHORTEST_ALPHABET = 10  # the decimal digits
_WIDEST_ENTRY = 4  # bytes. A wider one may be a pointer, which an index only chooses
_ESCAPING_DEPTH = 3  # calls from a wrapper to the function that prints


def follow_tables(edits: Edits, body: Body) -> None:
    """Data flows from an index to the element if that becomes a character. Elsewhere an index only chooses."""
    for load in [each for each in body.definitions.values() if isinstance(each, Load)]:
        element = body.definitions.get(load.pointer)
        if not (isinstance(element, Offset) and element.how == INDEX and element.index and load.size <= _WIDEST_ENTRY):
            continue
        table = body.place(element.base).root
        text = body.function.constants.get(table)
        is_fixed = text is not None or isinstance(body.definitions.get(table), Address)
        if _may_be_character(body, element.index, is_fixed) and becomes_character(edits, body, [load.result]):
            at, cleans = load.at or body.function.at, _harmless_to(edits, text)
            translated = edits.step(body, load, [element.index], at, "translated through a table", cleans)
            edits.add(body, load, Move(load.result, [translated], False), after=True)


def follow_searches(edits: Edits, body: Body) -> None:
    """A character's place in an alphabet, as `strchr(alphabet, c) - alphabet` gives it, stands for that character."""
    for value, (operator, _, operands) in body.function.formulas.items():
        call = body.definitions.get(body.origin(operands[0])) if operator in ("distance", "sub") else None
        if isinstance(call, Call) and plain_name(body.calls[call].name) in ("strchr", "strrchr", "memchr"):
            place = value if operator == "distance" else call.results[0]  # a constant address is no pointer to `sub`
            edits.add(body, call, Move(place, [argument(call, 1)], False), after=True)


def _may_be_character(body: Body, index: int, is_in_fixed_table: bool) -> bool:
    """In a buffer, a parameter or a call's result is more likely a position."""

    def operands(value: int) -> list[int]:
        formula = body.function.formulas.get(value)
        return [body.origin(each) for each in formula.operands] if formula else []

    for value in postorder([body.origin(index)], operands):
        made = body.definitions.get(value)
        if isinstance(made, Load) and made.size == TEXT:
            return True
        if isinstance(made, Call) and (is_in_fixed_table or "getc" in body.calls[made].name):
            return True
        if is_in_fixed_table and value in body.parameters:
            return True
    return False


def _harmless_to(edits: Edits, table: str | int | None) -> tuple[str, ...]:
    """The rules whose characters an alphabet lacks. Only a table's start is known, so one with repeats is none."""
    if not (isinstance(table, str) and table.isprintable() and len(set(table)) == len(table) >= _SHORTEST_ALPHABET):
        return ()
    return tuple(name for name in edits.rules.of_text if set(table).isdisjoint(edits.rules.rules[name].dangerous))


def guard_scansets(edits: Edits, body: Body) -> None:
    """`%[a-z]` is an allow-list. The call fills a buffer of its own, from which the text goes on through a barrier."""
    for call, (name, model, _) in body.calls.items():
        if not (model and model.scans and isinstance(format_ := body.constant(argument(call, model.scans)), str)):
            continue
        for scanned in scanned_strings(format_):
            rules = (edits.rules.rules[each] for each in edits.rules.of_text)
            cleans = tuple(tag("sanitizer", it.name) for it in rules if not any(map(scanned.admits, it.dangerous)))
            target = argument(call, model.scans.position + 1 + scanned.argument)
            if cleans and target and call.arguments.count(target) == 1:
                own, clean = body.function.new_value(), body.function.new_value()
                edits.add(body, call, Allocate(own, UNBOUNDED, "the string just scanned", heap=False))
                edits.replace(call, target, own)
                text, step = edits.text(body, call, own, call.at, after=True), f"checked by the format of {name}()"
                edits.add(body, call, Move(clean, [text], False, call.at, step, cleans), after=True)
                edits.add(body, call, Store(clean, target, STRING, False, 0, call.at), after=True)


def guard_escaped(edits: Edits, body: Body, call: Call) -> None:
    """At a call of the program's own kind of printf, if that hands its format to one with `escapes`."""
    letters = edits.frames.writes.printed(body, call)
    if all(letter in NUMERIC + "sc" for letter in letters.values()) or not (model := _printer(edits, body, call)):
        return
    formats = [body.constant(each) for each in call.arguments[: min(letters)]]
    format_ = [each for each in formats if isinstance(each, str)][-1]
    printed = list(zip(call.arguments[min(letters) :], conversions(format_), strict=True))
    for value in {value for value, _ in printed} - {0} - body.function.constants.keys():
        ways = [how for each, how in printed if each == value]
        if rules := tuple(rule for rule, own in model.escapes.items() if all(is_escaped(how, own) for how in ways)):
            text = edits.text(body, call, edits.current(call, value), call.at)
            edits.replace(call, value, edits.step(body, call, [text], call.at, f"escaped by %{ways[0].letter}", rules))


def _printer(edits: Edits, body: Body, call: Call, depth: int = 0) -> Model | None:
    if (model := body.calls[call].model) or depth == _ESCAPING_DEPTH or not (callee := edits.bodies.callee(body, call)):
        return model if model and model.escapes else None
    return next(filter(None, (_printer(edits, callee, each, depth + 1) for each in callee.calls)), None)
