"""What is to be compiled: a file, with the language and the flags that its build gives it."""

from collections.abc import Container
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

Language = Literal["c", "c++", "ir"]

_LANGUAGES: dict[str, Language] = {
    **dict.fromkeys((".c", ".i"), "c"),
    **dict.fromkeys((".cpp", ".cc", ".cxx", ".c++", ".cp", ".ii"), "c++"),
    **dict.fromkeys((".ll", ".bc"), "ir"),
}


@dataclass(frozen=True, order=True)
class Unit:
    """Paths are relative to the root, so that a moved project is still cached."""

    file: str
    language: Language
    directory: str = "."  # where the compiler runs
    flags: tuple[str, ...] = ()


class Failure(NamedTuple):
    file: str
    error: str  # the first, on one line


class CompileError(Exception):
    """The first error of a file."""


class Choice(NamedTuple):
    """What was taken from a folder."""

    text: str
    sources: int = 0  # that the folder has
    unlisted: tuple[tuple[str, Path], ...] = ()  # those that its database lacks, by their name and as they were found
    remark: str = ""

    def described(self, included: Container[str]) -> str:
        """In a unity build, the listed files include the others."""
        lost = [path for name, path in self.unlisted if name not in included]
        gap = f", and so not {len(lost):,} of the folder's {self.sources:,} sources, such as {lost[0]}" if lost else ""
        return self.text + gap + self.remark


@dataclass
class Build:
    units: dict[Unit, list[str]] = field(default_factory=dict)  # each with the object files that the build makes of it
    failures: list[Failure] = field(default_factory=list)
    unlisted: set[Unit] = field(default_factory=set)  # found in a folder, so perhaps not meant to be compiled alone
    choices: list[Choice] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def add(self, unit: Unit, output: str = "") -> None:
        self.units.setdefault(unit, []).append(output or unit.file)


def language_of(path: Path) -> Language | None:
    """`Name.C` is C++ to compilers, but a `NAME.C` comes from a system that had no lower case."""
    if path.suffix == ".C" and not path.name.isupper():
        return "c++"
    return _LANGUAGES.get(path.suffix.lower())
