"""Reads a compilation database: https://clang.llvm.org/docs/JSONCompilationDatabase.html. It runs none of its words."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from dyetrace.stages.model import InputError

from .flags import Command, Option, read_command, spelled
from .paths import relative_to, unit_name
from .units import Build, Failure, Language, Unit, language_of

_LAUNCHERS = re.compile(r"(.*/)?(s?ccache|distcc|icecc|buildcache|env)|\w+=.*", re.DOTALL)
_COMPILER = re.compile(r"(?:(\w+(?:-[\w.]+)+|avr|msp430)-)?(?:g?cc|clang|([gc]|clang)\+\+)(?:[-.\d][\w.-]*)?")
_BY_OPTION: dict[str, Language] = {"c": "c", "cpp-output": "c", "c++": "c++", "c++-cpp-output": "c++"}
_PRECOMPILED = (".gch", ".pch")


class Entry(NamedTuple):
    file: str
    directory: Path
    words: list[str]
    output: str


def read_entries(path: Path) -> list[Entry]:
    try:
        entries = json.loads(path.read_bytes())
    except (ValueError, OSError) as error:
        raise InputError(f"{path}: cannot be read as JSON: {error}") from None
    except RecursionError:
        raise InputError(f"{path}: is nested too deeply for a compilation database") from None
    if not isinstance(entries, list):
        raise InputError(f"{path}: a compilation database is a list of entries")
    found = []
    for number, entry in enumerate(entries, 1):
        try:
            found.append(_entry(entry, path.absolute().parent))
        except ValueError as error:
            raise InputError(f"{path}: entry {number}: {error}") from None
    return found


def _entry(entry: Any, folder: Path) -> Entry:
    if not isinstance(entry, dict) or not isinstance(entry.get("file"), str):
        raise ValueError('has no "file"')
    command = entry.get("arguments", entry.get("command"))
    words = shlex.split(command) if isinstance(command, str) else command
    if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
        raise ValueError('needs "arguments", a list of strings, or "command", a string')
    directory, output = str(entry.get("directory", ".")), str(entry.get("output", ""))
    if b"\0" in os.fsencode(entry["file"] + directory):
        raise ValueError("has a NUL character in a path")
    return Entry(entry["file"], folder / directory, words, output)


def add_database(build: Build, path: Path, own_flags: Callable[[Path], tuple[str, ...]], root: Path) -> None:
    """An entry that cannot be compiled here is a failure of its file, and not of the database."""
    sources: list[tuple[Entry, Command, Language]] = []
    precompiled: dict[Path, Path] = {}  # the header behind each
    others, failed = set(), len(build.failures)
    for number, entry in enumerate(read_entries(path), 1):
        if "-cc1" in entry.words[1:2]:  # bear may also list the front end that clang starts
            continue
        file = entry.directory / entry.file
        try:
            command = read_command(entry.words, entry.file, entry.directory)
            command.output = command.output or entry.output
            if command.language.endswith("-header") or command.output.endswith(_PRECOMPILED):
                precompiled[_plain(entry.directory / command.output)] = file
            elif not (language := _language(entry, command)):
                others.add(unit_name(root, file))
            elif not entry.directory.is_dir():
                raise ValueError(f"its directory {entry.directory} does not exist; configure the build here")
            elif not file.is_file():
                raise ValueError(f"{file} does not exist; if the build generates it, build first")
            else:
                sources.append((entry, command, language))
        except (ValueError, OSError, RecursionError) as error:
            build.failures.append(Failure(unit_name(root, file), f"{path.name}: entry {number}: {error}"))
    if not sources and len(build.failures) == failed:
        raise InputError(f"{path}: lists no C or C++ file")
    if others:
        build.notices.append(f"{path.name}: left out {len(others):,} that are not C or C++, such as {min(others)}")
    cross_options = cache(_cross_options)
    for entry, command, language in sources:
        options = [*cross_options(_compiler(entry), entry.directory), *_as_text(command, entry, precompiled)]
        flags = spelled(options, entry.directory, root) + own_flags(entry.directory)
        unit = Unit(unit_name(root, entry.directory / entry.file), language, relative_to(root, entry.directory), flags)
        build.add(unit, command.output and relative_to(root, _plain(entry.directory / command.output)))


def _plain(path: Path) -> Path:
    return Path(os.path.normpath(path))


def _compiler(entry: Entry) -> str:
    return next((word for word in entry.words if not _LAUNCHERS.fullmatch(word)), "")


def _language(entry: Entry, command: Command) -> Language | None:
    if command.language:
        return _BY_OPTION.get(command.language)
    language, name = language_of(Path(entry.file)), _COMPILER.fullmatch(Path(_compiler(entry)).name)
    if language == "c" and name and name[2]:  # g++ takes C files for C++
        return "c++"
    return None if language == "ir" else language


def _cross_options(compiler: str, directory: Path) -> list[Option]:
    """A cross compiler's name starts with its target, and its headers lie in a folder of that name beside `bin`."""
    name = _COMPILER.fullmatch(Path(compiler).name)
    if not name or not (target := name[1]):
        return []
    options = [("--target=", target)]
    if program := shutil.which(directory / compiler if "/" in compiler else compiler):
        prefix = Path(program).absolute().parent.parent
        options += [("--gcc-toolchain=", str(prefix))] * (prefix / "lib/gcc" / target).is_dir()
        places = {
            prefix / target / "sysroot": "--sysroot",
            prefix / target / "libc": "--sysroot",
            prefix / target / "include": "-idirafter",
            prefix / "lib" / target / "include": "-idirafter",
        }
        options += [(option, str(folder)) for folder, option in places.items() if folder.is_dir()]
    return options


def _as_text(command: Command, entry: Entry, precompiled: dict[Path, Path]) -> list[Option]:
    """Puts each precompiled header's source in its place. gcc needs only `NAME.gch` to be on the search path."""
    options, included = [], [value for option, value in command.options if option == "-include"]
    for option, value in command.options:
        path = _plain(entry.directory / value)
        if option == "-I":
            options += [("-iquote", str(text.parent)) for made, text in precompiled.items() if made.parent == path]
        elif option == "-include" and not path.is_file():
            value = str(precompiled.get(Path(f"{path}.gch"), value))
        elif option == "-include-pch":
            header = Path(value).stem
            if any(Path(each).name == header for each in included):  # as CMake has it
                continue
            option, value = "-include", str(precompiled.get(path, Path(value).with_name(header)))
        options.append((option, value))
    return options
