"""Makes the outputs that a query asks for, as files or as Arrow tables."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from dyetrace.kernels.common import progress_part

from .findings import Findings
from .options import SUPERSET, ReportOptions
from .outputs import OUTPUTS, load
from .report import Report
from .results import Results
from .tables import decoded, rollup_tables, write_table
from .triage import Entry

ROWS_PER_WITNESS = 1000  # that take as long to write, for the progress bar


@dataclass(frozen=True)
class Written:
    notices: tuple[str, ...]  # of what was cut or left out
    findings: Findings | None  # if the options need them


def write_report(
    folder: Path, options: ReportOptions, results: Results, source_root: Path, baselines: Sequence[list[Entry]] = ()
) -> Written:
    report, notices = Report(options, results, source_root, baselines), []
    rows = {"counts": len(results.answer.reached), "hits": results.sink_count, "pairs": results.pair_count}
    traced = ROWS_PER_WITNESS * min(options.max_witnesses, results.pair_count)
    weights = {name: 1 + rows.get(name, traced) for name in options.outputs}
    for output in (OUTPUTS[name] for name in sorted(options.outputs)):
        with progress_part(weights[output.name] / sum(weights.values())):
            if output.file and output.write:
                notices += load(output.write)(folder / output.file, report)
            elif output.table:
                write_table(folder, output.name, load(output.table)(report), options)
    for name, table in rollup_tables(options.rollups, results).items():
        write_table(folder, name, iter([table]), options)
    found = report.findings if options.needs_findings else None
    return Written(tuple(dict.fromkeys(notices + (found.notices if found else []))), found)


def result_tables(options: ReportOptions, results: Results) -> dict[str, pa.Table]:
    """The outputs that are tables, whole and in memory, each under the stem of its file."""
    report = Report(options, results)
    tables = {
        name: pa.concat_tables(map(decoded, load(output.table)(report)))
        for name, output in OUTPUTS.items()
        if output.table and name in options.outputs
    }
    tables |= {name: decoded(table) for name, table in rollup_tables(options.rollups, results).items()}
    if options.is_exact:
        return tables
    logging.getLogger("dyetrace").warning("%s: %s", options.query, SUPERSET)
    return {name: table.replace_schema_metadata({"exact": "false"}) for name, table in tables.items()}
