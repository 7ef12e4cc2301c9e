"""What report.html knows. assets/model.js reads it."""

from collections.abc import Sequence

from dyetrace.stages.report import Findings
from dyetrace.stages.witness import Place


def page_data(queries: Sequence[Findings], warnings: Sequence[str]) -> dict[str, object]:
    of_queries = [f"{found.options.query}: {notice}" for found in queries for notice in notices(found)]
    return {
        "version": queries[0].options.version,
        "warnings": [*warnings, *of_queries],
        "queries": [_query_data(found) for found in queries],
    }


def _query_data(found: Findings) -> dict[str, object]:
    options = found.options
    return {
        "name": options.query,
        "description": options.description,
        "help": options.help,
        "cwe": options.cwe,
        "group": options.group,
        "hasBaseline": found.has_baseline,
        "tally": found.tally._asdict(),
        "steps": [
            [_fields(step.place), step.via, step.site, step.depth, proc] + ([step.edge] if step.edge else [])
            for step, proc in zip(found.steps, found.procs, strict=True)
        ],
        "sources": [[name, _fields(place), kinds] for name, place, kinds in found.sources],
        "findings": found.findings,
        "scores": found.scores,
        "lines": list(found.lines.items()),
    }


def _fields(place: Place) -> list[object]:
    return [place.node, place.file, place.line, place.column, place.text]


def notices(found: Findings) -> list[str]:
    places = (step.place for step in found.steps)
    unread = sorted({place.file for place in places if place.file and place.line} - set(found.lines))
    if not unread:
        return found.notices
    which = unread[0] + (f" and {len(unread) - 1:,} more" if len(unread) > 1 else "")
    notice = f"no source lines are shown for {which}: not found inside the source root (see source_root)"
    return [*found.notices, notice]
