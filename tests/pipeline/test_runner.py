"""Which stages run, what `status` says of them, and what becomes of damage."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from damage import flip_a_bit
from jobs import COUNTS, EDGES, JOB, STAGES, dyetrace, edit, ran, run_job, snapshot, statuses, write

from dyetrace.pipeline.steps import SCHEDULE
from dyetrace.pipeline.store import Store
from dyetrace.stages import ingest
from dyetrace.stages.solver.solve import Solver

pytestmark = pytest.mark.usefixtures("project")
RESULTS = Path("dyetrace-out/job")


def plan(*arguments):
    stages = dyetrace("status", "job.toml", "--json", *arguments).json["jobs"][0]["stages"]
    return {stage["name"]: (stage["status"], stage["reason"]) for stage in stages}


def test_a_first_run_runs_every_stage_and_a_second_none():
    assert ran(run_job()) == STAGES
    assert statuses(run_job()) == dict.fromkeys(STAGES, "cached")
    assert (RESULTS / "q/counts.csv").read_text() == COUNTS
    summary = json.loads((RESULTS / "run.json").read_text())
    figures = {"sources": 2, "sinks": 8, "pairs": 10, "summary_edges": 2, "solved": 0, "exact": True}
    assert summary["queries"] == {"q": figures}
    assert summary["engine"] == "cpu"
    assert [stage["query"] for stage in summary["stages"]] == [None, None, "q", "q", "q", "q"]


def test_a_cached_run_imports_nothing_heavy():
    edit("job.toml", "sources =", 'sinks = ["y"]\noutputs = ["pairs", "sarif", "html"]\nignore = ["no"]\nsources =')
    run_job()
    command = [sys.executable, "-X", "importtime", "-m", "dyetrace.pipeline", "run", "job.toml", "--out", "other"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    packages = {line.split("|")[-1].strip() for line in imports.splitlines()}
    assert "pydantic" in packages
    assert not packages & {"numpy", "pyarrow", "zarr", "scipy", "wgpu", "dask", "llvmlite", "rich"}
    assert snapshot("other/job/q") == snapshot(RESULTS / "q")


def test_shuffled_rows_meet_the_same_layout_hash():
    first = run_job()
    write(".", {"edges.txt": "".join(reversed(EDGES.splitlines(keepends=True)))})
    second = run_job()
    assert second["layout_hash"] == first["layout_hash"]
    assert {"ingest"} <= set(ran(second)) <= {"ingest", "build"}
    assert second["stages"][2]["reason"] == "layout hash unchanged"


def test_the_same_table_as_parquet_meets_it_too():
    run_job()
    rows = [[*line.split(), None][:4] for line in EDGES.splitlines()]
    pq.write_table(pa.table(list(map(list, zip(*rows, strict=True))), ["src", "dst", "label", "site"]), "edges.parquet")
    edit("job.toml", "edges.txt", "edges.parquet")
    assert {"ingest"} <= set(ran(run_job())) <= {"ingest", "build"}


def test_new_sources_rerun_only_solve_and_report_and_only_they_are_solved():
    run_job()
    write(".", {"sources.csv": "node\nx1\nx2\nr1\n"})
    summary = run_job()
    assert ran(summary) == ["solve", "report"]
    assert summary["queries"]["q"]["solved"] == 1
    write(".", {"sources.csv": "node\nr1\nx2\nx1\nx1\n"})
    assert ran(run_job()) == []


def test_queries_share_stages_and_any_needs_no_summaries():
    more = '[[query]]\nname = "{}"\nsources = ["x1"]\npaths = "{}"\n'
    write(".", {"job.toml": JOB + more.format("m", "matched") + more.format("a", "any")})
    summaries = [(it["query"], it["status"]) for it in run_job()["stages"] if it["name"] == "summarize"]
    assert summaries == [("q", "ran"), ("m", "cached")]
    assert (RESULTS / "m/counts.csv").read_text() == "source,reached\nx1,4\n"
    assert (RESULTS / "a/counts.csv").read_text() == "source,reached\nx1,7\n"


@pytest.mark.parametrize("index", range(len(STAGES)), ids=STAGES)
def test_until_stops_after_a_stage_and_force_starts_at_one(index):
    assert ran(run_job("--until", STAGES[index])) == STAGES[: index + 1]
    assert ran(run_job()) == STAGES[index + 1 :]
    forced = run_job("--force", STAGES[index])
    assert ran(forced) == STAGES[index:]
    assert forced["queries"]["q"]["solved"] == (0 if STAGES[index] == "report" else 2)


def test_a_new_version_of_a_stage_runs_it_again(monkeypatch):
    run_job()
    monkeypatch.setitem(vars(SCHEDULE), "version", 1000)
    assert plan()["schedule"] == ("would run", "the stage's version changed")
    assert ran(run_job()) == ["schedule", "solve", "report"]


def test_status_says_why_and_changes_nothing():
    assert plan() == dict.fromkeys(STAGES, ("would run", "not run before"))
    assert not Path(".dyetrace").exists()
    run_job()
    assert plan()["summarize"] == ("cached", "layout hash unchanged")
    assert plan("--force", "solve")["solve"] == ("would run", "forced")
    edit("sources.csv", "x2", "r1")
    before = snapshot(".")
    assert plan()["solve"] == ("would run", "sources.csv changed")
    assert snapshot(".") == before
    edit("edges.txt", "r1 y", "r2 y")
    assert plan()["ingest"] == ("would run", "edges.txt changed")
    assert plan()["summarize"] == ("may run", "skipped if layout hash unchanged")
    assert "edges.txt changed" in dyetrace("status", "job.toml").out


def test_status_names_the_table_that_changed():
    write(".", {"t/intra.csv": "0,0,1\n", "t/kill.csv": "0,0,1\n", "t/gen.csv": "0,0,2\n"})
    write(".", {"job.toml": '[graph]\ntables = "t"\n[[query]]\nsources = "all"\n'})
    run_job()
    write(".", {"t/kill.csv": "0,0,2\n", "t/gen.csv": None, "t/flow.csv": ""})
    assert plan()["ingest"] == ("would run", "kill.csv changed; flow.csv is new; gen.csv is gone")


def test_a_stored_graph_needs_no_input_files_and_keeps_its_tags():
    write(".", {"tags.csv": "node,tag\nx1,input\nx2,input\n"})
    edit("job.toml", "[graph]", '[graph]\ntags = "tags.csv"')
    identity = dyetrace("inspect", "job.toml", "--json").json["id"]
    job = f'[graph]\nstored = "{identity}"\n[[query]]\nname = "q"\nsources = {{ tag = "input" }}\n'
    write(".", {"job.toml": job, "edges.txt": None, "tags.csv": None})
    assert ran(run_job()) == STAGES[2:]
    assert (RESULTS / "q/counts.csv").read_text() == COUNTS
    assert ran(run_job("--force", "ingest")) == STAGES[1:]
    elsewhere = dyetrace("run", "job.toml", "--store", "empty")
    assert elsewhere.status == 2
    assert "job.toml:2: graph.stored" in elsewhere.err


@pytest.mark.parametrize("stage", ["ingest", "build", "summarize", "schedule", "report"])
def test_a_damaged_artifact_is_reported_and_its_stage_runs_again(stage):
    edit("job.toml", "sources =", 'outputs = ["counts", "witnesses"]\nsources =')
    run_job()
    clean, backend = snapshot(RESULTS / "q"), Store(".dyetrace").backend
    for file in backend.walk(f"artifacts/{stage}"):
        if not file.path.endswith(".json"):
            flip_a_bit(backend, file.path)
    summary = run_job("--out", "again", *([] if stage == "report" else ["--force", "solve"]))
    assert snapshot("again/job/q") == clean
    assert [f"stored {stage} artifact" in warning for warning in summary["warnings"]] == [True]
    assert {it["name"]: it["reason"] for it in summary["stages"]}[stage] == "its artifact was damaged"


def test_a_file_that_changes_while_it_is_read_is_not_stored_under_its_old_key(monkeypatch):
    real = ingest.ingest
    with monkeypatch.context() as patch:
        patch.setattr(ingest, "ingest", lambda *given, **_: write(".", {"edges.txt": "x1 x2\n"}) or real(*given))
        assert "edges.txt changed while" in dyetrace("run", "job.toml").err
    write(".", {"edges.txt": EDGES})
    run_job()
    assert (RESULTS / "q/counts.csv").read_text() == COUNTS


def wrong_counts(answer):
    return replace(answer, reached=answer.reached + np.uint32(1))


def wrong_hits(answer):
    return replace(answer, hits=answer.hits[::-1].copy())


@pytest.mark.parametrize(
    ("spoil_answer", "spoil_pairs", "message"),
    [
        (wrong_counts, np.copy, "'x1' reaches 6 sinks, not 7"),
        (wrong_hits, np.copy, "other hits"),
        (replace, np.zeros_like, "'x1' reaches other sinks"),
    ],
)
def test_check_catches_a_wrong_answer(monkeypatch, spoil_answer, spoil_pairs, message):
    edit("job.toml", "sources =", 'outputs = ["pairs", "hits"]\nsources =')
    real = Solver.solve

    def spoiled(solver, seeds, emit):
        return spoil_answer(real(solver, seeds, lambda piece: emit(spoil_pairs(piece))))

    with monkeypatch.context() as patch:
        patch.setattr(Solver, "solve", spoiled)
        ended = dyetrace("run", "job.toml", "--check", 2)
    assert (ended.status, message in ended.err) == (3, True)
    assert not RESULTS.exists()
    assert run_job("--check", 5, "--force", "summarize")["queries"]["q"]["checked"] == 2


def test_check_follows_a_sample_through_many_batches():
    edit("job.toml", 'sources = "sources.csv"', 'outputs = ["pairs"]\nsources = "all"\nsinks = ["y", "r2", "in"]')
    assert run_job("--check", 4, "--batch-size", 2)["queries"]["q"]["checked"] == 4
