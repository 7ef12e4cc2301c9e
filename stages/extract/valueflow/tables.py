"""The graph as rule tables. Each node is a block of its own with only the zero fact, so nothing is exploded."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import pyarrow as pa

from dyetrace.kernels.common import CALL, JUMP, PLAIN, RETURN
from dyetrace.stages.extract.ir import Function

from .graph import FlowGraph

_KINDS = {PLAIN: "", CALL: "call", RETURN: "return", JUMP: "jump"}
_NUMBERS = ("line", "column")


@dataclass(frozen=True)
class Extracted:
    tables: dict[str, pa.Table]  # intra, inter, tags and locations
    unmodelled: tuple[str, ...]  # external functions
    unresolved: tuple[str, ...]  # where the indirect calls are that have no target
    without_lines: tuple[str, ...]  # files of IR that have no debug information


def to_tables(graph: FlowGraph, functions: list[Function]) -> dict[str, pa.Table]:
    after = graph.reduced()
    procedures = _procedure_names(functions)
    nodes, sites = _node_names(graph, sorted(after), procedures), _site_names(graph, procedures)
    edges = [(source, *edge) for source in nodes for edge in sorted(after[source])]
    joined = {node for edge in edges for node in edge[:2]}
    edges += [(node, node, PLAIN, 0) for node in nodes if node not in joined]  # a block must be named by a rule
    steps = [(nodes[node], graph.steps[node]) for node in nodes if node in graph.steps]
    intra: list[tuple[str, ...]] = []
    inter: list[tuple[str, ...]] = []
    for source, target, kind, site in edges:
        if kind == PLAIN and nodes[source][0] == nodes[target][0]:
            intra.append((*nodes[source], nodes[target][1]))
        else:
            inter.append((*nodes[source], *nodes[target], _KINDS[kind], sites[site]))
    inter += _empty_calls(inter)
    return {
        "intra": _table("proc src_block dst_block", intra),
        "inter": _table("src_proc src_block dst_proc dst_block kind site", inter),
        "tags": _table("proc block fact tag", [(*node, "0", tag) for node, step in steps for tag in step.tags]),
        "locations": _table("proc block file line column text", [(*node, *step.at, step.text) for node, step in steps]),
    }


def _empty_calls(inter: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """A call that passes nothing, for each site at which data only comes back."""
    called = {site for *_, kind, site in inter if kind == "call"}
    returned = {site: (caller, callee) for callee, _, caller, _, kind, site in inter if kind == "return"}
    return [(ends[0], "call", ends[1], "entry", "call", site) for site, ends in returned.items() if site not in called]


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
