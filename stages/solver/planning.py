"""Makes the plan of one batch of sources, for one set of sinks.

Where the schedule has an interior, sources and sinks mostly lie between its rows, and a plan takes three passes:

1. In each part, the seeds flow as far as the first kept rows on their way.
2. From there they flow through the schedule, which gives every kept row its whole value.
3. In each part, those values and the seeds flow on to the sinks.

The parts take the first and the last side by side, and their gates join the plan in the order of the parts.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import (
    I64,
    SEED,
    U32,
    compiled,
    gather,
    in_parallel,
    progress_part,
    untouched_zeros,
    where_true,
    wide,
)
from dyetrace.kernels.plan import Plan
from dyetrace.stages.model import Seeds

from .contract import Circuit, contract
from .digraph import count_into
from .parts import Columns, part_of
from .schedule import Schedule
from .sharing import reserve, runs
from .skeleton import Interior
from .values import Gates, Marks, Values, number_values


class Planner:
    """The sinks are ascending nodes, or None for all."""

    def __init__(self, schedule: Schedule, sinks: U32 | None, threads: int | None = None) -> None:
        self.schedule, self.threads, interior = schedule, threads, schedule.interior
        everywhere = len(schedule.lower if interior is None else interior.parts.row_of), 0, 0
        nodes, self.first_source, first_sink = schedule.ends or everywhere
        self.sinks = slice(first_sink, first_sink + nodes) if sinks is None else self._own(sinks, first_sink)
        reserve(4 * schedule.dag.rows * (interior is None), "counting the sinks of each row")
        self.sinks_at = np.zeros(schedule.dag.rows, np.uint32)
        if interior is None:
            count_into(self.sinks_at, schedule.lower[self.sinks])

    def places(self, seeds: Seeds) -> U32:
        """By source. Those whose places are near reach much the same rows."""
        nodes = self._own(seeds.nodes[seeds.ptr[:-1]], self.first_source)
        return self.schedule.lower[nodes] if self.schedule.interior is None else nodes

    def plan(self, seeds: Seeds, by_sink: bool) -> tuple[Plan, U32]:
        """Also gives the row of the plan that holds each sink, or an empty array unless `by_sink`."""
        schedule, nodes = self.schedule, self._own(seeds.nodes, self.first_source)
        bits = seeds.owners() | np.uint32(SEED)
        if schedule.interior is None:
            circuit, gate_of = self._through_schedule(nodes, bits, Circuit.none())
            plan, row_of = circuit.to_plan(len(seeds))
            return plan, row_of[gate_of[schedule.lower[self.sinks if by_sink else slice(0)]]]
        with progress_part(0.2):
            inside = _Inside(schedule.interior, nodes, bits, self.threads)
            starts = inside.to_kept_rows()
        with progress_part(0.5):
            circuit, gate_of = self._through_schedule(*starts)
        with progress_part(0.3):
            return inside.to_sinks(circuit, gather(gate_of, schedule.lower), self.sinks, len(seeds), by_sink)

    def _own(self, nodes: U32, first: int) -> U32:
        """The schedule's numbers for these sources or sinks."""
        origin = self.schedule.origin
        return (nodes if origin is None else np.searchsorted(origin, nodes).astype(np.uint32)) + np.uint32(first)

    def _through_schedule(self, starts: U32, values: U32, earlier: Circuit) -> tuple[Circuit, U32]:
        layers = [self.schedule.lower, *([self.schedule.upper] if len(self.schedule.upper) else [])]
        rows = np.concatenate([layer[starts] for layer in layers])
        return contract(self.schedule.dag, rows, np.tile(values, len(layers)), self.sinks_at, earlier)


class _Piece(NamedTuple):
    """What a pass made in a run of parts."""

    gates: Gates
    weights: U32
    parts: slice


class _Sinks(NamedTuple):
    """Part p has the sinks from ptr[p] to ptr[p + 1]. Sink s is nodes[s], or `first + s` if none is listed."""

    ptr: I64
    nodes: U32
    first: int
    gate: U32  # by sink; empty if that is not wanted


