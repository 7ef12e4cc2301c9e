"""Turns a query's witnesses into Findings, with names, messages and source text."""

import math
import re
from collections import defaultdict
from dataclasses import replace
from functools import cache
from pathlib import Path

import pyarrow as pa

from dyetrace.stages.witness import Place, steps_of

from .findings import Finding, Findings, Totals
from .options import ReportOptions
from .results import Results
from .source_text import read_source, relative_name, source_digests
from .traced import Traced

DEFAULT_MESSAGE = "{source} reaches {sink}."
PLACEHOLDER = re.compile(r"\{((?:source|sink)(?:_location|_text)?)\}")
CONTEXT_LINES = 2
MAX_LINE_LENGTH = 400


def describe(options: ReportOptions, results: Results, traced: Traced, source_root: Path) -> Findings:
    found, at = traced.witnesses, traced.distinct
    steps = steps_of(results.catalog, found, at)
    places = [step.place for step in steps]
    # The digests are taken before the text is read, so that an edit in between makes the report stale.
    digests = source_digests(source_root, sorted({place.file for place in places if place.file}))
    relative = cache(lambda name: relative_name(source_root, name))
    places = [replace(place, file=relative(place.file)) if place.file else place for place in places]
    sources = results.source_columns(found.source)["source"].to_pylist()
    parts = results.catalog.columns(found.node[at])
    return Findings(
        options=options,
        findings=[
            Finding(source, _message(options, source, places[path[0]], places[path[-1]]), path.tolist())
            for source, path in zip(sources, traced.paths(), strict=True)
        ],
        steps=[replace(step, place=place) for step, place in zip(steps, places, strict=True)],
        procs=parts["proc"].to_pylist() if "proc" in parts else [None] * len(places),
        totals=Totals(len(results.sources.seeds), results.sink_count, results.pair_count),
        scores=_scores(results, traced),
        lines=_source_lines(places, source_root),
        source_digests=digests,
        notices=traced.notices,
    )


def _message(options: ReportOptions, source: str, start: Place, end: Place) -> str:
    values = {"source": source, "sink": end.node}
    values |= {"source_location": start.where or source, "sink_location": end.where or end.node}
    values |= {"source_text": start.text or source, "sink_text": end.text or end.node}
    return PLACEHOLDER.sub(lambda match: values[match[1]], options.message or DEFAULT_MESSAGE)


def _scores(results: Results, traced: Traced) -> list[tuple[str, list[float | None]]]:
    scores = []
    for name, column in results.source_values().items():
        if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
            values = column.take(traced.witnesses.source).to_pylist()
            scores.append((name, [value if value is not None and math.isfinite(value) else None for value in values]))
    return scores


def _source_lines(places: list[Place], root: Path) -> dict[str, dict[str, str]]:
    """The lines near each place. A file that cannot be read is left out."""
    wanted: dict[str, set[int]] = defaultdict(set)
    for place in places:
        if place.file and place.line:
            wanted[place.file].update(range(place.line - CONTEXT_LINES, place.line + CONTEXT_LINES + 1))
    shown = {}
    for name, numbers in sorted(wanted.items()):
        if (source := read_source(root, name)) is not None:
            lines = source.splitlines()
            shown[name] = {
                str(number): lines[number - 1].decode("utf-8-sig", errors="replace")[:MAX_LINE_LENGTH]
                for number in sorted(numbers)
                if 1 <= number <= len(lines)
            }
    return shown
