"""What report.html knows. assets/model.js reads it."""

import json
from collections.abc import Sequence
from dataclasses import replace

from dyetrace.stages.report import Findings, mark_key
from dyetrace.stages.witness import Place


def page_data(queries: Sequence[Findings], warnings: Sequence[str]) -> dict[str, object]:
    of_queries = [f"{found.options.query}: {notice}" for found in queries for notice in notices(found)]
    return {
        "version": queries[0].options.version,
        "warnings": [*warnings, *of_queries],
        "marks": [[mark_key(saved), json.loads(saved)] for saved in queries[0].options.marks],
        "queries": [_query_data(found) for found in queries],
    }


def _query_data(found: Findings) -> dict[str, object]:
    options = found.options

    def shown(place: Place) -> Place:
        """A front end's names for its nodes mean nothing to users."""
        return replace(place, node="") if options.of_program and place.text else place

    return {
        "name": options.query,
        "description": options.description,
        "help": options.help,
        "cwe": options.cwe,
        "group": options.group,
        "hasBaseline": found.has_baseline,
        "tally": found.tally._asdict(),
        "steps": [
            [shown(step.place), step.via, step.site, step.depth, step.proc, last] + ([step.edge] if step.edge else [])
            for step, last in zip(found.steps, found.last_lines, strict=True)
        ],
        "sources": [
            source._replace(name="" if options.of_program else source.name, place=shown(source.place))
            for source in found.sources
        ],
        "findings": [
            it._replace(call=it.call and shown(it.call), cause=it.cause._replace(place=shown(it.cause.place)))
            if it.cause
            else it
            for it in found.findings
        ],
        "scores": found.scores,
        "lines": list(found.lines.items()),
    }


def notices(found: Findings) -> list[str]:
    places = (step.place for step in found.steps)
    unread = sorted({place.file for place in places if place.file and place.line} - set(found.lines))
    if not unread:
        return found.notices
    which = unread[0] + (f" and {len(unread) - 1:,} more" if len(unread) > 1 else "")
    notice = f"no source lines are shown for {which}: not found inside the source root (see source_root)"
    return [*found.notices, notice]
