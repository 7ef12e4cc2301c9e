"""Turns a query's answer into Findings: puts each into words, names it, and judges it by comments and baselines."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa

from dyetrace.stages.witness import Place, places_of, steps_of

from .findings import Finding, Findings, Source, Tally
from .grades import Grades
from .grouping import Group, by_pair, by_sink
from .options import ReportOptions
from .results import Results
from .source_text import SourceFiles
from .traced import Traced
from .triage import (
    Candidate,
    End,
    Entry,
    Identity,
    Level,
    Suppression,
    at_least,
    compare,
    end_of,
    identities,
    ignore_comments,
    input_tag,
    worst,
)

DEFAULT_MESSAGE = "{source} reaches {sink}."
UNCERTAIN_REMARK = " (by an uncertain path)"
PLACEHOLDER = re.compile(r"\{((?:source|sink)(?:_location|_text)?)\}")
MAX_QUOTE_LENGTH = 160


def describe(
    options: ReportOptions, results: Results, traced: Traced, source_root: Path, baselines: Sequence[list[Entry]]
) -> Findings:
    draft = _Draft(options, results, traced, SourceFiles(source_root, options.of_program))
    files, left_out = draft.files, draft.grouped.left_out
    findings, fixed = draft.judged(baselines)
    is_whole = not (left_out or options.incomplete)  # or else a finding that seems fixed may only be missing
    shown = [finding for finding in findings if at_least(finding.level, options.min_level)]
    codes, positions = (
        sorted({code for finding in shown for path in finding.paths for code in path}),
        sorted({source for finding in shown for source in finding.sources}),
    )
    steps = [replace(draft.steps[code], place=files.in_characters(draft.places[code])) for code in codes]
    sources = draft.sources(positions)
    ignored = (draft.places[it.path[-1]] for it in findings if it.suppression and it.suppression.verdict == "ignored")
    return Findings(
        options=options,
        findings=list(_renumbered(shown, codes, positions)),
        sources=sources,
        steps=steps,
        procs=[draft.procs[code] for code in codes],
        tally=_tally(findings, left_out, fixed if is_whole else 0, options.min_level),
        has_baseline=bool(baselines),
        ignored_at=sorted({(place.file or "", place.line or 0) for place in ignored}) if is_whole else None,
        sink_files=_sink_files(results),
        scores=_scores(results, positions),
        lines=files.lines_near(step.place for step in steps),
        outside=dict(sorted(files.outside.items())),
        source_digests=dict(sorted(files.digests.items())),
        notices=[*draft.grouped.traced.notices, *_notices(options, draft.grades, left_out, bool(baselines))],
    )


class _Draft:
    """All findings, with the steps of all witnesses, and with sources by their positions in the answer."""

    def __init__(self, options: ReportOptions, results: Results, traced: Traced, files: SourceFiles) -> None:
        self._options, self._results, self.files = options, results, files
        self.grades = Grades(options.grading, results)
        self.grouped = (by_sink if options.group == "sink" else by_pair)(options, results, self.grades, traced)
        found, at = self.grouped.traced.witnesses, self.grouped.traced.distinct
        self.steps = steps_of(results.catalog, found, at)
        self.places = [files.placed(step.place) for step in self.steps]
        parts = results.catalog.columns(found.node[at])
        self.procs = parts["proc"].to_pylist() if "proc" in parts else [None] * len(at)
        self._paths = [path.tolist() for path in self.grouped.traced.paths()]
        self._names = results.source_columns(found.source)["source"].to_pylist()
        self._comments = cache(lambda source: list(ignore_comments(source)))

    def judged(self, baselines: Sequence[list[Entry]]) -> tuple[list[Finding], int]:
        """The findings, and how many of the baselines' are gone."""
        options, quote = self._options, cache(self._quote)
        groups, messages = self._distinct()
        names = self._identities(groups)
        compared = zip(groups, names, strict=True) if baselines else ()
        candidates = [Candidate(name, it.inputs, self._spots(it)) for it, name in compared]
        unchanged, fixed = compare(candidates, baselines, options.group, options.grading)
        findings = []
        for index, (group, message, identity) in enumerate(zip(groups, messages, names, strict=True)):
            paths, sink = [self._paths[each] for each in group.paths], self._ends(group)[0]
            told = message, group.level, quote(sink), paths
            judged = index in unchanged, self._ignored(self.places[sink]) or unchanged.get(index)
            findings.append(Finding(*told, group.sources, group.source_count, group.inputs, identity, *judged))
        return findings, fixed

    def sources(self, positions: list[int]) -> list[Source]:
        results, at = self._results, np.array(positions, np.int64)
        seeds = results.sources.seeds
        names, places = results.source_columns(at)["source"], places_of(results.catalog, seeds.nodes[seeds.ptr[at]])
        kinds = [self.grades.kinds[each] for each in self.grades.class_of[at]]
        return [
            Source(name, self.files.in_characters(self.files.placed(place)), own)
            for name, place, own in zip(names.to_pylist(), places, kinds, strict=True)
        ]

    def _ends(self, group: Group) -> tuple[int, int]:
        """The steps of its sink and of its first source."""
        path = self._paths[group.paths[0]]
        return path[-1], path[0]

    def _spots(self, group: Group) -> tuple[str, ...]:
        """As Candidate.ends has them."""
        sink, source = (self.places[code] for code in self._ends(group))
        spots = _spot(sink) or sink.node, _spot(source) or self._names[group.paths[0]]
        return spots[:1] if self._options.group == "sink" else spots

    def _distinct(self) -> tuple[list[Group], list[str]]:
        """With their messages. Pairs that have the same message, level and locations are one finding."""
        distinct: dict[tuple[str, Level, tuple[str, ...]], Group] = {}
        for group in self.grouped.groups:
            sink, source = (self.places[code] for code in self._ends(group))
            message = _message(self._options, self._names[group.paths[0]], source, sink)
            message += UNCERTAIN_REMARK * group.is_uncertain
            spots = self._spots(group) if self._options.group == "pair" else (sink.node,)
            distinct.setdefault((message, group.level, spots), group)
        return list(distinct.values()), [message for message, *_ in distinct]

    def _identities(self, groups: list[Group]) -> list[Identity]:
        end = cache(self._end)

        def ends(group: Group) -> list[End]:
            sink, source = self._ends(group)
            if self._options.group == "sink":
                return [end(sink)]
            named = self._results.sources.names is not None
            return [end(sink), end_of(None, None, self._names[group.paths[0]], None) if named else end(source)]

        def position(index: int) -> list[tuple[int, int]]:
            return [(self.places[code].line or 0, self.places[code].column or 0) for code in self._ends(groups[index])]

        order = sorted(range(len(groups)), key=position)
        named = dict(zip(order, identities(self._options.query, [ends(groups[at]) for at in order]), strict=True))
        return [named[index] for index in range(len(groups))]

    def _end(self, code: int) -> End:
        place = self.places[code]
        text = (place.text if place.file else None) or place.node
        return end_of(place.file, self.procs[code], text, self.files.span(place))

    def _quote(self, code: int) -> str | None:
        if not (span := self.files.span(self.places[code])):
            return None
        source, start, end = span
        quote = " ".join(source.code[start:end].decode("utf-8-sig", errors="replace").split())
        return (quote if len(quote) <= MAX_QUOTE_LENGTH else f"{quote[:MAX_QUOTE_LENGTH]}…") or None

    def _ignored(self, sink: Place) -> Suppression | None:
        source, rule = self.files.source(sink), self._options.query.casefold()
        for comment in self._comments(source) if source else ():
            if comment.target == sink.line and rule in comment.rules:
                return Suppression("ignored", comment.reason)
        return None


