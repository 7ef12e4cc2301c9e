"""The programs in programs/memory. A line that ends in FLOW must have a finding, and one that ends in CLEAN none."""

from pathlib import Path

import pytest
from c_programs import CLANGS, LIMITS, extracted, reported, tighten

FILES = sorted(Path(__file__).with_name("programs").glob("memory/*.c"))
every_file = pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)


def lines(file, mark):
    return {number for number, line in enumerate(file.read_text().splitlines(), 1) if line.endswith(f"/* {mark} */")}


def found(clang, file):
    rules = file.with_suffix(".toml")
    graph = extracted(clang, file.read_text(), rules=rules.read_text() if rules.exists() else "").graph
    return {line for rule in ("command-injection", "path-traversal") for _, line in reported(graph, rule)}


@every_file
@pytest.mark.usefixtures("clang")
@pytest.mark.parametrize("any_clang", CLANGS)
def test_every_marked_line(any_clang, file):
    assert found(any_clang, file) & (lines(file, "FLOW") | lines(file, "CLEAN")) == lines(file, "FLOW")


@every_file
@pytest.mark.parametrize("limit", LIMITS)
def test_an_analysis_out_of_room_loses_no_flow(clang, monkeypatch, file, limit):
    tighten(monkeypatch, limit)
    assert found(clang, file) >= lines(file, "FLOW")
