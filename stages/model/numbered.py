"""A graph as a front end hands it over: edges between numbers, with one name for each number."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from dyetrace.kernels.common import CALL, JUMP, PLAIN, RETURN, U8, U32

from .string_sort import encode

_KINDS = {PLAIN: "", CALL: "call", RETURN: "return", JUMP: "jump"}


@dataclass(frozen=True)
class NumberedGraph:
    """Each node is a block of its own with only the zero fact, and is an end of some edge."""

    nodes: pa.Table  # proc and block; no two rows are equal
    src: U32
    dst: U32
    kind: U8
    site: U32  # 0 unless the edge is a call or a return
    sites: pa.Array  # their names; the first is empty
    tags: pa.Table  # node and tag
    locations: pa.Table  # node, file, line, column and text; at most one row for a node

    def is_intra(self) -> np.ndarray:
        _, proc = encode(self.nodes["proc"])
        return (self.kind == PLAIN) & (proc[self.src] == proc[self.dst])

    def tables(self) -> dict[str, pa.Table]:
        """The same graph as rule tables."""
        src, dst, intra = self.nodes.take(self.src), self.nodes.take(self.dst), self.is_intra()
        kinds = pa.array([_KINDS.get(code) for code in range(max(_KINDS) + 1)])
        edges = pa.table(
            [*src.columns, *dst.columns, kinds.take(self.kind), self.sites.take(self.site)],
            ["src_proc", "src_block", "dst_proc", "dst_block", "kind", "site"],
        )
        within = edges.filter(intra).select(["src_proc", "src_block", "dst_block"])
        return {
            "intra": within.rename_columns({"src_proc": "proc"}),
            "inter": edges.filter(~intra),
            "tags": self._named(self.tags).add_column(2, "fact", pa.repeat("0", len(self.tags))),
            "locations": self._named(self.locations),
        }

    def _named(self, table: pa.Table) -> pa.Table:
        names, rest = self.nodes.take(table["node"]), table.drop_columns("node")
        return pa.table(names.columns + rest.columns, names.column_names + rest.column_names)
