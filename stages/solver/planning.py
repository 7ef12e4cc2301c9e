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

from dyetrace.kernels.common import SEED, U32, compiled
from dyetrace.kernels.plan import Plan
from dyetrace.stages.model import Seeds

from .contract import Circuit, contract
from .digraph import count_into
from .schedule import Schedule
from .skeleton import Interior
from .threads import reserve, side_by_side
from .values import Gates, Marks, number_values


class Planner:
    """The sinks are ascending nodes, or None for all."""

    def __init__(self, schedule: Schedule, sinks: U32 | None, threads: int | None = None) -> None:
        self.schedule, self.threads, interior = schedule, threads, schedule.interior
        everywhere = len(schedule.lower if interior is None else interior.parts.row_of), 0, 0
        nodes, self.first_source, first_sink = schedule.ends or everywhere
        self.sinks = slice(first_sink, first_sink + nodes) if sinks is None else sinks + np.uint32(first_sink)
        self.sinks_at = np.zeros(schedule.dag.rows, np.uint32)
        if interior is None:
            count_into(self.sinks_at, schedule.lower[self.sinks])

    def places(self, seeds: Seeds) -> U32:
        """By source. Those whose places are near reach much the same rows."""
        nodes = seeds.nodes[seeds.ptr[:-1]] + np.uint32(self.first_source)
        return self.schedule.lower[nodes] if self.schedule.interior is None else nodes

    def plan(self, seeds: Seeds, by_sink: bool) -> tuple[Plan, U32]:
        """Also gives the row of the plan that holds each sink, or an empty array unless `by_sink`."""
        schedule, nodes = self.schedule, seeds.nodes + np.uint32(self.first_source)
        bits = seeds.owners() | np.uint32(SEED)
        if schedule.interior is None:
            circuit, gate_of = self._through_schedule(nodes, bits, Circuit.none())
            plan, row_of = circuit.to_plan(len(seeds))
            return plan, row_of[gate_of[schedule.lower[self.sinks if by_sink else slice(0)]]]
        inside = _Inside(schedule.interior, nodes, bits, self.threads)
        circuit, gate_of = self._through_schedule(*inside.to_kept_rows())
        return inside.to_sinks(circuit, gate_of[schedule.lower], self.sinks, len(seeds), by_sink)

    def _through_schedule(self, starts: U32, values: U32, earlier: Circuit) -> tuple[Circuit, U32]:
        layers = [self.schedule.lower, *([self.schedule.upper] if len(self.schedule.upper) else [])]
        rows = np.concatenate([layer[starts] for layer in layers])
        return contract(self.schedule.dag, rows, np.tile(values, len(layers)), self.sinks_at, earlier)


class _Piece(NamedTuple):
    """What a pass made in one part."""

    gates: Gates
    weights: U32
    wanted: U32  # the gates that the next step asks about


class _Inside:
    """One batch's passes over the parts."""

    def __init__(self, interior: Interior, nodes: U32, bits: U32, threads: int | None) -> None:
        self.interior, self.threads, parts = interior, threads, interior.parts
        part, rows = nodes // np.uint32(parts.size), parts.row_of[nodes]
        order = np.lexsort((rows, part))
        self.seeds = Marks(rows[order], bits[order])
        self.seed_ptr = np.searchsorted(part[order], np.arange(len(parts) + 1))

    def to_kept_rows(self) -> tuple[U32, U32, Circuit]:
        """The kept rows that the seeds come to first, the gate that arrives at each, and the circuit of those."""
        kept_ptr = self.interior.kept_ptr

        def flow(index: int) -> tuple[_Piece, U32]:
            kept = self._kept(index)
            values = number_values(self.interior.parts[index], self._seeds(index), kept)
            reached = np.flatnonzero(values.arrived).astype(np.uint32)
            piece = _Piece(values.gates, np.zeros_like(values.origin), values.arrived[reached])
            return piece, reached + kept_ptr[index]

        found = side_by_side(flow, np.flatnonzero(np.diff(self.seed_ptr)).tolist(), self.threads)
        circuit, none = _joined(Circuit.none(), [piece for piece, _ in found]), np.empty(0, np.uint32)
        gates = np.concatenate([none, *(piece.gates.name[piece.wanted] for piece, _ in found)])
        return np.concatenate([none, *(rows for _, rows in found)]), gates, circuit

    def to_sinks(self, circuit: Circuit, given: U32, sinks: U32 | slice, lanes: int, by_sink: bool) -> tuple[Plan, U32]:
        """`given` is the circuit's gate for each kept row."""
        parts = self.interior.parts
        firsts = np.arange(len(parts) + 1, dtype=np.uint32) * np.uint32(parts.size)
        if isinstance(sinks, slice):
            sink_ptr = firsts.clip(sinks.start, sinks.stop).astype(np.int64) - sinks.start
        else:
            sink_ptr = np.searchsorted(sinks, firsts)
        reserve(4 * int(sink_ptr[-1]) * by_sink, f"a row for each of {sink_ptr[-1]:,} sinks")
        sink_rows = np.zeros(sink_ptr[-1] if by_sink else 0, np.uint32)

        def flow(index: int) -> _Piece | None:
            seeds, kept, own = self._seeds(index), self._kept(index, given), slice(*sink_ptr[index : index + 2])
            if not len(seeds.rows) and not kept.values.any():
                return None
            values = number_values(parts[index], seeds, kept)
            rows = parts.row_of[sinks][own] if isinstance(sinks, slice) else parts.row_of[sinks[own]]
            gates, weights = values.of_row.take(rows), np.zeros_like(values.origin)
            count_into(weights, gates)
            if by_sink:
                sink_rows[own] = gates
            return _Piece(values.gates, weights, sink_rows[own])

        pieces = list(filter(None, side_by_side(flow, np.flatnonzero(np.diff(sink_ptr)).tolist(), self.threads)))
        plan, row_of = _joined(circuit, pieces).to_plan(lanes)
        if by_sink:
            side_by_side(lambda each: row_of[each.gates.name].take(each.wanted, out=each.wanted), pieces, self.threads)
        return plan, sink_rows

    def _seeds(self, index: int) -> Marks:
        own = slice(*self.seed_ptr[index : index + 2])
        return Marks(self.seeds.rows[own], self.seeds.values[own])

    def _kept(self, index: int, given: U32 | None = None) -> Marks:
        own = slice(*self.interior.kept_ptr[index : index + 2])
        rows = self.interior.kept[own]
        return Marks(rows, np.zeros(len(rows), np.uint32) if given is None else given[own])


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
