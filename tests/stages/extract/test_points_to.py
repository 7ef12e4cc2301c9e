"""The compiled points-to solver against the plain one, on seeded random constraints."""

import random
from itertools import count

import numpy as np
import pytest

from dyetrace.kernels.common import Limit, MemoryRefusal, limit_from_now, within_limit
from dyetrace.stages.extract import ir
from dyetrace.stages.extract.pointsto import andersen
from dyetrace.stages.extract.pointsto.andersen import COPY, FIRST_VARIABLE, LOAD, NO_FIELD, OFFSET, STORE, STORE_NEW
from dyetrace.stages.extract.pointsto.reference import Reference

VARIABLES, OBJECTS, SPARE = 30, 9, 6
FAMILIES = [0, 1, 2, 3, 4, 2, 6]  # field 5 has the name and offset of field 2
ENDLESS = 1 << 40
NO_ROWS = np.zeros((0, 2), np.int64)


def table(dtype, rows):
    return ir.records([[row.get(name, 0) for name in dtype.names] for row in rows], dtype)


def solver_of(objects, fields, uses, variables, first_spare):
    use_ptr = ir.starts(np.bincount(uses["pointer"], minlength=variables))
    return andersen.Solver(andersen.Memory(objects, fields, first_spare), uses, use_ptr)


def offset(how, amount, size=0, field=andersen.SAME_FIELD, may_go_back=False):
    return {"kind": OFFSET, "how": how, "amount": amount, "size": size, "field": field, "may_go_back": may_go_back}


class Problem:
    def __init__(self, seed):
        self.pick = pick = random.Random(seed).choice
        kinds = [andersen.GLOBAL, andersen.STACK, andersen.HEAP] * 2
        kinds += [andersen.FUNCTION, andersen.OUTSIDE, andersen.PRIVATE, andersen.KEPT] * (seed % 2)
        objects = [{"kind": andersen.ANY, "size": ir.UNBOUNDED}]
        objects += [{"kind": pick(kinds), "size": pick([16, 48, 96, ir.UNBOUNDED])} for _ in range(1, OBJECTS)]
        self.objects = table(andersen.OBJECT, objects + [{"kind": andersen.OUTSIDE, "size": ir.UNBOUNDED}] * SPARE)
        self.fields = table(andersen.FIELD, [{"family": family} for family in FAMILIES])
        self.uses = np.sort(table(andersen.USE, [self.use() for _ in range(45)]), order="pointer")
        accesses = [{"pointer": self.variable(), "size": 8, "points": pick([0, 1, 1])} for _ in range(15)]
        self.accesses = table(andersen.ACCESS, accesses)
        self.members = [[self.variable(), len(FAMILIES) + pick(range(1, OBJECTS))] for _ in range(14)]
        self.subsets = [[self.variable(), self.variable()] for _ in range(3)]
        self.subsets += [[self.variable(), andersen.ESCAPED]] * (seed % 3 == 0)
        self.solver = solver_of(self.objects, self.fields, self.uses, VARIABLES, OBJECTS)

    def variable(self):
        return self.pick(range(FIRST_VARIABLE, VARIABLES))

    def use(self):
        """An offset leads to a later variable, so that few are in loops."""
        pick, ends = self.pick, [self.variable(), self.variable()]
        field = pick([NO_FIELD, *range(2, len(FAMILIES))])
        use = pick(
            [
                {"kind": COPY},
                *({"kind": kind, "size": pick([8, 8, 16, 4])} for kind in (LOAD, LOAD, STORE, STORE)),
                {"kind": STORE_NEW, "size": 8, "site": pick(range(1, OBJECTS))},
                offset(pick([ir.MEMBER, ir.MEMBER, ir.ARRAY]), pick([0, 8, 16]), pick([8, 32]), field),
                offset(ir.MEMBER, pick([0, 8]), 8, field),
                offset(pick([ir.ELEMENTS, ir.BYTES]), pick([-8, 1, 8, 16])),
                offset(ir.INDEX, pick([1, 16, 16, 24]), may_go_back=pick([False, True])),
            ]
        )
        pointer, other = sorted(ends) if use["kind"] == OFFSET else ends
        return use | {"pointer": pointer, "other": other}

    def propagate(self, subsets, members, limit, work):
        self.solver.allow(limit, work, None)
        self.solver.propagate(subsets, members)
        while self.solver.sets.queued:
            self.solver.allow(limit, work, None)
            self.solver.propagate(NO_ROWS, NO_ROWS)

    def reference(self):
        return Reference(self.solver, self.objects, self.fields, self.uses)

    def sets(self):
        """Those that are not empty. What ESCAPED holds shows in the objects that have escaped."""
        targets, numbers = self.solver.sets.members(np.arange(len(self.solver.sets.saturation())))
        found = {}
        for number, target in zip(numbers.tolist(), targets.tolist(), strict=True):
            assert target not in found.setdefault(number, set())
            found[number].add(target)
        return filled(found)

    def escaped(self):
        return set(np.flatnonzero(self.objects["has_escaped"]).tolist())


def small_problem(seed):
    """A loop of offsets can make thousands of targets, for which the reference takes minutes. Those are drawn again."""
    for drawn in count(seed, 6_000):  # which keeps the seed's remainders
        trial = Problem(drawn)
        trial.solver.allow(ENDLESS, ENDLESS, room=100)
        trial.solver.propagate(np.array(trial.subsets), np.array(trial.members))
        trial.solver.touch(trial.accesses, are_sure=True)
        trial.solver.propagate(NO_ROWS, NO_ROWS)
        if not trial.solver.is_full():
            return Problem(drawn)


