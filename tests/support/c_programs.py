"""C programs through the front end and the reference solver. Just the lines marked FLAW must be reported."""

import shutil
import subprocess
import tomllib
from functools import cache
from pathlib import Path

import llvmlite.binding as llvm

from dyetrace.kernels.cpu.build import build_csr
from dyetrace.stages.extract.analysis import analyze
from dyetrace.stages.extract.llvm.program import parse
from dyetrace.stages.extract.models import SHIPPED, RuleFile, RuleSet
from dyetrace.stages.extract.pointsto import efforts
from dyetrace.stages.extract.valueflow import memory_ssa
from dyetrace.stages.ingest.graph import ingest
from dyetrace.stages.ingest.select import select_cut, select_sinks, select_sources
from dyetrace.stages.model.inputs import ReadOptions, Tag
from dyetrace.stages.reference.paths import Reference

PRELUDE = """\
#define _GNU_SOURCE
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#define in() getenv("X")
#line 1
"""


def _installed_clangs():
    """Each once, whatever its names."""
    names = ["clang", *(f"clang-{version}" for version in range(14, llvm.llvm_version_info[0] + 1))]
    return sorted({Path(path).resolve(): name for name in names[::-1] if (path := shutil.which(name))}.values())


CLANGS = _installed_clangs() or ["clang"]


# Each makes a small program take a way that only large ones need.
LIMITS = {
    "saturated sets": [(efforts, "EFFORTS", [efforts.Effort(1, 1000, False, 3)])],
    "no clones": [(efforts, "EFFORTS", [effort._replace(growth=0) for effort in efforts.EFFORTS])],
    "no order": [(memory_ssa, "CROSSINGS", -(10**9)), (memory_ssa, "MINOR_WORK", -1)],
}
LIMITS["order only in helpers"] = [*LIMITS["no order"], (memory_ssa, "HELPER_CROSSINGS", 2 * 10**9)]


def tighten(monkeypatch, limit):
    for module, name, value in LIMITS[limit]:
        monkeypatch.setattr(module, name, value)


def compiled(clang, text, flags=("-O0",), name="a.c"):
    source = PRELUDE.replace("#line 1", f'#line 1 "{name}"') + text
    command = [clang, "-c", "-emit-llvm", "-g", "-w", "-fno-discard-value-names", *flags, "-x", "c", "-", "-o", "-"]
    return subprocess.run(command, input=source.encode(), stdout=subprocess.PIPE, check=True).stdout


@cache
def shipped_rules():
    return [RuleFile(**tomllib.loads(path.read_text())) for path in SHIPPED]


def extracted(clang, *texts, rules="", flags=("-O0",)):
    names = [f"{letter}.c" for letter in "abc"[: len(texts)]]
    files = [
        parse(name, compiled(clang, text, flags, name), Path.cwd()) for name, text in zip(names, texts, strict=True)
    ]
    return analyze(files, RuleSet([*shipped_rules(), RuleFile(**tomllib.loads(rules))]))


def reported(graph, rule="command-injection", paths="realizable"):
    """The file and line of each sink that a source reaches."""
    ingested = ingest(graph)
    assert not set(ingested.warnings) - {"the graph is empty"}
    common = ingested.catalog, ReadOptions(), "error", rule
    seeds = select_sources(Tag(f"source:{rule}"), *common).seeds.nodes
    sinks = select_sinks(Tag(f"sink:{rule}"), *common).nodes
    cut, _ = select_cut(Tag(f"sanitizer:{rule}"), (), *common)
    reached = Reference(build_csr(ingested.rules, 1), cut, paths, "forward").reached(seeds)
    places = ingested.catalog.locate(sinks[[sink in reached for sink in sinks]] if len(sinks) else sinks)
    return {(place["file"], place["line"]) for place in places.to_pylist()}


def marked(*texts):
    return {
        (f"{letter}.c", number)
        for letter, text in zip("abc", texts, strict=False)
        for number, line in enumerate(text.splitlines(), 1)
        if "FLAW" in line
    }


def check(clang, *texts, rule="command-injection", **options):
    assert reported(extracted(clang, *texts, **options).graph, rule) == marked(*texts)


def lines_marked(file, mark):
    return {number for number, line in enumerate(file.read_text().splitlines(), 1) if line.endswith(f"/* {mark} */")}
