"""What report.html knows about one query. assets/model.js reads it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from .findings import Findings
from .options import ReportOptions
from .results import Results
from .sarif_file import Json
from .source_text import read_source
from .tables import source_values
from .witness_table import Traced

CONTEXT_LINES = 2
MAX_LINE_LENGTH = 400


def query_data(
    options: ReportOptions, results: Results, traced: Traced, found: Findings, source_root: Path, notices: Sequence[str]
) -> Json:
    parts = results.catalog.columns(traced.witnesses.node[traced.distinct])
    procs = parts["proc"].to_pylist() if "proc" in parts else [None] * len(found.steps)
    lines = _source_lines(found, source_root)
    return {
        "name": options.query,
        "level": options.level,
        "description": options.description,
        "help": options.help,
        "cwe": options.cwe,
        "totals": {"sources": len(results.sources.seeds), "sinks": results.sink_count, "pairs": results.pair_count},
        "notices": [*notices, *_unread_notices(found, lines)],
        "steps": [
            [step.place.node, step.place.file, step.place.line, step.place.text, step.via, step.site, step.depth, proc]
            for step, proc in zip(found.steps, procs, strict=True)
        ],
        "findings": [[finding.source, finding.message, finding.path] for finding in found.findings],
        "scores": _scores(results, traced),
        "lines": list(lines.items()),
    }


def _scores(results: Results, traced: Traced) -> list[tuple[str, list[float | None]]]:
    """The numbers of each finding's source, to sort by."""
    scores = []
    for name, column in source_values(results).items():
        if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
            values = column.take(traced.witnesses.source).to_pylist()
            scores.append((name, [value if value is not None and math.isfinite(value) else None for value in values]))
    return scores


def _source_lines(found: Findings, root: Path) -> dict[str, dict[int, str]]:
    """Only the lines near a step, of the files that can be read."""
    wanted: dict[str, set[int]] = defaultdict(set)
    for step in found.steps:
        if step.place.file and step.place.line:
            wanted[step.place.file].update(range(step.place.line - CONTEXT_LINES, step.place.line + CONTEXT_LINES + 1))
    shown = {}
    for name, numbers in sorted(wanted.items()):
        if (source := read_source(root, name)) is not None:
            lines = source.splitlines()
            shown[name] = {
                number: lines[number - 1].decode("utf-8-sig", errors="replace")[:MAX_LINE_LENGTH]
                for number in sorted(numbers)
                if 1 <= number <= len(lines)
            }
    return shown


def _unread_notices(found: Findings, lines: dict[str, dict[int, str]]) -> list[str]:
    places = (step.place for step in found.steps)
    unread = sorted({place.file for place in places if place.file and place.line} - set(lines))
    if not unread:
        return []
    which = unread[0] + (f" and {len(unread) - 1:,} more" if len(unread) > 1 else "")
    return [f"no source lines are shown for {which}: not found inside the source root (see source_root)"]
