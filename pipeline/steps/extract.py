"""The `extract` stage: a C program becomes tables. Each file's bitcode is cached apart, by its text and its headers."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dyetrace.pipeline.job import JobFile, parse_toml, validated
from dyetrace.pipeline.store import Damaged, Store, digest, digest_file, key_of
from dyetrace.stages.extract.clang import Clang, Unit, find_units
from dyetrace.stages.extract.models import EVERY_RULE, SHIPPED, RuleFile, RuleSet
from dyetrace.stages.model import InputError, did_you_mean

if TYPE_CHECKING:
    from dyetrace.stages.extract.valueflow import Extracted

MOST_LISTED = 12


@dataclass(frozen=True)
class Program:
    files: Sequence[Path]
    root: Path  # locations are relative to it
    include: Sequence[Path] = ()
    define: Sequence[str] = ()
    rules: Sequence[Path] = ()


@dataclass(frozen=True)
class Extraction:
    """What the stage would work on."""

    program: Program
    units: dict[Unit, str]  # each with the key of its bitcode
    inputs: dict[str, str]  # a digest of everything that the result depends on, by a name that users know
    files: dict[Path, str]  # the digests of those that are the user's files
    notices: list[str]

    @property
    def key(self) -> str:
        return key_of("extract", self.inputs, list(self.units.values()), self.notices)


def plan_extraction(program: Program) -> Extraction:
    """Compiles nothing, but asks clang which headers each file includes."""
    if not program.root.is_dir():
        raise InputError(f"{program.root}: the source root is no folder")
    root = program.root.resolve()
    units, notices = find_units(program.files, program.include, program.define, root)
    files = {path: _digest(path) for path in (*program.rules, *(root / unit.file for unit in units))}
    keys = {unit: files[root / unit.file] for unit in units}
    inputs = {
        "the shipped rules": digest([digest_file(path) for path in SHIPPED]),
        "llvmlite": metadata.version("llvmlite"),
    }
    inputs |= {f"rule file {number} ({path.name})": files[path] for number, path in enumerate(program.rules, 1)}
    inputs |= {unit.file: keys[unit] for unit in units}
    if c_units := [unit for unit in units if unit.is_c]:
        version, included = _ask_clang(Clang(root), c_units)
        headers = {name: _digest(root / name) for name in sorted(set().union(*included))}
        for unit, names in zip(c_units, included, strict=True):
            keys[unit] = key_of("bitcode", unit, keys[unit], " ".join(name + headers[name] for name in names), version)
        inputs |= headers | {"clang": version, "flags": digest([(unit.directory, unit.flags) for unit in c_units])}
        files |= {root / name: found for name, found in headers.items()}
    return Extraction(program, keys, inputs, files, notices)


def _ask_clang(clang: Clang, units: list[Unit]) -> tuple[str, list[list[str]]]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        version, headers = pool.submit(clang.version), list(pool.map(clang.headers, units))
        return version.result(), headers


def _digest(path: Path) -> str:
    try:
        return digest_file(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def extract(store: Store, plan: Extraction, force: bool = False) -> Extracted:
    """Analyses the program, and stores its tables."""
    from dyetrace.stages.extract import analyze

    root, rules = plan.program.root.resolve(), load_rules(plan.program.rules)
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        contents = pool.map(lambda unit: _ir(store, root, unit, plan.units[unit], force), plan.units)
        result = analyze(zip((unit.file for unit in plan.units), contents, strict=True), rules, root)
    finally:
        pool.shutdown(cancel_futures=True)
    _check_unchanged(store, plan)
    store.put("extract", plan.key, result, _facts(result, plan))
    return result


def _check_unchanged(store: Store, plan: Extraction) -> None:
    """Else the new text's results would be kept under the old text's key."""
    for path, before in plan.files.items():
        if _digest(path) != before:
            for key in plan.units.values():
                store.remove("bitcode", key)
            raise InputError(f"{path} changed while it was read; run again")


def _ir(store: Store, root: Path, unit: Unit, key: str, force: bool) -> bytes:
    import numpy as np

    if not unit.is_c:
        return (root / unit.file).read_bytes()
    if not force and store.manifest("bitcode", key):
        try:
            return store.get("bitcode", key, np.ndarray).tobytes()
        except Damaged as damage:
            store.warn(f"{damage}; it will be made again")
    bitcode = Clang(root).bitcode(unit)
    store.put("bitcode", key, np.frombuffer(bitcode, np.uint8))
    return bitcode


def _facts(result: Extracted, plan: Extraction) -> dict[str, Any]:
    listings = {
        "external functions with no model, whose results are taken to depend on their arguments": result.unmodelled,
        "indirect calls with no known target": result.unresolved,
        "files of IR with no line numbers (compile with -g)": result.without_lines,
    }
    notices = [f"{title}: {_listed(names)}" for title, names in listings.items() if names]
    return {
        "digest": digest(result.graph),
        "notices": plan.notices + notices,
        "unmodelled": result.unmodelled,
        "unresolved": result.unresolved,
    }


def _listed(names: Sequence[str]) -> str:
    more = len(names) - MOST_LISTED
    return ", ".join(names[:MOST_LISTED]) + (f" and {more:,} more, which run.json lists" if more > 0 else "")


def load_rules(paths: Sequence[Path]) -> RuleSet:
    """The shipped rules, extended by these files."""
    files = [_rule_file(path) for path in (*SHIPPED, *paths)]
    rules = RuleSet(content for _, content in files)
    for file, content in files:
        for key, what, name, known in _references(content, rules):
            if name not in known:
                hint = did_you_mean(name, known) or f"; there are {', '.join(sorted(known))}"
                raise InputError(f"{file.place(key)}: there is no {what} {name!r}{hint}")
    return rules


def _rule_file(path: Path) -> tuple[JobFile, RuleFile]:
    try:
        file = JobFile(path, path.read_text(encoding="utf-8-sig"))
        return file, validated(RuleFile, parse_toml(file), file)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; rules are a TOML file") from None


def _references(content: RuleFile, rules: RuleSet) -> Iterator[tuple[list[str | int], str, str, set[str]]]:
    for index, entry in enumerate(content.function):
        for key in ("sink", "sanitizer", "escapes"):
            for name in getattr(entry, key).keys() - {EVERY_RULE}:
                yield ["function", index, key], "rule", name, set(rules.rules)
    for index, rule in enumerate(content.rule):
        for kind in rule.sources or ():
            yield ["rule", index, "sources"], "kind of source", kind, rules.kinds