def _spot(place: Place) -> str | None:
    return f"{place.file}:{place.line or 1}:{(place.column or 0) if place.line else 0}" if place.file else None


def _message(options: ReportOptions, source: str, start: Place, end: Place) -> str:
    values = {"source": source, "sink": end.node}
    values |= {"source_location": start.where or source, "sink_location": end.where or end.node}
    values |= {"source_text": start.text or source, "sink_text": end.text or end.node}
    return PLACEHOLDER.sub(lambda match: values[match[1]], options.message or DEFAULT_MESSAGE)


def _renumbered(findings: list[Finding], codes: list[int], positions: list[int]) -> Iterator[Finding]:
    """Makes them refer to lists of just these steps and sources."""
    step, source = ({old: new for new, old in enumerate(kept)}.__getitem__ for kept in (codes, positions))
    for finding in findings:
        paths = [list(map(step, path)) for path in finding.paths]
        yield finding._replace(paths=paths, sources=list(map(source, finding.sources)))


def _tally(findings: list[Finding], left_out: Counter[Level], fixed: int, min_level: Level) -> Tally:
    """A finding that was left out cannot be looked up, so it counts as new."""
    counts = Counter((finding.state, finding.level) for finding in findings)
    counts.update({("new", level): count for level, count in left_out.items()})
    states = Counter[str]()
    for (state, level), count in counts.items():
        states[state if at_least(level, min_level) else "hidden"] += count
    worst_new = worst(level for state, level in counts if state == "new")
    return Tally(states["new"], states["unchanged"], states["suppressed"], states["hidden"], fixed, worst_new)


def _notices(options: ReportOptions, grades: Grades, left_out: Counter[Level], has_baseline: bool) -> Iterator[str]:
    if left_out and options.group == "sink":
        yield f"{left_out.total():,} findings have no path and were left out; raise max_witnesses"
    if left_out and has_baseline:
        yield "findings that were left out count as new"
    # A rule's levels are for all programs, and most programs lack some kind of input.
    for kind in () if options.of_program else sorted(set(options.levels).difference(*grades.kinds)):
        yield f"levels: no source has the tag {input_tag(kind)!r}"


def _sink_files(results: Results) -> list[str]:
    located = results.catalog.locate(results.sinks.nodes)["file"].unique() if results.sinks.nodes is not None else []
    return sorted(file.as_py() for file in located if file.as_py())


def _scores(results: Results, positions: list[int]) -> list[tuple[str, list[float | None]]]:
    scores = []
    for name, column in results.source_values().items():
        if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
            values = column.take(np.array(positions, np.int64)).to_pylist()
            scores.append((name, [value if value is not None and math.isfinite(value) else None for value in values]))
    return scores
