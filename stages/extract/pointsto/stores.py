"""Two kinds of store that would otherwise mix all the objects that one pointer may point to, as in
`b->text = realloc(b->text, size)`: that of new memory, and that of what the same place already held."""

from collections import defaultdict

from dyetrace.stages.extract.ir import (
    INDEX,
    Allocate,
    Function,
    Load,
    Move,
    Offset,
    Operation,
    Store,
    operands_of,
    postorder,
)


class Stores:
    def __init__(self, function: Function) -> None:
        operations = function.operations()
        self.of_allocation = _stored_at_once(operations)
        self.allocating = set(self.of_allocation.values())
        self._definitions: dict[int, list[Operation]] = defaultdict(list)
        for each in operations if self.of_allocation else ():
            if isinstance(each, Move | Load | Offset):
                self._definitions[each.result].append(each)

    def new_values(self, store: Store) -> list[int]:
        """The values that a store may put where they were not. Memory in `of_allocation` is not among them."""
        if store not in self.allocating:
            return [store.source]
        origins = [value for value in postorder([store.source], self._copied) if not self._copied(value)]
        return [value for value in origins if value not in self.of_allocation and not self._is_old(value, store)]

    def _copied(self, value: int) -> list[int]:
        """Not through a phi, so each of these is computed before the value, with the same operands."""
        made = self._definitions[value]
        copies = [each.sources[0] for each in made if isinstance(each, Move) and len(each.sources) == 1 and each.points]
        return copies if all(isinstance(each, Move) and len(each.sources) <= 1 for each in made) else []

    def _is_old(self, value: int, store: Store) -> bool:
        match self._definitions[value]:
            case [Load(pointer=pointer)]:
                return self._address(pointer) == self._address(store.pointer)
        return False

    def _address(self, pointer: int) -> tuple:
        match self._definitions[pointer]:
            case [Offset(base=base, how=how, amount=amount, index=index)] if how != INDEX or index:
                return self._address(base), how, amount, index
        return (pointer,)


def _stored_at_once(operations: list[Operation]) -> dict[int, Store]:
    """The allocations whose result is only copied, and then stored once."""
    fresh = [each.result for each in operations if isinstance(each, Allocate) and each.heap]
    users: dict[int, list[Operation]] = defaultdict(list)
    for each in operations if fresh else ():
        for value in operands_of(each):
            users[value].append(each)
    found = {}
    for value in fresh:
        copies = postorder([value], lambda value: [each.result for each in users[value] if isinstance(each, Move)])
        others = [each for copy in copies for each in users[copy] if not isinstance(each, Move)]
        if len(others) == 1 and isinstance(store := others[0], Store) and store.points and store.pointer not in copies:
            found[value] = store
    return found
