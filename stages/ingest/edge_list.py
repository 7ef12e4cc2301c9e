"""Edge lists, as SVF and POCR write them."""

import numpy as np
import pyarrow as pa

from dyetrace.kernels.common import NONE, PLAIN, U32, Edges, Rules, distinct, gather, listed_rules, progress_part
from dyetrace.stages.model import GraphInput, Numbering, Vocabulary, number
from dyetrace.stages.tables import (
    EDGES,
    Reader,
    Rows,
    check_nodes,
    in_usual_order,
    refuse_arrows,
    refuse_other_order,
    refuse_titles,
    require_room_to_number,
)

from .edge_labels import listed_kinds, read_labels
from .marks import number_labels, number_sites
from .twins import refuse_twins


def read_edge_list(graph: GraphInput, reader: Reader) -> tuple[Rules, Numbering, pa.Array, tuple[str, ...]]:
    listed = listed_kinds(graph.labels)
    rows = _read_rows(graph, reader)
    names, src, dst = _number_nodes(rows, reader)
    read = read_labels(rows, listed)
    reader.doubts |= read.doubts
    with progress_part(0.05):
        sites, site = number_sites(rows, read.kind, read.site, reader.warnings)
    labels, (masks,) = number_labels([read.names], rows.origin.path)
    edges = Edges(src, dst, read.kind, site, gather(masks, read.codes))
    return listed_rules(names.size, edges), Numbering((names,)), sites, labels


def read_literal_edges(graph: GraphInput, reader: Reader) -> tuple[Rules, Numbering, pa.Array, tuple[str, ...]]:
    """For a grammar: every edge is plain. `labels` holds its label's number, and `site` its index or NONE."""
    reader.aliases.append(("index", "site"))
    rows = _read_rows(graph, reader)
    names, src, dst = _number_nodes(rows, reader)
    labels, (label,) = number(rows["label"])
    indexed, index = rows.filled("site"), np.full(len(rows), NONE, np.uint32)
    indices, (index[indexed],) = number(rows["site"].filter(indexed))
    refuse_twins("label", labels, [(rows, "label")])
    edges = distinct(Edges(src, dst, np.full(len(rows), PLAIN, np.uint8), index, label))
    return listed_rules(names.size, edges), Numbering((names,)), indices.all(), tuple(labels.all().to_pylist())


def _read_rows(graph: GraphInput, reader: Reader) -> Rows:
    with progress_part(0.5):
        rows = reader.read(graph.edges, EDGES)
    refuse_arrows(rows)
    require_room_to_number(rows)
    return in_usual_order(rows)


def _number_nodes(rows: Rows, reader: Reader) -> tuple[Vocabulary, U32, U32]:
    with progress_part(0.4):
        names, (src, dst) = number(rows.names("src"), rows.names("dst"), share=1)
    check_nodes(names.size)
    refuse_twins("node", names, [(rows, "src"), (rows, "dst")])
    if names.texts is not None and reader.header is None and rows.origin.unit == "line" and not rows.has_header:
        refuse_titles(rows, names, src, dst, reader.warnings)
    refuse_other_order(rows, names, src, dst)
    return names, src, dst
