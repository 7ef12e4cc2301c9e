"""What the mod/ref analysis is given: the call graph, who points to what, and a budget."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dyetrace.kernels.common import I64
from dyetrace.stages.extract.ir import Groups, components, grouped, relation
from dyetrace.stages.extract.pointsto import STACK

from .graph import FlowGraph
from .live_pointers import readable_at_calls


class Budget(NamedTuple):
    major: int  # how many regions, from the start of their order, may take any number of steps
    full_crossings: int  # until they have made this many crossings between them
    most_crossings: int  # from there to here, they cross only into helpers
    minor_work: int  # the steps that any other region may take


class CallFacts(NamedTuple):
    # By object:
    kind: I64
    owner: I64  # the instance whose calls a local variable does not outlive, or -1
    home: I64  # an instance in each run of which the object is made at most once, or -1
    holders: Groups  # the objects that point to it
    mentions: Groups  # the instances that name it
    # By instance:
    entering: Groups  # the links to it
    exposed: Groups  # the objects that its parameters and results point to
    is_entry: np.ndarray  # unseen code may start it
    # By call:
    passed: Groups  # the objects that its arguments and results point to
    readable: Groups  # by way of which its callees can read what other objects held before the call
    # By link:
    call: I64
    caller: I64  # the instance that the call is in
    is_certain: np.ndarray  # the call has no other callee


def call_facts(graph: FlowGraph) -> CallFacts:
    points_to = graph.points_to
    objects, instances, constraints = points_to.objects, points_to.instances, points_to.constraints
    count, (call, callee) = len(instances.function), points_to.links.T
    caller = points_to.caller[call]
    component = components(count, caller, callee)
    is_recursive = np.isin(component, component[caller[component[caller] == component[callee]]])
    kind, instance = objects["kind"].astype(np.int64), objects["instance"].astype(np.int64)
    owner = np.where((kind == STACK) & ~is_recursive[instance], instance, -1)
    home = np.where(objects["is_once"], np.where(kind == STACK, instance, instances.home[instance]), -1)
    runs_once = (
        np.array([function.name == "main" for function in constraints.functions])[instances.function] & ~is_recursive
    )
    local_in = np.where(objects["is_once"], owner, -1)
    owner = np.where((home >= 0) & runs_once[home], home, owner)

    def pointed_to(first: np.ndarray, counts: np.ndarray, within: I64) -> csr_array:
        variables, run = points_to.operands(first, counts, within)
        targets, index = points_to.members(variables)
        return relation(run[index], points_to.object_of(targets), (len(first), len(objects)))

    shapes, calls = constraints.shapes[instances.function], constraints.calls.rows[points_to.call_row]
    is_direct = np.array(
        [not isinstance(each.callee, int) and len(each.targets) == 1 for each in constraints.call_list], bool
    )
    passed = pointed_to(calls["first"], calls["arguments"] + calls["results"], points_to.caller)
    cell, held = points_to.contents()
    is_entry = points_to.is_root.copy()
    is_entry[callee[points_to.spawns()[call]]] = True
    return CallFacts(
        kind=kind,
        owner=owner,
        home=home,
        holders=rows_of(relation(held, points_to.cells["object"][cell], (len(objects), len(objects)))),
        mentions=rows_of(relation(points_to.mentions[:, 1], points_to.mentions[:, 0], (len(objects), count))),
        entering=grouped(callee, np.arange(len(callee)), count),
        exposed=rows_of(pointed_to(shapes["first"], shapes["parameters"] + shapes["results"], np.arange(count))),
        is_entry=is_entry,
        passed=rows_of(passed),
        readable=rows_of(readable_at_calls(graph, passed, local_in)),
        call=call.copy(),
        caller=caller,
        is_certain=is_direct[points_to.call_row[call]],
    )


def rows_of(matrix: csr_array) -> Groups:
    return Groups(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64))
