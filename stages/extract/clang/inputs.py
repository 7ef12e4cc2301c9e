"""From the files, databases and folders that the user names to the units that are compiled."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from dyetrace.stages.model import InputError, did_you_mean

from .database import add_database, read_entries
from .flags import Option, spelled
from .paths import operand, relative_to, unit_name
from .units import Build, Choice, Unit, language_of

DATABASE = "compile_commands.json"
_DEEPEST_BUILD = 3  # as in out/build/debug
_NOT_SOURCES = ("CMakeFiles", "meson-private")  # these hold the small programs that test a compiler

OwnFlags = Callable[[Path], tuple[str, ...]]


def find_build(paths: Sequence[Path], include: Sequence[Path], define: Sequence[str], root: Path) -> Build:
    """The units come in order of name. `root` is absolute."""
    build, own_flags = Build(), _own_flags(include, define, root)
    named = []
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such file{did_you_mean(str(path), map(str, path.parent.glob('*')))}")
        if path.is_dir():
            _add_folder(build, path, own_flags, root)
        elif path.suffix.lower() == ".json":
            add_database(build, path, own_flags, root)
        elif language := language_of(path):
            named.append(Unit(unit_name(root, path.absolute()), language, ".", own_flags(root)))
        else:
            raise InputError(
                f"{path}: expected C (.c), C++ (.cpp), LLVM IR (.ll, .bc), a compilation database (.json) or a folder"
            )
    known = {unit.file for unit in build.units}
    for unit in named:
        if unit.file not in known:
            build.add(unit)
    build.units = dict(sorted(build.units.items()))
    return build


def _own_flags(include: Sequence[Path], define: Sequence[str], root: Path) -> OwnFlags:
    """The user's -I and -D, for a clang that runs in a given folder."""
    for folder in include:
        if not folder.is_dir():
            raise InputError(f"{folder}: no such folder of headers")
    for definition in define:
        if "\0" in definition or not definition.partition("=")[0].partition("(")[0].replace("$", "_").isidentifier():
            raise InputError(f"cannot define {definition!r}: expected NAME or NAME=VALUE")
    folders = [root / relative_to(root, folder.absolute()) for folder in include]
    macros = [f"-D{definition}" for definition in define]
    return lambda directory: (*(f"-I{operand(directory, folder, root)}" for folder in folders), *macros)


def _add_folder(build: Build, folder: Path, own_flags: OwnFlags, root: Path) -> None:
    files = list(_walk(folder))
    sources = [path for path in files if language_of(path) in ("c", "c++") and path.suffix not in (".i", ".ii")]
    if databases := _databases(folder, sources):
        (database, unlisted), *others = databases
        named = tuple((relative_to(root, path.absolute()), path) for path in unlisted)
        unused = "".join(f". {other} is not used" for other, _ in others)
        build.choices.append(Choice(f"{folder}: scanning what {database} lists", len(sources), named, unused))
        add_database(build, database, own_flags, root)
        return
    sources = sources or [path for path in files if language_of(path) == "ir"]
    if not sources:
        raise InputError(f"{folder}: this folder has no {DATABASE}, and no C, C++ or IR")
    build.choices.append(
        Choice(f"{folder}: found no {DATABASE}, so scanning its {len(sources):,} source files as they are")
    )
    for path in sources:
        flags = own_flags(root) + spelled(list(_usual_headers(folder.absolute(), path.absolute())), root, root)
        build.add(unit := Unit(unit_name(root, path.absolute()), language_of(path) or "c", ".", flags))
        build.unlisted.add(unit)


def _walk(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: {error.strerror}")

    for parent, folders, files in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in _NOT_SOURCES)
        yield from (path for name in sorted(files) if name[0] != "." and (path := Path(parent, name)).is_file())


def _databases(folder: Path, sources: list[Path]) -> list[tuple[Path, list[Path]]]:
    """Each with the sources that it does not list. The one at the top comes first, and then those that list most."""
    paths: dict[Path, Path] = {}
    for depth in range(_DEEPEST_BUILD + 1):
        for path in sorted(folder.glob("*/" * depth + DATABASE)):
            if path.is_file():
                paths.setdefault(path.resolve(), path)  # the one at the top is often a link
    found, real = [], [path.resolve() for path in sources]
    for path in paths.values():
        listed = set()
        with suppress(InputError):  # it is reported if this database is chosen
            listed = {(entry.directory / entry.file).resolve() for entry in read_entries(path)}
        found.append((path, [source for source, each in zip(sources, real, strict=True) if each not in listed]))
    return sorted(found, key=lambda each: (each[0].parent != folder, len(each[1])))


def _usual_headers(folder: Path, source: Path) -> Iterator[Option]:
    """Projects keep headers in `include`, or name them from an outer folder. The nearest comes first."""
    for parent in source.parents[: len(source.relative_to(folder).parts)]:
        if (parent / "include").is_dir():
            yield "-I", str(parent / "include")
        yield "-iquote", str(parent)
        yield "-idirafter", str(parent)
