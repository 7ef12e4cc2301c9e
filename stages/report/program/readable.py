"""Makes a program's path fit for people: each step has a line, and says something new."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from dyetrace.stages.witness import Step

from .wording import CHECK, CROSSING, says

FEWEST_TO_FOLD = 3  # one sentence says no more than two steps do
MOST_NAMED_CALLEES = 4


def readable(path: Sequence[Step], handing: Step | None) -> list[Step]:
    """`handing` is one of the path's steps, and is not folded."""
    return list(_folded(_with_checks_in_order(list(_with_lines(path))), handing))


def _with_lines(path: Sequence[Step]) -> Iterator[Step]:
    """A call, a return or a jump to a node with no line shows at the next step."""
    via = "flow"
    for index, step in enumerate(path):
        via = step.via if step.via != "flow" and via != "jump" else via
        if step.place.line or index in (0, len(path) - 1):
            yield step if (step.via, step.site) == (via, None) else replace(step, via=via, site=None)
            via = "flow"


def _with_checks_in_order(path: list[Step]) -> list[Step]:
    """The front end puts a check's step where the value is used, which is after any arithmetic that it guards."""
    for index in range(1, len(path) - 1):
        if says(check := path[index], CHECK) and (place := _place_of_check(path, index)) < index:
            after = path[place]
            path[index + 1] = replace(path[index + 1], via=check.via) if check.via != "flow" else path[index + 1]
            moved = replace(check, via=after.via, depth=after.depth, proc=after.proc)
            path[place : index + 1] = [moved, replace(after, via="flow"), *path[place + 1 : index]]
    return path


def _place_of_check(path: list[Step], index: int) -> int:
    """Before the steps that follow it in the source: those of its own function, or else of a caller that it is in."""
    check, place, depth = path[index], index, path[index].depth
    guarded = index  # the earliest such step of the function at hand
    for at in reversed(range(index)):
        step = path[at]
        if path[at + 1].via == "jump":
            break
        if step.depth > depth:
            continue
        if step.depth < depth:
            depth, guarded = step.depth, at + 1
        if step.place.file != check.place.file:
            continue
        if _position(step) <= _position(check):
            if guarded <= index and (depth == check.depth or path[guarded].depth == depth):
                return guarded
        elif step.via not in ("start", "return"):
            guarded = at
            place = at if depth == check.depth else place
    return place


def _position(step: Step) -> tuple[int, int]:
    return step.place.line or 0, step.place.column or 0


def _folded(path: list[Step], handing: Step | None) -> Iterator[Step]:
    def memory(step: Step) -> str | None:
        match = says(step, CROSSING)
        return match["memory"] if match and not (handing and step.place == handing.place) else None

    for name, steps in groupby(path, memory):
        run = list(steps)
        if name is None or len(run) < FEWEST_TO_FOLD:
            yield from run
            continue
        callees = list(dict.fromkeys(match["callee"] for step in run if (match := says(step, CROSSING))))
        if len(callees) > MOST_NAMED_CALLEES:
            callees[MOST_NAMED_CALLEES - 2 : -1] = [f"{len(callees) - MOST_NAMED_CALLEES + 1} more"]
        text = f"carried in {name} through {', '.join(callees)}"
        via = "jump" if any(step.via == "jump" for step in run) else run[0].via
        yield replace(run[-1], place=replace(run[-1].place, text=text), via=via)
