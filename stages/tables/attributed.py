"""A graph as DOT and GraphML hold it: declared nodes, and edges with named attributes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from dyetrace.kernels.common import require_memory

EDGE_BYTES = 200  # an `Edge` and its share of the names, as Python objects
_CHECKED_EDGES = 1 << 16  # so few edges take less memory than is worth a check


class Edge(NamedTuple):
    src: str
    dst: str
    line: int
    attributes: Mapping[str, str]
    defaults: Mapping[str, str]  # many edges share one


@dataclass
class AttributedGraph:
    path: Path
    nodes: dict[str, int] = field(default_factory=dict)  # the line that declares each
    edges: list[Edge] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def add(self, edge: Edge, directed: bool) -> None:
        """An undirected edge goes both ways."""
        self.edges.append(edge)
        if not directed:
            self.edges.append(edge._replace(src=edge.dst, dst=edge.src))
        if len(self.edges) % _CHECKED_EDGES < 2:
            require_memory(_CHECKED_EDGES * EDGE_BYTES, f"{self.path}: reading over {len(self.edges):,} edges")

    def attributes(self) -> Iterator[tuple[str, pa.ChunkedArray]]:
        """Each attribute that any edge has, as a column."""
        maps = {id(each): each for edge in self.edges for each in (edge.attributes, edge.defaults)}
        names = sorted(set().union(*maps.values()))
        require_memory(4 * len(names) * len(self.edges), f"{self.path}: {len(names):,} attributes for each edge")
        for name in names:
            yield name, self.column([edge.attributes.get(name, edge.defaults.get(name, "")) for edge in self.edges])

    def column(self, cells: list[str]) -> pa.ChunkedArray:
        """One long default or name may stand for many cells, so the file's size does not bound that of a column."""
        require_memory(2 * sum(map(len, cells)) + 4 * len(cells), f"{self.path}: the text of {len(cells):,} edges")
        array = pa.array(cells, pa.string())
        return pa.chunked_array(getattr(array, "chunks", [array]))
