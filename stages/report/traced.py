"""Traces a query's witnesses, and finds the steps that they share, so that each is put into words only once."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from dyetrace.stages.witness import LabelledWitnesses, Witnesses

from .results import Results


@dataclass(frozen=True)
class Traced:
    witnesses: Witnesses
    distinct: np.ndarray  # for each distinct (node, via, site, depth, label), the index of one step that has it
    codes: np.ndarray  # for each step, its index into `distinct`
    notices: list[str]  # on pairs that got no witness

    @classmethod
    def of(cls, found: Witnesses, notices: list[str]) -> Self:
        arrivals = _codes(found.node.astype(np.int64) << 32 | found.site)
        codes = _codes(arrivals.astype(np.int64) << 32 | found.depth << 3 | found.via)
        if isinstance(found, LabelledWitnesses):
            codes = _codes(codes.astype(np.int64) << 33 | found.label.astype(np.int64) << 1 | found.against)
            codes = _codes(codes.astype(np.int64) << 32 | found.index)
        distinct = np.empty(codes.max(initial=-1) + 1, np.int64)
        distinct[codes] = np.arange(len(codes))
        return cls(found, distinct, codes, notices)

    def paths(self) -> list[np.ndarray]:
        return np.split(self.codes, self.witnesses.ptr[1:])[:-1]


def trace(results: Results, limit: int, is_exact: bool = True) -> Traced:
    assert results.tracer is not None
    if (results.pair_count and limit) or not is_exact:  # a table of no witnesses has `proved` too
        found = results.tracer().witnesses(results.sources.seeds, results.sinks.nodes, results.answer.reached, limit)
    else:
        found = Witnesses.none()
    return Traced.of(found, _notices(len(found), results.pair_count, limit))


def _codes(keys: np.ndarray) -> np.ndarray:
    return pa.array(keys).dictionary_encode().indices.to_numpy()


def _notices(traced: int, pairs: int, limit: int) -> list[str]:
    if traced == pairs:
        return []
    cause = "max_witnesses" if traced == limit else "their paths are too long in all"
    return [f"the first {traced:,} of {pairs:,} pairs have witnesses; {pairs - traced:,} were left out ({cause})"]
