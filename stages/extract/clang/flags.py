"""Which words of a compiler's command change the meaning of the source. Only those are kept, each in one spelling.

Others may be gcc's alone, or would make clang run, load or write something. No kept value can become an option.
"""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from .paths import not_an_option, operand

_LONG_NAMES = {
    "--include": "-include",
    "--imacros": "-imacros",
    "--include-directory": "-I",
    "--include-directory-after": "-idirafter",
    "--include-prefix": "-iprefix",
    "--define-macro": "-D",
    "--undefine-macro": "-U",
    "--language": "-x",
    "--output": "-o",
    "--std": "-std=",
    "--stdlib": "-stdlib=",
    "--target": "--target=",
    "-target": "--target=",
}
_FOLDERS = (
    "-I",
    "-F",
    "-isystem",
    "-iframework",
    "-iquote",
    "-idirafter",
    "-isysroot",
    "--sysroot",
    "--gcc-toolchain=",
)
_PREFIXED = ("-iprefix", "-iwithprefix", "-iwithprefixbefore")
_HEADERS = ("-include", "-include-pch", "-imacros")
_NAMES = ("-std=", "-stdlib=", "--target=", "-march=", "-mcpu=", "-mfpu=", "-mfloat-abi=", "-mabi=", "-mmcu=")
_WITH_VALUE = re.compile(
    "|".join(sorted((*_FOLDERS, *_PREFIXED, *_HEADERS, *_NAMES, "-D", "-U", "-x", "-o"), key=len, reverse=True))
)
_PASSING_ON = ("-Xclang", "-Xpreprocessor")  # the next word is an option like any other
_SKIPPING = re.compile(
    r"-X\w+|-iframeworkwithsysroot|-M[FTQJ]|-m(llvm|mlir|eabi|thread-model)|-isystem-after"
)  # with the next word
_SWITCHES = re.compile(
    r"-ansi|-pthread|-nostdinc(\+\+)?|-undef|-trigraphs|-m(?!odule|ulti)[a-z0-9][\w.-]*"
    r"|-f(no-)?(ms-extensions|gnu89-inline|(un)?signed-char|short-(enums|wchar)|freestanding|hosted|blocks|asm|common"
    r"|dollars-in-identifiers|pack-struct(=\d+)?|fast-math|finite-math-only|openmp"
    r"|exceptions|rtti|char8_t|coroutines|sized-deallocation|aligned-new|operator-names|access-control|gnu-keywords"
    r"|(template|constexpr|bracket)-depth[=-]\d+)"
)
_LEVEL = re.compile(r"-O(\d*|[gsz]|fast)")
# Clang hands each value on to its front end as a word of its own, and there `@x` is a file of options. A target with a
# slash in it could name a configuration file.
_MACRO = re.compile(r"[\w$].*", re.DOTALL)
_NAME = re.compile(r"\w[\w.:+-]*")

Option = tuple[str, str]  # with its value, or with "" if it takes none


@dataclass
class Command:
    options: list[Option] = field(default_factory=list)
    language: str = ""  # of the last -x before the file
    output: str = ""


def read_command(words: list[str], file: str, directory: Path) -> Command:
    """Raises ValueError for a value that is unsafe, or a response file that cannot be read."""
    command, level, language = Command(), "0", ""
    rest = _expanded([not_an_option(word) if word == file else word for word in words], directory, directory, set())
    for word in rest:
        name, equals, value = word.partition("=")
        if name in _LONG_NAMES:
            option, value = _LONG_NAMES[name], value if equals else next(rest, "")
        elif _SKIPPING.fullmatch(word):
            next(rest, None)
            continue
        elif found := _WITH_VALUE.match(word):
            option, value = found[0], word[found.end() :]
            value = value.removeprefix("=") if option == "--sysroot" else value
            value = value or ("" if option.endswith("=") else next(rest, ""))
        else:
            if found := _LEVEL.fullmatch(word):
                level = found[1]
            elif _SWITCHES.fullmatch(word := "-fopenmp" if name == "-fopenmp" else word):
                command.options.append((word, ""))
            elif word == not_an_option(file):
                command.language = command.language or language or "none"
            continue
        if option == "-x":
            language = value
        elif option == "-o":
            command.output = value
        else:
            _check_value(option, value)
            command.options.append((option, value))
    command.language = (command.language or language).replace("none", "")
    command.options += [("-Os" if level in ("s", "z") else "-O2", "")] * (level != "0")
    return command


def spelled(options: list[Option], directory: Path, root: Path) -> tuple[str, ...]:
    """The options as words for a clang that runs in `directory`. A path within the root becomes relative."""
    words: list[str] = []
    for option, value in options:
        if option in (*_FOLDERS, *_HEADERS) and Path(value).is_absolute():
            value = operand(directory, Path(value), root)
        if option == "-include":
            words += included_first(not_an_option(value))
        elif option in (*_FOLDERS, *_HEADERS, *_PREFIXED) and not option.endswith("="):
            words += [option, not_an_option(value)]
        else:
            words.append(option + value)
    return tuple(words)


def included_first(file: str) -> list[str]:
    """Given a plain -include, clang reads a precompiled FILE.pch or FILE.gch instead, whatever that holds."""
    return ["-Xclang", "-include", "-Xclang", file]


def _check_value(option: str, value: str) -> None:
    form = _MACRO if option in ("-D", "-U") else _NAME if option in _NAMES else None
    if b"\0" in os.fsencode(value) or (form and not form.fullmatch(value)):
        raise ValueError(f"{value!r} is no value for {option.rstrip('=')}")


def _expanded(words: list[str], directory: Path, beside: Path, seen: set[Path]) -> Iterator[str]:
    """Opens response files and `-Wp,` lists. Response files may name one another, so each is read once."""
    for word in words:
        if word.startswith("-Wp,"):
            yield from _expanded(word.split(",")[1:], directory, beside, seen)
        elif word.startswith("@"):
            # gcc looks for a nested one in the working directory, and clang beside the file that names it.
            path = next((each for folder in (directory, beside) if (each := folder / word[1:]).is_file()), None)
            if path is None:
                raise ValueError(f"its response file {directory / word[1:]} does not exist; build first")
            if path.resolve() not in seen:
                seen.add(path.resolve())
                inner = shlex.split(path.read_text(encoding="utf-8-sig", errors="surrogateescape"))
                yield from _expanded(inner, directory, path.parent, seen)
        elif word not in _PASSING_ON:
            yield word
