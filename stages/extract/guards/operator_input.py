"""Input that a test shows to be the operator's own: the keyboard, and a response file as in `cc @arguments`."""

from dyetrace.stages.extract.ir import Call, Move
from dyetrace.stages.extract.models import OWN_PATH_TAG, STANDARD_INPUT, Model

from .edits import Edits
from .symbolic import (
    TEXT,
    Body,
    Frame,
    Term,
    argument,
    call_of,
    plain_name,
    symbol_under,
    term_at,
    tests_in,
    unwrapped,
)

_WITH_NO_STREAM = ("getchar", "gets", "getwchar", "scanf", "vscanf", "wscanf")


def mark_response_file(edits: Edits, body: Body, call: Call, model: Model) -> None:
    """Its name follows an `@`. As for a constant path, the flows decide later whether only the operator names it."""
    frame = edits.frames.root(body)
    for path in (argument(call, each) for each in model.sink.get("path-traversal", ())):
        if (name := frame.term(path)).operator != "moved" or name.operands[1] != 1:
            continue
        tested = _compared(edits, frame, call, "==", ord("@"))
        if any(each.operator == "load" and each.operands[::2] == (name.operands[0], TEXT) for each in tested):
            named = body.function.new_value()
            edits.add(body, call, Move(named, [edits.current(call, path)], True, call.at, "named", (OWN_PATH_TAG,)))
            edits.replace(call, path, named)


def reads_keyboard(edits: Edits, body: Body, call: Call, model: Model) -> bool:
    """Whether it reads the standard input where `isatty` has found that to be a terminal."""
    frame = edits.frames.root(body)
    is_standard = plain_name(body.calls[call].name) in _WITH_NO_STREAM
    if not (is_standard or (model.stream and _is_standard_input(frame.term(argument(call, model.stream))))):
        return False
    tests = filter(None, map(call_of, _compared(edits, frame, call, "!=", 0)))
    return any(_is_call_of("isatty", *each) and _is_standard_input(term_at(*each, 0)) for each in tests)


def _compared(edits: Edits, frame: Frame, call: Call, relation: str, number: int) -> list[Term]:
    """The terms that are known to stand in this relation to the number."""
    tests = tests_in(edits.facts.before(frame, frame.body.points[call]))
    return [unwrapped(each.left) for each in tests if each.relation == relation and each.right.number == number]


def _is_standard_input(term: Term) -> bool:
    if (made := call_of(term)) and _is_call_of("fileno", *made):
        term = term_at(*made, 0)
    symbol = symbol_under(term.operands[0]) if term.operator == "load" else None
    return term.number == 0 or bool(symbol and symbol.name in STANDARD_INPUT)


def _is_call_of(name: str, frame: Frame, call: Call) -> bool:
    return frame.body.calls[call].name == name and not frame.body.calls[call].targets
