"""Witnesses as an Arrow table and as JSON lines, with the same keys."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from dyetrace.stages.witness import VIA, Witnesses, site_names

from .results import Columns, Results


@dataclass(frozen=True)
class Traced:
    """Witnesses share most of their steps, so each distinct step is put into words once."""

    witnesses: Witnesses
    distinct: np.ndarray  # a place among the witnesses' steps for each distinct (node, via, site, depth)
    codes: np.ndarray  # by step: which of those it is

    def paths(self) -> list[np.ndarray]:
        return np.split(self.codes, self.witnesses.ptr[1:])[:-1]


def trace(results: Results, limit: int) -> Traced:
    assert results.tracer is not None
    if results.pair_count and limit:
        found = results.tracer().witnesses(results.sources.seeds, results.sinks.nodes, results.answer.reached, limit)
    else:
        found = Witnesses.none()
    arrivals = _codes(found.node.astype(np.int64) << 32 | found.site)
    codes = _codes(arrivals.astype(np.int64) << 32 | found.depth << 3 | found.via)
    distinct = np.empty(codes.max(initial=-1) + 1, np.int64)
    distinct[codes] = np.arange(len(codes))
    return Traced(found, distinct, codes)


def witness_table(results: Results, traced: Traced) -> pa.Table:
    steps = _distinct_steps(results, traced).take(traced.codes)
    return _table(results, traced.witnesses, {"steps": pa.LargeListArray.from_arrays(traced.witnesses.ptr, steps)})


def write_witnesses(path: Path, results: Results, traced: Traced, max_bytes: int) -> int:
    """Stops after the line that passes `max_bytes`. Returns the number of lines."""
    steps = np.array([json.dumps(step) for step in _distinct_steps(results, traced).to_pylist()], object)
    lines = size = 0
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for row, codes in zip(_table(results, traced.witnesses, {}).to_pylist(), traced.paths(), strict=True):
            if size > max_bytes:
                break
            ends = json.dumps({"source": row.pop("source"), "sink": row.pop("sink")})
            line = f'{ends[:-1]}, "steps": [{", ".join(steps[codes].tolist())}], {json.dumps(row)[1:]}\n'
            lines, size = lines + 1, size + file.write(line)
    return lines


def _codes(keys: np.ndarray) -> np.ndarray:
    return pa.array(keys).dictionary_encode().indices.to_numpy()


def _distinct_steps(results: Results, traced: Traced) -> pa.StructArray:
    found, at = traced.witnesses, traced.distinct
    node, *parts = results.node_columns("node", found.node[at]).items()
    via = pa.array([VIA[code] for code in range(len(VIA))]).take(found.via[at])
    columns = dict([node, ("via", via), ("site", site_names(results.catalog, found.site[at])), *parts])
    return pa.StructArray.from_arrays(list(columns.values()), list(columns))


def _table(results: Results, found: Witnesses, steps: Columns) -> pa.Table:
    source, *source_parts = results.source_columns(found.source).items()
    sink, *sink_parts = results.node_columns("sink", found.sink).items()
    return pa.table(dict([source, sink, *steps.items(), ("folded", found.folded), *source_parts, *sink_parts]))
