"""C and C++ as a front end: what a program's tables depend on, and how they are made. Quick to import."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dyetrace.kernels.common import progress_part
from dyetrace.stages.model import Dependencies, Extraction, FileCache, InputError, Part, did_you_mean

from . import notices
from .clang import Build, Failure, find_build
from .models import SHIPPED, RuleSet
from .sources import Parsed, Sources

if TYPE_CHECKING:
    from .linking import Linked, Object

_PARSING_SHARE = 0.6  # of the time of a first scan


@dataclass(frozen=True)
class CFrontEnd:
    files: Sequence[Path]
    source_root: Path  # locations are relative to it
    include: Sequence[Path]
    define: Sequence[str]
    rule_files: Sequence[Path]
    load_rules: Callable[[Sequence[Path]], RuleSet]
    entries: Sequence[str] = ()  # globs of the functions that are called from outside
    keep_going: bool = False

    def dependencies(self) -> Dependencies:
        named, other = self._sources.dependencies()
        named |= self._rule_dependencies | {"the entries": sorted(self.entries), "--keep-going": self.keep_going}
        choices = [each.described(self._sources.included) for each in self._build.choices]
        return Dependencies(named, [self._build.notices, other], choices)

    def extract(self, cache: FileCache) -> Extraction:
        from .ir import outline_of
        from .linking import Object

        with progress_part(_PARSING_SHARE):
            parsed = self._sources.parse(cache, meanwhile=lambda: import_module(".analysis", __package__))
        failures = sorted({each.file: each for each in reversed(self._sources.failures)}.values())
        files = len({each.file for each in parsed}.union(each.file for each in failures))
        if failures and not (self.keep_going and parsed):
            raise InputError(notices.refusal(failures, files, bool(parsed)))
        objects = [Object(each.file, each.outputs, outline_of(each.kept.content)) for each in parsed]
        with progress_part(1 - _PARSING_SHARE):
            result = self._analyze(cache, parsed, objects)
        return replace(result, notices=self._notices(result, objects, failures, files), left_out=failures)

    def _analyze(self, cache: FileCache, parsed: list[Parsed], objects: list[Object]) -> Extraction:
        from .analysis import analyze
        from .linking import find_programs, merged

        programs = find_programs(objects, self._takes_input)
        if not programs:
            return analyze([each.kept.content for each in parsed], self._rules, self.entries)
        found = cache.parts([self._part(each, parsed) for each in programs])
        return Extraction(
            merged([each.graph for each in found]),
            unmodelled=sorted({name for each in found for name in each.unmodelled}),
            unresolved=list(dict.fromkeys(place for each in found for place in each.unresolved)),
            programs=[each.name for each in programs],
        )

    def _part(self, program: Linked, parsed: list[Parsed]) -> Part:
        from .analysis import analyze
        from .models import is_entry

        kept, entries = list(program.kept.values()), [name for name in program.entries if is_entry(name, self.entries)]
        key = [*self._rule_dependencies.values(), entries, [str(sorted(numbers)) for numbers in kept]]
        make = partial(analyze, rules=self._rules, entries=entries, kept=kept)
        return Part([parsed[file].kept for file in program.kept], key, make)

    def _takes_input(self, function: str) -> bool:
        from .models import is_entry

        model = self._rules.model(function, defined=True)
        return is_entry(function, self.entries) or bool(model and model.inputs)

    def _notices(self, result: Extraction, objects: list[Object], failures: list[Failure], files: int) -> list[str]:
        from .models import is_entry

        functions = {name for each in objects for _, name in each.outline.functions}
        unmatched = [glob for glob in self.entries if not any(is_entry(name, [glob]) for name in functions)]
        lacks_entry = functions and not self.entries and not any(self._takes_input(name) for name in functions)
        mentioned = functions.union(*(each.outline.undefined for each in objects))
        unmodelled = (
            "external functions with no model, whose results and outputs are taken to depend on their arguments"
        )
        return [
            *notices.of_left_out(failures, files),
            *self._build.notices,
            *notices.of_flags(self._sources.preprocessed),
            *notices.of_caveats((each.file, each.outline.caveats) for each in objects),
            *notices.listing(f"{len(result.programs):,} programs are analysed apart", result.programs, in_full=True),
            *(f"--entry {glob!r} matches no function{did_you_mean(glob, functions)}" for glob in unmatched),
            *[notices.NO_ENTRY] * bool(lacks_entry),
            *notices.listing(unmodelled, result.unmodelled, in_full=True),
            *notices.listing("indirect calls with no known target", result.unresolved, in_full=True),
            *notices.of_blind_spots(set(result.graph.tags["tag"].unique().to_pylist()), self._rules, mentioned),
        ]

    @cached_property
    def _rules(self) -> RuleSet:
        return self.load_rules(self.rule_files)

    @cached_property
    def _rule_dependencies(self) -> dict[str, Any]:
        given = ((path, self._rules.analysed(index)) for index, path in enumerate(self.rule_files, len(SHIPPED)))
        bearing = ((path, text) for path, text in given if text)
        files = {f"rule file {number} ({path.name})": text for number, (path, text) in enumerate(bearing, 1)}
        return {"the shipped rules": SHIPPED, **files}

    @cached_property
    def _root(self) -> Path:
        if not self.source_root.is_dir():
            raise InputError(f"{self.source_root}: the source root is no folder")
        return self.source_root.resolve()

    @cached_property
    def _build(self) -> Build:
        return find_build(self.files, self.include, self.define, self._root)

    @cached_property
    def _sources(self) -> Sources:
        return Sources(self._build, self._root)
