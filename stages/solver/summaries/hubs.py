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

from dyetrace.kernels.common import NONE, U32, U64, allocating, compiled, subroutine, wide
from dyetrace.kernels.cpu import ONE, popcount
from dyetrace.kernels.plan import SLICE_LANES

from ..sharing import reserve
from .calls import WORD_LANES

SLICE_WORDS = SLICE_LANES // WORD_LANES
MOST_HUBS_OF_A_ROW = 10 * SLICE_WORDS
EDGES_PER_HUB = 8
HUB_BYTES = 36  # with two edges, as most have
MIX = np.uint64(0x9E3779B97F4A7C15)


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
        mask = np.bitwise_or.reduceat(ONE << (keys % WORD_LANES).astype(np.uint64), words)
        runs = np.flatnonzero(np.diff(keys[words] // SLICE_LANES, prepend=-1))
        run_slice, run_site = np.divmod(keys[words[runs]] // SLICE_LANES, sites)
        run_ptr = np.searchsorted(run_slice, np.arange(run_slice[-1] + 2))
        columns = run_ptr, run_site, np.append(runs, len(words)), keys[words] // WORD_LANES % SLICE_WORDS, words + 1
        return cls._make([*(column.astype(np.uint32) for column in columns), mask]), (leaf + 1).astype(np.uint32)


class Trie(NamedTuple):
    """New hubs, numbered from `counts[FIRST]` on, in a chained hash table by what they hold."""

    counts: np.ndarray
    tag: U32  # the mask that `content` is a part of, or NONE where it is a pair of hubs
    content: U64
    in_bucket: U32
    buckets: U32
    child: U32
    parent: U32

    @classmethod
    def empty(cls, first: int, room: int) -> "Trie":
        tag, in_bucket = np.empty((2, room), np.uint32)
        child, parent = np.empty((2, EDGES_PER_HUB * room), np.uint32)
        buckets = np.zeros(1 << (room // 2).bit_length(), np.uint32)
        return cls(np.array([first, 0, 0]), tag, np.empty(room, np.uint64), in_bucket, buckets, child, parent)


FIRST, HUBS, EDGES = range(3)


class Joined(NamedTuple):
    """New hubs with the edges into them, and the hub of each group whose set is not empty."""

    hubs: int
    child: U32
    parent: U32
    groups: U32
    hub_of: U32


def join_slice(masks: Masks, leaves: int, index: int, group_ptr: U32, row_of_group: U32, bits: U64) -> Joined:
    """A *group* is returns of one site whose exits have the same row; site s has group_ptr[s] to group_ptr[s + 1]."""
    runs = range(masks.run_ptr[index], masks.run_ptr[index + 1])
    sites = masks.run_site[runs.start : runs.stop]
    most = int((group_ptr[sites + 1] - group_ptr[sites]).sum())
    (groups, hub_of), room = np.empty((2, most), np.uint32), 2 * (most + MOST_HUBS_OF_A_ROW)
    while True:
        trie, seen = Trie.empty(leaves + 1, room), np.zeros((len(bits), 2), np.uint32)
        count = _join(masks, runs.start, runs.stop, group_ptr, row_of_group, bits, trie, seen, groups, hub_of)
        if count >= 0:
            return _joined(trie, groups[:count].copy(), hub_of[:count].copy())
        room *= 4
        reserve(HUB_BYTES * room, f"a table of {room:,} hubs")


def join_slices(parts: list[Joined], leaves: int, groups: int) -> Joined:
    """Puts the slices' hubs in one numbering, and unites those of each group."""
    hubs_before = np.cumsum([0, *(part.hubs for part in parts)])
    edges, room = sum(len(part.child) for part in parts), sum(len(part.groups) for part in parts) + 1
    reserve(16 * edges + HUB_BYTES * room, f"joining {hubs_before[-1]:,} hubs")
    trie = Trie.empty(leaves + 1 + int(hubs_before[-1]), room)
    hub_of, children, parents = np.zeros(groups, np.uint32), [], []
    for part, before in zip(parts, hubs_before.astype(np.uint32), strict=False):
        children.append(part.child + before * (part.child > leaves))
        parents.append(part.parent + before)
        _unite_into(hub_of, part.groups, part.hub_of + before * (part.hub_of > leaves), trie)
    reached = np.flatnonzero(hub_of).astype(np.uint32)
    top = _joined(trie, reached, hub_of[reached])
    child, parent = np.concatenate([*children, top.child]), np.concatenate([*parents, top.parent])
    return top._replace(hubs=top.hubs + int(hubs_before[-1]), child=child, parent=parent)


def _joined(trie: Trie, groups: U32, hub_of: U32) -> Joined:
    edges = trie.counts[EDGES]
    return Joined(int(trie.counts[HUBS]), trie.child[:edges].copy(), trie.parent[:edges].copy(), groups, hub_of)


@allocating
def _join(
    masks: Masks,
    first_run: int,
    last_run: int,
    group_ptr: U32,
    row_of_group: U32,
    bits: U64,
    trie: Trie,
    seen: U32,
    groups: U32,
    hub_of: U32,
) -> int:
    """Returns how many groups it has listed, or -1 if the trie is full."""
    count, parts, bytes_ = 0, np.empty(SLICE_WORDS + 1, np.int64), np.empty(8, np.int64)
    for run in range(first_run, last_run):
        site, first = masks.run_site[run], wide(masks.word_ptr[run])
        for group in range(group_ptr[site], group_ptr[site + 1]):
            row = row_of_group[group]
            if row and seen[row, 0] != run + 1:
                if trie.counts[HUBS] + MOST_HUBS_OF_A_ROW > len(trie.tag):
                    return -1
                size = masks.word_ptr[run + 1] - first
                for at in range(size):
                    word = bits[row, masks.word[first + at]] & masks.mask[first + at]
                    parts[at] = _hub_of_word(trie, masks, first + at, word, bytes_) if word else 0
                while size > 1:
                    parts[size], size = 0, (size + 1) >> 1
                    for at in range(size):
                        parts[at] = _union(trie, parts[2 * at], parts[2 * at + 1])
                seen[row, 0], seen[row, 1] = run + 1, parts[0]
            if row and seen[row, 1]:
                groups[count], hub_of[count] = group, seen[row, 1]
                count += 1
    return count


@compiled
def _unite_into(hub_of: U32, groups: U32, more: U32, trie: Trie) -> None:
    for at in range(len(groups)):
        hub_of[groups[at]] = _union(trie, wide(hub_of[groups[at]]), wide(more[at]))


@subroutine
def _hub_of_word(trie: Trie, masks: Masks, tag: int, word: np.uint64, bytes_: np.ndarray) -> int:
    mask, first_leaf = masks.mask[tag], wide(masks.first_leaf[tag])
    if not word & (word - ONE):
        return first_leaf + wide(popcount(mask & (word - ONE)))
    hub = _find(trie, tag, word)
    if hub:
        return hub
    count = 0
    for shift in range(0, WORD_LANES, 8):
        rest = byte = word & np.uint64(0xFF) << np.uint64(shift)
        if not byte:
            continue
        is_single = not byte & (byte - ONE)
        hub = first_leaf + wide(popcount(mask & (byte - ONE))) if is_single else _find(trie, tag, byte)
        if not hub:
            hub = _add(trie, tag, byte)
            while rest:
                _link(trie, first_leaf + wide(popcount(mask & ~rest & (rest - ONE))), hub)
                rest &= rest - ONE
        bytes_[count] = hub
        count += 1
    if count > 1:
        hub = _add(trie, tag, word)
        for at in range(count):
            _link(trie, bytes_[at], hub)
    return hub


@subroutine
def _union(trie: Trie, left: int, right: int) -> int:
    if not left or not right:
        return left + right
    pair = np.uint64(left << 32 | right)
    hub = _find(trie, wide(NONE), pair)
    if not hub:
        hub = _add(trie, wide(NONE), pair)
        _link(trie, left, hub)
        _link(trie, right, hub)
    return hub


@subroutine
def _bucket(trie: Trie, tag: int, content: np.uint64) -> int:
    mixed = (content ^ content >> np.uint64(29)) * MIX + np.uint64(tag)
    return wide((mixed ^ mixed >> np.uint64(32)) * MIX >> np.uint64(32)) & (len(trie.buckets) - 1)


@subroutine
def _find(trie: Trie, tag: int, content: np.uint64) -> int:
    hub, first = wide(trie.buckets[_bucket(trie, tag, content)]), trie.counts[FIRST]
    while hub and (trie.content[hub - first] != content or trie.tag[hub - first] != tag):
        hub = wide(trie.in_bucket[hub - first])
    return hub


@subroutine
def _add(trie: Trie, tag: int, content: np.uint64) -> int:
    at, bucket = trie.counts[HUBS], _bucket(trie, tag, content)
    trie.tag[at], trie.content[at], trie.in_bucket[at] = tag, content, trie.buckets[bucket]
    trie.buckets[bucket], trie.counts[HUBS] = trie.counts[FIRST] + at, at + 1
    return trie.counts[FIRST] + at


@subroutine
def _link(trie: Trie, child: int, parent: int) -> None:
    trie.child[trie.counts[EDGES]], trie.parent[trie.counts[EDGES]] = child, parent
    trie.counts[EDGES] += 1
