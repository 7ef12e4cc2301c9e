"""What report.html knows about one query. assets/model.js reads it."""

from dyetrace.stages.report import Findings


def query_data(found: Findings) -> dict[str, object]:
    options = found.options
    return {
        "name": options.query,
        "level": options.level,
        "description": options.description,
        "help": options.help,
        "cwe": options.cwe,
        "totals": found.totals._asdict(),
        "notices": notices(found),
        "steps": [
            [step.place.node, step.place.file, step.place.line, step.place.text, step.via, step.site, step.depth, proc]
            + ([step.edge] if step.edge else [])
            for step, proc in zip(found.steps, found.procs, strict=True)
        ],
        "findings": [[found.sources[it.sources[0]].name, it.message, it.path] for it in found.findings],
        "scores": [(name, [values[it.sources[0]] for it in found.findings]) for name, values in found.scores],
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
