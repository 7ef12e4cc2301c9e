"""Results of the releases that had one finding for each sink. Each covers the handing calls that its own paths show.

Lines may have moved since, so a path names its call only roughly. But it never covers more than one finding. So a sink
that has gained a handing call always has a new finding.
"""

import re
from collections.abc import Sequence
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


def covered(shown: Sequence[Shown], ways: Sequence[Way]) -> dict[int, int]:
    """`ways` are the findings at one sink, and `shown` its results. Returns the result that covers each, if one does."""
    if len(ways) == 1 and not (ways[0].call and any(each.paths for each in shown)):
        return {0: 0}
    offers = []  # how unlike they are; the result, its path and the call on that; and the finding
    for result, old in enumerate(shown):
        for index, way in enumerate(ways):
            shift = way.line - old.line
            if not old.paths and old.source:
                file, line = old.source
                offers += [
                    ((0, by != 0), result, 0, None, index) for by in {0, shift} if (file, line + by) in way.sources
                ]
            for number, path in enumerate(old.paths):
                missing = sum(stop not in way.stops for stop in path.stops)
                for proc, line in path.calls if way.call else [("", old.line)]:
                    if not way.call or proc == way.call[0]:
                        moved = (way.call[1] if way.call else way.line) - line
                        offers.append(((missing, abs(moved - shift)), result, number, (proc, line), index))
    found: dict[int, int] = {}
    used_paths, used_calls = set(), set()
    for _, result, number, call, index in sorted(offers, key=lambda offer: offer[0]):
        if (result, number) not in used_paths and (call in used_calls or index not in found):
            used_paths.add((result, number))
            if call is None or call not in used_calls:
                found[index] = result
            used_calls.update([call] if call else [])
    return found
