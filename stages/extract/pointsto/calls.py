"""Builds the call graph on the fly: an indirect call is linked to each function that reaches its pointer.

pts(parameter) ⊇ pts(argument)  and  pts(result) ⊇ pts(returned)    for each link
"""

from collections.abc import Callable

import numpy as np

from dyetrace.kernels.common import I64
from dyetrace.stages.extract.ir import Symbol, among, spread

from .andersen import FUNCTION
from .contexts import bindings
from .kept import new_escapes
from .receivers import Receivers
from .solution import PointsTo


class CallLinker:
    def __init__(self, points_to: PointsTo, is_plain: Callable[[Symbol], bool]) -> None:
        """Links the direct calls. Later only a function that `is_plain` is linked; others are just listed."""
        self.points_to = points_to
        self._is_plain = np.array(list(map(is_plain, points_to.symbols)), bool)
        self._receivers = Receivers(points_to)
        self._bind(*points_to.links.T)

    def settle(self) -> None:
        """Goes on until no rule adds anything. A rule is tried only when the surer ones before it are exhausted."""
        while (
            self._link_fitting()
            or self._add_members(self._receivers.new_members())
            or self._add_members(new_escapes(self.points_to))
            or self._follow_casts()
            or self._link_unfitting()
        ):
            pass

    def _link_fitting(self) -> bool:
        points_to = self.points_to
        call, symbol = self._functions_at(points_to.indirect_calls)
        fits = points_to.constraints.fits(points_to.call_row[call], symbol)
        return self._link(call[fits], symbol[fits])

    def _link_unfitting(self) -> bool:
        """A call that no function fits goes to those whose parameters do not fit it."""
        return self._link(*self._functions_at(self.points_to.without_callee()))

    def _add_members(self, members: I64) -> bool:
        if len(members):
            self.points_to.propagate(members=members)
        return bool(len(members))

    def _follow_casts(self) -> bool:
        if not self.points_to.effort.believes_casts:
            return False
        self.points_to.believe_casts()
        has_grown = bool(self.points_to.solver.sets.queued)
        self.points_to.propagate()
        return has_grown

    def _functions_at(self, calls: I64) -> tuple[I64, I64]:
        """Pairs of one of these indirect calls, and the symbol of a function that its pointer may point to."""
        points_to = self.points_to
        targets, index = points_to.members(points_to.called_pointers(calls))
        objects = points_to.object_of(targets)
        is_function = points_to.objects["kind"][objects] == FUNCTION
        return calls[index[is_function]], objects[is_function] - points_to.first_symbol

    def _link(self, call: I64, symbol: I64) -> bool:
        """Records that each call reaches the symbol beside it. Returns whether that made a new link."""
        points_to, constraints, instances = self.points_to, self.points_to.constraints, self.points_to.instances
        links, reached = points_to.links, points_to.reached
        is_new = ~among(call << 32 | symbol, reached[:, 0] << 32 | reached[:, 1])
        points_to.reached = np.concatenate((reached, np.column_stack((call, symbol))[is_new]))
        chosen = np.flatnonzero(is_new & self._is_plain[symbol])
        places, index = spread(constraints.definition_ptr, symbol[chosen])
        call, symbol, function = call[chosen[index]], symbol[chosen[index]], constraints.definitions[places]
        is_new = ~among(call << 32 | function, links[:, 0] << 32 | instances.function[links[:, 1]])
        if not is_new.any():
            return False
        new = np.column_stack((call, instances.callees(call, function)))[is_new]
        points_to.links = np.concatenate((links, new))
        self._bind(new[:, 0], new[:, 1], symbol[is_new])
        return True

    def _bind(self, call: I64, callee: I64, symbol: I64 | None = None) -> None:
        """For indirect calls, `symbol` is what each has reached. Their `this` is left to `Receivers`."""
        points_to, constraints = self.points_to, self.points_to.constraints
        operands, base, rows = constraints.operands, points_to.first_variable, points_to.call_row[call]
        pairs = []
        for link, outer, inner in bindings(constraints, rows, points_to.instances.function[callee]):
            both = np.column_stack(
                (base[points_to.caller[call[link]]] + operands[outer], base[callee[link]] + operands[inner])
            )
            is_bound = (operands[outer] != 0) & (operands[inner] != 0)
            if symbol is not None:
                is_this = is_bound & (outer == constraints.calls.rows["receiver"][rows[link]])
                self._receivers.link(both[is_this], symbol[link[is_this]])
                is_bound &= ~is_this
            pairs.append(both[is_bound])
        arguments, results = pairs
        points_to.propagate(np.concatenate((arguments, results[:, ::-1])))
