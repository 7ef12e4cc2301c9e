"""Writes a SARIF 2.1.0 log: one run, with a rule for each query and a line for each result."""

import zlib
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from pathlib import Path

from dyetrace.stages.report import Findings, Report, compact

from .results import MAX_RESULTS, Json, QueryResults, escaped, query_results

MAX_GZIPPED_BYTES = 10_000_000  # the limit of GitHub code scanning
MAX_SHOWN_RESULTS = 5_000  # of those that it accepts

_CLOSING = "]}]}"


def write(path: Path, report: Report) -> list[str]:
    query, options = query_results(report.findings, path.name, _any_suppressed([report.findings])), report.options
    notices = _count_notices(path, query.count)
    notifications = [*map(escaped, options.warnings), *query.notifications, *notices]
    _write_log(path, options.version, [query.rule], query.results, notifications)
    return query.notices + notices + _size_notices(path)


def merge(path: Path, title: str, findings: Sequence[Findings], warnings: Sequence[str]) -> list[str]:
    queries = [query_results(found, path.name, _any_suppressed(findings)) for found in findings]
    cut = sum(query.count for query in queries) - MAX_RESULTS
    notices = [f"{path.name} has {MAX_RESULTS:,} results, shared among the rules; {cut:,} were cut"] if cut > 0 else []
    notices += _count_notices(path, min(cut, 0) + MAX_RESULTS)
    shares = zip(queries, _shares(queries), strict=True)
    _write_log(
        path,
        findings[0].options.version,
        [query.rule for query in queries],
        chain.from_iterable(islice(query.results, share) for query, share in shares),
        [*map(escaped, warnings), *(text for query in queries for text in query.notifications), *notices],
    )
    return notices + _size_notices(path)


def _any_suppressed(findings: Sequence[Findings]) -> bool:
    return any(found.tally.suppressed for found in findings)


def _shares(queries: Sequence[QueryResults]) -> list[int]:
    """Equal shares of MAX_RESULTS, so that a noisy rule crowds out no other. An unused share goes to the rest."""
    shares, left = [0] * len(queries), MAX_RESULTS
    for done, index in enumerate(sorted(range(len(queries)), key=lambda index: queries[index].count)):
        shares[index] = min(queries[index].count, left // (len(queries) - done))
        left -= shares[index]
    return shares


def _write_log(path: Path, version: str, rules: list[Json], results: Iterable[str], notices: Sequence[str]) -> None:
    notifications = [{"level": "warning", "message": {"text": notice}} for notice in notices]
    run = {
        "tool": {"driver": {"name": "dyetrace", "version": version, "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "columnKind": "unicodeCodePoints",
        "results": [],
    }
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    with path.open("w", encoding="ascii", newline="\n") as file:
        file.write(compact(log).removesuffix(_CLOSING))
        file.writelines(f"{',' if index else ''}\n{result}" for index, result in enumerate(results))
        file.write(f"\n{_CLOSING}\n")


def _count_notices(path: Path, count: int) -> list[str]:
    if count <= MAX_SHOWN_RESULTS:
        return []
    return [f"{path.name} has {count:,} results, and GitHub code scanning shows only the worst {MAX_SHOWN_RESULTS:,}"]


def _size_notices(path: Path) -> list[str]:
    # The quickest level settles most logs. The upload uses the default one.
    if path.stat().st_size <= MAX_GZIPPED_BYTES or _fits(path, zlib.Z_BEST_SPEED) or _fits(path):
        return []
    return [f"{path.name} is over the 10 MB, gzipped, that GitHub code scanning accepts; lower max_witnesses"]


def _fits(path: Path, level: int = zlib.Z_DEFAULT_COMPRESSION) -> bool:
    packer, size = zlib.compressobj(level), 0
    with path.open("rb") as file:
        while size <= MAX_GZIPPED_BYTES and (block := file.read(1 << 22)):
            size += len(packer.compress(block))
    return size + len(packer.flush()) <= MAX_GZIPPED_BYTES
