"""The *cause* of a finding: the field or variable in which its path first holds one value of the input.

A check there ends every finding that has the same cause. That is a judgement from the paths that a finding shows, and
no proof: another path may go round the place. docs/scan.md lists the cases.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from dyetrace.stages.witness import Step

from .wording import ACCESS, COPY, CROSSING, INPUT, LIBRARY, RESULT, RETURNED, says

Quote = Callable[[Step], str | None]  # the code at a step
_SINGLE_VALUES = {"command-line", "environment"}  # kinds of input that are no stream of many values
_FIXED_ELEMENT = re.compile(r"\w+\[\d+\]")


class Value(NamedTuple):
    name: str
    step: Step  # where the check belongs


def cause_of(paths: Sequence[Sequence[Step]], kinds: Sequence[Sequence[str]], quote: Quote) -> Value:
    """Of paths that are equally convincing, each with its kinds of input. One check must serve for all of them."""
    causes = [_first_value(path, own, quote) for path, own in zip(paths, kinds, strict=True)]
    if len({(name, step.place.where) for name, step in causes}) == 1:
        return causes[0]
    first, others = paths[0], [{step.place.where for step in path} for path in paths[1:]]
    shared = (index for index, step in enumerate(first) if all(step.place.where in other for other in others))
    for index in shared:
        if cause := _value_at(first, index, quote):
            return cause
    return Value(quote(first[-1]) or "the input", first[-1])


def _first_value(path: Sequence[Step], kinds: Sequence[str], quote: Quote) -> Value:
    source = says(path[0], INPUT)
    name = source["name"] if source else "the input"
    if _SINGLE_VALUES.issuperset(kinds):
        element = next((step for step in path if (it := says(step, ACCESS)) and it["name"].startswith("*")), None)
        if element and name.isidentifier() and name != "optarg":
            code = quote(element) or name  # `argv[1]` is one value wherever its function reads it
            is_fixed = element.proc == path[0].proc and _FIXED_ELEMENT.fullmatch(code)
            return Value(code, path[0] if is_fixed else element)
        return Value(quote(path[0]) or name if name.endswith("()") else name, path[0])
    for index, step in enumerate(path):
        if cause := _value_at(path, index, quote):
            filled = _filled_at(path[:index], quote)
            is_first_read = _is_read(step) and not any(map(_is_read, path[path.index(filled) : index]))
            return cause._replace(step=filled) if is_first_read and _is_named(step, quote) else cause
    filled = _filled_at(path, quote, copies=False)
    if (crossing := says(filled, CROSSING)) and crossing["memory"] and " " not in crossing["memory"]:
        return Value(crossing["memory"], filled)
    return Value(f"what {name} gives" if name.endswith("()") else name, filled)


def _value_at(path: Sequence[Step], index: int, quote: Quote) -> Value | None:
    """A field or a variable. Or else an element, or what a helper makes of some, if that is put into neither."""
    step, access = path[index], says(path[index], ACCESS)
    if access and _is_named(step, quote):
        is_value = "." in access["name"] or (not _is_result(path, index) if _is_read(step) else _is_kept(path, index))
        return Value(access["name"], step) if is_value else None
    is_decoded = _is_read(step) or (says(step, RETURNED) and any(map(_is_read, path[:index])))
    is_put = any(says(each, ACCESS) and not _is_read(each) for each in path[index + 1 : index + 2])
    if is_put or not (is_decoded and _is_kept(path, index) and (code := quote(step))):
        return None
    # A path skips the assignment of a sum where only one of its terms has no bound.
    assigned = re.search(rf"(?<![.>\w])(\w+) ?= ?[^=;]*{re.escape(code)}", quote(whole_line(step)) or "")
    return Value(assigned[1] if assigned else code, step)


def whole_line(step: Step) -> Step:
    return replace(step, place=replace(step.place, column=None))


def _is_read(step: Step) -> bool:
    return bool((access := says(step, ACCESS)) and access["verb"] == "read from")


def _is_named(step: Step, quote: Quote) -> bool:
    """Whether an access is to a variable or a field, and neither through a pointer nor a read of one element."""
    access = says(step, ACCESS)
    return bool(access and access["name"][0] != "*") and not (_is_read(step) and "[" in (quote(step) or ""))


def _is_kept(path: Sequence[Step], index: int) -> bool:
    return not (_is_result(path, index) or _is_on_the_way(path, index))


def _is_result(path: Sequence[Step], index: int) -> bool:
    """A helper's own variable is no cause, as each of its callers gets another value."""
    own = takewhile(lambda step: step.depth >= path[index].depth, path[index:])
    return any(step.depth == path[index].depth and says(step, RESULT) for step in own)


def _is_on_the_way(path: Sequence[Step], index: int) -> bool:
    """Nor is a pointer through which the input is read next, or what a loop that copies or swaps bytes puts back."""
    for step in path[index + 1 :]:
        crossing, access = says(step, CROSSING), says(step, ACCESS)
        if step.via == "jump" or (crossing and crossing["memory"]) or says(step, COPY) or says(step, LIBRARY):
            return False
        if access and access["verb"] != "assigned to":
            return access["verb"] == "read from" or (access["name"][0] == "*" and step.proc == path[index].proc)
    return False


def _filled_at(path: Sequence[Step], quote: Quote, copies: bool = True) -> Step:
    """The last read or copy, or the call of its wrapper: the first of them that knows what it fills."""
    start = max((index for index, step in enumerate(path) if copies and says(step, COPY)), default=0)
    last = path[start]
    for step in path[start:]:
        if step is not path[start] and not (step.depth < last.depth and says(step, CROSSING)):
            if step.depth <= last.depth and step.place.where != last.place.where:
                break
            continue
        last, code = step, quote(step) or ""
        if start or "sizeof" in code or "&" in code:
            break
    return last
