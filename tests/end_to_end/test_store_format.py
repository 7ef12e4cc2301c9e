"""Stores that a release wrote must always open: format 1 of commit 468bee4, and format 2 of commit f7d313d.

Each archive has a job on an edge list and one, in `taint`, on rule tables with tags and locations. That of format 2
also has one with a grammar, in `alias`. Beside each job is what the release made of it with
`dyetrace run job.toml --engine cpu --store store --out released`.
"""

import json
import re
import tarfile
from dataclasses import make_dataclass, replace
from pathlib import Path

import pytest
import zarr
from jobs import JOB, dyetrace, edit, ran, run_job, snapshot, write

from dyetrace.kernels.common import U32
from dyetrace.kernels.common.csr import Graph
from dyetrace.pipeline import run
from dyetrace.pipeline.solve.problem import Batch
from dyetrace.pipeline.steps import INGEST
from dyetrace.pipeline.store import Store
from dyetrace.pipeline.store.hashing import digest
from dyetrace.pipeline.store.upkeep import list_entries
from dyetrace.stages import ingest
from dyetrace.stages.ingest.graph import Ingested
from dyetrace.stages.solver.schedule import Schedule


def unpack(format, folder):
    with tarfile.open(Path(__file__).parents[1] / "fixtures" / f"store-format-{format}.tar.gz") as archive:
        archive.extractall(folder, filter="data")


@pytest.fixture(params=[1, 2])
def store(request, tmp_path, monkeypatch):
    unpack(request.param, tmp_path)
    monkeypatch.chdir(tmp_path)
    return Store("store")


@pytest.fixture
def keys(store):
    return {entry.kind: entry.key for entry in list_entries(store)}


def test_every_artifact_is_whole(store):
    verified = dyetrace("cache", "verify", "--store", "store", "--json").json
    assert (verified["checked"], verified["faults"]) == (9, [])


def test_every_stage_result_opens(store, keys, tmp_path):
    assert store.get("ingest", keys["ingest"], Ingested).catalog.nodes == 8
    assert len(store.get("summarize", keys["summarize"], make_dataclass("Pairs", [("src", U32)])).src) == 2
    assert len(store.get("schedule", keys["schedule"], Schedule).lower) == 8
    assert store.get("batch", keys["batch"], Batch).answer.reached.tolist() == [6, 4]
    assert len(b"".join(store.stream("batch", keys["batch"], "pairs"))) == 10 * 4
    store.get_files("report", keys["report"], tmp_path)
    assert (tmp_path / "counts.csv").read_text() == "source,reached,one\nx1,6,6\nx2,4,4\n"


def test_the_graph_is_an_ordinary_zarr_group(store, keys):
    group = zarr.open_group(store.url("build", keys["build"]), mode="r")
    # The nodes are in, out, r1, r2, x1, x2, y and z.
    assert group["row_ptr"][:].tolist() == [0, 1, 3, 4, 4, 6, 7, 7, 7]
    assert group["col_idx"][:].tolist() == [1, 2, 3, 6, 0, 7, 0]
    as_zarr_reads_it = Graph(**{name: array[:] for name, array in group.arrays()})
    assert digest(as_zarr_reads_it) == digest(store.get("build", keys["build"], Graph))


@pytest.fixture(params=[".", "taint"])
def released(request, store, monkeypatch):
    """The release's run.json. The working directory has its job, its store and its results."""
    monkeypatch.chdir(request.param)
    return json.loads(Path("released/job/run.json").read_text())


@pytest.mark.parametrize("flags", [[], ["--force", "summarize"], ["--force", "build"]])
def test_a_stored_graph_gives_the_same_results(released, flags):
    job = Path("job.toml")
    job.write_text(re.sub(r"(edges|tables) = .*", f'stored = "{released["graph_id"]}"', job.read_text()))
    summary = run_job("--store", "store", "--engine", "cpu", *flags)
    assert (summary["layout_hash"], summary["warnings"]) == (released["layout_hash"], released["warnings"])
    assert ("build" in ran(summary)) == ("build" in flags)
    assert snapshot("dyetrace-out/job/q") == snapshot("released/job/q")
    assert dyetrace("cache", "verify", "--store", "store").status == 0


def test_a_stored_graph_lacks_the_indices_that_require_would_need(released):
    graph = f'[graph]\nstored = "{released["graph_id"]}"\n'
    Path("job.toml").write_text(graph + '[[query]]\nsources = "all"\nrequire = "M -> store_i load_i"\n')
    ended = dyetrace("run", "job.toml", "--store", "store")
    assert ended.status == 2 and "kept no index of 'store'" in ended.err


def test_the_same_input_has_the_same_graph_id_and_layout_hash(released):
    summary = run_job("--store", "empty", "--engine", "cpu", "--until", "build")
    assert (summary["graph_id"], summary["layout_hash"]) == (released["graph_id"], released["layout_hash"])


def test_the_releases_graph_is_read_again_once_from_its_input_files(released):
    summary = run_job("--store", "store", "--engine", "cpu")
    assert (summary["stages"][0]["status"], summary["stages"][0]["reason"]) == ("ran", "the stage's version changed")
    assert snapshot("dyetrace-out/job/q") == snapshot("released/job/q")
    assert ran(run_job("--store", "store")) == []
    assert dyetrace("cache", "verify", "--store", "store").status == 0


@pytest.mark.parametrize("by_id", [False, True])
def test_a_graph_that_was_stored_for_a_grammar(tmp_path, monkeypatch, by_id):
    unpack(2, tmp_path)
    monkeypatch.chdir(tmp_path / "alias")
    graph_id = json.loads(Path("released/job/run.json").read_text())["graph_id"]
    if by_id:
        edit("job.toml", 'edges = "expressions.csv"', f'stored = "{graph_id}"')
    assert run_job("--store", "store", "--engine", "cpu")["graph_id"] == graph_id
    assert snapshot("dyetrace-out/job/q") == snapshot("released/job/q")


def test_a_graph_that_an_older_reader_misread_is_replaced_only_by_a_job_with_its_files(project, monkeypatch):
    real = ingest.ingest
    write(".", {"misread.txt": "x1 x2\n"})
    with monkeypatch.context() as older:
        older.setitem(vars(INGEST), "version", INGEST.version - 1)
        older.setattr(ingest, "ingest", lambda graph, *_, **__: real(replace(graph, edges=Path("misread.txt"))))
        identity = run_job()["graph_id"]
    write(".", {"stored.toml": JOB.replace('edges = "edges.txt"', f'stored = "{identity}"')})
    assert run("stored.toml").summary["queries"]["q"]["pairs"] == 3
    assert run_job()["queries"]["q"]["pairs"] == 10
    assert run("stored.toml").summary["queries"]["q"]["pairs"] == 10
