"""The ingest stage: from users' tables to integer rules, and a catalog of the names behind them."""

from dataclasses import dataclass, field, replace

from dyetrace.kernels.common import Rules, progress_part
from dyetrace.stages.model import ABSENT, Catalog, GraphInput, InputError, NumberedGraph
from dyetrace.stages.tables import Reader, tags_schema

from .edge_list import read_edge_list, read_literal_edges
from .node_tables import number_tags, read_locations
from .numbered import renumber
from .rule_tables import check_request, read_rule_tables

_EMPTY = "the graph is empty"


@dataclass(frozen=True)
class Ingested:
    rules: Rules
    catalog: Catalog
    warnings: tuple[str, ...]
    # Labels that were read as plain edges, though they may be calls: the error for each, unless a query says otherwise.
    doubts: dict[str, str] | None = field(default=None, metadata={"optional": True})


def ingest(graph: GraphInput | NumberedGraph, *, literal: bool = False, reached: bool = False) -> Ingested:
    """Names are numbered in sorted order, so neither the order of rows nor a file's format changes any number.

    The labels of a `literal` edge list mean nothing of their own: they are for a grammar to read. With `reached`, rule
    tables are exploded here, and the rules that result list the edges of the nodes that are reached.
    """
    if isinstance(graph, NumberedGraph):
        return Ingested(*renumber(graph), () if len(graph.nodes) else (_EMPTY,))
    if graph.edges is not None and graph.shape:
        raise InputError("shape is for rule tables: the nodes of an edge list are the names in it")
    if graph.edges is None and any(graph.labels.values()):
        raise InputError("[graph.labels] is for edge lists: in rule tables, the inter table has a column `kind`")
    if graph.edges is None:
        check_request(graph, reached)
    reader = Reader(graph.options)
    parts = ("proc", "block", "fact") if graph.edges is None else ("node",)
    tagged = reader.read(graph.tables.get("tags") if graph.tags is None else graph.tags, tags_schema(parts))
    with progress_part(0.5 if reached else 0.95):
        if graph.edges is None:
            rules, numbering, sites, labels = read_rule_tables(graph, reader, tagged, reached=reached)
        else:
            rules, numbering, sites, labels = (read_literal_edges if literal else read_edge_list)(graph, reader)
    if not numbering.nodes:
        reader.warnings.append(_EMPTY)
    if reached:
        from .reached import explode_reached

        seeds = numbering.find_rows([tagged[part] for part in numbering.parts])
        with progress_part(0.45):
            rules, rows = explode_reached(rules, numbering.zero_facts(), seeds[seeds != ABSENT])
        numbering = replace(numbering, reached=rows)
    tags = number_tags(tagged, numbering)
    located = graph.tables.get("locations") if graph.locations is None else graph.locations
    catalog = Catalog(numbering, sites, labels, tags, read_locations(located, numbering, reader))
    return Ingested(rules, catalog, tuple(reader.warnings), reader.doubts)
