"""Arguments are a command only to a program that runs them. For any other fixed program they are a lesser matter."""

from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from dyetrace.stages.extract.ir import Allocate, Call, Load, Store
from dyetrace.stages.extract.models import Model

from .edits import Edits
from .suspects import leaves
from .symbolic import Body, Frame, argument, term_at, writer_of

COMMAND, ARGUMENT, PATH = "command-injection", "argument-injection", "path-traversal"


def with_fixed_program(edits: Edits, body: Body, call: Call, model: Model) -> Model:
    frame, pointer = edits.frames.root(body), argument(call, model.program)
    names = _names(frame, pointer)
    if _starts_with_fixed_word(frame, call, pointer, edits.rules.interpreters):
        return replace(model, sink={ARGUMENT if rule == COMMAND else rule: own for rule, own in model.sink.items()})
    is_fixed = all(name and not _is_interpreter(name, edits.rules.interpreters) for name in names)
    if not (is_fixed or _is_in_own_folder(frame, call, pointer)) or not model.program:
        return model
    sink = {rule: operands for rule, operands in model.sink.items() if rule != COMMAND}
    for rule, operands in ((ARGUMENT, model.sink.get(COMMAND, [])), (PATH, [model.program._replace(stars=1)])):
        sink[rule] = [*sink.get(rule, []), *operands]
    return replace(model, sink=sink)


def _names(frame: Frame, pointer: int) -> list[str | None]:
    """The literals that a program's path may be, also by the callers of a wrapper. None stands for any other."""
    body, frames, found = frame.body, frame.shared, leaves(frame.term(pointer))
    if any(each.operator != "literal" for each in found) and not frames.bodies.has_unseen_callers(body):
        entered = (frames.root(caller).enter(call, body) for caller, call in frames.bodies.callers[body.function])
        found = [leaf for each in entered for leaf in leaves(each.term(pointer))]
    return [each.operands[0] if each.operator == "literal" else None for each in found]


def _starts_with_fixed_word(frame: Frame, start: Call, pointer: int, interpreters: list[str]) -> bool:
    """Whether the program is the first word of a local vector, which only calls fill, and the first with a literal.

    They all must share a counter, or a later one might start again from the front.
    """
    body = frame.body
    load = body.definitions.get(body.origin(pointer))
    vector, offset, _ = body.place(load.pointer) if isinstance(load, Load) else (0, None, "")
    if offset != 0 or not isinstance(made := body.definitions.get(vector), Allocate) or made.heap:
        return False
    stores = (each for each in body.points if isinstance(each, Store) and body.place(each.pointer).root == vector)
    fillers = [
        each for each in body.calls if each is not start and vector in (body.place(a).root for a in each.arguments)
    ]
    if not fillers or any(body.function.constants.get(each.source) != 0 for each in stores):
        return False
    others = [body.origin(each) for each in fillers[0].arguments if body.place(each).root != vector]
    counters = [each for each in others if isinstance(body.definitions.get(each), Allocate)]
    given = [body.function.constants.get(each) for each in others if each not in counters]
    words = [word for each in given if isinstance(each, str) for word in each.split()]
    if len(counters) != 1 or None in given or not words or any(_is_interpreter(each, interpreters) for each in words):
        return False
    first, resets = body.points[fillers[0]], (each for each in body.users[counters[0]] if isinstance(each, Store))
    is_first = all(body.dominates(first.block, body.points[each].block) for each in (*fillers, start))
    return (
        is_first
        and all(counters[0] in each.arguments for each in fillers)
        and all(body.points[each] < first for each in resets)
    )


def _is_interpreter(path: str, globs: list[str]) -> bool:
    name = path.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")
    return any(fnmatchcase(name, glob) for glob in globs)


def _is_in_own_folder(frame: Frame, call: Call, pointer: int) -> bool:
    """A path such as "%s/plugins/%s" chooses a file. One in a folder named bin or sbin may well name a shell."""
    text = frame.text(pointer, frame.body.points[call])
    written = writer_of(text, "sprintf", "snprintf")
    model = written[0].body.calls[written[1]].model if written else None
    if not written or not model or not model.format or term_at(*written, 0) is not text.operands[0]:
        return False
    format_ = term_at(*written, model.format.position)
    folder = PurePosixPath(format_.operands[0]).parent.name if format_.operator == "literal" else ""
    return folder not in ("", "bin", "sbin", "..") and "%" not in folder
