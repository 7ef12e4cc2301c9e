"""C files and compilation databases, and the clang that turns them into bitcode. No command goes through a shell."""

import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from dyetrace.stages.model import InputError, did_you_mean

from .paths import not_an_option, operand, relative_to

IR_SUFFIXES = (".ll", ".bc")
CXX_SUFFIXES = (".cc", ".cpp", ".cxx", ".c++", ".cp", ".C", ".CPP", ".ii")
C_SUFFIXES = (".c", ".i", *CXX_SUFFIXES)

# Unoptimised code keeps each call and each field. Names and lines are for the paths that are shown.
_TO_BITCODE = ("-c", "-emit-llvm", "-O0", "-g", "-fno-discard-value-names", "-o", "-")
# Even at -O0, LLVM would inline parts of the standard library that are known by their names. gcc's default standard is
# C++17, as is clang's from version 16.
_CXX = ("-std=gnu++17", "-Xclang", "-disable-llvm-passes", "-Wno-c++11-narrowing", "-Wno-register")
# Newer versions of clang refuse old C that the program's own compiler may well have taken.
_LENIENT = ("implicit-function-declaration", "implicit-int", "int-conversion", "incompatible-function-pointer-types")
_COMMON = ("-w", "-U_FORTIFY_SOURCE", "-fno-color-diagnostics", *(f"-Wno-error={warning}" for warning in _LENIENT))

# Of a database's flags, only those that change the meaning of the source are kept. Others may be gcc's alone, write
# files, or load plug-ins.
_WITH_PATH = ("-I", "-isystem", "-iquote", "-idirafter", "-include", "-imacros", "-isysroot", "--sysroot")
_WITH_VALUE = (*_WITH_PATH, "-D", "-U", "-target")
_WITH_NAME = ("-std=", "--target=", "-march=")
_KEPT = re.compile(
    r"-ansi|-pthread|-nostdinc|-m(32|64|(no-)?(s?sse|avx|aes|pclmul|bmi|fma|popcnt|sha)[\w.]*)"
    r"|-stdlib=lib(std)?c\+\+|-f(no-)?(exceptions|rtti|char8_t|operator-names|sized-deallocation|access-control)"
    r"|-f(no-)?(ms-extensions|gnu89-inline|(un)?signed-char|short-(enums|wchar)|freestanding|blocks|dollars-in-identifiers)"
)
# Clang hands each value on to its front end as a word of its own, and there `@x` is a file of options. A target with a
# slash in it could name a configuration file.
_MACRO = re.compile(r"[\w$].*", re.DOTALL)
_NAME = re.compile(r"\w[\w.:+-]*")
_SHOWN_ERROR_LINES = 20


@dataclass(frozen=True)
class Unit:
    """One file of C or of IR. Paths are relative to the root, so that a moved project is still cached."""

    file: str
    directory: str = "."  # where the compiler runs
    flags: tuple[str, ...] = ()

    @property
    def is_c(self) -> bool:
        return Path(self.file).suffix.lower() not in IR_SUFFIXES

    @property
    def is_cxx(self) -> bool:
        return Path(self.file).suffix in CXX_SUFFIXES


def find_units(
    files: Iterable[Path], include: Sequence[Path], define: Sequence[str], root: Path
) -> tuple[list[Unit], list[str]]:
    """The units in order of name, each once, and notices of what was left out. `root` is absolute."""
    own_flags = _own_flags(include, define, root)
    units: dict[str, Unit] = {}
    notices = []
    for path in files:
        suffix = _checked_suffix(path)
        found = (
            list(_database(path, own_flags, root))
            if suffix == ".json"
            else [Unit(_unit_name(root, path.absolute()), ".", own_flags(root))]
        )
        others = {unit.file for unit in found if suffix == ".json" and Path(unit.file).suffix not in C_SUFFIXES}
        if all(unit.file in others for unit in found):
            raise InputError(f"{path}: lists no C or C++ file")
        if others:
            notices.append(f"{path.name}: left out {len(others):,} that are not C or C++, such as {min(others)}")
        for unit in found:
            if unit.file not in others:
                units.setdefault(unit.file, unit)
    return [units[name] for name in sorted(units)], notices


def _own_flags(include: Sequence[Path], define: Sequence[str], root: Path) -> Callable[[Path], tuple[str, ...]]:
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


def _unit_name(root: Path, path: Path) -> str:
    """A link to a C file is not followed, as its headers are looked for beside the link."""
    return Path(relative_to(root, path.parent), path.name).as_posix()


def _checked_suffix(path: Path) -> str:
    if path.is_dir():
        raise InputError(f"{path}: is a folder; name its C files, or a compile_commands.json")
    if not path.exists():
        raise InputError(f"{path}: no such file{did_you_mean(str(path), map(str, path.parent.glob('*')))}")
    if path.suffix.lower() not in (*C_SUFFIXES, *IR_SUFFIXES, ".json"):
        raise InputError(f"{path}: expected C (.c), C++ (.cpp), LLVM IR (.ll, .bc) or a compilation database (.json)")
    return path.suffix.lower()


def _database(path: Path, own_flags: Callable[[Path], tuple[str, ...]], root: Path) -> Iterator[Unit]:
    try:
        entries = json.loads(path.read_bytes())
    except (ValueError, OSError) as error:
        raise InputError(f"{path}: cannot be read as JSON: {error}") from None
    except RecursionError:
        raise InputError(f"{path}: is nested too deeply for a compilation database") from None
    if not isinstance(entries, list):
        raise InputError(f"{path}: a compilation database is a list of entries")
    for number, entry in enumerate(entries, 1):
        try:
            file, directory, words = _entry(entry, path.absolute().parent)
            kept = _kept_flags(words, directory, root)
        except (ValueError, OSError, RecursionError) as error:
            raise InputError(f"{path}: entry {number}: {error}") from None
        yield Unit(_unit_name(root, file), relative_to(root, directory), (*kept, *own_flags(directory)))


