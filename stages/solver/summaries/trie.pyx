"""The hash-consed trie of hubs, which hubs.py describes."""

cimport cython

from dyetrace.kernels.common.containers cimport HashTable, Vector, as_array
from dyetrace.kernels.common.numbers cimport NONE, i64, popcount, u32, u64

import numpy as np

ctypedef u32 Hub


cdef struct Content:  # of a hub
    u32 mask  # the place in `Masks` of the word that it is a part of; or NONE, where it unites two hubs
    u32 high  # with `low`: its lanes of that word, or the two hubs
    u32 low


cdef struct Word:  # one of `Masks`
    u32 place
    Hub first_leaf
    u64 mask


cdef struct LastJoin:  # of a row of bits
    u32 run  # from 1
    Hub hub


@cython.final
cdef class Trie:
    """New hubs, numbered from `first` on, and the edges into them."""

    cdef Hub first
    cdef HashTable[Content] hubs
    cdef Vector[Hub] child, parent

    def __init__(self, Hub first):
        self.first = first

    def release(self):
        """Returns the number of hubs, and the child and the parent of each edge."""
        return self.hubs.size(), as_array(self.child.release(), np.uint32), as_array(self.parent.release(), np.uint32)

    def join(self, masks, size_t index, const u32[::1] group_ptr, const u32[::1] row_of_group, const u64[:, ::1] bits):
        """Returns the groups that some entry of their site reaches in this slice, and the hub of each."""
        cdef const u32[::1] run_ptr = masks.run_ptr, run_site = masks.run_site, word_ptr = masks.word_ptr
        cdef const u32[::1] column = masks.word, first_leaf = masks.first_leaf
        cdef const u64[::1] mask = masks.mask
        cdef Vector[LastJoin] last
        cdef Vector[u32] groups
        cdef Vector[Hub] parts, hub_of
        cdef Word word
        cdef u32 run, group, row, at
        with nogil:
            last.resize(len(bits))
            for run in range(run_ptr[index], run_ptr[index + 1]):
                for group in range(group_ptr[run_site[run]], group_ptr[run_site[run] + 1]):
                    row = row_of_group[group]
                    if row and last[row].run != run + 1:
                        parts.clear()
                        for at in range(word_ptr[run], word_ptr[run + 1]):
                            word = Word(at, first_leaf[at], mask[at])
                            parts.push(self.of_word(word, bits[row, column[at]] & word.mask))
                        last[row] = LastJoin(run + 1, self.of_parts(parts))
                    if last[row].hub:
                        groups.push(group)
                        hub_of.push(last[row].hub)
        return as_array(groups.release(), np.uint32), as_array(hub_of.release(), np.uint32)

    def unite_into(self, Hub[::1] hub_of, const u32[::1] groups, const Hub[::1] more):
        cdef i64 at
        with nogil:
            for at in range(len(groups)):
                hub_of[groups[at]] = self.of_pair(hub_of[groups[at]], more[at])

    cdef inline Hub of_parts(self, Vector[Hub] &parts) except NONE nogil:
        """Unites neighbours until one is left."""
        cdef size_t at, size = parts.size()
        while size > 1:
            for at in range(0, size, 2):
                parts[at // 2] = self.of_pair(parts[at], parts[at + 1] if at + 1 < size else 0)
            size = (size + 1) // 2
        return parts[0]

    cdef inline Hub of_pair(self, Hub left, Hub right) except NONE nogil:
        if not left or not right:
            return left + right
        cdef Hub new = self.first + self.hubs.size(), hub = self.first + self.hubs.add(Content(NONE, left, right))
        if hub == new:
            self.link(left, hub)
            self.link(right, hub)
        return hub

    cdef inline Hub of_word(self, Word word, u64 lanes) except NONE nogil:
        if not lanes & (lanes - 1):
            return _leaf(word, lanes) if lanes else 0
        cdef u32 found = self.hubs.find(_content(word, lanes))
        if found != NONE:
            return self.first + found
        cdef Hub[8] bytes_
        cdef size_t at, count = 0
        for at in range(8):
            if lanes >> 8 * at & 0xFF:
                bytes_[count] = self.of_byte(word, lanes & <u64>0xFF << 8 * at)
                count += 1
        if count == 1:
            return bytes_[0]
        cdef Hub hub = self.first + self.hubs.add(_content(word, lanes))
        for at in range(count):
            self.link(bytes_[at], hub)
        return hub

    cdef inline Hub of_byte(self, Word word, u64 lanes) except NONE nogil:
        if not lanes & (lanes - 1):
            return _leaf(word, lanes)
        cdef Hub new = self.first + self.hubs.size(), hub = self.first + self.hubs.add(_content(word, lanes))
        while hub == new and lanes:
            self.link(_leaf(word, lanes), hub)
            lanes &= lanes - 1
        return hub

    cdef inline int link(self, Hub child, Hub parent) except -1 nogil:
        self.child.push(child)
        self.parent.push(parent)
        return 0


cdef inline Content _content(Word word, u64 lanes) noexcept nogil:
    return Content(word.place, lanes >> 32, <u32>lanes)


cdef inline Hub _leaf(Word word, u64 lanes) noexcept nogil:
    """That of the lowest of these lanes."""
    return word.first_leaf + popcount(word.mask & ~lanes & (lanes - 1))
