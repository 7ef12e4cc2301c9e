"""The graphs of several programs as one. They share only the sources and sinks of the code that they have in common.

A shared source has no edge in, and a shared sink no edge out. So no path leads from one program into another, and a
flow that several have is one pair.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dyetrace.stages.model import NumberedGraph


def merged(graphs: Sequence[NumberedGraph]) -> NumberedGraph:
    shared: dict[Hashable, int] = {}
    parts, nodes, sites = [], 0, 0
    for index, graph in enumerate(graphs):
        ends = dict(_ends(graph))
        number = np.full(len(graph.nodes), -1)
        number[list(ends)] = [shared.get(key, -1) for key in ends.values()]
        is_new = number < 0
        number[is_new] = nodes + np.arange(is_new.sum())
        shared |= {key: int(number[node]) for node, key in ends.items()}
        parts.append(_renumbered(graph, number, is_new, sites, f"#{index + 1}" * (index > 0)))
        nodes, sites = nodes + is_new.sum(), sites + len(graph.sites) - 1
    return NumberedGraph(
        pa.concat_tables(each.nodes for each in parts),
        np.concatenate([each.src for each in parts]),
        np.concatenate([each.dst for each in parts]),
        np.concatenate([each.kind for each in parts]),
        np.concatenate([each.site for each in parts]),
        pa.concat_arrays([pa.array([""]), *(each.sites for each in parts)]),
        pa.concat_tables(each.tags for each in parts),
        pa.concat_tables(each.locations for each in parts),
    )


def _ends(graph: NumberedGraph) -> Iterator[tuple[int, Hashable]]:
    """The sources and sinks that can be shared, each with what it is known by in any program."""
    is_proper, seen = graph.src != graph.dst, Counter[Hashable]()
    for role, forbidden in (("source:", graph.dst[is_proper]), ("sink:", graph.src[is_proper])):
        nodes = np.setdiff1d(graph.tags.filter(pc.starts_with(graph.tags["tag"], role))["node"].to_numpy(), forbidden)
        tags: dict[int, list[str]] = {}
        for node, tag in _rows_of(graph.tags, nodes):
            tags.setdefault(node, []).append(tag)
        for node, *location in _rows_of(graph.locations, nodes):
            seen[key := (role, *location, *tags[node])] += 1
            yield node, (key, seen[key])


def _rows_of(table: pa.Table, nodes: np.ndarray) -> Iterator[tuple]:
    chosen = table.filter(np.isin(table["node"].to_numpy(), nodes))
    return zip(*(column.to_pylist() for column in chosen.columns), strict=True)


def _renumbered(graph: NumberedGraph, number: np.ndarray, is_new: np.ndarray, sites: int, suffix: str) -> NumberedGraph:
    """What the graph adds to the earlier ones. The suffix keeps its blocks and sites apart from theirs."""

    def of_new(table: pa.Table) -> pa.Table:
        node = table["node"].to_numpy()
        return table.set_column(0, "node", pa.array(number[node])).filter(is_new[node])

    nodes = graph.nodes.filter(is_new)
    is_kept = (graph.src != graph.dst) | is_new[graph.src]
    return NumberedGraph(
        nodes.set_column(1, "block", pc.binary_join_element_wise(nodes["block"], suffix, "")),
        number[graph.src[is_kept]].astype(np.uint32),
        number[graph.dst[is_kept]].astype(np.uint32),
        graph.kind[is_kept],
        np.where(graph.site, graph.site + np.uint32(sites), graph.site)[is_kept],
        pc.binary_join_element_wise(graph.sites[1:], suffix, ""),
        of_new(graph.tags),
        of_new(graph.locations),
    )
