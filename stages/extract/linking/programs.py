"""Divides the files of a build into programs, so that no flow leads from one into another.

If no name has two definitions, all files are one program. Otherwise each `main` has the files that it links with, and
of those that it shares only the code that it can reach, as after `--gc-sections`. The code that no `main` reaches, and
the entries of a library, are the *rest*, which is a program too. So every function is analysed at least once.
"""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from dyetrace.stages.extract.ir import Outline

from .linker import Linker, Object

REST = "the rest"
_AT_START = ("llvm.global_ctors", "llvm.global_dtors", "llvm.used", "llvm.compiler.used")
_LOADERS = ("dlopen", "dlsym", "lt_dlopen", "lt_dlopenext", "g_module_open", "LoadLibraryA", "LoadLibraryW")

Symbols = dict[int, set[int]]  # by file


class Linked(NamedTuple):
    name: str
    kept: Symbols
    entries: list[str]  # the functions that are called from outside in this program


def find_programs(objects: Sequence[Object], is_entry: Callable[[str], bool]) -> list[Linked]:
    """None, if all files are one program."""
    linker = Linker(objects)
    if not any(linker.rivals):
        return []
    outlines = linker.outlines
    alone = {main: set().union(*linker.programs([main])) for main in linker.mains}
    unused = set(range(len(objects))).difference(*alone.values())

    def link(hosts: Collection[int]) -> tuple[list[tuple[int, Linked]], Counter[int]]:
        """The programs, each with its `main`, and how many `main`s use each file."""
        linked = {main: _with_unused(linker, main, files, unused, main in hosts) for main, files in alone.items()}
        users = Counter(file for programs in linked.values() for file in set().union(*programs))
        found = []
        for main, programs in linked.items():
            for files in programs:
                own = [file for file in files if users[file] == 1 or (main in hosts and file in unused)]
                found.append((main, _program(objects[main].file, outlines, files, own, is_entry)))
        return found, users

    programs, users = link(())
    if hosts := {main for main, program in programs if _loads_plugins(outlines, program)}:
        programs, users = link(hosts)
    found = [program for _, program in programs]
    rest = {file: _left(outline, file, found) for file, outline in enumerate(outlines)}
    entries = {file: _entries(outline, is_entry) for file, outline in enumerate(outlines) if users[file] != 1}
    rest |= {file: rest[file].union(numbers) for file, numbers in entries.items()}
    wanted = [file for file, numbers in rest.items() if numbers]
    base, rivals = ([file for file in wanted if bool(linker.rivals[file]) == each] for each in (False, True))
    names = sorted({name for each in entries.values() for name in each.values()})
    found += [Linked(REST, _reached(outlines, files, rest), names) for files in linker.programs(base, rivals)]
    return [each for number, each in enumerate(found) if each not in found[:number]]


def _program(
    name: str, outlines: list[Outline], files: list[int], own: list[int], is_entry: Callable[[str], bool]
) -> Linked:
    """All of its `own` files may run. So may the entries of a shared file that is no library, as it needs those."""
    defined = {name for file in own for name in (*outlines[file].strong, *outlines[file].weak)}
    entered = {*own, *(file for file in files if not defined.isdisjoint(outlines[file].undefined))}
    entries = {file: _entries(outlines[file], is_entry) for file in entered}
    roots = {file: set(numbers) for file, numbers in entries.items()}
    roots |= {file: {number for number, _ in outlines[file].functions} for file in own}
    names = sorted({name for each in entries.values() for name in each.values()})
    return Linked(name, _reached(outlines, files, roots), names)


def _entries(outline: Outline, is_entry: Callable[[str], bool]) -> dict[int, str]:
    return {number: name for number, name in outline.functions if is_entry(name)}


def _with_unused(linker: Linker, main: int, files: set[int], unused: set[int], is_host: bool) -> list[list[int]]:
    """A file that nothing names may still run, as a plug-in or through a constructor. It joins those that it uses."""
    outlines = linker.outlines
    defined = {name for file in files for name in (*outlines[file].strong, *outlines[file].weak)}
    guests = [
        file
        for file in sorted(unused)
        if (is_host or _at_start(outlines[file]))
        and linker.rivals[file].isdisjoint(files)
        and not defined.isdisjoint(outlines[file].undefined)
    ]
    return linker.programs([main, *(file for file in guests if not linker.rivals[file])], guests, unused)


def _loads_plugins(outlines: list[Outline], program: Linked) -> bool:
    return any(outlines[file].undefined.get(name) in kept for file, kept in program.kept.items() for name in _LOADERS)


def _at_start(outline: Outline) -> list[int]:
    return [outline.weak[name] for name in _AT_START if name in outline.weak]


def _left(outline: Outline, file: int, programs: list[Linked]) -> set[int]:
    """The file's functions that no program has. Other files have their own copies of an inline one."""
    left = {number for number, _ in outline.functions}.difference(*(each.kept.get(file, ()) for each in programs))
    return left.difference(*outline.uses) | left.intersection(outline.strong.values())


def _reached(outlines: list[Outline], files: list[int], roots: Symbols) -> Symbols:
    definition: dict[str, tuple[int, int]] = {}
    for kind in ("strong", "weak"):
        for file in files:
            for name, number in getattr(outlines[file], kind).items():
                definition.setdefault(name, (file, number))
    elsewhere = {
        (file, number): definition[name]
        for file in files
        for name, number in (outlines[file].undefined | outlines[file].weak).items()
        if name in definition
    }
    kept: Symbols = {}
    pending = [(file, number) for file in files for number in (*roots.get(file, ()), *_at_start(outlines[file]))]
    while pending:
        file, number = symbol = pending.pop()
        if number not in kept.setdefault(file, set()):
            kept[file].add(number)
            pending += [(file, used) for used in outlines[file].uses[number]]
            pending.append(elsewhere.get(symbol, symbol))
    return dict(sorted(kept.items()))
