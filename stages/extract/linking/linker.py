"""Chooses files as a static linker does from an archive: a file joins a program if it defines a name that is lacking.

A compilation database has no link commands. So of *rivals*, which are files that define one name, it takes the one
that the build puts nearest to the program. Equally near rivals each give a program of their own.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence, Set
from itertools import accumulate
from typing import NamedTuple

from dyetrace.stages.extract.ir import Outline

MAIN = "main"
_MOST_COMBINATIONS = 8  # past this, each rival is still in some program, but not with every rival of another name


class Object(NamedTuple):
    file: str
    outputs: list[str]  # where the build puts it, or else where its source is
    outline: Outline


class Linker:
    """Files are known by their index. The file of a `main` is never drawn into another program."""

    def __init__(self, objects: Sequence[Object]) -> None:
        self.outlines = [each.outline for each in objects]
        self._places = [{place for output in each.outputs for place in _prefixes(output)} for each in objects]
        self._strong: dict[str, list[int]] = defaultdict(list)
        self._weak: dict[str, list[int]] = defaultdict(list)
        self.rivals: list[set[int]] = [set() for _ in objects]
        self.mains = [file for file, outline in enumerate(self.outlines) if MAIN in outline.strong]
        self._of_mains = set().union(*(self._places[file] for file in self.mains))
        definers: dict[str, list[int]] = defaultdict(list)
        for file, outline in enumerate(self.outlines):
            for name in outline.strong:
                definers[name].append(file)
            for index, names in ((self._strong, outline.strong), (self._weak, outline.weak)):
                for name in names if MAIN not in outline.strong else ():
                    index[name].append(file)
        for files in set(map(tuple, definers.values())):
            for file in files:
                self.rivals[file].update(set(files) - {file})

    def programs(
        self, base: list[int], required: Collection[int] = (), unused: Set[int] = frozenset()
    ) -> list[list[int]]:
        """Programs that all have `base`. Some have each `required` file, and each `unused` one that could serve."""
        found = self._link(base, set())
        while left := {*required, *unused}.difference(*found):
            if not (more := [files for files in self._link(base, left) if not left.isdisjoint(files)]):
                break
            found += more
        for group in self._without_rivalry(sorted(set(required).difference(*found))):
            found += self._link(base + group, set())
        sets = list(map(set, found))
        return [files for files, own in zip(found, sets, strict=True) if files and not any(own < it for it in sets)]

    def _link(self, base: list[int], preferred: Set[int]) -> list[list[int]]:
        found: list[list[int]] = []
        pending = [list(base)]
        while pending:
            files = pending.pop()
            while candidates := self._add_certain(files):
                first, *others = self._nearest(candidates, base, files, preferred)
                room = max(_MOST_COMBINATIONS - 1 - len(found) - len(pending), 0)
                pending += [[*files, other] for other in others[:room] if other in self.rivals[first]]
                files.append(first)
            found.append(files)
        return found

    def _add_certain(self, files: list[int]) -> list[int]:
        """Adds the files that alone define a lacking name. Returns those that define one which is still lacking."""
        strong = {name for file in files for name in self.outlines[file].strong}
        open_names: dict[str, None] = {}
        for file in files:  # which grows meanwhile
            for name in (*self.outlines[file].undefined, *self.outlines[file].weak):
                if name not in strong and len(self._strong.get(name, ())) == 1:
                    (definer,) = self._strong[name]
                    files.append(definer)
                    strong.update(self.outlines[definer].strong)
                elif name not in strong:
                    open_names[name] = None
        lacking = [name for name in open_names if name not in strong]
        weak = {name for file in files for name in self.outlines[file].weak}
        choices = [self._strong.get(name) for name in lacking]
        choices += [self._weak.get(name) for name in lacking if name not in weak]
        return next(filter(None, choices), [])

    def _nearest(self, candidates: list[int], base: list[int], files: list[int], preferred: Set[int]) -> list[int]:
        """Nearest to the program's first file, then farthest from any other `main`, then nearest to its other files."""
        near = [self._places[base[0]], self._of_mains, set().union(*(self._places[file] for file in files))]

        def rank(file: int) -> tuple[int, ...]:
            own, any_main, others = (max(map(len, self._places[file] & places), default=0) for places in near)
            return self.rivals[file].isdisjoint(files), file in preferred, own, -any_main, others

        best = max(map(rank, candidates))
        return [file for file in candidates if rank(file) == best]

    def _without_rivalry(self, files: Iterable[int]) -> list[list[int]]:
        groups: list[list[int]] = []
        for file in files:
            if (group := next((each for each in groups if self.rivals[file].isdisjoint(each)), None)) is None:
                groups.append(group := [])
            group.append(file)
        return groups


def _prefixes(path: str) -> Iterable[tuple[str, ...]]:
    """Builds name a file's target in its path: `app.dir/x.o` (CMake), `app.p/x.o` (Meson), `app-x.o` (automake)."""
    return accumulate((word,) for word in re.split(r"[/._-]+", path))
