"""Witnesses in words, for SARIF and the HTML report."""

import re
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from dyetrace.stages.witness import VIA, Place, Step, places_of, site_names

from .options import ReportOptions
from .results import Results
from .source_text import relative_name
from .witness_table import Traced

DEFAULT_MESSAGE = "{source} reaches {sink}."
PLACEHOLDER = re.compile(r"\{((?:source|sink)(?:_location|_text)?)\}")


@dataclass(frozen=True)
class Finding:
    source: str
    message: str
    path: list[int]  # into Findings.steps


@dataclass(frozen=True)
class Findings:
    steps: list[Step]  # distinct; their files are relative to the source root
    findings: list[Finding]
    files: tuple[str, ...]  # as the locations name them


def findings_of(options: ReportOptions, results: Results, traced: Traced, source_root: Path) -> Findings:
    found, at = traced.witnesses, traced.distinct
    places = places_of(results.catalog, found.node[at])
    files = tuple(sorted({place.file for place in places if place.file}))
    relative = cache(lambda name: relative_name(source_root, name))
    places = [replace(place, file=relative(place.file)) if place.file else place for place in places]
    vias = (VIA[code] for code in found.via[at].tolist())
    sites = site_names(results.catalog, found.site[at]).to_pylist()
    steps = [Step(*step) for step in zip(places, vias, sites, found.depth[at].tolist(), strict=True)]
    sources = results.source_columns(found.source)["source"].to_pylist()
    findings = [
        Finding(source, _message(options, source, places[path[0]], places[path[-1]]), path.tolist())
        for source, path in zip(sources, traced.paths(), strict=True)
    ]
    return Findings(steps, findings, files)


def _message(options: ReportOptions, source: str, start: Place, end: Place) -> str:
    values = {"source": source, "sink": end.node}
    values |= {"source_location": start.where or source, "sink_location": end.where or end.node}
    values |= {"source_text": start.text or source, "sink_text": end.text or end.node}
    return PLACEHOLDER.sub(lambda match: values[match[1]], options.message or DEFAULT_MESSAGE)
