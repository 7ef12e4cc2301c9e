"""Turns rule tables into the integer `Rules`, from which the build kernels make the exploded supergraph."""

import numpy as np
import pyarrow as pa

from dyetrace.kernels.common import (
    CALL,
    JUMP,
    MAX_NODES,
    PLAIN,
    RETURN,
    U8,
    U32,
    Edges,
    Rules,
    by_slices,
    chosen,
    concatenate,
    gather,
    joined,
    marked,
    progress_part,
)
from dyetrace.stages.model import (
    ROLES,
    GraphInput,
    InputError,
    Numbering,
    advising_reached,
    did_you_mean,
    encode,
    owned,
    unowned,
)
from dyetrace.stages.tables import RULES, Reader, Rows, check_nodes, filtered, first, require_room_to_number

from . import mistakes
from .ids import Ids, ids_by_name, ids_in_shape, largest_procedure
from .marks import has_site, number_labels, number_sites
from .undefined import refuse_undefined

_KINDS = {"": PLAIN, "plain": PLAIN, "call": CALL, "return": RETURN, "jump": JUMP}
_UNKNOWN_KIND = 255


def read_rule_tables(
    graph: GraphInput, reader: Reader, tagged: Rows, *, reached: bool = False
) -> tuple[Rules, Numbering, pa.Array, tuple[str, ...]]:
    """If only what is `reached` will be exploded, the whole graph may be of any size."""
    with progress_part(0.35):
        tables = _read_tables(graph, reader)
    require_room_to_number(*tables.values())
    inter = tables["inter"]
    kind, passes = _kinds(inter), _has_facts(inter)
    sites, site = number_sites(inter, kind, inter.names("site"), reader.warnings)
    tables |= {"inter": inter.keep(~passes), "passes": inter.keep(passes)}
    with progress_part(0.45):
        ids = ids_in_shape(tables, graph.shape) if graph.shape else ids_by_name(tables)
    if not reached:
        with advising_reached():
            check_nodes(ids.numbering.nodes, largest_procedure(ids.numbering))

    leads_on = marked(ids.block_ptr[-1], [ids["intra", "src_block"]])
    refuse_undefined(tables, tagged, ids)
    mistakes.check_rules(tables, ids, leads_on, reader.warnings)
    mistakes.check_kinds(inter, reader.warnings)
    sites, site = _sites_by_caller(inter, passes, kind, sites, site, ids)
    live = gather(leads_on, ids["flow", "block"])  # the other flow rules make no edge, so no edge has their labels
    live_labels = filtered(pa.table([tables["flow"]["label"]], ["label"]), live)["label"]
    labelled = [tables["intra"]["label"], live_labels, inter["label"]]
    labels, (intra_labels, flow_labels, inter_labels) = number_labels(labelled, "the rule tables")
    marks = kind, site, inter_labels
    rules = Rules(
        ids.block_ptr,
        ids.fact_count,
        _intra_edges(ids, intra_labels),
        Edges(ids["inter", "src_block"], ids["inter", "dst_block"], *(chosen(mark, ~passes) for mark in marks)),
        _passed_facts(ids, *(chosen(mark, passes) for mark in marks)),
        ids["kill", "block"],
        ids["kill", "fact"],
        *_flows(ids, live, flow_labels),
    )
    return rules, ids.numbering, sites, labels


def check_request(graph: GraphInput, reached: bool) -> None:
    """Refuses what is wrong before any table is read."""
    for role in graph.tables:
        if role not in ROLES:
            raise InputError(f"{role!r} is no table{did_you_mean(role, ROLES) or ': they are ' + ', '.join(ROLES)}")
    if "intra" not in graph.tables:
        raise InputError("the intra table is missing")
    if not graph.shape:
        return
    if min(graph.shape) < 1:
        raise InputError("a shape has at least one procedure, one block and one fact")
    procs, blocks, facts = graph.shape
    if not reached:
        with advising_reached():
            check_nodes(procs * blocks * facts, f" ({procs:,} procs x {blocks:,} blocks x {facts:,} facts)")
    elif facts > MAX_NODES:
        raise InputError(f"the shape has {facts:,} facts, and the limit is {MAX_NODES:,}")
    else:
        check_nodes(procs * blocks, f" (the zero facts of {procs:,} procs x {blocks:,} blocks)")


