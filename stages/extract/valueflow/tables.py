"""The graph with its names. Each node is a block of its own with only the zero fact, so nothing is exploded."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from dyetrace.kernels.common import CALL, PLAIN, RETURN
from dyetrace.stages.extract.ir import Function
from dyetrace.stages.model import NumberedGraph

from .graph import FlowGraph

_NUMBERS = ("node", "line", "column")


@dataclass(frozen=True)
class Extracted:
    graph: NumberedGraph
    unmodelled: tuple[str, ...]  # external functions
    unresolved: tuple[str, ...]  # where the indirect calls are that have no target
    without_lines: tuple[str, ...]  # files of IR that have no debug information


def numbered(graph: FlowGraph, functions: list[Function]) -> NumberedGraph:
    after = graph.reduced()
    procedures = _procedure_names(functions)
    names = _node_names(graph, sorted(after), procedures)
    number = {node: index for index, node in enumerate(names)}
    nodes = list(names.values())
    edges = [(number[node], number[to], kind, site) for node in names for to, kind, site in sorted(after[node])]
    joined = {node for edge in edges for node in edge[:2]}
    edges += [(node, node, PLAIN, 0) for node in range(len(nodes)) if node not in joined]
    # A site at which data only comes back gets a call that passes nothing.
    called = {site for *_, kind, site in edges if kind == CALL}
    extra: dict[tuple[str, str], int] = {}
    for site, (exit_, result) in {site: (a, b) for a, b, kind, site in edges if kind == RETURN}.items():
        if site not in called:
            ends = (nodes[result][0], "call"), (nodes[exit_][0], "entry")
            src, dst = (extra.setdefault(end, len(nodes) + len(extra)) for end in ends)
            edges.append((src, dst, CALL, site))
    steps = [(number[node], graph.steps[node]) for node in names if node in graph.steps]
    src_, dst_, kinds, sites = np.array(edges, np.uint32).reshape(-1, 4).T.copy()
    return NumberedGraph(
        _table("proc block", nodes + list(extra)),
        src_,
        dst_,
        kinds.astype(np.uint8),
        sites,
        pa.array(_site_names(graph, procedures)),
        _table("node tag", [(node, tag) for node, step in steps for tag in step.tags]),
        _table("node file line column text", [(node, *step.at, step.text) for node, step in steps]),
    )


def _table(header: str, rows: list) -> pa.Table:
    schema = pa.schema((name, pa.int64() if name in _NUMBERS else pa.string()) for name in header.split())
    return pa.table([[row[index] for row in rows] for index in range(len(schema))], schema=schema)


def _numbered(keys: Iterable[Hashable]) -> list[int]:
    """For each key, how often it has come so far."""
    seen: Counter[Hashable] = Counter()
    counts = []
    for key in keys:
        seen[key] += 1
        counts.append(seen[key])
    return counts


def _procedure_names(functions: list[Function]) -> dict[Function | str, str]:
    """Static functions of one name are told apart by their file, and the copies from one header by a number."""
    uses = Counter(function.name for function in functions)
    names = [each.name if uses[each.name] == 1 else f"{each.name}@{each.at.file}" for each in functions]
    copies = zip(functions, names, _numbered(names), strict=True)
    return {function: name if copy == 1 else f"{name}#{copy}" for function, name, copy in copies}


def _node_names(
    graph: FlowGraph, nodes: list[int], procedures: dict[Function | str, str]
) -> dict[int, tuple[str, str]]:
    """A block is named by its line and a count within it. The L keeps a spreadsheet from merging 7.1 and 7.10."""
    stems = [
        (
            procedures.get(graph.owners[node]) or str(graph.owners[node]),
            f"L{graph.steps[node].at.line}" if node in graph.steps else graph.names.get(node, "join"),
        )
        for node in nodes
    ]
    counted = zip(nodes, stems, _numbered(stems), strict=True)
    return {node: (procedure, f"{stem}.{count}") for node, (procedure, stem), count in counted}


def _site_names(graph: FlowGraph, procedures: dict[Function | str, str]) -> list[str]:
    stems = [f"{procedures[caller]}@{at.line}" for caller, at in filter(None, graph.sites)]
    return ["", *(f"{stem}.{count}" for stem, count in zip(stems, _numbered(stems), strict=True))]
