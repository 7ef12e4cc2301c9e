"""What the earlier stages hand to `report`, and the names of its sources and sinks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from dyetrace.kernels.common import U32, Edges
from dyetrace.stages import measures as measuring

if TYPE_CHECKING:
    from dyetrace.stages.ingest import Sinks, Sources
    from dyetrace.stages.measures import Measure
    from dyetrace.stages.model import Catalog
    from dyetrace.stages.solver import Answer, Schedule
    from dyetrace.stages.witness import ChopTracer, LabelledTracer, Tracer, Witnesses

Columns = dict[str, pa.Array]


@dataclass(frozen=True)
class Results:
    catalog: "Catalog"
    sources: "Sources"
    sinks: "Sinks"
    answer: "Answer"
    measures: Sequence["Measure"] = ()
    pairs: Callable[[], Iterator[U32]] | None = None  # sink positions, source after source, cut anywhere
    tracer: Callable[[], "Tracer | ChopTracer | LabelledTracer"] | None = None
    _: KW_ONLY
    labelled: Callable[["Witnesses"], "Witnesses"] = lambda found: found  # adds the labels of their steps
    slice: Callable[[], Edges] | None = None
    schedule: Callable[[], "Schedule"] | None = None  # to ask which sources reach other nodes than the sinks

    @property
    def sink_count(self) -> int:
        return self.catalog.nodes if self.sinks.nodes is None else len(self.sinks.nodes)

    @cached_property
    def pair_count(self) -> int:
        return int(self.answer.reached.sum(dtype=np.int64))

    def tagged(self, prefix: str) -> dict[str, U32]:
        """The nodes of each tag that starts so."""
        tags = self.catalog.tags
        names = enumerate(tags.names.all().to_pylist())
        return {name: tags.nodes[tags.ptr[at] : tags.ptr[at + 1]] for at, name in names if name.startswith(prefix)}

    def nodes_of(self, tag: str) -> U32:
        return self.tagged(tag).get(tag, self.catalog.tags.nodes[:0])

    def source_values(self) -> Columns:
        """For each source, `reached` and the columns of each measure."""
        columns = {"reached": pa.array(self.answer.reached, pa.int64())}
        for measure, raw in zip(self.measures, self.answer.measures, strict=True):
            for name, values in measuring.finish_measure(measure, raw, self.answer.reached).items():
                columns |= self._sink_names(name, values) if measure.names_a_sink else {name: values}
        return columns

    def _sink_names(self, role: str, positions: pa.Array) -> Columns:
        """A null position gives a null name."""
        coded = positions.dictionary_encode()
        columns = self.sink_columns(coded.dictionary.to_numpy(), role)
        return {name: names.take(coded.indices) for name, names in columns.items()}

    def source_columns(self, positions: np.ndarray) -> Columns:
        """The name columns of these sources. A named set of seeds has no parts."""
        if self.sources.names is not None:
            return {"source": self.sources.names.take(positions)}
        return self.node_columns("source", self.sources.seeds.nodes[positions])

    def sink_columns(self, positions: np.ndarray, role: str = "sink") -> Columns:
        return self.node_columns(role, positions if self.sinks.nodes is None else self.sinks.nodes[positions])

    def node_columns(self, role: str, rows: np.ndarray) -> Columns:
        """The name under `role`, and then its parts if it has several: `sink`, `sink_proc`, and so on."""
        rows = rows.astype(np.uint32, copy=False)
        parts = self.catalog.columns(rows) if len(self.catalog.parts) > 1 else {}
        return {role: self.catalog.text(rows)} | {f"{role}_{part}": names for part, names in parts.items()}
