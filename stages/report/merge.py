"""The findings of several queries together, from the files that each has written."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from rich.text import Text

from dyetrace.stages.witness import Place, Step, outline, path_text, printable

from .html_file import read_queries, write_page
from .options import HTML_FILE, SARIF_FILE
from .sarif_file import MAX_RESULTS, read_frame, read_results, size_notices, write_log

LEVEL_STYLES = {"error": "bold red", "warning": "bold yellow", "note": "bold blue"}


def merge_reports(folder: Path, title: str, query_folders: Sequence[Path]) -> list[str]:
    """Write one report.html and one findings.sarif, of the queries that have them. Returns notices of what was cut."""
    if pages := [own / HTML_FILE for own in query_folders if (own / HTML_FILE).exists()]:
        write_page(folder / HTML_FILE, title, [query for page in pages for query in read_queries(page)])
    logs = [own / SARIF_FILE for own in query_folders if (own / SARIF_FILE).exists()]
    return _merge_logs(folder / SARIF_FILE, logs) if logs else []


def _merge_logs(path: Path, logs: list[Path]) -> list[str]:
    counts = [sum(1 for _ in read_results(log)) for log in logs]
    cut = sum(counts) - MAX_RESULTS
    notices = [f"{SARIF_FILE} has {MAX_RESULTS:,} results, shared among the rules; {cut:,} were cut"] if cut > 0 else []
    frames = [read_frame(log) for log in logs]
    write_log(
        path,
        [rule for rules, _ in frames for rule in rules],
        chain.from_iterable(islice(read_results(log), share) for log, share in zip(logs, _shares(counts), strict=True)),
        [notice for _, own in frames for notice in own] + notices,
    )
    return notices + size_notices(path)


def findings_text(query_folder: Path, limit: int | None = None) -> Iterator[Text]:
    """Each finding's message and the outline of its path, for the terminal."""
    for query in read_queries(query_folder / HTML_FILE):
        rule = query["name"] + ("" if query["cwe"] is None else f", CWE-{query['cwe']}")
        for _, message, path in query["findings"][:limit]:
            steps = [_step(*query["steps"][code][:-1]) for code in path]
            where = steps[-1].place.where
            level = query["level"], LEVEL_STYLES[query["level"]]
            heading = Text.assemble(printable(f"{where}: " if where else ""), level, printable(f": {message} [{rule}]"))
            yield Text("\n").join([heading, path_text([steps[index] for index in outline(steps)])])


def _step(
    node: str, file: str | None, line: int | None, text: str | None, via: str, site: str | None, depth: int
) -> Step:
    return Step(Place(node, file, line, None, text), via, site, depth)


def _shares(counts: list[int]) -> list[int]:
    """Equal shares of MAX_RESULTS, so that a noisy rule crowds out no other. What one leaves goes to the rest."""
    shares, left = [0] * len(counts), MAX_RESULTS
    for done, index in enumerate(sorted(range(len(counts)), key=counts.__getitem__)):
        shares[index] = min(counts[index], left // (len(counts) - done))
        left -= shares[index]
    return shares
