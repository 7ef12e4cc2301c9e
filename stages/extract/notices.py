"""What a scan tells its user of the files that fail, and of what it could not follow. Quick to import."""

import fnmatch
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from dyetrace.stages.model import did_you_mean

from .clang import Failure, Preprocessed, Unit
from .models import SHIPPED, RuleSet, tag

MOST_LISTED = 12
MISSING_HEADERS = (
    "Name the folders of headers with -I, or scan the build's compilation database. CMake writes one with "
    "`cmake -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON`, Meson with `meson setup build`, and other builds with "
    "`bear -- make`. If the project generates headers, build it first."
)
NO_ENTRY = (
    "there is no main() and no entry, so no parameter holds input. For a library, name the functions that its users "
    "call with --entry, as in --entry 'lib_*'"
)
NO_SOURCE = (
    "the program reads no input that the rules know, so the scan can find nothing. A rule file can name the functions "
    "that read it, with `source`"
)


def refusal(failures: Sequence[Failure], files: int, others_compile: bool) -> str:
    lines = [f"{len(failures):,} of {files:,} files cannot be compiled:"] if files > 1 else []
    lines += map(_described, failures)
    return "\n".join(lines + _hints(failures) + ["--keep-going scans the other files."] * others_compile)


def of_left_out(failures: Sequence[Failure], files: int) -> list[str]:
    if not failures:
        return []
    title = f"INCOMPLETE SCAN: {len(failures):,} of {files:,} files are left out, and so is every flow through them"
    return [title, *(f"left out {_described(each)}" for each in failures), *_hints(failures)]


def of_blind_spots(tags: Collection[str], rules: RuleSet, mentioned: Collection[str]) -> list[str]:
    """What keeps a scan, or a part of the user's rule files, from finding anything."""
    shipped = {rule.name for file in rules.files[: len(SHIPPED)] for rule in file.rule}
    own = rules.files[len(SHIPPED) :]
    found = [] if any(each.startswith("input:") for each in tags) else [NO_SOURCE]
    for rule in (each.name for each in rules.enabled):
        if rule not in shipped and tag("sink", rule) not in tags:
            found.append(f"the rule {rule!r} has no sink in this program, so it can find nothing")
        elif NO_SOURCE not in found and tag("source", rule) not in tags:
            found.append(f"the rule {rule!r} has no source in this program, so it can find nothing")
    known = {*mentioned, *map(rules.shown_name, mentioned)}
    for name in dict.fromkeys(name for file in own for entry in file.function for name in entry.names):
        last = name.rpartition("::")[2]
        mangled = (
            f"_Z*{len(last)}{last}*" if last.isidentifier() else "_Z*"
        )  # what C++ only declares has no other name here
        if name not in known and not fnmatch.filter(known, name) and not fnmatch.filter(known, mangled):
            found.append(
                f"a rule file names the function {name!r}, which the program never mentions{did_you_mean(name, known)}"
            )
    return found


def of_flags(preprocessed: Mapping[Unit, Preprocessed]) -> list[str]:
    refused = sorted({flag for each in preprocessed.values() for flag in each.refused})
    borrowing = sorted({unit.file for unit, each in preprocessed.items() if each.borrows_headers})
    return [
        *listing("flags that this clang does not take, so the code that they select may differ", refused),
        *listing("files compiled with this machine's headers, as their target's are not installed", borrowing),
    ]


def of_caveats(caveats: Iterable[tuple[str, list[str]]]) -> list[str]:
    files: dict[str, list[str]] = defaultdict(list)
    for file, titles in caveats:
        for title in titles:
            files[title].append(file)
    return [notice for title, names in files.items() for notice in listing(title, names)]


def listing(title: str, names: Sequence[str], in_full: bool = False) -> list[str]:
    """No notice if there are no names. `in_full` says that run.json has them all."""
    more = len(names) - MOST_LISTED
    ending = f" and {more:,} more{', which run.json lists' * in_full}" if more > 0 else ""
    return [f"{title}: {', '.join(names[:MOST_LISTED])}{ending}"] * bool(names)


def _described(failure: Failure) -> str:
    return failure.error if failure.error.startswith(f"{failure.file}:") else f"{failure.file}: {failure.error}"


def _hints(failures: Sequence[Failure]) -> list[str]:
    return [MISSING_HEADERS] * any("file not found" in each.error for each in failures)
