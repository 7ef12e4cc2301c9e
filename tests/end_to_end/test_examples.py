"""The jobs in configs/ give the answers that docs/examples.md explains, and draw no warning."""

import csv
import re
from pathlib import Path

import pytest

from dyetrace.pipeline import run

CONFIGS = Path(__file__).parents[2] / "configs"


@pytest.fixture
def example(tmp_path, caplog):
    def run_example(name, place="a", **flags):
        result = run(CONFIGS / f"{name}.toml", out=tmp_path / place, store=tmp_path / place / "store", **flags)
        assert not [record.message for record in caplog.records if record.name == "dyetrace"]
        return result

    return run_example


def pairs(result, query):
    with (result.folder / query / "pairs.csv").open(newline="") as file:
        return {(row["source"], row["sink"]) for row in csv.DictReader(file)}


def test_taint_needs_both_the_sanitiser_and_call_matching(example):
    result = example("taint", engine="cpu")
    real = ("search:4:order", "search:8:key")
    assert pairs(result, "injection") == {real}
    assert pairs(result, "without-sanitiser") == {real, ("search:3:name", "search:7:who")}
    assert pairs(result, "without-matching") == {real, ("search:4:order", "search:7:who")}


def test_only_what_follows_from_height_is_uninitialised(example):
    uses = {sink for _, sink in pairs(example("uninitialised", engine="cpu"), "uses")}
    assert uses == {"main:15:height", "twice:5:n", "twice:6:result", "main:17:high"}


def test_the_slice_leaves_out_the_other_caller(example):
    result = example("slice", engine="cpu")
    data = {"print_int(wettest)", "wettest = 0", "wettest = larger()", "wettest as a", "rain(day)", "day = 0", "day++"}
    data |= {"a", "b", "a > b ? a : b"}
    assert {sink for _, sink in pairs(result, "wettest-data")} == data
    assert {sink for _, sink in pairs(result, "wettest")} == data | {"day < days", "days"}


@pytest.mark.usefixtures("device")
def test_two_wgpu_workers_write_what_the_cpu_engine_does(example):
    spread, alone = example("two-workers"), example("two-workers", "b", engine="cpu", workers=1)
    assert spread.summary["engine"] == "gpu"
    assert spread.summary["queries"]["all-pairs"]["pairs"] == 283
    for name in "counts.csv", "hits.csv":
        assert (spread.folder / "all-pairs" / name).read_bytes() == (alone.folder / "all-pairs" / name).read_bytes()


def test_the_alias_grammar_tells_the_fields_apart(example):
    result = example("alias", engine="cpu")
    assert pairs(result, "points-to") == {("&x", "p"), ("&y", "q")}
    assert pairs(result, "same-location") == {("s->first", "s->first"), ("s->first", "t->first")}


def test_calls_and_fields_together_leave_the_real_flow(example):
    result = example("fields", engine="cpu")
    assert {sink for _, sink in pairs(result, "calls-alone")} == {"print", "system"}
    witnesses = result.tables("calls-and-fields")["witnesses"].select(["sink", "proved"]).to_pylist()
    assert witnesses == [{"sink": "print", "proved": True}]


def test_only_one_file_is_used_after_it_is_closed(example):
    assert pairs(example("typestate", engine="cpu"), "use-after-close") == {("copy:6", "copy:9")}


def test_the_notebook_example_holds(tmp_path, monkeypatch, caplog):
    section = (CONFIGS.parent / "docs/examples.md").read_text().partition("## From Datalog facts")[2]
    (tmp_path / "data").symlink_to(CONFIGS.parent / "data")
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(re.search(r"```python\n(.*?)```", section, re.DOTALL)[1], names)
    assert names["answer"]["witnesses"].num_rows
    assert not caplog.messages
