"""Findings as `dyetrace scan` prints them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from rich.text import Text

from dyetrace.stages.witness import Step, outline, path_text, printable, story_text

from .findings import Finding, Findings

LEVEL_STYLES = {"error": "bold red", "warning": "bold yellow", "note": "bold blue"}
MAX_NAMED_SOURCES = 5


def findings_text(queries: Sequence[Findings], limit: int | None = None) -> Iterator[Text]:
    """The most urgent new findings of each query, with their first paths. Those of one cause stand together."""
    new = [sorted((it for it in found.findings if it.state == "new"), key=lambda it: it.urgency) for found in queries]
    printed = [(found, finding) for found, own in zip(queries, new, strict=True) for finding in own[:limit]]
    by_cause: dict[object, list[tuple[Findings, Finding]]] = defaultdict(list)
    for number, (found, finding) in enumerate(sorted(printed, key=lambda each: each[1].urgency)):
        by_cause[finding.cause.id if finding.cause else number].append((found, finding))
    totals = Counter(finding.cause.id for own in new for finding in own if finding.cause)
    for members in by_cause.values():
        first: list[Step] = []
        for found, finding in members:
            steps = [found.steps[code] for code in finding.path]
            steps = [steps[index] for index in outline(steps)]
            lines = [_heading(found, finding), *_path(found, steps, first), *_remarks(found, finding)]
            if not first and (cause := finding.cause) and totals[cause.id] > 1:
                ended = f"where one check would end {totals[cause.id]:,} findings"
                lines.append(Text(printable(f"  cause: {cause.name} at {cause.place.where}, {ended}"), "bold"))
            elif first and finding.cause:
                lines.append(Text(printable(f"  same cause: {finding.cause.name}"), "dim"))
            first = first or steps
            yield Text("\n").join(lines)
    for found, own in zip(queries, new, strict=True):
        if more := len(own) - len(own[:limit]):
            yield Text(printable(f"{found.options.query}: {more:,} more are in the report."))


def _heading(found: Findings, finding: Finding) -> Text:
    options, where = found.options, found.steps[finding.path[-1]].place.where
    rule = options.query + ("" if options.cwe is None else f", CWE-{options.cwe}")
    heading = Text.assemble(printable(f"{where}: " if where else ""), (finding.level, LEVEL_STYLES[finding.level]))
    return heading.append(printable(f": {finding.message} [{rule}]"))


def _path(found: Findings, steps: list[Step], first: list[Step]) -> Iterator[Text]:
    """Without the start that it shares with the first path of its cause."""
    pairs = enumerate(zip(steps[:-1], first, strict=False))
    shared = next((at for at, (own, other) in pairs if own.place != other.place), min(len(steps) - 1, len(first)))
    if shared > 1:
        yield Text(f"  ({shared:,} steps as in the first of this cause)", "dim")
    yield (story_text if found.options.of_program else path_text)(steps[shared if shared > 1 else 0 :])


def _remarks(found: Findings, finding: Finding) -> Iterator[Text]:
    if finding.assumes:
        yield Text(f"  assumes: {', '.join(finding.assumes)}", "yellow")
    if named := [found.sources[index] for index in finding.sources[1 : 1 + MAX_NAMED_SOURCES]]:
        more = finding.source_count - 1 - len(named)
        names = ", ".join(f"{it.input} at " * bool(it.input) + (it.place.where or it.name) for it in named)
        yield Text(printable(f"  also from {names}" + f" and {more:,} more" * (more > 0)), "dim")
