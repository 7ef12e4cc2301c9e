"""A query's findings while they are put into words: their steps, messages, assumptions and causes."""

import re
from collections import Counter
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from dyetrace.stages.witness import Place, Step, places_of, steps_of

from .evidence import assumptions
from .findings import Cause, Source
from .grades import Grades
from .grouping import Group, by_pair, by_sink
from .options import ReportOptions
from .program import cause_of, input_name, passed_to, readable, whole_line
from .results import Results
from .source_text import SourceFiles
from .traced import Traced
from .triage import End, Level, call_name, cause_name, end_of

DEFAULT_MESSAGE = "{source} reaches {sink}."
UNCERTAIN_REMARK = " (by an uncertain path)"
PLACEHOLDER = re.compile(r"\{((?:source|sink)(?:_location|_text)?)\}")
MAX_QUOTE_LENGTH = 400


class Worded(NamedTuple):
    """A finding that is not yet compared with baselines. Its steps are indices into Draft.steps."""

    group: Group
    message: str
    paths: list[list[int]]
    call: int | None  # the step that passes data to its handing call
    source: str  # the name of the first

    @property
    def sink(self) -> int:
        return self.paths[0][-1]

    @property
    def start(self) -> int:
        return self.paths[0][0]


class Draft:
    """Has the steps of all witnesses, and knows sources by their positions in the answer. Columns are as given."""

    def __init__(self, options: ReportOptions, results: Results, traced: Traced, files: SourceFiles) -> None:
        self.options, self.results, self.files = options, results, files
        self.grades = Grades(options.grading, results)
        self.grouped = (by_sink if options.group == "sink" else by_pair)(options, results, self.grades, traced)
        found = self.grouped.traced.witnesses
        steps = steps_of(results.catalog, found, self.grouped.traced.distinct)
        self.steps = [replace(step, place=files.placed(step.place)) for step in steps]
        self._codes: dict[Step, int] = {}  # of the steps that are made here
        self._paths = [path.tolist() for path in self.grouped.traced.paths()]
        self._names = results.source_columns(found.source)["source"].to_pylist()
        self._assumed = {name: has.tolist() for name, has in assumptions(results, found).items()}
        self.quote, self.end = cache(self._quote), cache(self._end)
        self.findings = self._distinct([self._worded(group) for group in self.grouped.groups])

    def assumes(self, witness: int) -> list[str]:
        return [name for name, has in self._assumed.items() if has[witness]]

    def cause(self, finding: Worded) -> Cause | None:
        """A path that assumes more than the first, or has a lower level, does not count."""
        if not self.options.of_program:
            return None
        group, grading = finding.group, self.options.grading
        kinds = [self.grades.kinds[self.grades.class_of[source]] for source in group.sources[: len(group.paths)]]
        merits = [
            (set(self.assumes(witness)), grading.severity(dict.fromkeys(own, "error"))[0])
            for witness, own in zip(group.paths, kinds, strict=True)
        ]
        alike = [at for at, (assumed, level) in enumerate(merits) if assumed <= merits[0][0] and level >= merits[0][1]]
        paths = [
            [self.steps[code] for code in self._paths[group.paths[at]] if self.steps[code].place.line] for at in alike
        ]
        if not all(paths):
            return None
        name, step = cause_of(paths, [kinds[at] for at in alike], self.quote)
        return Cause(cause_name(name, self.end(whole_line(step))), name, self.files.in_characters(step.place))

    def sources(self, positions: list[int]) -> list[Source]:
        results, at = self.results, np.array(positions, np.int64)
        seeds = results.sources.seeds
        names, places = results.source_columns(at)["source"], places_of(results.catalog, seeds.nodes[seeds.ptr[at]])
        kinds = [self.grades.kinds[each] for each in self.grades.class_of[at]]
        return [
            Source(name, self.files.in_characters(self.files.placed(place)), own, input_name(place))
            for name, place, own in zip(names.to_pylist(), places, kinds, strict=True)
        ]

    def steps_at(self, nodes: list[int]) -> dict[int, Step]:
        """For nodes that are on no path."""
        catalog, rows = self.results.catalog, np.array(nodes, np.uint32)
        procs = catalog.columns(rows)["proc"].to_pylist() if "proc" in catalog.parts else [None] * len(nodes)
        return {
            node: Step(self.files.placed(place), "flow", None, 0, proc=proc)
            for node, place, proc in zip(nodes, places_of(catalog, rows), procs, strict=True)
        }

    def call_name(self, step: Step) -> str:
        place = step.place
        return call_name(place.file, step.proc, _text(place), self.files.span(place), passed_to(place))

    def whole_paths(self, finding: Worded) -> set[int]:
        """The steps of its witnesses, with those that its paths leave out."""
        return {code for witness in finding.group.paths for code in self._paths[witness]}

    def spots(self, finding: Worded) -> tuple[str, ...]:
        """As Candidate.ends has them."""
        sink, source = self.steps[finding.sink].place, self.steps[finding.start].place
        spots = _spot(sink) or sink.node, _spot(source) or finding.source
        return spots[:1] if self.options.group == "sink" else spots

    def _worded(self, group: Group) -> Worded:
        paths, handing = [self._paths[each] for each in group.paths], self.grouped.handing[group.paths.start :]
        calls = [None if at < 0 else path[at] for path, at in zip(paths, handing[: len(paths)].tolist(), strict=True)]
        start, sink, name = self.steps[paths[0][0]], self.steps[paths[0][-1]], self._names[group.paths[0]]
        message = _message(self.options, name, start.place, sink.place)
        if calls[0] is not None:
            message += f" (handed to {passed_to(call := self.steps[calls[0]].place)} at {call.where})"
        if self.options.of_program:
            paths = [self._readable(path, call) for path, call in zip(paths, calls, strict=True)]
        return Worded(group, message + UNCERTAIN_REMARK * group.is_uncertain, paths, calls[0], name)

    def _readable(self, path: list[int], call: int | None) -> list[int]:
        steps = readable([self.steps[code] for code in path], None if call is None else self.steps[call])
        for step in (step for step in steps if step not in self._codes):
            self._codes[step] = len(self.steps)
            self.steps.append(step)
        return [self._codes[step] for step in steps]

    def _distinct(self, findings: list[Worded]) -> list[Worded]:
        """Pairs that have the same message, level and locations are one finding. Those within a macro are numbered."""
        if self.options.group == "pair":
            distinct: dict[tuple[str, Level, tuple[str, ...]], Worded] = {}
            for finding in findings:
                distinct.setdefault((finding.message, finding.group.level, self.spots(finding)), finding)
            return list(distinct.values())
        readings = [(finding.message, self.spots(finding)) for finding in findings]
        alike, seen = Counter(readings), Counter[object]()
        for index, reading in enumerate(readings):
            if alike[reading] > 1:
                seen[reading] += 1
                message = f"{findings[index].message} ({seen[reading]} of {alike[reading]} at this place)"
                findings[index] = findings[index]._replace(message=message)
        return findings

    def _end(self, step: Step) -> End:
        return end_of(step.place.file, step.proc, _text(step.place), self.files.span(step.place))

    def _quote(self, step: Step) -> str | None:
        if not (span := self.files.span(step.place)):
            return None
        source, start, end = span
        quote = " ".join(source.code[start:end].decode("utf-8-sig", errors="replace").split())
        return (quote if len(quote) <= MAX_QUOTE_LENGTH else f"{quote[:MAX_QUOTE_LENGTH]}…") or None


def _text(place: Place) -> str:
    return (place.text if place.file else None) or place.node


def _spot(place: Place) -> str | None:
    return f"{place.file}:{place.line or 1}:{(place.column or 0) if place.line else 0}" if place.file else None


def _message(options: ReportOptions, source: str, start: Place, end: Place) -> str:
    values = {"source": source, "sink": end.node}
    values |= {"source_location": start.where or source, "sink_location": end.where or end.node}
    values |= {"source_text": start.text or source, "sink_text": end.text or end.node}
    return PLACEHOLDER.sub(lambda match: values[match[1]], options.message or DEFAULT_MESSAGE)
