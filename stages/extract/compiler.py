"""C files and compilation databases, and the clang that turns them into bitcode. No command goes through a shell."""

import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..errors import InputError, did_you_mean

IR_SUFFIXES = (".ll", ".bc")
C_SUFFIXES = (".c", ".i")

# Unoptimised code keeps each call and each field. Names and lines are for the paths that are shown.
_TO_BITCODE = ("-c", "-emit-llvm", "-O0", "-g", "-fno-discard-value-names", "-o", "-")
# Newer versions of clang refuse old C that the program's own compiler may well have taken.
_LENIENT = ("implicit-function-declaration", "implicit-int", "int-conversion", "incompatible-function-pointer-types")
_COMMON = ("-w", "-U_FORTIFY_SOURCE", "-fno-color-diagnostics", *(f"-Wno-error={warning}" for warning in _LENIENT))

# Of a database's flags, only those that change the meaning of the source are kept. Others may be gcc's alone, write
# files, or load plug-ins.
_WITH_PATH = ("-I", "-isystem", "-iquote", "-idirafter", "-include", "-imacros", "-isysroot", "--sysroot")
_WITH_VALUE = (*_WITH_PATH, "-D", "-U", "-target")
_KEPT = re.compile(
    r"-std=.+|--target=.+|-ansi|-pthread|-nostdinc|-m(32|64|arch=.+|(no-)?(s?sse|avx|aes|pclmul|bmi|fma|popcnt|sha)[\w.]*)"
    r"|-f(no-)?(ms-extensions|gnu89-inline|(un)?signed-char|short-(enums|wchar)|freestanding|blocks|dollars-in-identifiers)"
)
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


@lru_cache(maxsize=1 << 16)  # most files include the same headers
def relative_to(root: Path, path: Path) -> str:
    """How a file is named in results: from the root if it lies there, and else in full."""
    path = Path(os.path.normpath(root / path))
    inside = next((each for each in (path, path.resolve()) if each.is_relative_to(root)), None)
    return (inside.relative_to(root) if inside else path).as_posix()


def find_units(files: Iterable[Path], flags: Sequence[str], root: Path) -> tuple[list[Unit], list[str]]:
    """The units in order of name, each once, and notices of what was left out. `root` is absolute."""
    units: dict[str, Unit] = {}
    notices = []
    for path in files:
        suffix = _checked_suffix(path)
        found = (
            list(_database(path, flags, root))
            if suffix == ".json"
            else [Unit(relative_to(root, path.absolute()), ".", tuple(flags))]
        )
        others = {unit.file for unit in found if suffix == ".json" and Path(unit.file).suffix not in C_SUFFIXES}
        if all(unit.file in others for unit in found):
            raise InputError(f"{path}: lists no C file")
        if others:
            notices.append(f"{path.name}: left out {len(others):,} that are not C, such as {min(others)}")
        for unit in found:
            if unit.file not in others:
                units.setdefault(unit.file, unit)
    return [units[name] for name in sorted(units)], notices


def _checked_suffix(path: Path) -> str:
    if path.is_dir():
        raise InputError(f"{path}: is a folder; name its C files, or a compile_commands.json")
    if not path.exists():
        raise InputError(f"{path}: no such file{did_you_mean(str(path), map(str, path.parent.glob('*')))}")
    if path.suffix.lower() not in (*C_SUFFIXES, *IR_SUFFIXES, ".json"):
        raise InputError(f"{path}: expected C (.c), LLVM IR (.ll, .bc) or a compilation database (.json)")
    return path.suffix.lower()


def _database(path: Path, flags: Sequence[str], root: Path) -> Iterator[Unit]:
    try:
        entries = json.loads(path.read_bytes())
    except (ValueError, OSError) as error:
        raise InputError(f"{path}: cannot be read as JSON: {error}") from None
    if not isinstance(entries, list):
        raise InputError(f"{path}: a compilation database is a list of entries")
    for number, entry in enumerate(entries, 1):
        try:
            file, directory, words = _entry(entry, path.absolute().parent)
            kept = _kept_flags(words, directory, root)
        except (ValueError, OSError) as error:
            raise InputError(f"{path}: entry {number}: {error}") from None
        # The user's own -I is relative to the root, and not to this entry's folder.
        own = [f"-I{_seen_from(directory, root / flag[2:], root)}" if flag[:2] == "-I" else flag for flag in flags]
        yield Unit(relative_to(root, file), relative_to(root, directory), (*kept, *own))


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
    return directory / entry["file"], directory, words


def _kept_flags(words: list[str], directory: Path, root: Path) -> list[str]:
    kept, rest = [], _expanded(words, directory)
    for word in rest:
        option = next((each for each in _WITH_VALUE if word.startswith(each)), None)
        if word in ("-Xclang", "-include-pch", "-o", "-MF", "-MT", "-MQ"):
            next(rest, None)
        elif option:
            value = word.removeprefix(option).removeprefix("=") or next(rest, "")
            is_path = option in _WITH_PATH and Path(value).is_absolute()
            kept += [option, _as_operand(_seen_from(directory, Path(value), root) if is_path else value)]
        elif _KEPT.fullmatch(word):
            kept.append(word)
    return kept


def _as_operand(word: str) -> str:
    """Clang would take these for an option, or for a file of options."""
    return f"./{word}" if word.startswith(("-", "@")) else word


def _expanded(words: list[str], directory: Path) -> Iterator[str]:
    for word in words:
        if word.startswith("@"):  # a response file
            yield from shlex.split((directory / word[1:]).read_text())
        else:
            yield from word.split(",")[1:] if word.startswith("-Wp,") else [word]


def _seen_from(directory: Path, path: Path, root: Path) -> str:
    directory, path = directory.resolve(), Path(os.path.normpath(path))
    return (
        os.path.relpath(path, directory) if path.is_relative_to(root) and directory.is_relative_to(root) else str(path)
    )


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

    def version(self) -> str:
        """With the target that it compiles for."""
        return " ".join(self._run(["--version"], self._root, "clang --version").decode().splitlines()[:2])

    def headers(self, unit: Unit) -> list[str]:
        """What the unit includes today. Asking each time also notices a new header that hides an old one."""
        rule = os.fsdecode(self._on(unit, ["-M", "-MT", "unit"])).replace("\\\n", " ").removeprefix("unit:")
        names = (re.sub(r"\\([ #])|\$(\$)", r"\1\2", word) for word in re.findall(r"(?:\\ |\S)+", rule))
        return sorted({relative_to(self._root, Path(unit.directory, name)) for name in names} - {unit.file})

    def bitcode(self, unit: Unit) -> bytes:
        return self._on(unit, [*_TO_BITCODE, f"-fdebug-compilation-dir={unit.directory}"])

    def _on(self, unit: Unit, action: list[str]) -> bytes:
        directory = self._root / unit.directory
        file = _seen_from(directory, self._root / unit.file, self._root)
        return self._run([*unit.flags, *_COMMON, *action, "-x", "c", _as_operand(file)], directory, unit.file)

    def _run(self, arguments: list[str], directory: Path, subject: str) -> bytes:
        done = subprocess.run([self._program, *arguments], cwd=directory, capture_output=True, stdin=subprocess.DEVNULL)
        if done.returncode:
            lines = done.stderr.decode(errors="replace").splitlines()[:_SHOWN_ERROR_LINES]
            hint = ["Name the folders of headers with -I."] * any("file not found" in line for line in lines)
            raise InputError("\n".join([f"{subject}: clang failed:", *lines, *hint]))
        return done.stdout