class _Inside:
    """One batch's passes over the parts."""

    def __init__(self, interior: Interior, nodes: U32, bits: U32, threads: int | None) -> None:
        self.interior, self.threads, parts = interior, threads, interior.parts
        part, rows = nodes // np.uint32(parts.size), parts.row_of[nodes]
        order = np.argsort(part.astype(np.int64) * parts.size + rows, kind="stable")
        self.seeds = Marks(rows[order], bits[order])
        self.seed_ptr = np.searchsorted(part[order], np.arange(len(parts) + 1))
        reserve(8 * len(interior.kept), "the plan of a batch")
        self.arrived = np.zeros(len(interior.kept), np.uint32)  # by kept row

    def to_kept_rows(self) -> tuple[U32, U32, Circuit]:
        """The kept rows that the seeds come to first, the gate that arrives at each, and the circuit of those."""
        none, kept_ptr = np.empty(0, np.uint32), self.interior.kept_ptr
        no_sinks = _Sinks(np.zeros_like(self.seed_ptr), none, 0, none)
        pieces = self._flow(self.seed_ptr, untouched_zeros(len(self.arrived)), no_sinks)
        circuit, rows = _joined(Circuit.none(), pieces), where_true(self.arrived != 0).astype(np.uint32)
        gates = self.arrived[rows]
        for piece in pieces:
            own = gates[slice(*np.searchsorted(rows, kept_ptr[[piece.parts.start, piece.parts.stop]]))]
            own[:] = piece.gates.name[own]
        return rows, gates, circuit

    def to_sinks(self, circuit: Circuit, given: U32, sinks: U32 | slice, lanes: int, by_sink: bool) -> tuple[Plan, U32]:
        """`given` is the circuit's gate for each kept row."""
        parts = self.interior.parts
        firsts = np.arange(len(parts) + 1) * parts.size
        if isinstance(sinks, slice):
            ptr, nodes, first = firsts.clip(sinks.start, sinks.stop) - sinks.start, given[:0], sinks.start
        else:
            ptr, nodes, first = np.searchsorted(sinks, firsts.astype(np.uint32)), sinks, 0
        reserve(4 * int(ptr[-1]) * by_sink, f"a row for each of {ptr[-1]:,} sinks")
        sink_rows = np.zeros(ptr[-1] * by_sink, np.uint32)
        pieces = self._flow(ptr, given, _Sinks(ptr, nodes, first, sink_rows))
        plan, row_of = _joined(circuit, pieces).to_plan(lanes)

        def renumber(piece: _Piece) -> None:
            own = sink_rows[ptr[piece.parts.start] : ptr[piece.parts.stop]]
            _look_up(own, row_of.take(piece.gates.name))

        in_parallel(renumber, pieces if by_sink else (), self.threads)
        return plan, sink_rows

    def _flow(self, wanted_ptr: I64, given: U32, sinks: _Sinks) -> list[_Piece]:
        """Passes each part p that has something between wanted_ptr[p] and wanted_ptr[p + 1]."""
        interior, wanted = self.interior, np.flatnonzero(np.diff(wanted_ptr))
        parts, kept = interior.parts, Marks(interior.kept, given)
        most_inputs = np.diff(parts.edge_ptr) + np.diff(self.seed_ptr)

        def flow(run: slice) -> _Piece:
            own = wanted[run]
            most_gates = len(own) * parts.size + 2
            ptr, name, origin, weights, marks = untouched_zeros(5 * most_gates).reshape(5, -1)
            gates = Gates(ptr, untouched_zeros(int(most_inputs[own].sum())), name)
            values = Values(gates, origin, np.empty(parts.size, np.uint32), self.arrived)
            count = _flow(
                parts.columns, own, self.seeds, self.seed_ptr, kept, interior.kept_ptr, sinks, values, weights, marks
            )
            gates = Gates(ptr[: count + 1].copy(), gates.inputs[: ptr[count]].copy(), name[:count].copy())
            return _Piece(gates, weights[:count].copy(), slice(own[0], own[-1] + 1))

        return in_parallel(flow, runs(len(wanted), self.threads), self.threads)


@compiled
def _flow(
    columns: Columns,
    parts: I64,
    seeds: Marks,
    seed_ptr: I64,
    kept: Marks,
    kept_ptr: U32,
    sinks: _Sinks,
    values: Values,
    weights: U32,
    marks: U32,
) -> int:
    """Numbers the values of these parts in one circuit, and weighs its gates by their sinks. Returns their number."""
    gates, of_row = wide(1), values.of_row
    for index in parts:
        first, last, start, stop = seed_ptr[index], seed_ptr[index + 1], kept_ptr[index], kept_ptr[index + 1]
        is_reached = first < last
        for given in kept.values[start:stop]:
            is_reached |= given != 0
        if not is_reached:
            continue
        own_seeds = Marks(seeds.rows[first:last], seeds.values[first:last])
        own_kept = Marks(kept.rows[start:stop], kept.values[start:stop])
        own_values = Values(values.gates, values.origin, of_row, values.arrived[start:stop])
        gates = number_values(part_of(columns, index), own_seeds, own_kept, own_values, gates, marks)
        for sink in range(np.uint64(sinks.ptr[index]), np.uint64(sinks.ptr[index + 1])):
            node = np.uint64(sinks.nodes[sink]) if len(sinks.nodes) else np.uint64(sinks.first) + sink
            gate = of_row[columns.row_of[node]]
            weights[gate] += 1
            if len(sinks.gate):
                sinks.gate[sink] = gate
    return gates


@compiled
def _look_up(places: U32, values: U32) -> None:
    for at in range(len(places)):
        places[at] = values[places[at]]


def _joined(circuit: Circuit, pieces: Sequence[_Piece]) -> Circuit:
    """Adds the gates that have no name. After this, every gate of a piece is named for its place in the circuit."""
    gates = len(circuit.weights)
    more = sum(len(each.weights) for each in pieces), sum(len(each.gates.inputs) for each in pieces)
    reserve(12 * (gates + more[0]) + 4 * (len(circuit.inputs) + more[1]), "the plan of a batch")
    circuit = circuit.with_room(*more)
    for piece in pieces:
        gates = _append(circuit, gates, piece.gates, piece.weights)
    return circuit.first(gates)


@compiled
def _append(circuit: Circuit, gates: int, own: Gates, own_weights: U32) -> int:
    (ptr, inputs, weights), name = circuit, own.name
    for gate in range(1, len(name)):
        if not name[gate]:
            end = ptr[gates]
            for index in range(own.ptr[gate], own.ptr[gate + 1]):
                given = own.inputs[index]
                inputs[end] = name[given] if given < SEED else given
                end += 1
            name[gate], ptr[gates + 1], weights[gates] = gates, end, 0
            gates += 1
        weights[name[gate]] += own_weights[gate]
    return gates
