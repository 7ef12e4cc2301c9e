"""SSA form for one region in one instance at a time (Cytron et al., TOPLAS 1991).

Phis stand at the iterated dominance frontier of the definitions. The version that reaches a block is that of its
nearest dominator that has one. A definition that does not kill also takes in the version before it.

A *group* is one region in one instance, and a *version* is the node that stands for the region's content.
"""

cimport cython

from dyetrace.kernels.common.containers cimport Vector, as_array
from dyetrace.kernels.common.numbers cimport i32, i64

import numpy as np

from dyetrace.stages.extract.ir import record

from . import local

ctypedef i32 BlockId
ctypedef i32 NodeId

cdef NodeId NOTHING = local.NOTHING


# What an event does to a region
cdef struct Effect:
    BlockId block
    NodeId use  # the node that reads the region, or NOTHING
    NodeId definition  # the node that is written to it, or NOTHING
    i32 kills  # whether nothing of the earlier content is left


cdef Effect blank_effect
EFFECT = record(" ".join(<dict>blank_effect))


# A version counts only while its stamp is that of the present group, so nothing is cleared between groups.
cdef struct BlockVersions:
    i32 phi_stamp
    NodeId phi  # the version at the start of the block
    i32 exit_stamp
    NodeId exit  # the version at its end


def connect_versions(flows, const Effect[::1] effects, const i64[::1] ptr, const i64[::1] entries, NodeId first_node):
    """Group i has effects[ptr[i]:ptr[i + 1]], in order of execution, and starts with the version entries[i].

    Returns the edges as rows, and the group of each new node. Those are numbered from `first_node`.
    """
    cdef Renamer renamer = Renamer(flows, effects, first_node)
    cdef i32 group
    with nogil:
        for group in range(entries.shape[0]):
            renamer.add_group(group, ptr[group], ptr[group + 1], entries[group])
    return as_array(renamer.edges.release(), np.int64).reshape(-1, 2), as_array(renamer.groups.release(), np.int32)


@cython.final
cdef class Renamer:
    cdef const i64[::1] dominator  # by block: its immediate one. A function's first block has itself
    cdef const i64[::1] predecessor_ptr, predecessors, frontier_ptr, frontier
    cdef const Effect[::1] effects
    cdef Vector[BlockVersions] blocks
    cdef NodeId first_node
    cdef Vector[i32] groups  # by new node
    cdef Vector[i64] edges  # the source and the target of each in turn
    # Of the present group:
    cdef i32 stamp  # its number, plus one
    cdef NodeId entry  # the version with which its function starts
    cdef Vector[BlockId] defining  # the blocks that define the region, and behind them those that have a phi

    def __init__(self, flows, const Effect[::1] effects, NodeId first_node):
        self.dominator, self.effects, self.first_node = flows.dominator, effects, first_node
        self.predecessor_ptr, self.predecessors = flows.predecessors
        self.frontier_ptr, self.frontier = flows.frontier
        self.blocks.resize(len(flows.dominator))

    cdef int add_group(self, i32 group, i64 first, i64 end, NodeId entry) except -1 nogil:
        cdef NodeId first_merge = self.first_node + self.groups.size()
        self.stamp, self.entry = group + 1, entry
        self.find_exits(first, end)
        self.place_phis()
        return self.connect_effects(first, end, first_merge)

    cdef int find_exits(self, i64 first, i64 end) except -1 nogil:
        """Also makes a node for each definition that does not kill, in which it merges with the earlier version."""
        cdef i64 index
        cdef Effect effect
        self.defining.clear()
        for index in range(first, end):
            effect = self.effects[index]
            if effect.kills or effect.definition != NOTHING:
                if self.blocks[effect.block].exit_stamp != self.stamp:
                    self.defining.push(effect.block)
                self.set_exit(effect.block, effect.definition if effect.kills else self.new_node())
        return 0

    cdef int place_phis(self) except -1 nogil:
        cdef size_t place = 0, first_join = self.defining.size()
        cdef BlockId block, join
        cdef i64 index
        while place < self.defining.size():
            block = self.defining[place]
            place += 1
            for index in range(self.frontier_ptr[block], self.frontier_ptr[block + 1]):
                join = self.frontier[index]
                if self.blocks[join].phi_stamp != self.stamp:
                    self.blocks[join].phi_stamp = self.stamp
                    self.blocks[join].phi = self.new_node()
                    self.defining.push(join)
        for place in range(first_join, self.defining.size()):
            join = self.defining[place]
            for index in range(self.predecessor_ptr[join], self.predecessor_ptr[join + 1]):
                self.add_edge(self.on_exit(self.predecessors[index]), self.blocks[join].phi)
        return 0

    cdef int connect_effects(self, i64 first, i64 end, NodeId merge) except -1 nogil:
        """`merge` is the first of the nodes that `find_exits` made."""
        cdef NodeId version = NOTHING
        cdef i64 index
        cdef Effect effect
        for index in range(first, end):
            effect = self.effects[index]
            if index == first or effect.block != self.effects[index - 1].block:
                version = self.on_entry(effect.block)
            self.add_edge(version, effect.use)
            if effect.kills:
                version = effect.definition
            elif effect.definition != NOTHING:
                self.add_edge(version, merge)
                self.add_edge(effect.definition, merge)
                version = merge
                merge += 1
        return 0

    cdef NodeId on_entry(self, BlockId block) noexcept nogil:
        if self.blocks[block].phi_stamp == self.stamp:
            return self.blocks[block].phi
        return self.entry if self.dominator[block] == block else self.on_exit(self.dominator[block])

    cdef NodeId on_exit(self, BlockId start) noexcept nogil:
        """The blocks on the way up the dominator tree remember the answer, so that no way is walked twice."""
        cdef BlockId block = start
        cdef BlockVersions *own = &self.blocks[block]
        while own.exit_stamp != self.stamp and own.phi_stamp != self.stamp and self.dominator[block] != block:
            block = self.dominator[block]
            own = &self.blocks[block]
        cdef NodeId version = own.exit if own.exit_stamp == self.stamp else self.on_entry(block)
        while start != block:
            self.set_exit(start, version)
            start = self.dominator[start]
        return version

    cdef inline void set_exit(self, BlockId block, NodeId version) noexcept nogil:
        self.blocks[block].exit_stamp = self.stamp
        self.blocks[block].exit = version

    cdef inline NodeId new_node(self) except -1 nogil:
        self.groups.push(self.stamp - 1)
        return self.first_node + self.groups.size() - 1

    cdef inline int add_edge(self, NodeId source, NodeId target) except -1 nogil:
        if source != NOTHING and target != NOTHING:
            self.edges.push(source)
            self.edges.push(target)
        return 0
