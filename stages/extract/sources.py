"""The files of a build: what each includes, and each compiled and parsed through the cache. Quick to import.

A file that fails stops no other, so that all failures can be reported at once.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache, cached_property, partial
from importlib import metadata
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from dyetrace.kernels.common import memory_left, progress, usable_cores
from dyetrace.stages.model import FileCache, InputError, Kept

from .clang import Build, Clang, CompileError, Failure, Preprocessed, Unit
from .llvm import Parsers
from .models import STANDARD_CXX

PARSED_VERSION = 12  # raise it when clang is run with other options, or `llvm` or `ir.encoding` give other bytes
_LARGEST_BATCH = 8  # files in one run of clang, whose output grows with the square of this
_BYTES_PER_COMPILER = 200_000_000  # a clang and a parser, which are processes of their own that no limit watches

T = TypeVar("T")
R = TypeVar("R")


class Parsed(NamedTuple):
    file: str
    outputs: list[str]
    kept: Kept


class Sources:
    """Making one compiles nothing, but asks clang which headers each file includes. IR alone needs no clang."""

    def __init__(self, build: Build, root: Path) -> None:
        self._build, self._root = build, root
        self._tools = {"llvmlite": metadata.version("llvmlite")}
        self.failures = list(build.failures)
        self.preprocessed: dict[Unit, Preprocessed] = {}
        self.included: set[str] = set()
        if units := [unit for unit in build.units if unit.language != "ir"]:
            runs: list[Callable[[], Any]] = [self._clang.version, *(partial(self._read, it) for it in _batches(units))]
            self._tools["clang"], *batches = _side_by_side(lambda run: run(), runs)
            found = {unit: it for batch in batches for unit, it in batch.items()}
            self.preprocessed = {unit: it for unit in units if isinstance(it := found[unit], Preprocessed)}
            self.included = {name for each in self.preprocessed.values() for name in each.headers}
            self._add_failures((unit, found[unit]) for unit in units)

    def dependencies(self) -> tuple[dict[str, Any], Any]:
        """Those that have a name, and the others."""
        units = self._build.units
        names = [*(unit.file for unit in units), *sorted(self.included)]
        named: dict[str, Any] = self._tools | {name: self._root / name for name in names}
        named["flags"] = [(unit.language, unit.directory, unit.flags, outputs) for unit, outputs in units.items()]
        return named, [self.failures, ["\0".join(each.headers) for each in self.preprocessed.values()]]

    def parse(self, store: FileCache, meanwhile: Callable[[], object]) -> list[Parsed]:
        """Adds to `failures`. Where a build compiles a file in several ways, those that give one program count once."""
        units = [unit for unit in self._build.units if unit.language == "ir" or unit in self.preprocessed]
        by_file = [list(group) for _, group in groupby(units, lambda unit: unit.file)]
        with Parsers(self._root) as parsers:
            work = partial(self._variants, store, parsers)
            found = _side_by_side(work, by_file, progress(len(by_file), "files"), meanwhile)
        results = [result for each in found for result in each]
        self._add_failures(results)
        parsed: dict[tuple[str, bytes], Parsed] = {}
        for unit, kept in results:
            if isinstance(kept, Kept):
                first = parsed.setdefault((unit.file, kept.content), Parsed(unit.file, [], kept))
                first.outputs.extend(self._build.units[unit])
        return list(parsed.values())

    @cached_property
    def _clang(self) -> Clang:
        return Clang(self._root)

    def _read(self, alike: list[Unit]) -> dict[Unit, Preprocessed | Failure]:
        found = self._clang.preprocess_alike(alike) if alike[1:] else {}
        return {unit: found.get(unit) or self._read_alone(unit) for unit in alike}

    def _read_alone(self, unit: Unit) -> Preprocessed | Failure:
        try:
            return self._clang.preprocess(unit)
        except CompileError as error:
            return Failure(unit.file, str(error))

    def _variants(self, store: FileCache, parsers: Parsers, units: list[Unit]) -> list[tuple[Unit, Kept | Failure]]:
        parse = cache(partial(_parse, parsers, units[0].file))  # flags such as -DPIC seldom change the bitcode
        return [(unit, self._parsed(store, parse, unit)) for unit in units]

    def _parsed(self, store: FileCache, parse: Callable[[bytes], bytes], unit: Unit) -> Kept | Failure:
        known = self.preprocessed.get(unit)
        names = [unit.file, *(known.headers if known else ())]
        tools = self._tools["llvmlite"], self._tools["clang"] if known else ""
        key = [PARSED_VERSION, STANDARD_CXX, tools, unit, names, [self._root / name for name in names]]

        def make() -> bytes:
            return parse(self._clang.bitcode(known.unit) if known else (self._root / unit.file).read_bytes())

        try:
            return store.get("parsed", key, make)
        except CompileError as error:
            return Failure(unit.file, str(error))

    def _add_failures(self, results: Iterable[tuple[Unit, object]]) -> None:
        """A file in a folder need not compile alone if another includes it."""
        self.failures += [
            result
            for unit, result in results
            if isinstance(result, Failure) and not (unit in self._build.unlisted and unit.file in self.included)
        ]


def _batches(units: list[Unit]) -> list[list[Unit]]:
    """Each has units that differ only in their file. There are enough to keep all cores busy."""
    alike: dict[Unit, list[Unit]] = {}
    for unit in units:
        alike.setdefault(replace(unit, file=""), []).append(unit)
    size = min(_LARGEST_BATCH, 1 + len(units) // (2 * usable_cores()))
    return [each[start : start + size] for each in alike.values() for start in range(0, len(each), size)]


def _parse(parsers: Parsers, name: str, ir: bytes) -> bytes:
    try:
        return parsers.parse(name, ir)
    except InputError as error:
        raise CompileError(str(error)) from None


def _side_by_side(
    work: Callable[[T], R],
    items: list[T],
    advance: Callable[[int], None] = lambda _: None,
    meanwhile: Callable[[], object] = lambda: None,
) -> list[R]:
    pool, results = ThreadPoolExecutor(max(1, min(usable_cores(), memory_left() // _BYTES_PER_COMPILER))), []
    try:
        pending = pool.map(work, items)
        meanwhile()
        for result in pending:
            results.append(result)
            advance(1)
    finally:
        pool.shutdown(cancel_futures=True)
    return results
