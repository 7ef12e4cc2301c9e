"""The clang that turns C and C++ into bitcode. No command goes through a shell."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from dyetrace.stages.model import InputError

from .dialect import STAND_INS, fit
from .flags import included_first
from .paths import operand, relative_to
from .units import CompileError, Unit

# Unoptimised code keeps each call and each field. Names and lines are for the paths that are shown.
_TO_BITCODE = ("-c", "-emit-llvm", "-O0", "-g", "-fno-discard-value-names", "-o", "-")
# Even at -O0, LLVM would inline parts of the C++ library that are known by their names.
_NO_INLINING = ("-Xclang", "-disable-llvm-passes")
_UNFORTIFIED = ("-U_FORTIFY_SOURCE", "-D_FORTIFY_SOURCE=0")  # Apple's headers fortify if it is not defined
# -Wno-everything also lifts the errors that newer versions of clang have made of warnings about old code.
_COMMON = ("-Wno-everything", *_UNFORTIFIED, "-fno-color-diagnostics", "-fno-crash-diagnostics")
_OTHER_MACHINE = ("--target=", "-m32", "-mx32")
_ERROR = re.compile(r"^(?:(.+?)(:\d+:\d+): )?(?:\S+: )?((?:fatal )?error: .*)", re.M)


class Preprocessed(NamedTuple):
    unit: Unit  # with the flags that this clang takes
    headers: list[str]  # in order
    refused: tuple[str, ...]  # the flags of the build that clang does not know
    borrows_headers: bool  # of this machine, for want of its target's


class Clang:
    """Threads may share it."""

    def __init__(self, root: Path) -> None:
        name = os.environ.get("DYETRACE_CLANG") or "clang"
        program = shutil.which(name)
        if program is None:
            raise InputError(
                f"C files need clang, and there is no {name!r} on the PATH. Install it (`apt install clang`, "
                "`dnf install clang`, `brew install llvm`), name another in DYETRACE_CLANG, or give .ll or .bc files"
            )
        self._program, self._root = str(Path(program).absolute()), root
        self._name = cache(lambda folder, name: relative_to(root, Path(folder, name)))  # files share most headers
        self._accepts, self._own_headers = cache(self._try), cache(self._search_path)

    def version(self) -> str:
        """With the target that it compiles for."""
        done = self._run(["--version"], self._root)
        if done.returncode:
            raise InputError(f"{self._program} --version failed: {done.stderr.decode(errors='replace').strip()}")
        return " ".join(done.stdout.decode().splitlines()[:2])

    def preprocess(self, unit: Unit) -> Preprocessed:
        """Finds what the unit includes today. Asking each time also notices a new header that hides an old one."""
        flags, refused = fit(unit.flags, unit.language, partial(self._accepts, unit.language))
        unit = replace(unit, flags=flags)
        try:
            return Preprocessed(unit, self._headers(unit), refused, False)
        except CompileError as error:
            if "file not found" not in str(error) or not any(flag.startswith(_OTHER_MACHINE) for flag in flags):
                raise
        folders = [str(STAND_INS / "other_machine"), *self._own_headers(unit.language)]
        unit = replace(unit, flags=flags + tuple(word for folder in folders for word in ("-idirafter", folder)))
        return Preprocessed(unit, self._headers(unit), refused, True)

    def preprocess_alike(self, units: Sequence[Unit]) -> dict[Unit, Preprocessed]:
        """Of units that differ only in their file, in one run, as clang takes longer to start than to read a C file.

        It leaves out what that run does not tell, as after an error. Clang's front end takes several files in turn,
        and after each prints a new rule for it, and a longer one for each file before.
        """
        flags, refused = fit(units[0].flags, units[0].language, partial(self._accepts, units[0].language))
        first, *others = fitted = [replace(unit, flags=flags) for unit in units]
        try:
            rules = self._rules(first, [word for unit in others for word in ("-Xclang", self._operand(unit))])
        except CompileError:
            return {}
        own = {self._name(first.directory, next(_prerequisites(rule), "")): rule for rule in reversed(rules)}
        return {
            unit: Preprocessed(taken, self._headers_in(own[unit.file], unit), refused, False)
            for unit, taken in zip(units, fitted, strict=True)
            if unit.file in own
        }

    def bitcode(self, unit: Unit) -> bytes:
        """Of a unit as `preprocess` gives it."""
        flags = _NO_INLINING * (unit.language == "c++")
        return self._on(unit, [*flags, *_TO_BITCODE, f"-fdebug-compilation-dir={unit.directory}"])

    def _headers(self, unit: Unit) -> list[str]:
        return self._headers_in(" ".join(self._rules(unit, [])), unit)

    def _rules(self, unit: Unit, arguments: list[str]) -> list[str]:
        """As for make, without their target."""
        said = os.fsdecode(self._on(unit, ["-M", "-MT", "unit", *arguments]))
        return f"\n{said}".replace("\\\n", " ").split("\nunit:")[1:]

    def _headers_in(self, rule: str, unit: Unit) -> list[str]:
        return [name for each in _prerequisites(rule) if (name := self._name(unit.directory, each)) != unit.file]

    def _try(self, language: str, flags: tuple[str, ...]) -> bool:
        return not self._run([*_COMMON, "-fsyntax-only", "-x", language, "-", *flags], self._root).returncode

    def _search_path(self, language: str) -> list[str]:
        said = os.fsdecode(self._run(["-fsyntax-only", "-v", "-x", language, "-"], self._root).stderr)
        return re.findall(r"^ (/.*)", said.partition("<...> search starts here")[2], re.M)

    def _on(self, unit: Unit, arguments: list[str]) -> bytes:
        directory, file = self._root / unit.directory, self._operand(unit)
        # Clang hands the main file's bare name on to its front end, so such a file is included into an empty one.
        source = [*included_first(file), "-"] if Path(file).name.startswith("@") else [file]
        done = self._run([*unit.flags, *arguments, *_COMMON, "-x", unit.language, *source], directory)
        if not done.returncode:
            return done.stdout
        if not (first := _ERROR.search(os.fsdecode(done.stderr))):
            raise CompileError(f"clang ended with status {done.returncode}")
        file, position, error = first.groups()
        raise CompileError(f"{self._name(unit.directory, file)}{position}: {error}" if file else error)

    def _operand(self, unit: Unit) -> str:
        return operand(self._root / unit.directory, self._root / unit.file, self._root)

    def _run(self, arguments: list[str], directory: Path) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run([self._program, *arguments], cwd=directory, capture_output=True, stdin=subprocess.DEVNULL)


def _prerequisites(rule: str) -> Iterator[str]:
    for word in (found[0] for found in re.finditer(r"(?:\\ |[^ \r\n])+", rule)):
        yield re.sub(r"\\([ #])|\$(\$)", r"\1\2", word) if "\\" in word or "$" in word else word
