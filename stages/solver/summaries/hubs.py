"""Joins the rows of exits with the calls of each site, into a hash-consed trie of hubs.

Hash-consing is from Goto, "Monocopy and associative algorithms in an extended Lisp" (1974). The set of a site's entries
that reach an exit is a row of bits. Each nonzero byte, word and run of words of it becomes a hub, with edges from the
hubs of its parts, and equal parts are one hub. So equal rows cost one edge each, and rows that differ a little cost
little more. A part with one child is that child.

Hub 0 is the empty set. The hubs from 1 to `leaves` are single entries at single sites. An edge leads to a later hub
than it leaves, and edges are listed in the order of the hubs that they lead to.
"""

from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import U32, U64
from dyetrace.kernels.plan import SLICE_LANES

from ..sharing import reserve
from .calls import WORD_LANES
from .trie import Trie

SLICE_WORDS = SLICE_LANES // WORD_LANES


class Masks(NamedTuple):
    """Which lanes each site calls, as nonzero words. A *run* has the words of one site within one slice of lanes."""

    run_ptr: U32  # by slice
    run_site: U32
    word_ptr: U32  # by run
    word: U32  # the place in the slice's rows
    first_leaf: U32  # the hub of the mask's lowest lane; those of the others follow it
    mask: U64

    @classmethod
    def of(cls, lane: U32, site: U32, sites: int) -> tuple["Masks", U32]:
        """Also gives the leaf of each call."""
        lanes = lane.astype(np.int64)
        keys, leaf = np.unique((lanes // SLICE_LANES * sites + site) * SLICE_LANES + lanes % SLICE_LANES, False, True)
        words = np.flatnonzero(np.diff(keys // WORD_LANES, prepend=-1))
        mask = np.bitwise_or.reduceat(np.uint64(1) << (keys % WORD_LANES).astype(np.uint64), words)
        runs = np.flatnonzero(np.diff(keys[words] // SLICE_LANES, prepend=-1))
        run_slice, run_site = np.divmod(keys[words[runs]] // SLICE_LANES, sites)
        run_ptr = np.searchsorted(run_slice, np.arange(run_slice[-1] + 2))
        columns = run_ptr, run_site, np.append(runs, len(words)), keys[words] // WORD_LANES % SLICE_WORDS, words + 1
        return cls._make([*(column.astype(np.uint32) for column in columns), mask]), (leaf + 1).astype(np.uint32)


class Joined(NamedTuple):
    """New hubs with the edges into them, and the hub of each group whose set is not empty."""

    hubs: int
    child: U32
    parent: U32
    groups: U32
    hub_of: U32


def join_slice(masks: Masks, leaves: int, index: int, group_ptr: U32, row_of_group: U32, bits: U64) -> Joined:
    """A *group* is returns of one site whose exits have the same row; site s has group_ptr[s] to group_ptr[s + 1]."""
    trie = Trie(leaves + 1)
    groups, hub_of = trie.join(masks, index, group_ptr, row_of_group, bits)
    return Joined(*trie.release(), groups, hub_of)


def join_slices(parts: list[Joined], leaves: int, groups: int) -> Joined:
    """Puts the slices' hubs in one numbering, and unites those of each group."""
    hubs_before = np.cumsum([0, *(part.hubs for part in parts)])
    reserve(16 * sum(len(part.child) for part in parts), f"joining {hubs_before[-1]:,} hubs")
    trie = Trie(leaves + 1 + int(hubs_before[-1]))
    hub_of, children, parents = np.zeros(groups, np.uint32), [], []
    for part, before in zip(parts, hubs_before.astype(np.uint32), strict=False):
        children.append(part.child + before * (part.child > leaves))
        parents.append(part.parent + before)
        trie.unite_into(hub_of, part.groups, part.hub_of + before * (part.hub_of > leaves))
    reached = np.flatnonzero(hub_of).astype(np.uint32)
    top = Joined(*trie.release(), reached, hub_of[reached])
    child, parent = np.concatenate([*children, top.child]), np.concatenate([*parents, top.parent])
    return top._replace(hubs=top.hubs + int(hubs_before[-1]), child=child, parent=parent)
