"""A solver for inclusion constraints on pointers (Andersen's analysis), with difference propagation.

A variable is a set of targets, held as the bits of an integer. Each target has a variable for what is written to it
and one for what is read from it, which may be the same.
"""

from collections import deque
from collections.abc import Callable, Hashable, Iterator


def members(bits: int) -> Iterator[int]:
    while bits:
        top = bits.bit_length() - 1
        yield top
        bits ^= 1 << top


class Inclusions:
    def __init__(self) -> None:
        self.sets: list[int] = []
        self._variables: dict[Hashable, int] = {}
        self._supersets: list[set[int]] = []
        self._watchers: list[list[Callable[[int], None]]] = []
        self._fresh: dict[int, int] = {}  # bits that a variable has not passed on yet
        self._queue: deque[int] = deque()

    def variable(self, key: Hashable) -> int:
        if key not in self._variables:
            self._variables[key] = len(self.sets)
            self.sets.append(0)
            self._supersets.append(set())
            self._watchers.append([])
        return self._variables[key]

    def add(self, variable: int, bits: int) -> None:
        if new := bits & ~self.sets[variable]:
            self.sets[variable] |= new
            if variable not in self._fresh:
                self._queue.append(variable)
            self._fresh[variable] = self._fresh.get(variable, 0) | new

    def include(self, subset: int, superset: int) -> None:
        if superset not in self._supersets[subset]:
            self._supersets[subset].add(superset)
            self.add(superset, self.sets[subset])

    def watch(self, variable: int, watcher: Callable[[int], None]) -> None:
        """Call `watcher` once with each target of the variable. All watchers are set before the first `solve`."""
        self._watchers[variable].append(watcher)

    def load(self, pointer: int, result: int, read_from: Callable[[int], int]) -> None:
        self.include(self._through(pointer, "read", lambda to, all_: self.include(read_from(to), all_)), result)

    def store(self, pointer: int, source: int, written_to: Callable[[int], int]) -> None:
        self.include(source, self._through(pointer, "written", lambda to, all_: self.include(all_, written_to(to))))

    def _through(self, pointer: int, role: str, join: Callable[[int, int], None]) -> int:
        """One variable serves all loads through a pointer, and one all stores."""
        known = (role, pointer) in self._variables
        variable = self.variable((role, pointer))
        if not known:
            self.watch(pointer, lambda target: join(target, variable))
        return variable

    def solve(self) -> None:
        while self._queue:
            variable = self._queue.popleft()
            new = self._fresh.pop(variable)
            for watcher in self._watchers[variable]:
                for target in members(new):
                    watcher(target)
            for superset in self._supersets[variable]:
                self.add(superset, new)
