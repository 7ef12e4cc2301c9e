"""Makes the plan of one batch of sources, for one set of sinks.

Where the schedule has an interior, sources and sinks mostly lie between its rows, and a plan takes three passes:

1. In each part, the seeds flow as far as the first kept rows on their way.
2. From there they flow through the schedule, which gives every kept row its whole value.
3. In each part, those values and the seeds flow on to the sinks.

The parts take the first and the last side by side, and their gates join the plan in the order of the parts.
"""

from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import (
    I64,
    SEED,
    U32,
    gather,
    in_parallel,
    progress_part,
    untouched_zeros,
    where_true,
)
from dyetrace.kernels.plan import Plan
from dyetrace.stages.model import Seeds

from .contract import Circuit
from .parts import Marks, Sinks
from .passes import count_into
from .schedule import Schedule
from .sharing import reserve, runs
from .skeleton import Interior
from .values import Values, look_up


class Planner:
    """The sinks are ascending nodes, or None for all."""

    def __init__(self, schedule: Schedule, sinks: U32 | None, threads: int | None = None) -> None:
        self.schedule, self.threads, interior = schedule, threads, schedule.interior
        everywhere = len(schedule.lower if interior is None else interior.parts.row_of), 0, 0
        nodes, self.first_source, first_sink = schedule.ends or everywhere
        start = first_sink if schedule.origin is None else int(np.searchsorted(schedule.origin, first_sink))
        self.sinks = slice(start, start + nodes) if sinks is None else self._own(sinks, first_sink)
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
        bits, circuit = seeds.owners() | np.uint32(SEED), Circuit()
        if schedule.interior is None:
            gate_of = self._through_schedule(nodes, bits, circuit)
            plan, row_of = circuit.to_plan(len(seeds))
            return plan, row_of[gate_of[schedule.lower[self.sinks if by_sink else slice(0)]]]
        with progress_part(0.2):
            inside = _Inside(schedule.interior, nodes, bits, self.threads)
            starts = inside.to_kept_rows(circuit)
        with progress_part(0.5):
            gate_of = self._through_schedule(*starts, circuit)
        with progress_part(0.3):
            return inside.to_sinks(circuit, gather(gate_of, schedule.lower), self.sinks, len(seeds), by_sink)

    def _own(self, nodes: U32, first: int) -> U32:
        """The schedule's numbers for these sources or sinks."""
        origin, nodes = self.schedule.origin, nodes + np.uint32(first)
        return nodes if origin is None else np.searchsorted(origin, nodes).astype(np.uint32)

    def _through_schedule(self, starts: U32, values: U32, circuit: Circuit) -> U32:
        layers = [self.schedule.lower, *([self.schedule.upper] if len(self.schedule.upper) else [])]
        rows = np.concatenate([layer[starts] for layer in layers])
        return circuit.contract(self.schedule.dag, rows, np.tile(values, len(layers)), self.sinks_at)


class _Piece(NamedTuple):
    """What a pass made in a run of parts."""

    parts: slice
    place: U32  # by gate of the run: that of the circuit


class _Inside:
    """One batch's passes over the parts."""

    def __init__(self, interior: Interior, nodes: U32, bits: U32, threads: int | None) -> None:
        self.interior, self.threads, parts = interior, threads, interior.parts
        part, rows = nodes // np.uint32(parts.size), parts.row_of[nodes]
        order = np.argsort(part.astype(np.int64) * parts.size + rows, kind="stable")
        self.seeds = Marks(np.searchsorted(part[order], np.arange(len(parts) + 1)), rows[order], bits[order])
        reserve(8 * len(interior.kept), "the plan of a batch")
        self.arrived = np.zeros(len(interior.kept), np.uint32)  # by kept row

    def to_kept_rows(self, circuit: Circuit) -> tuple[U32, U32]:
        """The kept rows that the seeds come to first, and the gate that arrives at each."""
        none, kept_ptr = np.empty(0, np.uint32), self.interior.kept_ptr
        no_sinks = Sinks(np.zeros_like(self.seeds.ptr), none, 0, none)
        pieces = self._flow(circuit, self.seeds.ptr, untouched_zeros(len(self.arrived)), no_sinks)
        rows = where_true(self.arrived != 0).astype(np.uint32)
        gates = self.arrived[rows]
        for piece in pieces:
            own = gates[slice(*np.searchsorted(rows, kept_ptr[[piece.parts.start, piece.parts.stop]]))]
            own[:] = piece.place[own]
        return rows, gates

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
        pieces = self._flow(circuit, ptr, given, Sinks(ptr, nodes, first, sink_rows))
        plan, row_of = circuit.to_plan(lanes)

        def renumber(piece: _Piece) -> None:
            own = sink_rows[ptr[piece.parts.start] : ptr[piece.parts.stop]]
            look_up(own, row_of.take(piece.place))

        in_parallel(renumber, pieces if by_sink else (), self.threads)
        return plan, sink_rows

    def _flow(self, circuit: Circuit, wanted_ptr: I64, given: U32, sinks: Sinks) -> list[_Piece]:
        """Adds to the circuit the gates of each part p that has something from wanted_ptr[p] to wanted_ptr[p + 1]."""
        interior, wanted = self.interior, np.flatnonzero(np.diff(wanted_ptr))
        kept = Marks(interior.kept_ptr.astype(np.int64), interior.kept, given)

        def flow(run: slice) -> tuple[slice, Values]:
            own, values = wanted[run], Values(interior.parts)
            values.flow(own, self.seeds, kept, self.arrived, sinks)
            return slice(own[0], own[-1] + 1), values

        made = in_parallel(flow, runs(len(wanted), self.threads), self.threads)
        return [_Piece(parts, values.add_to(circuit)) for parts, values in made]
