"""Witnesses as an Arrow table and as JSON lines, with the same keys."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from dyetrace.stages.report import Columns, Report, Results, Traced
from dyetrace.stages.witness import LabelledWitnesses, Witnesses, step_columns


def witnesses(report: Report) -> Iterator[pa.Table]:
    results, traced = report.results, _labelled(report)
    steps = _distinct_steps(results, traced).take(traced.codes)
    yield _table(results, traced.witnesses, {"steps": pa.LargeListArray.from_arrays(traced.witnesses.ptr, steps)})


def write(path: Path, report: Report) -> list[str]:
    """Stops after the line that takes the file past its limit."""
    options, results, traced = report.options, report.results, _labelled(report)
    steps = np.array([json.dumps(step) for step in _distinct_steps(results, traced).to_pylist()], object)
    lines = size = 0
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for row, codes in zip(_table(results, traced.witnesses, {}).to_pylist(), traced.paths(), strict=True):
            if size > options.max_path_bytes:
                return [f"{path.name} has the first {lines:,} of {results.pair_count:,} pairs: {options.path_limit}"]
            ends = json.dumps({"source": row.pop("source"), "sink": row.pop("sink")})
            line = f'{ends[:-1]}, "steps": [{", ".join(steps[codes].tolist())}], {json.dumps(row)[1:]}\n'
            lines, size = lines + 1, size + file.write(line)
    return traced.notices


def _labelled(report: Report) -> Traced:
    traced = report.traced
    found = report.results.labelled(traced.witnesses)
    return traced if found is traced.witnesses else Traced.of(found, traced.notices)


def _distinct_steps(results: Results, traced: Traced) -> pa.StructArray:
    found, at = traced.witnesses, traced.distinct
    node, *parts = results.node_columns("node", found.node[at]).items()
    columns = dict([node, *step_columns(results.catalog, found, at).items(), *parts])
    return pa.StructArray.from_arrays(list(columns.values()), list(columns))


def _table(results: Results, found: Witnesses, steps: Columns) -> pa.Table:
    source, *source_parts = results.source_columns(found.source).items()
    sink, *sink_parts = results.node_columns("sink", found.sink).items()
    proved = [("proved", found.proved)] if isinstance(found, LabelledWitnesses) and found.proved is not None else []
    return pa.table(dict([source, sink, *steps.items(), ("folded", found.folded), *proved, *source_parts, *sink_parts]))
