"""Findings as `dyetrace scan` prints them."""

from collections.abc import Iterator

from rich.text import Text

from dyetrace.stages.witness import outline, path_text, printable

from .findings import Finding, Findings
from .triage import LEVELS

LEVEL_STYLES = {"error": "bold red", "warning": "bold yellow", "note": "bold blue"}
MAX_NAMED_SOURCES = 5


def findings_text(found: Findings, limit: int | None = None) -> Iterator[Text]:
    """Each new finding's message and the outline of its first path, the worst first."""
    options = found.options
    rule = options.query + ("" if options.cwe is None else f", CWE-{options.cwe}")
    new = sorted((it for it in found.findings if it.state == "new"), key=lambda it: -LEVELS.index(it.level))
    for finding in new[:limit]:
        steps = [found.steps[code] for code in finding.path]
        where, level = steps[-1].place.where, (finding.level, LEVEL_STYLES[finding.level])
        heading = Text.assemble(printable(f"{where}: " if where else ""), level)
        heading.append(printable(f": {finding.message} [{rule}]"))
        path = path_text([steps[index] for index in outline(steps)])
        yield Text("\n").join([heading, path, *_other_sources(found, finding)])
    if more := len(new) - len(new[:limit]):
        yield Text(printable(f"{options.query}: {more:,} more are in the report."))


def _other_sources(found: Findings, finding: Finding) -> Iterator[Text]:
    named = [found.sources[index] for index in finding.sources[1 : 1 + MAX_NAMED_SOURCES]]
    if named:
        more = finding.source_count - 1 - len(named)
        names = ", ".join(source.place.where or source.name for source in named)
        yield Text(printable(f"  also from {names}" + f" and {more:,} more" * (more > 0)), "dim")
