"""Turns a query's answer into Findings: draft.py puts each into words, and judging.py names and judges it."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from .draft import Draft
from .findings import Finding, Findings, Tally
from .grades import Grades
from .judging import judged
from .options import SUPERSET, ReportOptions
from .results import Results
from .source_text import SourceFiles
from .traced import Traced
from .triage import Entry, Level, at_least, input_tag, worst


def describe(
    options: ReportOptions, results: Results, traced: Traced, source_root: Path, baselines: Sequence[list[Entry]]
) -> Findings:
    draft = Draft(options, results, traced, SourceFiles(source_root, options.of_program))
    files, left_out = draft.files, draft.grouped.left_out
    findings, fixed = judged(draft, baselines)
    is_whole = not (left_out or options.incomplete)  # or else a finding that seems fixed may only be missing
    shown = _shown(findings, options.min_level)
    codes, positions = (
        sorted({code for finding in shown for path in finding.paths for code in path}),
        sorted({source for finding in shown for source in finding.sources}),
    )
    steps = [replace(draft.steps[code], place=files.in_characters(draft.steps[code].place)) for code in codes]
    last_lines = [files.last_line(draft.steps[code].place) for code in codes]
    sources = draft.sources(positions)
    quoted = [*zip((step.place for step in steps), last_lines, strict=True)]
    quoted += [(finding.cause.place, None) for finding in shown if finding.cause]
    is_ignored = (it for it in findings if it.suppression and it.suppression.verdict == "ignored")
    ignored = (draft.steps[finding.path[-1]].place for finding in is_ignored)
    return Findings(
        options=options,
        findings=list(_renumbered(shown, codes, positions)),
        sources=sources,
        steps=steps,
        last_lines=last_lines,
        tally=_tally(findings, left_out, fixed if is_whole else 0, options.min_level),
        has_baseline=bool(baselines),
        ignored_at=sorted({(place.file or "", place.line or 0) for place in ignored}) if is_whole else None,
        sink_files=_sink_files(results),
        scores=_scores(results, positions),
        lines=files.lines_near(quoted),
        outside=dict(sorted(files.outside.items())),
        source_digests=dict(sorted(files.digests.items())),
        notices=[*draft.grouped.traced.notices, *_notices(options, draft.grades, left_out, bool(baselines))],
    )


def _shown(findings: list[Finding], min_level: Level) -> list[Finding]:
    """Sure ones first. None stands in for a mark that a hidden finding needs too."""
    shown = [finding for finding in findings if at_least(finding.full_level, min_level)]
    if needed := {mark for it in findings if not at_least(it.full_level, min_level) for mark in it.marks}:
        shown = [it._replace(marks=[mark for mark in it.marks if mark not in needed]) for it in shown]
    return sorted(shown, key=lambda finding: bool(finding.assumes))


def _renumbered(findings: list[Finding], codes: list[int], positions: list[int]) -> Iterator[Finding]:
    """Makes them refer to lists of just these steps and sources."""
    step, source = ({old: new for new, old in enumerate(kept)}.__getitem__ for kept in (codes, positions))
    for finding in findings:
        paths = [list(map(step, path)) for path in finding.paths]
        yield finding._replace(paths=paths, sources=list(map(source, finding.sources)))


def _tally(findings: list[Finding], left_out: Counter[Level], fixed: int, min_level: Level) -> Tally:
    """A finding that was left out cannot be looked up, so it counts as new."""
    counts = Counter((finding.state, finding.full_level) for finding in findings)
    counts.update({("new", level): count for level, count in left_out.items()})
    states = Counter[str]()
    for (state, level), count in counts.items():
        states[state if at_least(level, min_level) else "hidden"] += count
    worst_new = worst(level for state, level in counts if state == "new")
    return Tally(states["new"], states["unchanged"], states["suppressed"], states["hidden"], fixed, worst_new)


def _notices(options: ReportOptions, grades: Grades, left_out: Counter[Level], has_baseline: bool) -> Iterator[str]:
    if not options.is_exact:
        yield SUPERSET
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
