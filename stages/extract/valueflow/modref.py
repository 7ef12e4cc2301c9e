"""Interprocedural mod/ref analysis (Banning, POPL 1979), one region at a time.

A call *passes* a region if a chain of pointers leads to it from an argument or a result. An instance *finds* a region
if it names a global variable from which such a chain leads, or if a call that passes the region goes to one that finds
it. What any other instance does to the region, it does only for the calls that have *given* it the region:

    given(f, r)  if f loads from r, or given(g, r) and a call from f to g passes r
    ref(f, r)    if given(f, r) and f finds r, or ref(g, r) and f calls g

So a function that many callers share changes only what each gave it, whatever its callees name. Likewise for stores
(mod), and for certain overwrites (kill) along calls that have no other target. An instance that does not find a
region, and that only the program's calls start, is a *helper* for it.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dyetrace.kernels.common import I64, allocating, subroutine, wide
from dyetrace.stages.extract.ir import Groups, Records, components, grouped, record, relation
from dyetrace.stages.extract.pointsto import ANY, GLOBAL, OUTSIDE, STACK, PointsTo

from .graph import FlowGraph
from .regions import Regions

REF, MOD, KILL = 1, 2, 4
GIVEN = 8  # times an effect: it is on a region that was given
NONE, OF_HELPERS, ALL = range(3)  # the calls that a region crosses

VERDICT = record("crosses is_single is_global has_escaped")
# By object and by instance: the last region, plus one, for which each of these held
_OBJECT_MARKS = record("holds")
_INSTANCE_MARKS = record("finds is_affected effects")


class ModRef(NamedTuple):
    verdicts: Records  # by region. A single region is one piece of memory at run time, so an overwrite kills it
    crossings: I64  # rows of (region, link, effects). Those that a helper has as given are also there times GIVEN


class Budget(NamedTuple):
    major: int  # how many regions, from the start of their order, may take any number of steps
    crossings: int  # until they have made this many between them
    most_crossings: int  # from there to here, they cross only into helpers
    minor_work: int  # the steps that any other region may take


class _Facts(NamedTuple):
    kind: I64  # by object
    owner: I64  # the instance whose calls a local variable does not outlive, or -1
    home: I64  # an instance in each run of which the object is made at most once, or -1
    holders: Groups  # the objects that point to it
    mentions: Groups  # the instances that name it
    entering: Groups  # by instance: the links to it
    exposed: Groups  # by instance: the objects that its parameters and results point to
    passed: Groups  # by call: likewise
    call: I64  # by link
    caller: I64
    is_certain: I64
    is_entry: I64  # by instance: unseen code may start it


def mod_ref(graph: FlowGraph, regions: Regions, order: I64, budget: Budget) -> ModRef:
    points_to = graph.points_to
    owners = relation(np.arange(len(graph.events)), graph.event_instance, (len(graph.events), len(points_to.is_root)))
    users = _rows(regions.loads @ owners), _rows(regions.stores @ owners), _rows(regions.overwrites @ owners)
    verdicts = np.zeros(len(regions), VERDICT)
    marks = np.zeros(len(points_to.objects), _OBJECT_MARKS), np.zeros(len(points_to.is_root), _INSTANCE_MARKS)
    found = _analyze(_facts(points_to), _rows(regions.objects), users, order, budget, verdicts, *marks)
    return ModRef(verdicts, found.reshape(-1, 3))


def _rows(matrix: csr_array) -> Groups:
    return Groups(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64))


def _facts(points_to: PointsTo) -> _Facts:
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
    owner = np.where((home >= 0) & runs_once[home], home, owner)

    def pointed_to(first: np.ndarray, counts: np.ndarray, within: I64) -> Groups:
        variables, run = points_to.operands(first, counts, within)
        targets, index = points_to.members(variables)
        return _rows(relation(run[index], points_to.object_of(targets), (len(first), len(objects))))

    shapes, calls = constraints.shapes[instances.function], constraints.calls.rows[points_to.call_row]
    is_direct = np.array(
        [not isinstance(each.callee, int) and len(each.targets) == 1 for each in constraints.call_list], bool
    )
    cell, held = points_to.contents()
    is_entry = points_to.is_root.astype(np.int64)
    is_entry[callee[points_to.spawns()[call]]] = 1
    return _Facts(
        kind,
        owner,
        home,
        _rows(relation(held, points_to.cells["object"][cell], (len(objects), len(objects)))),
        _rows(relation(points_to.mentions[:, 1], points_to.mentions[:, 0], (len(objects), count))),
        grouped(callee, np.arange(len(callee)), count),
        pointed_to(shapes["first"], shapes["parameters"] + shapes["results"], np.arange(count)),
        pointed_to(calls["first"], calls["arguments"] + calls["results"], points_to.caller),
        call.copy(),
        caller,
        is_direct[points_to.call_row[call]].astype(np.int64),
        is_entry,
    )


@allocating
def _analyze(
    facts: _Facts,
    objects: Groups,
    users: tuple[Groups, Groups, Groups],
    order: I64,
    budget: Budget,
    verdicts: Records,
    of_object: Records,
    of_instance: Records,
) -> I64:
    found = [0][:0]
    queue = np.empty(len(of_object) + 6 * len(of_instance), np.int64)
    for rank in range(len(order)):
        region, verdict = order[rank], verdicts[order[rank]]
        mark, is_major = region + 1, rank < budget.major and len(found) < 3 * budget.most_crossings
        is_afforded, crosses = len(found) < 3 * budget.crossings, ALL
        allowed = 1 << 62 if is_major else budget.minor_work
        reach, work = _mark_holders(facts, objects, region, allowed, queue, of_object, of_instance)
        if reach < 0:
            continue
        first = objects.members[objects.ptr[region]]
        is_one = objects.ptr[region + 1] - objects.ptr[region] == 1
        owner, home = facts.owner[first] if is_one else -1, facts.home[first]
        verdict.is_global, verdict.has_escaped = reach > 0, reach == 2
        verdict.is_single = is_one and (
            facts.kind[first] == GLOBAL
            or owner >= 0
            or (home >= 0 and not reach and not _holds(facts.exposed, home, mark, of_object))
        )
        count = 0
        for effect in range(3 if verdict.is_single else 2):
            for index in range(users[effect].ptr[region], users[effect].ptr[region + 1]):
                effects = (REF, MOD, REF | MOD | KILL)[effect] * (1 if reach == 2 else GIVEN)
                count = _affect(users[effect].members[index], effects, mark, queue, count, of_instance)
        start, front = len(found), 0
        while front < count and work <= allowed:
            callee = queue[front]
            front += 1
            given, always = divmod(wide(of_instance[callee].effects), GIVEN)
            if callee == owner:
                continue
            if always and not is_afforded and work > budget.minor_work:
                crosses, always = OF_HELPERS, 0
            for index in range(facts.entering.ptr[callee], facts.entering.ptr[callee + 1] if given or always else 0):
                link, work = facts.entering.members[index], work + 1
                possible = REF | MOD | KILL * facts.is_certain[link]
                here = given & possible if given and _holds(facts.passed, facts.call[link], mark, of_object) else 0
                if here or always:
                    effects = always & possible
                    count = _affect(facts.caller[link], effects | here * GIVEN, mark, queue, count, of_instance)
                    found.append(region)
                    found.append(link)
                    found.append(effects | here | (0 if facts.is_entry[callee] else here * GIVEN))
        verdict.crosses = crosses if work <= allowed else NONE
        while verdict.crosses == NONE and len(found) > start:
            found.pop()
    result = np.empty(len(found), np.int64)
    for index in range(len(found)):
        result[index] = found[index]
    return result


@subroutine
def _mark_holders(
    facts: _Facts, objects: Groups, region: int, allowed: int, queue: I64, of_object: Records, of_instance: Records
) -> tuple[int, int]:
    """Marks the objects from which pointers lead to the region, and the instances that find it.

    Returns the steps taken, after 0 if none is global, 1 if some are, 2 if any code may get there, or -1 to give up.
    """
    mark, count, front, reach, work = region + 1, 0, 0, 0, 0
    for index in range(objects.ptr[region], objects.ptr[region + 1]):
        queue[count], of_object[objects.members[index]].holds = objects.members[index], mark
        count += 1
    while front < count:
        held = queue[front]
        front += 1
        if facts.kind[held] == ANY or facts.kind[held] == OUTSIDE:
            return 2, work
        for index in range(facts.holders.ptr[held], facts.holders.ptr[held + 1]):
            holder = facts.holders.members[index]
            if of_object[holder].holds != mark:
                queue[count], of_object[holder].holds = holder, mark
                count += 1
        work += 1
        if work > allowed:
            return -1, work
    for place in range(front):
        for index in range(facts.mentions.ptr[queue[place]], facts.mentions.ptr[queue[place] + 1]):
            instance, reach = facts.mentions.members[index], 1
            if of_instance[instance].finds != mark:
                queue[count], of_instance[instance].finds = instance, mark
                count += 1
    while front < count:
        callee = queue[front]
        front, work = front + 1, work + 1
        if work > allowed:
            return -1, work
        for index in range(facts.entering.ptr[callee], facts.entering.ptr[callee + 1]):
            link = facts.entering.members[index]
            caller = facts.caller[link]
            if of_instance[caller].finds != mark and _holds(facts.passed, facts.call[link], mark, of_object):
                queue[count], of_instance[caller].finds = caller, mark
                count += 1
    return reach, work


@subroutine
def _holds(objects: Groups, row: int, mark: int, of_object: Records) -> bool:
    index = objects.ptr[row]
    while index < objects.ptr[row + 1] and of_object[objects.members[index]].holds != mark:
        index += 1
    return index < objects.ptr[row + 1]


@subroutine
def _affect(instance: int, effects: int, mark: int, queue: I64, count: int, of_instance: Records) -> int:
    """Queues the instance if its effects grow, which they do at most six times. Returns the queue's new length."""
    own = of_instance[instance]
    if own.is_affected != mark:
        own.is_affected, own.effects = mark, 0
    if own.finds == mark:
        effects = effects % GIVEN | effects // GIVEN
    if effects & ~own.effects == 0:
        return count
    own.effects |= effects
    queue[count] = instance
    return count + 1