def _entry(entry: Any, folder: Path) -> tuple[Path, Path, list[str]]:
    if not isinstance(entry, dict) or not isinstance(entry.get("file"), str):
        raise ValueError('has no "file"')
    command = entry.get("arguments", entry.get("command"))
    words = shlex.split(command) if isinstance(command, str) else command
    if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
        raise ValueError('needs "arguments", a list of strings, or "command", a string')
    directory = folder / str(entry.get("directory", "."))
    if not directory.is_dir():
        raise ValueError(f"its directory {directory} does not exist")
    if (directory / entry["file"]).suffix in C_SUFFIXES and not (directory / entry["file"]).is_file():
        raise ValueError(f"{directory / entry['file']} does not exist; if the build generates it, build first")
    return (
        directory / entry["file"],
        directory,
        [not_an_option(word) if word == entry["file"] else word for word in words],
    )


def _kept_flags(words: list[str], directory: Path, root: Path) -> list[str]:
    kept, rest = [], _expanded(words, directory, set())
    for word in rest:
        if word in ("-Xclang", "-Xlinker", "-Xassembler", "-mllvm", "-include-pch", "-o", "-MF", "-MT", "-MQ"):
            next(rest, None)
        elif option := next((each for each in _WITH_VALUE if word.startswith(each)), None):
            value = word.removeprefix(option).removeprefix("=") or next(rest, "")
            if option in _WITH_PATH:
                value = operand(directory, Path(value), root) if Path(value).is_absolute() else not_an_option(value)
            _check_value(option, value)
            kept += _included_first(value) if option == "-include" else [option, value]
        elif word.startswith(_WITH_NAME):
            _check_value(*word.split("=", 1))
            kept.append(word)
        elif _KEPT.fullmatch(word):
            kept.append(word)
    return kept


def _check_value(option: str, value: str) -> None:
    form = _MACRO if option in ("-D", "-U") else _NAME
    if b"\0" in os.fsencode(value) or not (option in _WITH_PATH or form.fullmatch(value)):
        raise ValueError(f"{value!r} is no value for {option}")


def _included_first(file: str) -> list[str]:
    """Given a plain -include, clang reads a precompiled FILE.pch or FILE.gch instead, whatever that holds."""
    return ["-Xclang", "-include", "-Xclang", file]


def _expanded(words: list[str], directory: Path, seen: set[str]) -> Iterator[str]:
    """Response files may name one another, so each is read once."""
    for word in words:
        if not word.startswith("@"):
            yield from word.split(",")[1:] if word.startswith("-Wp,") else [word]
        elif word not in seen:
            seen.add(word)
            yield from _expanded(shlex.split((directory / word[1:]).read_text()), directory, seen)


class Clang:
    def __init__(self, root: Path) -> None:
        name = os.environ.get("DYETRACE_CLANG") or "clang"
        program = shutil.which(name)
        if program is None:
            raise InputError(
                f"C files need clang, and there is no {name!r} on the PATH. Install it (`apt install clang`, "
                "`dnf install clang`, `brew install llvm`), name another in DYETRACE_CLANG, or give .ll or .bc files"
            )
        self._program, self._root = str(Path(program).absolute()), root
        self._name = cache(partial(relative_to, root))  # most files include the same headers

    def version(self) -> str:
        """With the target that it compiles for."""
        return " ".join(self._run(["--version"], self._root, "clang --version").decode().splitlines()[:2])

    def headers(self, unit: Unit) -> list[str]:
        """What the unit includes today, in order. Asking each time also notices a new header that hides an old one."""
        rule = os.fsdecode(self._on(unit, ["-M", "-MT", "unit"])).replace("\\\n", " ").removeprefix("unit:")
        names = (re.sub(r"\\([ #])|\$(\$)", r"\1\2", word) for word in re.findall(r"(?:\\ |[^ \r\n])+", rule))
        return [name for each in names if (name := self._name(Path(unit.directory, each))) != unit.file]

    def bitcode(self, unit: Unit) -> bytes:
        return self._on(unit, [*_TO_BITCODE, f"-fdebug-compilation-dir={unit.directory}"])

    def _on(self, unit: Unit, action: list[str]) -> bytes:
        directory = self._root / unit.directory
        file = operand(directory, self._root / unit.file, self._root)
        # Clang hands the main file's bare name on to its front end, so such a file is included into an empty one.
        source = [*_included_first(file), "-"] if Path(file).name.startswith("@") else [file]
        defaults, language = (_CXX, "c++") if unit.is_cxx else ((), "c")
        return self._run([*defaults, *unit.flags, *_COMMON, *action, "-x", language, *source], directory, unit.file)

    def _run(self, arguments: list[str], directory: Path, subject: str) -> bytes:
        done = subprocess.run([self._program, *arguments], cwd=directory, capture_output=True, stdin=subprocess.DEVNULL)
        if done.returncode:
            lines = done.stderr.decode(errors="replace").splitlines()[:_SHOWN_ERROR_LINES]
            hint = ["Name the folders of headers with -I."] * any("file not found" in line for line in lines)
            raise InputError("\n".join([f"{subject}: clang failed:", *lines, *hint]))
        return done.stdout
