"""The points-to sets and the call graph of a whole program, found together.

Each round propagates to a fixpoint, and then links the indirect calls to the functions that have reached them. When
none is left to link, it supposes, in this order and only as far as needed, that

1. a call that no function fits goes to those that do not fit;
2. a call through a pointer that is set, but to no known function, hands its arguments to unseen code;
3. such a call goes to the exported functions that fit it and that nothing else calls, as after `dlsym`;
4. unseen code calls each function whose address it may have, and which no call in the program uses;
5. each function that is still not reached is dead code, and is called with memory of its own.
"""

from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import I64, in_parallel, own_threads
from dyetrace.stages.extract.ir import (
    KEPT_BY_LIBRARIES,
    UNBOUNDED,
    Call,
    Program,
    Symbol,
    among,
    distinct,
    ranges,
    reachable,
    record,
    spread,
    starts,
)

from .accesses import cells_of, find_touched
from .andersen import ESCAPED, FEW, GIVEN, IS_LOOSE, OBJECT, STORE_NEW, Problem, propagate, read_set
from .constraints import Constraints
from .contexts import Instances, bindings, instantiate
from .kept import new_escapes
from .receivers import Receivers
from .sets import empty_tables, members_of
from .targets import ANY, FUNCTION, GLOBAL, HEAP, KEPT, OUTSIDE, PRIVATE, WORDS, Cell, Target


class Effort(NamedTuple):
    limit: int  # the size at which a set saturates
    work: int  # the steps that the solver may take for each variable
    believes_casts: bool  # for pointers; data always follows them
    growth: float  # of the program, by clones

    def leads_to(self, other: "Effort") -> bool:
        return (self.believes_casts, self.growth) == (other.believes_casts, other.growth)


# When one runs out of work, the solver goes on with the next. It starts again only to forget casts or clones.
EFFORTS = (
    Effort(4096, 15, True, 3),
    Effort(4096, 40, False, 3),
    Effort(128, 20, False, 3),
    Effort(12, 1 << 30, False, 1.1),
)
_LEAST_VALUES = 150_000  # a smaller program may have as many clones as one of this size
_LEAST_VARIABLES = 1_000_000  # a smaller program may take as many steps as one of this size
_LARGE = 200_000  # values. Such a program seldom gets by with the first effort, so the others start beside it
_NO_ROWS = np.zeros((0, 2), np.int64)


class OutOfRoom(Exception):
    def __init__(self, effort: Effort) -> None:
        self.effort = effort


def solve(program: Program, is_plain: Callable[[Symbol], bool], first: Effort | None = None) -> "PointsTo":
    """Only a function that `is_plain` is linked to the indirect calls that reach it. Others are just listed."""
    constraints = Constraints(program)
    is_library = "main" not in program.exported
    public = {each for symbol in program.exported.values() for each in symbol.definitions if each.is_shown}
    exported = np.array([each in public and (is_library or each.name == "main") for each in constraints.functions])

    @cache
    def attempt(effort: Effort, scale: int = 1) -> PointsTo | Effort:
        """The solution, or the effort with which to start again."""
        try:
            budget = effort.growth * max(constraints.shapes["values"].sum(), _LEAST_VALUES)
            return PointsTo(constraints, instantiate(constraints, exported, budget), is_plain, effort, scale)
        except OutOfRoom as error:
            return attempt(effort, 4 * scale) if error.effort == EFFORTS[-1] else _after(error.effort)

    if not first and constraints.shapes["values"].sum() > _LARGE and own_threads() > 1:
        in_parallel(attempt, [EFFORTS[0], *(after for each, after in pairwise(EFFORTS) if not each.leads_to(after))])
    found: PointsTo | Effort = first or EFFORTS[0]
    while isinstance(found, Effort):
        found = attempt(found)
    attempt.cache_clear()
    return found


def _after(effort: Effort) -> Effort:
    return EFFORTS[EFFORTS.index(effort) + 1]


