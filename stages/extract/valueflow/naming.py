"""The reduced graph with its names. Each node is a block of its own with only the zero fact, so nothing is exploded."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dyetrace.kernels.common import CALL, I64, PLAIN, RETURN, marked
from dyetrace.stages.extract.ir import Function, Position, spread, starts
from dyetrace.stages.model import NumberedGraph

from .graph import Arcs, FlowGraph
from .reduction import reduced


def numbered(graph: FlowGraph) -> NumberedGraph:
    kept, arcs = reduced(graph)
    kept, arcs = _with_empty_calls(graph, kept, arcs)
    nodes, flows = graph.nodes()[kept], graph.local
    function = graph.points_to.instances.function
    number = np.zeros(graph.size, np.uint32)
    number[kept] = np.arange(len(kept))
    positions = [at or Position("", 0, 0) for at in flows.positions]
    files, (lines, columns) = pa.array([at.file for at in positions]), np.array([at[1:] for at in positions]).T
    procedures = pa.array(_procedure_names(graph.points_to.constraints.functions), pa.string())

    # A block is named by its line and a count within it. The L keeps a spreadsheet from merging 7.1 and 7.10.
    is_step = nodes["text"] != 0
    line = lines[nodes["at"]] * is_step
    stems = pc.if_else(is_step, _joined("L", line), "join")
    blocks = _joined(stems, ".", _counted(function[nodes["instance"]], line))
    used, site = np.unique(np.append(0, arcs.site), return_inverse=True)
    calls = graph.call_event[used[1:] - 1]
    caller, call_line = function[graph.event_instance[calls]], lines[graph.events["at"][calls]]
    sites = _joined(procedures.take(caller), "@", call_line, ".", _counted(caller, call_line))

    places, tagged = spread(starts(list(map(len, flows.tags))), nodes["tags"])
    tags = pa.array([tag for each in flows.tags for tag in each], pa.string()).take(places)
    steps = nodes[is_step]
    texts = _joined(pa.array(list(flows.texts)).take(steps["text"]), pa.array(list(graph.names)).take(steps["name"]))
    at = steps["at"]
    return NumberedGraph(
        pa.table({"proc": procedures.take(function[nodes["instance"]]), "block": blocks}),
        number[arcs.src],
        number[arcs.dst],
        arcs.kind.astype(np.uint8),
        site[1:].astype(np.uint32),
        pa.concat_arrays([pa.array([""]), sites]),
        pa.table({"node": tagged, "tag": tags}),
        pa.table(
            {
                "node": np.flatnonzero(is_step),
                "file": files.take(at),
                "line": lines[at],
                "column": columns[at],
                "text": texts,
            }
        ),
    )


def _with_empty_calls(graph: FlowGraph, kept: I64, arcs: Arcs) -> tuple[I64, Arcs]:
    """As rule tables need it: a call that passes nothing where data only comes back, and a loop on a lone node."""
    returns = arcs.where((arcs.kind == RETURN) & ~np.isin(arcs.site, arcs.site[arcs.kind == CALL]))
    returns = returns.where(np.unique(returns.site, return_index=True)[1])
    owner, ends = graph.nodes()["instance"], []
    for side in (returns.dst, returns.src):
        instances, index = np.unique(owner[side], return_inverse=True)
        added = graph.add_nodes(instances)
        kept = np.append(kept, added)
        ends.append(added[index])
    lone = kept[~marked(graph.size, (arcs.src, arcs.dst, *ends))[kept]]
    more = (*ends, np.full(len(returns.site), CALL), returns.site), (lone, lone, np.full(len(lone), PLAIN), 0 * lone)
    return kept, Arcs(*map(np.concatenate, zip(arcs, *more, strict=True)))


def _joined(*parts: str | np.ndarray | pa.Array) -> pa.Array:
    texts = (pa.array(part).cast(pa.string()) if isinstance(part, np.ndarray) else part for part in parts)
    return pc.binary_join_element_wise(*texts, "")


def _counted(function: np.ndarray, line: np.ndarray) -> I64:
    """For each pair, how often it has come so far."""
    keys = function.astype(np.int64) << 32 | line
    order = np.argsort(keys, kind="stable")
    counts = np.empty(len(keys), np.int64)
    counts[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order]) + 1
    return counts


def _procedure_names(functions: list[Function]) -> list[str]:
    """Static functions of one name are told apart by their file, and the copies from one header by a number."""
    uses, seen, names = Counter(function.name for function in functions), Counter[str](), []
    for function in functions:
        name = function.name if uses[function.name] == 1 else f"{function.name}@{function.at.file}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name}#{seen[name]}")
    return names