def filled(sets):
    return {number: targets for number, targets in sets.items() if targets and number != andersen.ESCAPED}


@pytest.mark.parametrize("seed", range(60))
def test_the_sets_are_those_of_the_reference(seed):
    problem = small_problem(seed)
    problem.propagate(np.array(problem.subsets), np.array(problem.members), ENDLESS, work=20)
    plain = problem.reference()
    plain.solve(problem.subsets, problem.members)
    assert (problem.sets(), problem.escaped()) == (filled(plain.sets), plain.escaped)

    plain.believe(problem.accesses)
    problem.solver.touch(problem.accesses, are_sure=True)
    problem.propagate(NO_ROWS, NO_ROWS, ENDLESS, work=20)
    plain.solve(problem.subsets, problem.members)
    assert (problem.sets(), problem.escaped()) == (filled(plain.sets), plain.escaped)


@pytest.mark.parametrize("limit", [1, 3, 10])
def test_saturated_sets_satisfy_every_rule(limit):
    """They also hold what was passed on before they saturated, so they are a fixpoint but not the least one."""
    saturated = set()
    for seed in range(20):
        problem = small_problem(seed)
        problem.propagate(np.array(problem.subsets), np.array(problem.members), limit, ENDLESS)
        sets, plain = problem.sets(), problem.reference()
        plain.solve(problem.subsets, problem.members + [[number, each] for number in sets for each in sets[number]])
        assert filled(plain.sets) == sets, f"seed {seed}"
        assert plain.escaped <= problem.escaped()
        assert plain.loose <= set(np.flatnonzero(problem.fields["is_loose"]).tolist())
        saturated |= set(problem.solver.sets.saturation().tolist())
    assert saturated >= ({1, 2} if limit < len(FAMILIES) else {1})


MEMBER_AT_16, ARRAY_AT_16 = offset(ir.MEMBER, 16, 8, 2), offset(ir.ARRAY, 16, 32, 2)


@pytest.mark.parametrize(
    ("size", "offsets", "expected"),
    [
        (64, [MEMBER_AT_16], {"at": 16, "end": 24, "field": 2}),
        (16, [MEMBER_AT_16], None),
        (64, [MEMBER_AT_16, offset(ir.BYTES, -16)], {"at": 0, "end": 64, "field": NO_FIELD}),
        (64, [ARRAY_AT_16, offset(ir.ELEMENTS, 8)], {"at": 24, "start": 16, "end": 48}),
        (64, [ARRAY_AT_16, offset(ir.BYTES, 8)], {"at": andersen.VAGUE, "start": 16, "end": 48}),
        (64, [ARRAY_AT_16, offset(ir.ELEMENTS, 8), offset(ir.INDEX, 8)], {"at": 16, "stride": 8, "limit": 48}),
        (96, [offset(ir.INDEX, 24), MEMBER_AT_16], {"at": 16, "end": 24, "stride": 24, "limit": 96}),
        (96, [offset(ir.INDEX, 24), offset(ir.INDEX, 8)], {"at": andersen.VAGUE, "start": 0, "end": 96}),
        (64, [offset(ir.ELEMENTS, 8)] * 3, {"at": 0, "stride": 8, "limit": 64}),
        (64, [offset(ir.INDEX, 0)], {"at": 0, "stride": 0}),
        (ir.UNBOUNDED, [offset(ir.ELEMENTS, 8), offset(ir.INDEX, 1)], {"at": andersen.VAGUE, "start": 8}),
        (ir.UNBOUNDED, [offset(ir.ELEMENTS, 8), offset(ir.INDEX, 1, may_go_back=True)], {"start": 0}),
    ],
)
def test_where_offsets_lead(size, offsets, expected):
    """The reference takes these from the solver."""
    objects = table(andersen.OBJECT, [{"kind": andersen.ANY, "size": 1}, {"kind": andersen.HEAP, "size": size}])
    memory, target = andersen.Memory(objects, table(andersen.FIELD, [{}] * 3), 2), 3 + 1
    for each in offsets:
        target = memory.move(target, dict.fromkeys(andersen.USE.names, 0) | each)
    if expected is None:
        assert target == andersen.NOWHERE
    else:
        assert {name: memory.target_table()[target][name] for name in expected} == expected


def chain(length, room):
    """Each of `length` variables gets each of `length` objects."""
    objects = table(
        andersen.OBJECT, [{"kind": andersen.ANY, "size": 1}] + [{"kind": andersen.HEAP, "size": 8}] * length
    )
    variables = FIRST_VARIABLE + np.arange(length)
    uses = table(andersen.USE, [])
    solver = solver_of(objects, table(andersen.FIELD, [{}] * 2), uses, FIRST_VARIABLE + length, len(objects))
    solver.allow(ENDLESS, ENDLESS, room)
    members = np.column_stack((np.full(length, FIRST_VARIABLE), 3 + np.arange(length)))
    solver.propagate(np.column_stack((variables[:-1], variables[1:])), members)
    return solver


def test_a_solver_stops_when_it_outgrows_its_room():
    stopped, finished = chain(200, room=256), chain(200, room=None)
    assert stopped.is_full() and stopped.sets.queued
    assert not finished.is_full() and finished.sets.sizes(FIRST_VARIABLE + np.arange(200)).tolist() == [200] * 200


def test_the_sets_count_towards_the_memory_limit():
    with within_limit(Limit(20_000_000, limit_from_now(0).base, "the test allows")), pytest.raises(MemoryRefusal):
        chain(5000, room=None)
