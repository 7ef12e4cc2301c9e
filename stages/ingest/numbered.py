"""A front end's graph needs no reading or checking: it is only renumbered, into the order of its names."""

import numpy as np
import pyarrow as pa

from dyetrace.kernels.common import Edges, Rules
from dyetrace.stages.model import Catalog, Layout, Locations, NumberedGraph, Numbering, Tags, as_numpy, number, owned

from .marks import has_site
from .node_tables import group_nodes


def renumber(graph: NumberedGraph) -> tuple[Rules, Catalog]:
    """The numbers are those that `graph.tables()` would get as rule tables."""
    (procs, (proc,)), (blocks, (block,)) = number(graph.nodes["proc"]), number(graph.nodes["block"])
    keys, row = np.unique(owned(proc, block), return_inverse=True)
    row = row.astype(np.uint32)
    layout = Layout(keys, np.zeros(1, np.int64), np.zeros(procs.size, np.uint32))
    numbering = Numbering((procs, blocks, number(pa.array(["0"]))[0]), layout)

    site, sited = np.zeros_like(graph.site), has_site(graph.kind)
    used, position = np.unique(graph.site[sited], return_inverse=True)
    sites, (site_ids,) = number(graph.sites.take(used))
    site[sited] = site_ids[position]
    columns: tuple[np.ndarray, ...] = row[graph.src], row[graph.dst], graph.kind, site, np.zeros_like(site)
    is_intra = graph.is_intra()
    intra, inter, no_edges = (Edges(*(each[chosen] for each in columns)) for chosen in (is_intra, ~is_intra, slice(0)))
    no_rules = np.zeros((6, 0), np.uint32)
    rules = Rules(layout.block_ptr.astype(np.uint32), np.ones(procs.size, np.uint32), intra, inter, no_edges, *no_rules)

    names, (tag,) = number(graph.tags["tag"])
    strays = pa.table(dict.fromkeys((*numbering.parts, "tag", "where"), pa.array([], pa.string())))
    tags = Tags(names, *group_nodes(tag, row[as_numpy(graph.tags["node"])], names.size), strays)
    places = row[as_numpy(graph.locations["node"])]
    order = np.argsort(places)
    locations = Locations(places[order], graph.locations.drop_columns("node").take(order).combine_chunks())
    return rules, Catalog(numbering, sites.all(), (), tags, locations)