def _read_tables(graph: GraphInput, reader: Reader) -> dict[str, Rows]:
    tables = {}
    for schema in RULES:
        with progress_part((schema.name in graph.tables) / len(graph.tables)):
            tables[schema.name] = reader.read(graph.tables.get(schema.name), schema)
    return tables


def _kinds(inter: Rows) -> U8:
    spelled, codes = encode(inter["kind"])
    kind = gather(np.array([_KINDS.get(word.lower(), _UNKNOWN_KIND) for word in spelled.to_pylist()], np.uint8), codes)
    if (row := first(kind == _UNKNOWN_KIND)) is not None:
        word = inter.cell("kind", row)
        inter.fail(row, f"kind is call, return, jump, plain or empty, not {word!r}{did_you_mean(word.lower(), _KINDS)}")
    return kind


def _has_facts(inter: Rows) -> np.ndarray:
    src, dst = inter.filled("src_fact"), inter.filled("dst_fact")
    if (row := first(src != dst)) is not None:
        given, lacking = ("src_fact", "dst_fact") if src[row] else ("dst_fact", "src_fact")
        inter.fail(row, f"{given} without {lacking}: give both, 0 and 0 to pass nothing, or neither to pass every fact")
    return src


def _sites_by_caller(
    inter: Rows, passes: np.ndarray, kind: U8, names: pa.Array, site: U32, ids: Ids
) -> tuple[pa.Array, U32]:
    """A name that calls in several procedures have, as a line's number may be, is another site in each of them."""
    caller = np.empty(len(inter), np.uint32)
    for table, rows in (("inter", ~passes), ("passes", passes)):
        ends = ids[table, "src_proc"], ids[table, "dst_proc"]
        caller[rows] = by_slices(np.where, np.uint32, chosen(kind, rows) == CALL, *ends)
    is_call = kind == CALL
    some_caller, is_shared = np.zeros(len(names), np.uint32), np.zeros(len(names) + 1, bool)
    some_caller[site[is_call]] = caller[is_call]
    is_shared[site[is_call][caller[is_call] != some_caller[site[is_call]]]] = True
    if not is_shared.any():
        return names, site
    shared = np.flatnonzero(has_site(kind) & is_shared[site])
    keys, position = np.unique(owned(site[shared], caller[shared]), return_inverse=True)
    if (at := first(~marked(len(keys), [position[is_call[shared]]])[position])) is not None:
        cause = f"several procedures call at the site {inter.cell('site', shared[at])!r}"
        returns = f"but not {inter.cell('dst_proc', shared[at])!r}, to which this row returns"
        inter.fail(shared[at], f"{cause}, {returns}; give each call a site of its own")
    site[shared] = len(names) + position
    return pa.concat_arrays([names, names.take(unowned(keys)[0])]), site


def _intra_edges(ids: Ids, labels: U32) -> Edges:
    kind, site = np.full(len(labels), PLAIN, np.uint8), np.zeros(len(labels), np.uint32)
    return Edges(ids["intra", "src_block"], ids["intra", "dst_block"], kind, site, labels)


def _passed_facts(ids: Ids, kind: U8, site: U32, labels: U32) -> Edges:
    """An inter row with facts makes two edges: that pair, and zero to zero."""
    ends, zeros = [], []
    for end in ("src", "dst"):
        proc, block = ids["passes", f"{end}_proc"], ids["passes", f"{end}_block"]
        ends.append(ids.nodes(proc, block, ids["passes", f"{end}_fact"]))
        zeros.append(ids.nodes(proc, block, gather(ids.zero, proc)))
    return concatenate(Edges(ends[0], ends[1], kind, site, labels), Edges(zeros[0], zeros[1], kind, site, labels))


def _flows(ids: Ids, live: np.ndarray, labels: U32) -> tuple[U32, U32, U32, U32]:
    """Returns the block, source fact, target fact and labels of each flow. A gen rule is a flow from the zero fact."""
    return (
        joined([ids["gen", "block"], chosen(ids["flow", "block"], live)]),
        joined([gather(ids.zero, ids["gen", "proc"]), chosen(ids["flow", "src_fact"], live)]),
        joined([ids["gen", "fact"], chosen(ids["flow", "dst_fact"], live)]),
        joined([np.zeros(len(ids["gen", "block"]), np.uint32), labels]),
    )
