"""Findings as `dyetrace scan` prints them."""

from collections.abc import Iterator

from rich.text import Text

from dyetrace.stages.witness import outline, path_text, printable

from .findings import Findings

LEVEL_STYLES = {"error": "bold red", "warning": "bold yellow", "note": "bold blue"}


def findings_text(found: Findings, limit: int | None = None) -> Iterator[Text]:
    """Each finding's message and the outline of its path."""
    options = found.options
    rule = options.query + ("" if options.cwe is None else f", CWE-{options.cwe}")
    level = options.level, LEVEL_STYLES[options.level]
    for _, message, path in found.findings[:limit]:
        steps = [found.steps[code] for code in path]
        where = steps[-1].place.where
        heading = Text.assemble(printable(f"{where}: " if where else ""), level, printable(f": {message} [{rule}]"))
        yield Text("\n").join([heading, path_text([steps[index] for index in outline(steps)])])
