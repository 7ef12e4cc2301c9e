"""Tables for tests, written in a line: rows are split by ";" and cells by spaces, and "-" is an empty cell."""

import numpy as np
import pyarrow as pa

from dyetrace.kernels.engine import open_engine
from dyetrace.stages.ingest.graph import ingest
from dyetrace.stages.model.inputs import GraphInput

COLUMNS = {
    "edges": "src dst label site",
    "intra": "proc src_block dst_block label",
    "kill": "proc block fact",
    "gen": "proc block fact",
    "flow": "proc block src_fact dst_fact label",
    "inter": "src_proc src_block dst_proc dst_block kind site src_fact dst_fact label",
    "facts": "proc fact",
    "tags": "proc block fact tag",
    "locations": "proc block file line column text",
}
KINDS = ["", "call", "return", "jump"]


def table_of(columns, rows):
    """Short rows are padded."""
    if isinstance(rows, str):
        rows = [["" if cell == "-" else cell for cell in row.split()] for row in rows.split(";") if row.strip()]
    names = COLUMNS.get(columns, columns).split()
    cells = [[row[i] if i < len(row) else "" for row in rows] for i in range(len(names))]
    return pa.table([pa.array(column, pa.string()) for column in cells], names=names)


def ingest_rules(shape=None, reached=False, **tables):
    return ingest(
        GraphInput(tables={role: table_of(role, rows) for role, rows in tables.items()}, shape=shape), reached=reached
    )


def ingest_edges(rows, **settings):
    return ingest(GraphInput(edges=table_of("edges", rows), **settings))


def names_of(catalog, rows=None):
    return catalog.text(np.arange(catalog.nodes) if rows is None else rows).to_pylist()


def edges_of(ingested):
    """The built graph, an edge a string: "src dst [kind] [site] [+label...]"."""
    graph, catalog = open_engine("cpu").build(ingested.rules), ingested.catalog
    names, sites = names_of(catalog), catalog.sites.to_pylist()
    sources = np.repeat(np.arange(graph.nodes), np.diff(graph.row_ptr))
    edges = set()
    for src, dst, kind, site, mask in zip(sources, graph.col_idx, graph.kind, graph.site, graph.labels, strict=True):
        labels = [f"+{label}" for bit, label in enumerate(catalog.labels) if int(mask) >> bit & 1]
        words = [names[src], names[dst], KINDS[kind], sites[site] if KINDS[kind] in ("call", "return") else "", *labels]
        edges.add(" ".join(filter(None, words)))
    return edges
