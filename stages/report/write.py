"""Writes one query's result files."""

from dataclasses import dataclass
from pathlib import Path

from .options import HTML_FILE, SARIF_FILE, WITNESS_FILE, ReportOptions
from .results import Results
from .source_text import source_digests
from .table_files import write_csv, write_parquet
from .tables import table_streams


@dataclass(frozen=True)
class Written:
    notices: tuple[str, ...]  # what was cut or left out
    source_digests: dict[str, str]  # see source_text.source_digests


def write_report(folder: Path, options: ReportOptions, results: Results, source_root: Path) -> Written:
    for name, stream in table_streams(options, results).items():
        if options.format == "parquet":
            write_parquet(folder / f"{name}.parquet", stream)
        else:
            write_csv(folder / f"{name}.csv", stream, options.spreadsheet_safe)
    return _write_paths(folder, options, results, source_root) if options.needs_witnesses else Written((), {})


def _write_paths(folder: Path, options: ReportOptions, results: Results, source_root: Path) -> Written:
    # These bring in Numba, which tables alone do not need.
    from .findings import findings_of
    from .html_data import query_data
    from .html_file import write_page
    from .sarif import write_sarif
    from .witness_table import trace, write_witnesses

    traced = trace(results, options.max_witnesses)
    capped = _cap_notices(len(traced.witnesses), results.pair_count, options.max_witnesses)
    cut: tuple[str, ...] = ()
    if "witnesses" in options.outputs:
        lines = write_witnesses(folder / WITNESS_FILE, results, traced, options.max_path_bytes)
        if lines < len(traced.witnesses):
            cut = (f"{WITNESS_FILE} has the first {lines:,} of {results.pair_count:,} pairs: {options.path_limit}",)
    if not options.shows_findings:
        return Written(cut or capped, {})
    found = findings_of(options, results, traced, source_root)
    digests = source_digests(source_root, found.files)  # before the text is read, so that a later edit shows
    notices = list(capped)
    if "html" in options.outputs:
        data = query_data(options, results, traced, found, source_root, capped)
        write_page(folder / HTML_FILE, options.query, [data])
        notices = list(data["notices"])
    if "sarif" in options.outputs:
        notices += write_sarif(folder / SARIF_FILE, options, found, capped)
    return Written((*notices, *cut), digests)


def _cap_notices(traced: int, pairs: int, limit: int) -> tuple[str, ...]:
    if traced == pairs:
        return ()
    cause = "max_witnesses" if traced == limit else "their paths are too long in all"
    return (f"the first {traced:,} of {pairs:,} pairs have witnesses; {pairs - traced:,} were left out ({cause})",)
