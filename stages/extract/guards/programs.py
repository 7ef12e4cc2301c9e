"""Arguments are a command only to a program that runs them. For any other fixed program they are a lesser matter."""

from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from dyetrace.stages.extract.ir import Call
from dyetrace.stages.extract.models import Model

from .edits import Edits
from .suspects import leaves
from .symbolic import Body, Frame, argument, term_at, writer_of

COMMAND, ARGUMENT, PATH = "command-injection", "argument-injection", "path-traversal"


def with_fixed_program(edits: Edits, body: Body, call: Call, model: Model) -> Model:
    frame, pointer = edits.frames.root(body), argument(call, model.program)
    names = [each.operands[0] if each.operator == "literal" else None for each in leaves(frame.term(pointer))]
    is_fixed = all(name and not _is_interpreter(name, edits.rules.interpreters) for name in names)
    if not (is_fixed or _is_in_own_folder(frame, call, pointer)) or not model.program:
        return model
    sink = {rule: operands for rule, operands in model.sink.items() if rule != COMMAND}
    for rule, operands in ((ARGUMENT, model.sink.get(COMMAND, [])), (PATH, [model.program._replace(stars=1)])):
        sink[rule] = [*sink.get(rule, []), *operands]
    return replace(model, sink=sink)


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
