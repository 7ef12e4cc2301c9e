"""The programs in programs/bounds, programs/checks and programs/rules. A mark says how high findings may be."""

import re
import tomllib
from pathlib import Path

import numpy as np
import pytest
from c_programs import CLANGS, extracted

from dyetrace.kernels.cpu.build import build_csr
from dyetrace.stages.extract.models import SHIPPED, RuleFile, RuleSet
from dyetrace.stages.ingest.graph import ingest
from dyetrace.stages.ingest.select import select_cut, select_sinks, select_sources
from dyetrace.stages.model.inputs import ReadOptions, Tag
from dyetrace.stages.reference.paths import Reference

PROGRAMS = Path(__file__).with_name("programs")
FILES = sorted(file for folder in ("bounds", "checks", "rules") for file in PROGRAMS.glob(f"{folder}/*.c"))
LEVELS = ["none", "note", "warning", "error"]
MARKS = {"FLOW": {"warning", "error"}, "NOTE": {"note"}, "AT MOST NOTE": {"none", "note"}, "CLEAN": {"none"}}


def levels_by_line(graph, rules):
    """The highest level of any finding, by the reference solver."""
    ingested, found = ingest(graph), {}
    csr, common = build_csr(ingested.rules, 1), (ingested.catalog, ReadOptions(), "error", "rule")

    def sources(tag):
        return select_sources(Tag(tag, optional=True), *common).seeds.nodes

    notes = select_sinks(Tag("at-most:note", optional=True), *common).nodes
    for rule in rules.enabled:
        sinks = select_sinks(Tag(f"sink:{rule.name}", optional=True), *common).nodes
        cut, _ = select_cut(Tag(f"sanitizer:{rule.name}", optional=True), (), *common)
        for kind in rules.kinds if len(sinks) else ():
            seeds = np.intersect1d(sources(f"source:{rule.name}"), sources(f"input:{kind}"))
            reached = Reference(csr, cut, "realizable", "forward").reached(seeds) if len(seeds) else ()
            level = rules.levels(rule).get(kind, rule.level)
            for part, own in ((np.setdiff1d(sinks, notes), level), (np.intersect1d(sinks, notes), "note")):
                hit = part[np.array([sink in reached for sink in part], bool)]
                for line in ingested.catalog.locate(hit)["line"].to_pylist():
                    found[line] = max(found.get(line, "none"), own, key=LEVELS.index)
    return found


@pytest.mark.usefixtures("clang")
@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
@pytest.mark.parametrize("any_clang", CLANGS)
def test_every_marked_line(any_clang, file):
    own = file.with_suffix(".toml").read_text() if file.with_suffix(".toml").exists() else ""
    rules = RuleSet(RuleFile(**tomllib.loads(text)) for text in [*(path.read_text() for path in SHIPPED), own])
    found = levels_by_line(extracted(any_clang, file.read_text(), rules=own).graph, rules)
    marks = [re.search(rf"/\* ({'|'.join(MARKS)}) \*/$", line) for line in file.read_text().splitlines()]
    judged = [(line, found.get(line, "none"), mark) for line, mark in enumerate(marks, 1) if mark]
    wrong = [f"{line}: {level}: {mark.string.strip()}" for line, level, mark in judged if level not in MARKS[mark[1]]]
    assert judged and not wrong, "\n".join(["", *wrong])
