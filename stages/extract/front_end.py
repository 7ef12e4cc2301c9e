"""C as a front end: what a program's tables depend on, and how they are made. Quick to import."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from importlib import metadata
from pathlib import Path
from typing import Any

from dyetrace.kernels.common import progress, progress_part
from dyetrace.stages.model import Dependencies, Extraction, FileCache, InputError

from .clang import Clang, Unit, find_units
from .llvm import Parsers
from .models import SHIPPED, RuleSet

PARSED_VERSION = 2  # raise it when clang is run with other options, or `llvm` or `ir.encoding` give other bytes
MOST_LISTED = 12
_PARSING_SHARE = 0.6  # of the time of a first scan


@dataclass(frozen=True)
class CFrontEnd:
    files: Sequence[Path]
    source_root: Path  # locations are relative to it
    include: Sequence[Path]
    define: Sequence[str]
    rule_files: Sequence[Path]
    load_rules: Callable[[Sequence[Path]], RuleSet]

    def dependencies(self) -> Dependencies:
        """Compiles nothing, but asks clang which headers each file includes."""
        units, notices = self._units
        named: dict[str, Any] = {"the shipped rules": SHIPPED, "llvmlite": self._llvmlite_version}
        named |= {f"rule file {number} ({path.name})": path for number, path in enumerate(self.rule_files, 1)}
        named |= {unit.file: self._root / unit.file for unit in units}
        if self._headers:
            named |= {name: self._root / name for name in sorted(set().union(*self._headers.values()))}
            named |= {"clang": self._clang_version, "flags": [(unit.directory, unit.flags) for unit in self._headers]}
        return Dependencies(named, [notices, ["\0".join(names) for names in self._headers.values()]])

    def extract(self, cache: FileCache) -> Extraction:
        from .analysis import analyze

        (units, notices), rules = self._units, self.load_rules(self.rule_files)
        with progress_part(_PARSING_SHARE), Parsers(self._root) as parsers:
            pool, parsed, advance = ThreadPoolExecutor(os.cpu_count()), [], progress(len(units), "files")
            try:
                for file in pool.map(partial(self._parsed, cache, parsers), units):
                    parsed.append(file)
                    advance(1)
            finally:
                pool.shutdown(cancel_futures=True)
        with progress_part(1 - _PARSING_SHARE):
            result = analyze(parsed, rules)
        gaps = {
            "external functions with no model, whose results are taken to depend on their arguments": result.unmodelled,
            "indirect calls with no known target": result.unresolved,
            "files of IR with no line numbers (compile with -g)": result.without_lines,
        }
        notices = notices + [f"{title}: {_listed(names)}" for title, names in gaps.items() if names]
        return Extraction(result.graph, notices, result.unmodelled, result.unresolved)

    def _parsed(self, cache: FileCache, parsers: Parsers, unit: Unit) -> bytes:
        names = [unit.file, *self._headers.get(unit, ())]
        tools = self._llvmlite_version, self._clang_version if unit.is_c else ""
        key = [PARSED_VERSION, tools, unit, names, [self._root / name for name in names]]
        return cache.get("parsed", key, lambda: parsers.parse(unit.file, self._ir(unit)))

    def _ir(self, unit: Unit) -> bytes:
        return self._clang.bitcode(unit) if unit.is_c else (self._root / unit.file).read_bytes()

    @cached_property
    def _llvmlite_version(self) -> str:
        return metadata.version("llvmlite")

    @cached_property
    def _root(self) -> Path:
        if not self.source_root.is_dir():
            raise InputError(f"{self.source_root}: the source root is no folder")
        return self.source_root.resolve()

    @cached_property
    def _units(self) -> tuple[list[Unit], list[str]]:
        return find_units(self.files, self.include, self.define, self._root)

    @cached_property
    def _clang(self) -> Clang:
        return Clang(self._root)

    @cached_property
    def _clang_version(self) -> str:
        return self._clang.version()

    @cached_property
    def _headers(self) -> dict[Unit, list[str]]:
        """The headers of each C file. A program that is all IR needs no clang."""
        units = [unit for unit in self._units[0] if unit.is_c]
        if not units:
            return {}
        clang = self._clang
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            pool.submit(lambda: self._clang_version)  # one more run of clang, which need not wait for the others
            return dict(zip(units, pool.map(clang.headers, units), strict=True))


def _listed(names: Sequence[str]) -> str:
    more = len(names) - MOST_LISTED
    return ", ".join(names[:MOST_LISTED]) + (f" and {more:,} more, which run.json lists" if more > 0 else "")
