"""The ingest stage: from users' tables to integer rules, and a catalog of the names behind them."""

from dataclasses import dataclass

from dyetrace.kernels.common import Rules
from dyetrace.stages.model import Catalog, GraphInput, InputError, NumberedGraph
from dyetrace.stages.tables import Reader

from .edge_list import read_edge_list, read_literal_edges
from .node_tables import read_locations, read_tags
from .numbered import renumber
from .rule_tables import read_rule_tables

_EMPTY = "the graph is empty"


@dataclass(frozen=True)
class Ingested:
    rules: Rules
    catalog: Catalog
    warnings: tuple[str, ...]


def ingest(graph: GraphInput | NumberedGraph, memory: int | None = None, *, literal: bool = False) -> Ingested:
    """Names are numbered in sorted order, so neither the order of rows nor a file's format changes any number.

    The labels of a `literal` edge list mean nothing of their own: they are for a grammar to read.
    """
    if isinstance(graph, NumberedGraph):
        return Ingested(*renumber(graph), () if len(graph.nodes) else (_EMPTY,))
    if graph.edges is not None and graph.shape:
        raise InputError("shape is for rule tables: the nodes of an edge list are the names in it")
    if graph.edges is None and any(graph.labels.values()):
        raise InputError("[graph.labels] is for edge lists: in rule tables, the inter table has a column `kind`")
    reader = Reader(graph.options)
    read = read_rule_tables if graph.edges is None else read_literal_edges if literal else read_edge_list
    rules, numbering, sites, labels = read(graph, reader, memory)
    if not numbering.nodes:
        reader.warnings.append(_EMPTY)
    tags = read_tags(graph.tables.get("tags") if graph.tags is None else graph.tags, numbering, reader)
    located = graph.tables.get("locations") if graph.locations is None else graph.locations
    catalog = Catalog(numbering, sites, labels, tags, read_locations(located, numbering, reader))
    return Ingested(rules, catalog, tuple(reader.warnings))
