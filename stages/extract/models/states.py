"""The memory in which a library keeps something between its calls: the operand `state` of a model."""

from dyetrace.stages.extract.ir import UNBOUNDED, Address, Allocate, Function, Symbol


class States:
    """Each function has a state of its own, so that two loops over `strtok` do not mix.

    But if some function uses a state that it never begins, then all share that one.
    """

    def __init__(self) -> None:
        self._pointers: dict[tuple[Function, str], int] = {}
        self._begun: set[tuple[Function, str]] = set()
        self._shared: dict[str, Symbol] = {}

    def pointer(self, function: Function, name: str, begins: bool) -> int:
        if begins:
            self._begun.add((function, name))
        if (function, name) not in self._pointers:
            self._pointers[function, name] = function.new_value()
        return self._pointers[function, name]

    def define_pointers(self) -> None:
        """Does so at the start of their functions, for those that were asked for since the last time."""
        for _, name in self._pointers.keys() - self._begun:
            self._shared.setdefault(name, Symbol(name, exported=False, size=UNBOUNDED))
        for (function, name), value in self._pointers.items():
            symbol = self._shared.get(name)
            definition = Address(value, symbol, function.at) if symbol else Allocate(value, UNBOUNDED, name, heap=False)
            function.blocks[0].operations.insert(0, definition)
        self._pointers.clear()
