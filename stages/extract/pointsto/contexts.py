"""Calling contexts by cloning, with a heap object for each allocation in each clone (Nystrom, Kim and Hwu, "Importance
of Heap Specialization in Pointer Analysis", PASTE 2004).

An *instance* is a function in one context. A small function that writes through a pointer or returns one gets an
instance for each call, within the instance of its caller. That keeps apart what constructors, string buffers and
other helpers do for different callers. Every other function has one *common* instance.
"""

from dataclasses import dataclass

import numpy as np

from dyetrace.kernels.common import I64
from dyetrace.stages.extract.ir import Call, Function, Store, postorder, ranges, spread

from .constraints import Constraints

_LARGEST_CLONE = 4096  # in values, with the clones within it


@dataclass(frozen=True)
class Instances:
    """Calls are numbered through all instances, in the order of `Constraints.calls` within each."""

    function: I64
    home: I64  # the common instance in each run of which this one runs at most once, or -1
    common: I64  # by function: its common instance, or -1
    exported: np.ndarray  # by function
    links: I64  # rows of (call, callee's instance), for the direct calls
    spare: I64  # likewise for indirect calls: the clone to use, should the call reach its function

    def callees(self, calls: I64, functions: I64) -> I64:
        """The instance of each of these functions for the indirect call beside it."""
        keys, callees = self.spare[:, 0] << 32 | self.function[self.spare[:, 1]], self.common[functions]
        _, wanted, found = np.intersect1d(calls << 32 | functions, keys, return_indices=True)
        callees[wanted] = self.spare[found, 1]
        return callees


def instantiate(constraints: Constraints, exported: np.ndarray, budget: float) -> Instances:
    """`exported` marks the functions that unseen code may call. The `budget` is for the values of all instances."""
    calls, targets = constraints.calls, constraints.targets
    needed = exported | (np.bincount(targets, minlength=len(exported)) == 0)
    needed[constraints.definitions] = True
    cloned = _choose(constraints, needed, budget)
    needed[targets[~cloned]] = True
    level = np.flatnonzero(needed)
    common = np.where(needed, np.cumsum(needed) - 1, -1)
    home = np.arange(len(level))
    functions, homes, links, spare = [], [], [], []
    instances, first_call = len(level), 0
    while len(level):
        functions.append(level)
        homes.append(home)
        rows, caller = spread(calls.ptr, level)
        edges, call = spread(constraints.target_ptr, rows)
        new = cloned[edges]
        callee = np.where(new, instances + np.cumsum(new) - 1, common[targets[edges]])
        pairs, is_direct = np.column_stack((first_call + call, callee)), calls.rows["pointer"][rows[call]] == 0
        links.append(pairs[is_direct])
        spare.append(pairs[new & ~is_direct])
        level, home = targets[edges[new]], np.where(calls.rows["in_loop"][rows], -1, home[caller])[call[new]]
        instances, first_call = instances + len(level), first_call + len(rows)
    function = np.concatenate(functions)
    return Instances(function, np.concatenate(homes), common, exported, np.concatenate(links), np.concatenate(spare))


def _choose(constraints: Constraints, needed: np.ndarray, budget: float) -> np.ndarray:
    """Marks the pairs of call and target that get a clone: as many as the budget allows, the smallest first.

    A function that only its callbacks make too large, as a list's comparator may, is cloned without them.
    """
    count, targets = len(constraints.functions), constraints.targets
    edge_ptr = constraints.target_ptr[constraints.calls.ptr]
    callees = [each.tolist() for each in np.split(targets, edge_ptr[1:-1])]
    order = postorder(list(range(count)), callees.__getitem__)
    caller, rank = np.repeat(np.arange(count), np.diff(edge_ptr)), np.argsort(order)
    eligible = rank[targets] < rank[caller]  # a call that closes a cycle goes to the common instance
    is_direct = np.repeat(constraints.calls.rows["pointer"] == 0, np.diff(constraints.target_ptr))
    direct, indirect = (
        [each.tolist() for each in np.split(targets[chosen], np.searchsorted(caller[chosen], np.arange(1, count)))]
        for chosen in (eligible & is_direct, eligible & ~is_direct)
    )
    own, gains = constraints.shapes["values"].tolist(), list(map(_depends_on_context, constraints.functions))
    largest = _LARGEST_CLONE
    while True:
        size, is_small, keeps_callbacks = own.copy(), [False] * count, [True] * count
        for function in order:
            size[function] += sum(size[callee] for callee in direct[function] if is_small[callee])
            is_small[function] = gains[function] and size[function] <= largest
            callbacks = sum(size[callee] for callee in indirect[function] if is_small[callee])
            keeps_callbacks[function] = not is_small[function] or size[function] + callbacks <= largest
            size[function] += callbacks * keeps_callbacks[function]
        cloned = eligible & np.array(is_small)[targets] & (is_direct | np.array(keeps_callbacks)[caller])
        common = needed.copy()
        common[targets[~cloned]] = True
        if np.array(size)[common].sum() <= budget or not largest:
            return cloned
        largest = largest * 2 // 3


def _depends_on_context(function: Function) -> bool:
    if function.synthetic:
        return False
    if function.variadic:  # one that is given only a format logs, and has too many callers
        return function.returns_pointer or any(parameter.points for parameter in function.parameters[:-2])
    writes = any(isinstance(each, Store | Call) for each in function.operations())
    return function.returns_pointer or (writes and any(parameter.points for parameter in function.parameters))


def bindings(constraints: Constraints, rows: I64, functions: I64) -> tuple[tuple[I64, I64, I64], tuple[I64, I64, I64]]:
    """Pairs the operands of each of these calls with those of its callee: arguments with parameters, and results with
    what is returned. Each of the two is (index of the call in `rows`, its operand, the callee's operand)."""
    call, callee = constraints.calls.rows[rows], constraints.shapes[functions]
    passed = np.where(callee["is_variadic"], call["arguments"], np.minimum(call["arguments"], callee["parameters"]))
    position, link = ranges(np.zeros(len(rows), np.int64), passed)
    inward = (
        link,
        call["first"][link] + position,
        callee["first"][link] + np.minimum(position, callee["parameters"][link] - 1),
    )
    position, link = ranges(np.zeros(len(rows), np.int64), np.minimum(call["results"], callee["results"]))
    return inward, (
        link,
        (call["first"] + call["arguments"])[link] + position,
        (callee["first"] + callee["parameters"])[link] + position,
    )
