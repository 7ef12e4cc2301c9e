"""Edge lists, as SVF and POCR write them."""

import numpy as np
import pyarrow as pa

from dyetrace.kernels.common import NONE, PLAIN, U32, Edges, Rules, distinct, gather, listed_rules, progress_part
from dyetrace.stages.model import EdgeFile, GraphInput, Numbering, Vocabulary, number
from dyetrace.stages.tables import (
    Reader,
    Rows,
    check_nodes,
    joined,
    read_edge_files,
    refuse_doubtful_headers,
    refuse_index_between,
    refuse_other_order,
    refuse_titles,
    require_room_to_number,
)

from .edge_labels import listed_kinds, read_labels
from .marks import number_labels, number_sites
from .twins import refuse_quoted_file, refuse_twins

_IF_PLAIN = "; if it is a plain edge, list its label in [graph.labels] under plain"
_IF_CAPTIONS = '; if they are only captions, label = "" under [graph.columns] leaves them out, and a grammar takes any'


def read_edge_list(graph: GraphInput, reader: Reader) -> tuple[Rules, Numbering, pa.Array, tuple[str, ...]]:
    listed = listed_kinds(graph.labels)
    rows, names, src, dst = _read_edges(graph, reader, literal=False)
    read = read_labels(rows, listed)
    reader.doubts |= read.doubts
    with progress_part(0.05):
        sites, site = number_sites(rows, read.kind, read.site, reader.warnings, _IF_PLAIN)
    labels, (masks,) = number_labels([read.names], rows.origin.path, _IF_CAPTIONS)
    edges = Edges(src, dst, read.kind, site, gather(masks, read.codes))
    return listed_rules(names.size, edges), Numbering((names,)), sites, labels


def read_literal_edges(graph: GraphInput, reader: Reader) -> tuple[Rules, Numbering, pa.Array, tuple[str, ...]]:
    """For a grammar: every edge is plain. `labels` holds its label's number, and `site` its index or NONE."""
    reader.aliases.append(("index", "site"))
    rows, names, src, dst = _read_edges(graph, reader, literal=True)
    labels, (label,) = number(rows["label"])
    indexed, index = rows.filled("site"), np.full(len(rows), NONE, np.uint32)
    indices, (index[indexed],) = number(rows["site"].filter(indexed))
    refuse_twins("label", labels, [(rows, "label")])
    edges = distinct(Edges(src, dst, np.full(len(rows), PLAIN, np.uint8), index, label))
    return listed_rules(names.size, edges), Numbering((names,)), indices.all(), tuple(labels.all().to_pylist())


def _read_edges(graph: GraphInput, reader: Reader, literal: bool) -> tuple[Rows, Vocabulary, U32, U32]:
    """The rows of all files, the names of the nodes, and the two ends of each edge."""
    assert graph.edges is not None
    files = graph.edges if isinstance(graph.edges, list) else [EdgeFile(graph.edges)]
    with progress_part(0.5):
        parts = read_edge_files(files, reader, literal)
    rows = joined(parts)
    require_room_to_number(rows)
    with progress_part(0.4):
        names, (src, dst) = number(rows.names("src"), rows.names("dst"), share=1)
    check_nodes(names.size)
    refuse_twins("node", names, [(rows, "src"), (rows, "dst")])
    if len(files) == 1 and files[0].label is None and len(rows) == len(parts[0]):
        _refuse_misread(rows, names, src, dst, reader, has_labels=True)
    elif names.texts is not None:
        for file, part in zip(files, parts, strict=False):  # the parts past the files are their isolated nodes
            own_names, (tails, heads) = number(part.names("src"), part.names("dst"))
            _refuse_misread(part, own_names, tails, heads, reader, has_labels=file.label is None)
            refuse_quoted_file(part, names)
        refuse_doubtful_headers(parts, names)
        if all(file.label for file in files):
            refuse_index_between(parts, names, src, dst)
    return rows, names, src, dst


def _refuse_misread(rows: Rows, names: Vocabulary, src: U32, dst: U32, reader: Reader, has_labels: bool) -> None:
    """What is a row, and which cell is which, is a guess in a file with no header."""
    if names.texts is not None and reader.header is None and rows.origin.unit == "line" and not rows.has_header:
        refuse_titles(rows, names, src, dst, reader.warnings)
    if has_labels:
        refuse_other_order(rows, names, src, dst)
