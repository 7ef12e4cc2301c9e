"""Whole runs on every executor, and through every fault, end with the bytes of one clean run."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, chdir, contextmanager, suppress
from pathlib import Path

import faults
import numpy as np
import psutil
import pytest
from damage import DAMAGES, failing_writes, lose
from graphs import random_graph
from jobs import JOB as SMALL_JOB
from jobs import dyetrace, ran, run_job, snapshot, write
from servers import dask_scheduler, dask_worker, s3_server, wait_until

from dyetrace.kernels.gpu.runtime.adapters import list_adapters
from dyetrace.pipeline.store import Store
from dyetrace.pipeline.store.upkeep import list_entries

NODES = 200
KINDS = ["ingest", "select", "build", "measure", "summarize", "schedule", "batch", "solve", "quoted", "report"]
KINDS += ["history"]
JOB = """
[graph]
edges = "edges.txt"
locations = "locations.csv"

[[query]]
name = "q"
sources = "all"
sinks = "sinks.csv"
outputs = ["counts", "pairs", "hits", "witnesses", "sarif"]
max_witnesses = 20
measure = [{ name = "risk", value = "sin(weight)", reduce = "sum" }]

[run]
engine = "cpu"
batch_size = 40
"""
PROGRAM_FILES = {
    "main.c": 'char *getenv(const char *); int system(const char *);\nint main(void) { return system(getenv("X")); }',
    "job.toml": """
        graph.program = ["main.c"]
        [[query]]
        name = "q"
        sources = { tag = "source:command-injection" }
        sinks = { tag = "sink:command-injection" }
        outputs = ["counts", "witnesses"]
    """,
}


def job_files():
    graph = random_graph(4, NODES)
    labels = np.array(["copy", "call_{}", "ret_{}", "jump"])[graph.kind]
    edges = zip(np.repeat(range(NODES), np.diff(graph.row_ptr)), graph.col_idx, labels, graph.site, strict=True)
    lines = [f"{src} {dst} {label.format(site)}" for src, dst, label, site in edges]
    return {
        "job.toml": JOB,
        "edges.txt": "\n".join(lines + [f"{node} {node} copy" for node in range(NODES)]),
        "sinks.csv": "node,weight\n" + "".join(f"{node},{node / 7}\n" for node in range(0, NODES, 3)),
        "locations.csv": "node,file,line\n" + "".join(f"{node},job.toml,2\n" for node in range(NODES)),
    }


def results(out="dyetrace-out"):
    return snapshot(Path(out, "job", "q"))


@pytest.fixture(scope="module")
def clean_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    write(folder, job_files())
    with chdir(folder):
        assert run_job("--check", NODES)["queries"]["q"]["pairs"] > 1000
    return folder


@pytest.fixture
def clean(clean_folder, tmp_path, monkeypatch):
    """The clean run's results. The working directory has the job's files, and no store yet."""
    write(tmp_path, job_files())
    monkeypatch.chdir(tmp_path)
    return results(clean_folder / "dyetrace-out")


@contextmanager
def started(*arguments, **faults_wanted):
    """The command in a process group of its own, as a shell would start it."""
    env = os.environ | {"DASK_DISTRIBUTED__WORKER__PRELOAD": repr([faults.__file__])} | faults_wanted
    command = [sys.executable, faults.__file__, "run", "job.toml", *map(str, arguments)]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=env, text=True, start_new_session=True, **pipes) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def ended(*arguments, **faults_wanted):
    with started(*arguments, **faults_wanted) as process:
        complaints = process.communicate(timeout=300)[1]
    return process.returncode, complaints


def sources_in_store():
    store = Store(".dyetrace")
    batches = [entry for entry in list_entries(store) if entry.kind == "batch" and entry.is_whole]
    return sum(store.manifest("batch", entry.key).facts["sources"] for entry in batches)


@pytest.mark.parametrize("workers", [1, 2, 3])
def test_results_do_not_depend_on_workers_or_engine(clean, engine_name, workers):
    assert run_job("--engine", engine_name, "--workers", workers)["engine"] == engine_name
    assert results() == clean


def test_mixed_workers_that_share_only_a_bucket(clean, tmp_path):
    engines = {tmp_path / "a": "cpu", tmp_path / "b": "gpu" if list_adapters() else "cpu"}
    with s3_server() as url, dask_scheduler(tmp_path / "scheduler") as (address, _), ExitStack() as workers:
        for folder, engine in engines.items():
            env = {"FAULT_FOLDER": str(folder), "DYETRACE_WORKER_ENGINE": engine}
            workers.enter_context(dask_worker(folder, address, "--preload", faults.__file__, env=env))
        summary = run_job("--store", f"{url}/team", "--scheduler", address)
        assert set(summary["engine"].split(" + ")) == set(engines.values())
        assert results() == clean
        assert not ran(run_job("--store", f"{url}/team", "--scheduler", address, "--out", "again"))
    assert results("again") == clean and not Path(".dyetrace").exists()
    first, second = map(faults.solved_seeds, engines)
    assert first and second and sorted(first + second) == list(range(NODES))


def test_a_worker_killed_in_a_batch(clean):
    status, complaints = ended("--workers", 2, FAULT_FOLDER=".", FAULT="3 SIGKILL")
    assert status == 0 and "will be solved again" in complaints and "Traceback" not in complaints
    assert results() == clean
    assert faults.solved_seeds(Path()) == list(range(NODES))


@pytest.mark.parametrize("stage", ["ingest", "build", "summarize", "schedule", "solve", "report"])
def test_a_run_killed_as_it_stores_a_stage(clean, stage):
    assert ended(FAULT_KIND=stage)[0] == -signal.SIGKILL
    assert dyetrace("cache", "verify").status == 0
    resumed = run_job()
    assert ran(resumed)[0] == stage
    assert resumed["queries"]["q"]["solved"] == (0 if stage in ("solve", "report") else NODES)
    assert results() == clean


def test_a_run_killed_in_a_batch_repeats_no_finished_one(clean):
    assert ended(FAULT_FOLDER=".", FAULT="3 SIGKILL")[0] == -signal.SIGKILL
    assert faults.solved_seeds(Path()) == list(range(80))
    assert ended(FAULT_FOLDER=".")[0] == 0
    assert faults.solved_seeds(Path()) == list(range(NODES))
    assert results() == clean


@pytest.mark.parametrize("ending", ["Ctrl-C", "SIGTERM", "SIGKILL"])
def test_a_stopped_run_leaves_no_process_and_resumes(clean, ending):
    with started("--workers", 2, FAULT_FOLDER=".", FAULT="2 WAIT") as process:
        wait_until(lambda: sources_in_store() == NODES - 40)
        children = psutil.Process(process.pid).children(recursive=True)
        if ending == "Ctrl-C":
            os.killpg(process.pid, signal.SIGINT)
        else:
            process.send_signal(signal.Signals[ending])
        complaints = process.communicate(timeout=60)[1]  # returns once no child holds the pipe either
        wait_until(lambda: not any(map(is_alive, children)), 10)
    assert len(children) >= 2
    if ending != "SIGKILL":
        assert process.returncode == {"Ctrl-C": 130, "SIGTERM": 143}[ending] and "Traceback" not in complaints
    assert run_job()["queries"]["q"]["solved"] == 40
    assert results() == clean


def test_a_suspended_run_does_not_blame_its_workers(clean):
    with started("--workers", 2, "--stall-timeout", 6, FAULT_FOLDER=".", FAULT="2 WAIT") as process:
        wait_until(lambda: sources_in_store() == NODES - 40)
        os.killpg(process.pid, signal.SIGSTOP)
        time.sleep(7)
        os.killpg(process.pid, signal.SIGCONT)
        Path("go").touch()
        assert "is gone" not in process.communicate(timeout=60)[1] and process.returncode == 0
    assert results() == clean


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("kind", KINDS)
def test_a_damaged_artifact_is_reported_and_made_again(clean, clean_folder, kind, damage):
    shutil.copytree(clean_folder / ".dyetrace", ".dyetrace")
    store = Store(".dyetrace")
    entries = list_entries(store)
    assert {entry.kind for entry in entries} == set(KINDS)
    for entry in entries:
        if KINDS.index(entry.kind) > KINDS.index(kind):  # or nothing would need to read it
            store.remove(entry.kind, entry.key)
    victim = next(entry for entry in entries if entry.kind == kind)
    if kind == "history":
        run_job()  # its key holds the job's path
        victim = next(entry for entry in list_entries(store) if entry.kind == kind and entry.key != victim.key)
    chunks = [file for file in victim.files if not file.path.endswith(".json")]
    damage(store.backend, max(chunks or victim.files, key=lambda file: file.nbytes).path)
    warnings = [each for each in run_job()["warnings"] if f"{kind} artifact" in each]
    assert len(warnings) == (0 if damage is lose and not chunks else 1)  # with no manifest, it was never there
    assert results() == clean
    assert dyetrace("cache", "verify").status == 0


def test_a_disk_that_fills_loses_no_finished_batch(clean):
    with failing_writes(lambda path: "/batch/" in path and sources_in_store() == 80):
        full = dyetrace("run", "job.toml")
    assert full.status == 3 and "No space left" in full.err and "Traceback" not in full.err
    assert run_job()["queries"]["q"]["solved"] == NODES - 80
    assert results() == clean


@pytest.fixture
def clean_program(tmp_path, monkeypatch, need):
    """As `clean`, for a job that starts from C."""
    need(shutil.which("clang"), "install clang")
    write(tmp_path, PROGRAM_FILES)
    monkeypatch.chdir(tmp_path)
    assert run_job("--store", "other", "--out", "clean")["queries"]["q"]["pairs"] == 1
    return results("clean")


def test_a_run_killed_as_it_stores_what_it_extracted(clean_program):
    assert ended(FAULT_KIND="extract")[0] == -signal.SIGKILL
    assert ran(run_job())[0] == "extract"
    assert results() == clean_program


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("kind", ["parsed", "extract"])
def test_damage_to_an_extracted_program(clean_program, kind, damage):
    store = Store("other")
    for entry in list_entries(store):
        if entry.kind == kind:
            damage(store.backend, max(entry.files, key=lambda file: ("/c/" in file.path, file.nbytes)).path)
        elif entry.kind != "parsed":
            store.remove(entry.kind, entry.key)
    assert any(f"{kind} artifact" in each for each in run_job("--store", "other")["warnings"])
    assert results() == clean_program


def test_two_jobs_and_gc_share_a_store_at_once(clean):
    fault = {"FAULT_FOLDER": ".", "FAULT": "3 WAIT"}
    with started("--out", "a", **fault) as a, started("--out", "b", **fault) as b:
        wait_until(lambda: 0 in (a.poll(), b.poll()))  # it has overtaken the one that waits in a batch
        collected = dyetrace("cache", "gc", "--max-size", 0, "--json").json
        assert {"build", "schedule", "batch"} <= {each["kind"] for each in collected["spared"]}
        assert "report" in {each["kind"] for each in collected["removed"]}
        Path("go").touch()
        for each in (a, b):
            assert "damaged" not in each.communicate(timeout=300)[1] and each.returncode == 0
    assert results("a") == results("b") == clean


def test_adding_100_sources_to_100_000_solves_100(tmp_path, monkeypatch):
    def run_with(sources, *arguments):
        write(".", {"sources.csv": "node\n" + "\n".join(map(str, sources))})
        return run_job(*arguments)["queries"]["q"]["solved"]

    monkeypatch.chdir(tmp_path)
    job = SMALL_JOB + 'outputs = ["counts", "pairs", "hits"]'
    write(".", {"job.toml": job, "edges.txt": "".join(f"{node} {node // 8}\n" for node in range(100_100))})
    assert run_with(node for node in range(100_100) if node % 1001) == 100_000
    assert run_with(range(100_100)) == 100
    assert run_with(range(100_100), "--store", "empty", "--out", "afresh") == 100_100
    assert results() == results("afresh")
