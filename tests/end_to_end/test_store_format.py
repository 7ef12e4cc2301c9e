"""A store that release 0.1.0 wrote, for the job of jobs.py with pairs, hits and a measure. It must always open."""

import tarfile
from pathlib import Path

import pytest
import zarr
from jobs import COUNTS, FILES, JOB, dyetrace, run_job, write

from dyetrace.kernels.common.csr import Graph
from dyetrace.pipeline.solve.problem import Batch
from dyetrace.pipeline.store import Store
from dyetrace.pipeline.store.hashing import digest
from dyetrace.pipeline.store.upkeep import list_entries
from dyetrace.stages.ingest.graph import Ingested
from dyetrace.stages.solver.schedule import Schedule
from dyetrace.stages.solver.summarize import Summaries


@pytest.fixture
def store(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).parents[1] / "fixtures" / "store-format-1.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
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
    assert len(store.get("summarize", keys["summarize"], Summaries)) == 2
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


def test_its_stored_graph_still_answers(keys):
    job = JOB.replace('edges = "edges.txt"', f'stored = "{keys["ingest"]}"')
    write(".", {"job.toml": job, "sources.csv": FILES["sources.csv"]})
    run_job("--store", "store")
    assert Path("dyetrace-out/job/q/counts.csv").read_text() == COUNTS