class PointsTo:
    """A variable is a value of an instance. Objects are ANY, memory from outside for each field, the symbols, the
    allocations of each instance, memory from outside for each operand, and the parts of cells."""

    def __init__(
        self,
        constraints: Constraints,
        instances: Instances,
        is_plain: Callable[[Symbol], bool],
        effort: Effort,
        scale: int,
    ) -> None:
        self.constraints, self.instances, self.symbols = constraints, instances, list(constraints.symbols)
        self.effort = effort
        self.first_variable = GIVEN + 1 + starts(constraints.shapes["values"][instances.function])
        self.call_row, self.caller = spread(constraints.calls.ptr, instances.function)
        self.links = instances.links
        self.is_root = np.zeros(len(instances.function), bool)  # unseen code calls it
        self.is_dead = self.is_root.copy()  # a root that probably nothing calls
        self._is_plain = np.array(list(map(is_plain, self.symbols)), bool)
        self.indirect_calls = np.flatnonzero(constraints.calls.rows["pointer"][self.call_row])
        self._reached = _NO_ROWS  # (indirect call, symbol)
        rows, instance = spread(constraints.accesses.ptr, instances.function)
        self._accesses = constraints.accesses.rows[rows]
        self._accesses["pointer"] += self.first_variable[instance]
        self._start(scale)
        self._receivers = Receivers(self.problem, self.tables, self.symbols)
        self._bind(self.links)
        self._find_call_graph()
        self._mark_sure_cells()
        self.touched = find_touched(self.problem, self.tables, self._accesses)
        if self.tables.counts["full"][0]:
            raise OutOfRoom(self.effort)
        self.cells = self.tables.cells[: self.tables.counts["cells"][0]].view(
            record(" ".join((*Cell._fields, "next", "is_sure", "part")))
        )[:, 0]

    def members(self, variables: I64) -> tuple[I64, I64]:
        """The targets of these variables, and for each the index of its variable."""
        return members_of(self.tables, variables)

    def object_of(self, targets: I64) -> I64:
        return self.tables.targets[targets, 0].astype(np.int64)

    def field_of(self, targets: I64) -> I64:
        return self.tables.targets[targets, Target._fields.index("field")].astype(np.int64)

    def has_saturated(self) -> bool:
        return bool(self.tables.sets["saturation"].any())

    def is_loose(self, fields: np.ndarray) -> np.ndarray:
        return self.tables.targets[fields, IS_LOOSE] != 0

    def contents(self) -> tuple[I64, I64]:
        """Pairs of a cell and an object that a pointer in it may point to."""
        read = read_set(int(self.first_variable[-1]), np.arange(len(self.cells)))
        is_written = ~np.isin(self.objects["kind"][self.cells["object"]], (ANY, PRIVATE))
        targets, cell = self.members(read + is_written)
        return cell, self.object_of(targets)

    def operands(self, first: np.ndarray, counts: np.ndarray, instance: I64) -> tuple[I64, I64]:
        """The variables of these runs of operands, and for each the index of its run."""
        places, index = ranges(first, counts)
        return self.first_variable[instance[index]] + self.constraints.operands[places], index

    def callees(self) -> dict[Call, list[Symbol]]:
        """What each indirect call may reach, in any context."""
        calls = self.constraints.call_list
        found: dict[Call, list[Symbol]] = {
            calls[row]: [] for row in np.unique(self.call_row[self.indirect_calls]).tolist()
        }
        for key in distinct(self.call_row[self._reached[:, 0]] << 32 | self._reached[:, 1]).tolist():
            found[calls[key >> 32]].append(self.symbols[key & 0xFFFFFFFF])
        return found

    def spawns(self) -> np.ndarray:
        """By call: whether its callee may run at any later time."""
        return np.array([call.concurrent for call in self.constraints.call_list], bool)[self.call_row]

    def is_common(self) -> np.ndarray:
        return self.instances.common[self.instances.function] == np.arange(len(self.is_root))

    def _start(self, scale: int) -> None:
        constraints, function, base = self.constraints, self.instances.function, self.first_variable
        fields, variables = len(constraints.field_names), int(base[-1])
        rows, instance = spread(constraints.uses.ptr, function)
        uses = constraints.uses.rows[rows]
        uses["pointer"] += base[instance]
        uses["other"] += base[instance]
        allocated = self._make_objects(fields)
        first_site = self.first_allocation + starts(np.diff(constraints.allocations.ptr)[function])
        uses["amount"] += np.where(uses["kind"] == STORE_NEW, first_site[instance], 0)
        uses = uses[np.argsort(uses["pointer"], kind="stable")]
        self.problem = Problem(
            starts(np.bincount(uses["pointer"], minlength=variables)),
            uses,
            self.objects,
            np.array(constraints.families),
            constraints.structs(),
            fields,
        )
        self.tables = tables = empty_tables(
            variables, scale << (variables + fields + len(self.objects) + 1024).bit_length()
        )
        self._allow(self.effort)
        tables.counts["objects"] = self._first_part
        tables.counts["targets"], tables.counts["cells"] = fields + len(self.objects), 1 + fields
        tables.targets[:fields, 6] = tables.cells[1 : 1 + fields, 5] = np.arange(fields)
        tables.targets[fields : fields + len(self.objects), 0] = np.arange(len(self.objects))
        tables.targets[fields : fields + len(self.objects), 3] = self.objects["size"]
        rows, instance = spread(constraints.addresses.ptr, function)
        addresses = constraints.addresses.rows[rows]
        self.mentions = np.column_stack((instance, self.first_symbol + addresses["symbol"]))  # (instance, object)
        named, read = np.arange(WORDS + 1, fields), read_set(variables, 1 + np.arange(fields))
        holders = np.concatenate((base[instance] + addresses["value"], allocated, read[named]))
        objects = np.concatenate((self.mentions[:, 1], self.first_allocation + np.arange(len(allocated)), 1 + named))
        self._propagate(np.column_stack((read + 1, read)), np.column_stack((holders, fields + objects)))

    def _make_objects(self, fields: int) -> I64:
        """Returns the variable that each allocation defines."""
        self.allocation_row, instance = spread(self.constraints.allocations.ptr, self.instances.function)
        rows = self.constraints.allocations.rows[self.allocation_row]
        self.first_symbol, self.first_allocation = 1 + fields, 1 + fields + len(self.symbols)
        self.first_given = self.first_allocation + len(rows)
        self._first_part = self.first_given + len(self.constraints.operands)
        self.objects = objects = np.zeros(self._first_part + 4 * len(rows), OBJECT)
        objects["kind"], objects["size"], objects["kind"][ANY] = OUTSIDE, UNBOUNDED, ANY
        named, made = (
            objects[self.first_symbol : self.first_allocation],
            objects[self.first_allocation : self.first_given],
        )
        named["kind"] = list(map(_kind, self.symbols))
        named["size"] = [min(each.size or UNBOUNDED, UNBOUNDED) for each in self.symbols]
        named["leading_array"] = [min(each.leading_array, UNBOUNDED) for each in self.symbols]
        made["kind"], made["size"], made["instance"], made["is_once"] = (
            rows["kind"],
            rows["size"],
            instance,
            1 - rows["in_loop"],
        )
        return self.first_variable[instance] + rows["value"]

    def _propagate(self, subsets: np.ndarray, members: np.ndarray = _NO_ROWS) -> None:
        propagate(self.problem, self.tables, subsets.astype(np.int64), members.astype(np.int64))
        counts = self.tables.counts[0]
        if counts["full"] or (counts["queued"] and not self.effort.leads_to(_after(self.effort))):
            raise OutOfRoom(self.effort)
        if counts["queued"]:
            self._allow(_after(self.effort))
            self._propagate(_NO_ROWS)

    def _allow(self, effort: Effort) -> None:
        self.effort, self.tables.counts["limit"] = effort, effort.limit
        self.tables.counts["work"] = effort.work * max(self.first_variable[-1], _LEAST_VARIABLES)

    def _bind(self, links: I64) -> None:
        """A third column gives the symbol that an indirect call has reached."""
        (call, callee, *symbol), operands, base = links.T, self.constraints.operands, self.first_variable
        pairs = []
        for link, outer, inner in bindings(self.constraints, self.call_row[call], self.instances.function[callee]):
            both = np.column_stack(
                (base[self.caller[call[link]]] + operands[outer], base[callee[link]] + operands[inner])
            )
            is_bound = (operands[outer] != 0) & (operands[inner] != 0)
            if symbol:
                is_this = is_bound & (outer == self.constraints.calls.rows["receiver"][self.call_row[call[link]]])
                self._receivers.link(both[is_this], symbol[0][link[is_this]])
                is_bound &= ~is_this
            pairs.append(both[is_bound])
        self._propagate(np.concatenate((pairs[0], pairs[1][:, ::-1])))

    def _add_roots(self, chosen: np.ndarray, kind: int = OUTSIDE) -> None:
        """Their parameters point to memory of this kind. If that is from outside, what they return escapes."""
        roots = np.flatnonzero(chosen[self.instances.function] & self.is_common() & ~self.is_root)
        if not len(roots):
            return
        self.is_root[roots], self.is_dead[roots] = True, kind == PRIVATE
        shapes = self.constraints.shapes[self.instances.function[roots]]
        places, _ = ranges(shapes["first"], shapes["parameters"])
        self.objects["kind"][self.first_given + places] = kind
        parameters, _ = self.operands(shapes["first"], shapes["parameters"], roots)
        given = np.column_stack((parameters, self.problem.fields + self.first_given + places))
        results, _ = self.operands(shapes["first"] + shapes["parameters"], shapes["results"] * (kind == OUTSIDE), roots)
        self._propagate(_escaping(results), given[self.constraints.operands[places] != 0])
        self._settle()

    def _find_call_graph(self) -> None:
        constraints, function = self.constraints, self.instances.function
        is_called = self._among(function[self.links[:, 1]])
        self._add_roots(self.instances.exported | (np.arange(len(is_called)) >= constraints.first_initializer))
        unresolved = self._unresolved()
        calls = constraints.calls.rows[self.call_row[unresolved]]
        self._propagate(_escaping(self.operands(calls["first"], calls["arguments"], self.caller[unresolved])[0]))
        if len(unresolved):
            self._settle()
        self._add_roots(~is_called & constraints.may_be_looked_up(self.call_row[unresolved]))
        used = self._reached[~self.spawns()[self._reached[:, 0]], 1]
        self._add_roots(self._defining(self._handed_out()) & ~self._defining(used))
        is_taken = self._among(constraints.definitions)
        self._add_roots(~is_called & ~is_taken, PRIVATE)
        self._add_roots(~self._among(function[self.links[:, 1]]), PRIVATE)
        live = reachable(len(function), self.caller[self.links[:, 0]], self.links[:, 1], np.flatnonzero(self.is_root))
        self._add_roots(~self._among(function[live]), PRIVATE)
        self.is_dead &= ~is_taken[function]  # a library function may have it, as `signal` does

    def _among(self, functions: I64) -> np.ndarray:
        return np.bincount(functions, minlength=len(self.constraints.functions)) > 0

    def _defining(self, symbols: I64) -> np.ndarray:
        return self._among(self.constraints.definitions[spread(self.constraints.definition_ptr, np.unique(symbols))[0]])

    def _unresolved(self) -> I64:
        """The calls through a pointer that is set, but to no known function."""
        calls, rows = self.indirect_calls, self.call_row[self.indirect_calls]
        pointers = self.first_variable[self.caller[calls]] + self.constraints.calls.rows["pointer"][rows]
        return calls[(self.tables.sets["size"][pointers] > 0) & ~np.isin(rows, self.call_row[self._reached[:, 0]])]

    def _handed_out(self) -> I64:
        """The symbols whose address unseen code may have: it was passed, or lies in a variable or an escaped object."""
        cells = self.tables.cells[: self.tables.counts["cells"][0], 0]
        holders = self.objects[cells]
        exposed = np.flatnonzero((holders["kind"] != HEAP) | (holders["has_escaped"] != 0))
        written = read_set(int(self.first_variable[-1]), exposed) + 1
        held = self.object_of(self.members(np.append(written, ESCAPED))[0])
        return np.append(held[self.objects["kind"][held] == FUNCTION] - self.first_symbol, self._reached[:, 1])

    def _settle(self) -> None:
        while True:
            new = self._new_links(strict=True)
            if not len(new) and len(objects := self._receivers.new_members()):
                self._propagate(_NO_ROWS, objects)
                continue
            if not len(new) and len(kept := new_escapes(self.problem, self.tables)):
                self._propagate(_NO_ROWS, kept)
                continue
            if not len(new) and self.effort.believes_casts and self._believe_casts():
                continue
            if not len(new) and not len(new := self._new_links(strict=False)):
                return
            self.links = np.concatenate((self.links, new[:, :2]))
            self._bind(new)

    def _believe_casts(self) -> bool:
        """Returns whether that gave any set a new member."""
        self._mark_sure_cells()
        has_grown = bool(self.tables.counts["queued"][0])
        self._propagate(_NO_ROWS)
        return has_grown

    def _mark_sure_cells(self) -> None:
        sets = self.tables.sets[self._accesses["pointer"]]
        cells_of(self.problem, self.tables, self._accesses[(sets["size"] <= FEW) & (sets["saturation"] == 0)], True)

    def _new_links(self, strict: bool) -> I64:
        constraints, calls = self.constraints, self.indirect_calls
        if not strict:
            calls = calls[~np.isin(self.call_row[calls], self.call_row[self._reached[:, 0]])]
        targets, index = self.members(
            self.first_variable[self.caller[calls]] + constraints.calls.rows["pointer"][self.call_row[calls]]
        )
        objects = self.object_of(targets)
        is_function = self.objects["kind"][objects] == FUNCTION
        call, symbol = calls[index[is_function]], objects[is_function] - self.first_symbol
        if strict:
            fits = constraints.fits(self.call_row[call], symbol)
            call, symbol = call[fits], symbol[fits]
        new = ~among(call << 32 | symbol, self._reached[:, 0] << 32 | self._reached[:, 1])
        self._reached = np.concatenate((self._reached, np.column_stack((call[new], symbol[new]))))
        new &= self._is_plain[symbol]
        places, index = spread(constraints.definition_ptr, symbol[new])
        call, function = call[new][index], constraints.definitions[places]
        known = among(call << 32 | function, self.links[:, 0] << 32 | self.instances.function[self.links[:, 1]])
        return np.column_stack((call, self.instances.callees(call, function), symbol[new][index]))[~known]


def _kind(symbol: Symbol) -> int:
    if symbol.signature is not None:
        return FUNCTION
    return KEPT if symbol is KEPT_BY_LIBRARIES else GLOBAL if symbol.size else OUTSIDE


def _escaping(variables: I64) -> I64:
    return np.column_stack((variables, np.full(len(variables), ESCAPED)))
