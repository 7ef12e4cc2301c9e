"""Regions: the variables of memory SSA.

Each cell that some load reads is a variable, which every store to an overlapping cell defines. So is each field of
ANY twice over: as all that may be in it, and as what was written to it through saturated pointers, which a load from
an escaped object also reads. A loose field stands to the fields of no name as an escaped object does to ANY.
Variables with the same loads, stores and overwrites make one region.

So do those with the same loads, whatever stores to them, if their objects are *interchangeable*: the same objects hold
them, and a global variable leads there. The entries of a global list are so, however many places allocate them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dyetrace.kernels.common import I64, reachable
from dyetrace.stages.extract.ir import Groups, relation
from dyetrace.stages.extract.pointsto import ANY, GLOBAL, NO_FIELD, OUTSIDE, WORDS, PointsTo

from .call_facts import CallFacts, rows_of
from .graph import FlowGraph
from .local import LOAD_EVENT, NOTHING

_MOST_TYPES = 8  # an object that seems to be more structs than this stands for many allocations, and shows no type


@dataclass(frozen=True)
class Regions:
    """Boolean matrices with a row for each region."""

    loads: csr_array  # to events
    stores: csr_array
    overwrites: csr_array
    objects: csr_array
    cell: I64  # one of the region's, by which it is named
    is_uncertain: np.ndarray  # of saturated pointers. If there are none, ANY holds only the structs of unseen callers

    def __len__(self) -> int:
        return len(self.cell)


class RegionUsers(NamedTuple):
    """Each is by region."""

    objects: Groups  # that it lies in
    loaders: Groups  # the instances that load from it
    storers: Groups
    overwriters: Groups


def find_regions(graph: FlowGraph, facts: CallFacts) -> Regions:
    points_to, events = graph.points_to, graph.events
    reads, writes = _variables(points_to)
    cells, variables = reads.shape
    event, cell = graph.access_event[points_to.touched.cells[:, 0]], points_to.touched.cells[:, 1]
    is_load = events["kind"][event] == LOAD_EVENT
    is_store = ~is_load & (events["node"][event] != NOTHING)
    loads = reads.T.tocsr() @ relation(cell[is_load], event[is_load], (cells, len(events)))
    read = np.flatnonzero(np.diff(loads.indptr))
    stores = writes.T.tocsr()[read] @ relation(cell[is_store], event[is_store], (cells, len(events)))
    written = np.flatnonzero(np.diff(stores.indptr))
    used, stores = read[written], stores[written]
    access, cell = points_to.touched.overwritten.T
    loads, overwrites = loads[used], relation(cell, graph.access_event[access], (variables, len(events)))[used]
    named = np.where(used < cells, used, used - cells + 1)
    owner, (holders, is_interchangeable) = points_to.cells["object"][named], _interchangeable(facts)
    by_loads, by_stores, by_overwrites, by_holders = row_hashes(loads, stores, overwrites, holders)
    hashes = by_loads + np.where(is_interchangeable[owner], by_holders[owner], by_stores + by_overwrites)
    _, first, region = np.unique(hashes, return_index=True, return_inverse=True)
    stores = relation(region, np.arange(len(region)), (len(first), len(region))) @ stores
    objects = relation(region, owner, (len(first), len(points_to.objects)))
    is_uncertain = (owner[first] == ANY) & points_to.has_saturated()
    return Regions(loads[first], stores, overwrites[first], objects, named[first], is_uncertain)


def region_users(graph: FlowGraph, regions: Regions) -> RegionUsers:
    events, instances = len(graph.events), len(graph.points_to.is_root)
    owners = relation(np.arange(events), graph.event_instance, (events, instances))
    accesses = regions.loads, regions.stores, regions.overwrites
    return RegionUsers(rows_of(regions.objects), *(rows_of(each @ owners) for each in accesses))


def row_hashes(*matrices: csr_array) -> list[I64]:
    """Hashes of 64 bits, by which equal rows are found. Each matrix has its own weights, so they may be added."""
    chance = np.random.default_rng(0)
    return [each @ chance.integers(1 << 62, size=each.shape[1]) for each in matrices]


def _interchangeable(facts: CallFacts) -> tuple[csr_array, np.ndarray]:
    """By object: the holders that tell it from others, and whether it is one of the kind that may be exchanged.

    No overwrite is certain in such an object. If any code may get at it, then its holders make no difference.
    """
    count, (ptr, holder) = len(facts.kind), facts.holders
    held = np.repeat(np.arange(count), np.diff(ptr))
    is_open, is_global = (
        reachable(count, holder, held, np.flatnonzero(np.isin(facts.kind, kinds))) for kinds in ((ANY, OUTSIDE), GLOBAL)
    )
    holders = relation(held[~is_open[held]], holder[~is_open[held]], (count, count))
    return holders, (is_open | is_global) & ~np.isin(facts.kind, (ANY, GLOBAL)) & (facts.owner < 0)


def _variables(points_to: PointsTo) -> tuple[csr_array, csr_array]:
    """The variables that a load from each cell uses, and those that a store to it defines."""
    cells, fields = points_to.cells, len(points_to.fields)
    every, field, shape = np.arange(len(cells)), cells["field"], (len(cells), len(cells) + fields)
    of_any = 1 + np.arange(fields)
    has_escaped = (points_to.objects["has_escaped"][cells["object"]] != 0) & (cells["object"] != ANY)
    escaped = np.flatnonzero(has_escaped)
    written, other = points_to.touched.overlaps.T
    # An access to a whole struct is one to each of its fields, too.
    whole, part = _fields_by_type(points_to, has_escaped)
    covers = has_escaped[written] & (field[written] <= WORDS) & (field[other] > WORDS) & (cells["points"][other] == 0)
    reads = [(every, every), (escaped, len(cells) + field[escaped]), (whole, len(cells) + part)]
    writes = [(written, other), (of_any, of_any), (of_any, len(cells) + of_any - 1), (escaped, 1 + field[escaped])]
    writes += [(whole, 1 + part), (written[covers], 1 + field[other[covers]])]
    loose = np.flatnonzero((has_escaped | (cells["object"] == ANY)) & points_to.is_loose(field))
    for unnamed in (NO_FIELD, WORDS):
        reads.append((loose, np.full(len(loose), len(cells) + unnamed)))
        writes.append((loose, np.full(len(loose), 1 + unnamed)))
    return _union(reads, shape), _union(writes, shape)


def _fields_by_type(points_to: PointsTo, has_escaped: np.ndarray) -> tuple[I64, I64]:
    """Pairs of an escaped cell of no name that starts its object, and a field of a struct that the object is."""
    cells, structs, fields = points_to.cells, points_to.fields["struct_type"], len(points_to.fields)
    owner, field = cells["object"], cells["field"]
    sure = np.flatnonzero(has_escaped & (field > WORDS) & (cells["is_sure"] != 0))
    types = relation(owner[sure], structs[field[sure]], (len(points_to.objects), fields))
    first = np.flatnonzero(has_escaped & (field <= WORDS) & (cells["start"] == 0))
    first = first[np.diff(types.indptr)[owner[first]] <= _MOST_TYPES]
    index, typed = (types[owner[first]] @ relation(structs, np.arange(fields), (fields, fields))).nonzero()
    return first[index], typed


def _union(pairs: Sequence[tuple[np.ndarray, np.ndarray]], shape: tuple[int, int]) -> csr_array:
    rows, columns = map(np.concatenate, zip(*pairs, strict=True))
    return relation(rows, columns, shape)
