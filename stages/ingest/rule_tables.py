"""Turns rule tables into the integer `Rules`, from which the build kernels make the exploded supergraph."""

from dataclasses import fields

import numpy as np
import pyarrow as pa

from dyetrace.kernels.common import CALL, JUMP, PLAIN, RETURN, U8, U32, Edges, Rules
from dyetrace.stages.model import ROLES, GraphInput, InputError, Numbering, did_you_mean, encode
from dyetrace.stages.tables import RULES, Reader, Rows, first

from . import mistakes
from .ids import Ids, check_shape, ids_by_name, ids_in_shape
from .marks import number_labels, number_sites

_KINDS = {"": PLAIN, "call": CALL, "return": RETURN, "jump": JUMP}
_UNKNOWN_KIND = 255


def read_rule_tables(
    graph: GraphInput, reader: Reader, memory: int | None
) -> tuple[Rules, Numbering, pa.Array, tuple[str, ...]]:
    _check_request(graph, memory)
    tables = {schema.name: reader.read(graph.tables.get(schema.name), schema) for schema in RULES}
    inter = tables["inter"]
    kind, passes = _kinds(inter), _has_facts(inter)
    sites, site = number_sites(inter, kind, inter["site"], reader.warnings)
    tables |= {"inter": inter.keep(~passes), "passes": inter.keep(passes)}
    ids = ids_in_shape(tables, graph.shape) if graph.shape else ids_by_name(tables, memory)

    leads_on = np.zeros(ids.block_ptr[-1], bool)
    leads_on[ids["intra", "src_block"]] = True
    mistakes.warn_of_rules(tables, ids, leads_on, reader.warnings)
    mistakes.warn_of_calls(inter, passes, kind, site, ids, reader.warnings)
    live = leads_on[ids["flow", "block"]]  # the other flow rules make no edge, so no edge has their labels
    labelled = [tables["intra"]["label"], tables["flow"]["label"].filter(live), inter["label"]]
    labels, (intra_labels, flow_labels, inter_labels) = number_labels(labelled, "the rule tables")
    marks = kind, site, inter_labels
    rules = Rules(
        ids.block_ptr,
        ids.fact_count,
        _intra_edges(ids, intra_labels),
        Edges(ids["inter", "src_block"], ids["inter", "dst_block"], *(mark[~passes] for mark in marks)),
        _passed_facts(ids, *(mark[passes] for mark in marks)),
        ids["kill", "block"],
        ids["kill", "fact"],
        *_flows(ids, live, flow_labels),
    )
    return rules, ids.numbering, sites, labels


def _check_request(graph: GraphInput, memory: int | None) -> None:
    for role in graph.tables:
        if role not in ROLES:
            raise InputError(f"{role!r} is no table{did_you_mean(role, ROLES) or ': they are ' + ', '.join(ROLES)}")
    if "intra" not in graph.tables:
        raise InputError("the intra table is missing")
    if graph.shape:
        if min(graph.shape) < 1:
            raise InputError("a shape has at least one procedure, one block and one fact")
        check_shape(graph.shape, memory)


def _kinds(inter: Rows) -> U8:
    spelled, codes = encode(inter["kind"])
    kind = np.array([_KINDS.get(word.lower(), _UNKNOWN_KIND) for word in spelled.to_pylist()], np.uint8)[codes]
    if (row := first(kind == _UNKNOWN_KIND)) is not None:
        word = inter.cell("kind", row)
        inter.fail(row, f"kind is call, return, jump or empty, not {word!r}{did_you_mean(word.lower(), _KINDS)}")
    return kind


def _has_facts(inter: Rows) -> np.ndarray:
    src, dst = inter.filled("src_fact"), inter.filled("dst_fact")
    if (row := first(src != dst)) is not None:
        given, lacking = ("src_fact", "dst_fact") if src[row] else ("dst_fact", "src_fact")
        inter.fail(row, f"{given} without {lacking}: give both, 0 and 0 to pass nothing, or neither to pass every fact")
    return src


def _intra_edges(ids: Ids, labels: U32) -> Edges:
    kind, site = np.full(len(labels), PLAIN, np.uint8), np.zeros(len(labels), np.uint32)
    return Edges(ids["intra", "src_block"], ids["intra", "dst_block"], kind, site, labels)


def _passed_facts(ids: Ids, kind: U8, site: U32, labels: U32) -> Edges:
    """An inter row with facts makes two edges: that pair, and zero to zero."""
    ends, zeros = [], []
    for end in ("src", "dst"):
        proc, block = ids["passes", f"{end}_proc"], ids["passes", f"{end}_block"]
        ends.append(ids.nodes(proc, block, ids["passes", f"{end}_fact"]))
        zeros.append(ids.nodes(proc, block, ids.zero[proc]))
    both = Edges(ends[0], ends[1], kind, site, labels), Edges(zeros[0], zeros[1], kind, site, labels)
    return Edges(*(np.concatenate([getattr(edges, column.name) for edges in both]) for column in fields(Edges)))


def _flows(ids: Ids, live: np.ndarray, labels: U32) -> tuple[U32, U32, U32, U32]:
    """Returns the block, source fact, target fact and labels of each flow. A gen rule is a flow from the zero fact."""
    return (
        np.concatenate([ids["gen", "block"], ids["flow", "block"][live]]),
        np.concatenate([ids.zero[ids["gen", "proc"]], ids["flow", "src_fact"][live]]),
        np.concatenate([ids["gen", "fact"], ids["flow", "dst_fact"][live]]),
        np.concatenate([np.zeros(len(ids["gen", "block"]), np.uint32), labels]),
    )
