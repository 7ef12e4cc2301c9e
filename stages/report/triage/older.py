"""Results of the releases that had one finding for each sink. Each covers the handing calls that its own paths show.

Lines may have moved since, so a path names its call only roughly. But it never covers more than one finding. So a sink
that has gained a handing call always has a new finding.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

_STEP = re.compile(r"(?:(?P<text>.*): )?(?P<via>[a-z]+) (?P<proc>.+):(?:L\d+|join)\.\d+:0(?: \(site .*\))?", re.S)
_SOURCE = re.compile(r"Input from (?P<file>.+?):(?P<line>\d+) ")


class Stop(NamedTuple):
    """A step, in terms that added lines leave alone."""

    proc: str
    text: str
    column: int


class Path(NamedTuple):
    stops: tuple[Stop, ...]
    calls: tuple[tuple[str, int], ...]  # the function and line of each call that it is within at its end


class Shown(NamedTuple):
    """What such a result says of the way to its sink. A saved mark has no paths."""

    paths: tuple[Path, ...]
    source: tuple[str, int] | None  # the file and line that its message names
    line: int  # of its sink


class Way(NamedTuple):
    """The same of a finding of today."""

    stops: frozenset[Stop]
    call: tuple[str, int] | None  # its handing call
    sources: frozenset[tuple[str, int]]
    line: int


def shown_by(result: dict[str, Any]) -> Shown:
    paths = (_path(flow["threadFlows"][0]["locations"]) for flow in result.get("codeFlows") or ())
    source = _SOURCE.match(str(result.get("message", {}).get("text", "")))
    line = _region((result.get("locations") or [{}])[0]).get("startLine", 1)
    return Shown(tuple(filter(None, paths)), source and (source["file"], int(source["line"])), int(line))


def _region(location: dict[str, Any]) -> dict[str, int]:
    return dict(location.get("physicalLocation", {}).get("region", {}))


def _path(steps: list[dict[str, Any]]) -> Path | None:
    stops, calls = [], []
    depth = steps[-1].get("nestingLevel", 0)
    for step in reversed(steps):
        if not (told := _STEP.fullmatch(step["location"].get("message", {}).get("text", ""))):
            return None
        region = _region(step["location"])
        stops.append(Stop(told["proc"], told["text"] or "", int(region.get("startColumn", 0))))
        if step.get("nestingLevel", 0) < depth:
            calls.append((told["proc"], int(region.get("startLine", 1))))
        depth = 0 if told["via"] == "jump" else min(depth, step.get("nestingLevel", 0))
    return Path(tuple(stops), tuple(calls))


class _Offer(NamedTuple):
    """That a path of a result stands for a finding."""

    unlikeness: tuple[int, int]  # the steps that the finding's paths lack, and the lines by which its call is off
    path: tuple[int, int]  # the result, and the number of its path
    call: tuple[str, int] | None  # the one on that path which is taken for the handing call
    way: int


def covered(shown: Sequence[Shown], ways: Sequence[Way]) -> dict[int, int]:
    """`ways` are the findings at one sink, and `shown` its results. Returns the result that covers each, if any."""
    if len(ways) == 1 and not (ways[0].call and any(each.paths for each in shown)):
        return {0: 0}
    pairs = product(enumerate(shown), enumerate(ways))
    offers = [offer for (result, old), (index, way) in pairs for offer in _offers(result, old, index, way)]
    found: dict[int, int] = {}
    used_paths, used_calls = set[tuple[int, int]](), set[tuple[str, int]]()
    for _, path, call, index in sorted(offers, key=lambda offer: offer.unlikeness):
        if path in used_paths:
            continue
        if call in used_calls:  # another path has shown the same call
            used_paths.add(path)
        elif index not in found:
            found[index] = path[0]
            used_paths.add(path)
            used_calls.update([call] if call else [])
    return found


def _offers(result: int, old: Shown, index: int, way: Way) -> Iterator[_Offer]:
    """The lines of a call or a source have most likely moved as far as the sink's, or not at all."""
    shift = way.line - old.line
    if old.source and not old.paths:
        file, line = old.source
        for moved in (each for each in (shift, 0) if (file, line + each) in way.sources):
            yield _Offer((0, abs(moved - shift)), (result, 0), None, index)
    caller, now = way.call or ("", way.line)
    for number, path in enumerate(old.paths):
        missing = sum(stop not in way.stops for stop in path.stops)
        for proc, line in path.calls if way.call else [("", old.line)]:
            if proc == caller:
                yield _Offer((missing, abs(now - line - shift)), (result, number), (proc, line), index)
