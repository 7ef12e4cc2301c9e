"""Puts a build's flags as this clang takes them. The build's compiler may be gcc, or newer, or for another machine."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

STAND_INS = Path(__file__).with_name("assets")  # headers

_OPTIMIZED = ("-D__OPTIMIZE__", "-isystem", str(STAND_INS / "unfortified"))
# These would hide flows if clang acted on them, so the source only sees their macros.
_ONLY_MACROS = {
    "-O2": _OPTIMIZED,
    "-Os": (*_OPTIMIZED, "-D__OPTIMIZE_SIZE__"),
    "-fopenmp": ("-D_OPENMP=201511", "-idirafter", str(STAND_INS / "openmp")),
}
_DOUBTFUL = ("--target=", "-std=", "-stdlib=", "-m", "-f")
_WIDE_MACHINE = re.compile(r"64|^(alpha|s390x|e2k|kvx|mmix|tilegx)")
_EARLIER_NAMES = {"2y": "23", "23": "2x", "26": "2c", "2c": "2b"}
_C23_KEYWORDS = (
    "-Dbool=_Bool",
    "-Dtrue=1",
    "-Dfalse=0",
    "-Dnullptr=((void *)0)",
    "-Dconstexpr=const",
    "-Dalignas=_Alignas",
    "-Dalignof=_Alignof",
    "-Dstatic_assert=_Static_assert",
    "-Dthread_local=_Thread_local",
    "-Dtypeof=__typeof__",
    "-Dtypeof_unqual=__typeof__",
)
_USUAL_CPP = "-std=gnu++17"  # gcc's default since 11, and clang's since 16


class Fitted(NamedTuple):
    flags: tuple[str, ...]
    refused: tuple[str, ...]  # of the build's flags


def fit(flags: Sequence[str], language: str, accepts: Callable[[tuple[str, ...]], bool]) -> Fitted:
    """`accepts` says whether clang compiles an empty file with some flags."""
    is_parallel = [flag for flag in flags if flag in ("-fopenmp", "-fno-openmp")][-1:] == ["-fopenmp"]
    flags = [flag for flag in flags if flag not in ("-fopenmp", "-fno-openmp")] + ["-fopenmp"] * is_parallel
    macros = [word for flag in flags for word in _ONLY_MACROS.get(flag, ())]
    flags = [flag for flag in flags if flag not in _ONLY_MACROS]
    # The target comes first, as it decides which of the others exist.
    doubtful = sorted((flag for flag in flags if flag.startswith(_DOUBTFUL)), key=lambda flag: flag[:2] != "--")
    taken, refused = tuple(doubtful), []
    if doubtful and not accepts(taken):
        taken = ()
        for flag in doubtful:
            choice = next((each for each in _alternatives(flag, language) if accepts((*taken, each))), None)
            taken += (choice,) if choice else ()
            refused += [flag] * (choice != flag and not (choice and flag.startswith("-std=")))
    standard = next((flag for flag in reversed(taken) if flag.startswith("-std=")), "")
    if language == "c" and standard.endswith("2x") and not accepts(("-std=c23",)):
        macros += _C23_KEYWORDS
    usual = [_USUAL_CPP] * (language == "c++" and not standard and "-ansi" not in flags)
    return Fitted((*usual, *taken, *macros, *(flag for flag in flags if flag not in doubtful)), tuple(refused))


def _alternatives(flag: str, language: str) -> Iterator[str]:
    """The flag, and then ever more distant ones that an older clang may know."""
    yield flag
    if flag.startswith("-std="):
        names = _EARLIER_NAMES | ({"23": "2b"} if language == "c++" else {})
        while flag[-2:] in names:
            yield (flag := flag[:-2] + names[flag[-2:]])
    elif flag.startswith(("-march=", "-mcpu=")):
        while (shorter := re.sub(r"[+_][^+_]*$", "", flag)) != flag:  # without its last extension
            yield (flag := shorter)
        yield "-march=x86-64-v4"  # so that the intrinsics of any x86 that is newer than clang compile
    elif flag.startswith("--target=") and not _WIDE_MACHINE.search(flag.partition("=")[2].partition("-")[0]):
        yield "-m32"  # so that at least pointers and `long` have their size
    elif flag == "-fcoroutines":
        yield "-fcoroutines-ts"
