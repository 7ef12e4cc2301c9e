"""The edges of a query's slice, as a stream of Arrow tables."""

import numpy as np
import pyarrow as pa

from dyetrace.kernels.common import take
from dyetrace.stages.report import Report
from dyetrace.stages.witness import VIA, label_names, names_or_null

from .streams import PIECE_ROWS, Stream


def edges(report: Report) -> Stream:
    """Rule tables do not label their calls and returns, so there a column says the kind of each edge."""
    results, catalog = report.results, report.results.catalog
    assert results.slice is not None
    whole, literal = results.slice(), report.options.has_grammar
    for start in range(0, max(len(whole.src), 1), PIECE_ROWS):
        piece = take(whole, np.arange(start, min(start + PIECE_ROWS, len(whole.src))))
        (src, *src_parts), (dst, *dst_parts) = (
            results.node_columns(end, getattr(piece, end)).items() for end in ("src", "dst")
        )
        label = label_names(catalog, piece.labels, literal)
        site = "index" if literal else "site", names_or_null(catalog.sites, piece.site)
        kind = [("kind", pa.array([VIA[code] for code in range(4)]).take(piece.kind))] if src_parts else []
        yield pa.table(dict([src, dst, ("label", label), site, *kind, *src_parts, *dst_parts]))
