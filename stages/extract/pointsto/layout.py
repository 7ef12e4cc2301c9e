"""The constraints of each function, copied for each of its instances and numbered through the whole program."""

import numpy as np

from dyetrace.kernels.common import I64
from dyetrace.stages.extract.ir import KEPT_BY_LIBRARIES, UNBOUNDED, Records, Symbol, ranges, spread, starts

from .andersen import ANY, FIELD, FIRST_VARIABLE, FUNCTION, GLOBAL, KEPT, OBJECT, OUTSIDE
from .constraints import Constraints, Rows
from .contexts import Instances

_PARTS_PER_ALLOCATION = 4  # a bound on the objects, since an allocation may be stored into any number of cells


class Layout:
    """A variable is a value of an instance, and a call is one in an instance. The objects are, in this order:

    0                  ANY
    1 + f              the memory from outside that the field f may point to
    first_symbol       the global variables and functions
    first_allocation   the allocations of each instance
    first_parameter    by operand of `Constraints`: what a parameter points to, if unseen code calls its function
    first_spare        those that the solver may make parts of
    """

    def __init__(self, constraints: Constraints, instances: Instances) -> None:
        self.constraints, self.instances, self.symbols = constraints, instances, list(constraints.symbols)
        self.first_variable = FIRST_VARIABLE + starts(constraints.shapes["values"][instances.function])  # by instance
        self.variables = int(self.first_variable[-1])
        # By call: its row in `Constraints.calls`, and the instance that it is in.
        self.call_row, self.caller = spread(constraints.calls.ptr, instances.function)
        self.indirect_calls = np.flatnonzero(constraints.calls.rows["pointer"][self.call_row])
        self.fields = np.zeros(len(constraints.field_names), FIELD)
        self.fields["family"], self.fields["struct_type"] = constraints.families, constraints.structs()
        # By allocation: its row in `Constraints.allocations`, and the instance that it is in.
        self.allocation_row, self._allocator = spread(constraints.allocations.ptr, instances.function)
        self.first_symbol = 1 + len(self.fields)
        self.first_allocation = self.first_symbol + len(self.symbols)
        self.first_parameter = self.first_allocation + len(self.allocation_row)
        self.first_spare = self.first_parameter + len(constraints.operands)
        self.objects = self._objects()
        self.uses = self._uses()
        self.accesses, instance = self._of_instances(constraints.accesses)
        self.accesses["pointer"] += self.first_variable[instance]
        addresses, instance = self._of_instances(constraints.addresses)
        self._address_holders = self.first_variable[instance] + addresses["value"]
        self.mentions = np.column_stack((instance, self.first_symbol + addresses["symbol"]))  # (instance, object)

    def start_of(self, objects: I64) -> I64:
        """The target at the start of each object."""
        return len(self.fields) + objects

    def addresses(self) -> I64:
        """Rows of (variable, target), for each variable that takes the address of a symbol or an allocation."""
        values = self.constraints.allocations.rows["value"][self.allocation_row]
        variables = np.append(self._address_holders, self.first_variable[self._allocator] + values)
        objects = np.append(self.mentions[:, 1], np.arange(self.first_allocation, self.first_parameter))
        return np.column_stack((variables, self.start_of(objects)))

    def operands(self, first: np.ndarray, counts: np.ndarray, instance: I64) -> tuple[I64, I64]:
        """The variables of these runs of operands, and for each the index of its run."""
        places, index = ranges(first, counts)
        return self.first_variable[instance[index]] + self.constraints.operands[places], index

    def called_pointers(self, calls: I64) -> I64:
        """The variable through which each of these indirect calls goes."""
        return self.first_variable[self.caller[calls]] + self.constraints.calls.rows["pointer"][self.call_row[calls]]

    def spawns(self) -> np.ndarray:
        """By call: whether its callee may run at any later time."""
        return np.array([call.concurrent for call in self.constraints.call_list], bool)[self.call_row]

    def is_common(self) -> np.ndarray:
        """By instance: whether it is its function's common one, and no clone."""
        return self.instances.common[self.instances.function] == np.arange(len(self.instances.function))

    def _of_instances(self, table: Rows) -> tuple[Records, I64]:
        """A copy of its function's rows for each instance, and for each row its instance."""
        rows, instance = spread(table.ptr, self.instances.function)
        return table.rows.take(rows), instance

    def _uses(self) -> Records:
        uses, instance = self._of_instances(self.constraints.uses)
        allocations = np.diff(self.constraints.allocations.ptr)[self.instances.function]
        uses["pointer"] += self.first_variable[instance]
        uses["other"] += self.first_variable[instance]
        uses["site"] += self.first_allocation + starts(allocations)[instance]
        return uses.take(np.argsort(uses["pointer"], kind="stable"))

    def _objects(self) -> Records:
        rows = self.constraints.allocations.rows[self.allocation_row]
        objects = np.zeros(self.first_spare + _PARTS_PER_ALLOCATION * len(rows), OBJECT)
        objects["kind"], objects["size"], objects["kind"][ANY] = OUTSIDE, UNBOUNDED, ANY
        named = objects[self.first_symbol : self.first_allocation]
        named["kind"] = list(map(_kind, self.symbols))
        named["size"] = [min(each.size or UNBOUNDED, UNBOUNDED) for each in self.symbols]
        named["leading_array"] = [min(each.leading_array, UNBOUNDED) for each in self.symbols]
        allocated = objects[self.first_allocation : self.first_parameter]
        allocated["kind"], allocated["size"] = rows["kind"], rows["size"]
        allocated["instance"], allocated["is_once"] = self._allocator, 1 - rows["in_loop"]
        return objects


def _kind(symbol: Symbol) -> int:
    if symbol.signature is not None:
        return FUNCTION
    return KEPT if symbol is KEPT_BY_LIBRARIES else GLOBAL if symbol.size else OUTSIDE
