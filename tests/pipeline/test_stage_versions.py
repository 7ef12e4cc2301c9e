"""A stage that stores something else for the same inputs must raise its version, or warm stores give stale answers.

After raising one, record what it now stores:  DYETRACE_REPIN=1 pytest tests/pipeline/test_stage_versions.py
"""

import hashlib
import json
import os
import pickle
from dataclasses import is_dataclass
from pathlib import Path

import pytest
from jobs import EDGES, edit, run_job, snapshot, write

from dyetrace.pipeline import run
from dyetrace.pipeline.job import Settings, load_job
from dyetrace.pipeline.runner import Runner
from dyetrace.pipeline.steps import BUILD, SCHEDULE, STAGES, Batches
from dyetrace.pipeline.steps.core import Observer, Scope
from dyetrace.pipeline.steps.summarize import SUMMARIZE
from dyetrace.pipeline.store.packing import stored_fields

PINS = Path(__file__).parents[1] / "fixtures" / "stage-contents.json"

FILES = {
    "edges.txt": EDGES + "y x2 copy\nout in call 3\nout out ret 3\nz w jump\n",
    "locations.csv": "node,file,line\nx1,a.c,1\ny,a.c,2\n",
    "sinks.csv": "node,cost\ny,1\nr2,2\nw,4\n",
    "a.c": "int x1;\nint y;\n",
    "job.toml": """\
[graph]
edges = "edges.txt"
locations = "locations.csv"

[[query]]
name = "q"
sources = ["x1", "x2", "in"]
sinks = "sinks.csv"
outputs = ["counts", "pairs", "hits", "witnesses", "sarif", "html"]
measure = { name = "total", value = "cost" }
""",
    "required.toml": """\
[graph]
edges = "edges.txt"

[[query]]
sources = ["x1", "x2"]
require = ["even.grammar"]
outputs = ["slice"]
""",
    "even.grammar": "S -> (copy copy)*\n",
    "program.toml": '[graph]\nprogram = "a.ll"\n',
    "a.ll": PINS.with_name("pinned.ll").read_text(),  # it has structs, the heap, indirect calls and checks
}


def plain(value):
    """The value as JSON would hold it, so that no library's way of encoding it counts."""
    if is_dataclass(value):
        return stored_fields(value)
    if isinstance(value, bytes):
        return value.decode()
    return value.to_pylist() if hasattr(value, "to_pylist") else [str(value.dtype), value.tolist()]


def short_digest(value):
    return hashlib.sha256(json.dumps(value, default=plain, sort_keys=True).encode()).hexdigest()[:12]


def content_of(stage, scope):
    if stage.name == "solve":
        solution = scope.once(Batches).joined
        return solution.answer, [sink for piece in solution.pairs() for sink in piece.tolist()]
    return snapshot("dyetrace-out/job/q") if stage.name == "report" else scope.load(stage)


@pytest.fixture
def runner(tmp_path, monkeypatch):
    write(tmp_path, FILES)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("dyetrace.pipeline.steps.selection.RELEASE", "0")  # the key holds it
    with Runner(Settings(engine="cpu"), Observer()) as runner:
        yield runner


def scope_of(runner, path):
    job = load_job(Path(path))
    graph = Scope(runner.workspace(job))
    return graph.for_query(job.query[0]) if job.query else graph


def test_a_stage_that_stores_something_else_has_another_version(runner):
    run("job.toml", engine="cpu")
    now, earlier, jobs = {}, [], {"extract": "program.toml", "require": "required.toml", "slice": "required.toml"}
    for stage in STAGES:
        content = short_digest(content_of(stage, scope_of(runner, jobs.get(stage.name, "job.toml"))))
        now[stage.name] = {"version": stage.version, "inputs": short_digest(earlier), "content": content}
        earlier += [] if stage.name in jobs else [content]
    pinned = json.loads(PINS.read_text())
    for name, pin in pinned.items():
        if (now[name]["version"], now[name]["inputs"]) == (pin["version"], pin["inputs"]):
            assert now[name] == pin, f"{name} stores something else: raise its version in pipeline/steps/{name}.py"
    if os.environ.get("DYETRACE_REPIN"):
        PINS.write_text(json.dumps(now, indent=2) + "\n")
    else:
        assert now == pinned, "run this test once with DYETRACE_REPIN=1, to record what the new versions store"


@pytest.mark.parametrize("stage", [BUILD, SUMMARIZE, SCHEDULE], ids=lambda stage: stage.name)
def test_a_stage_runs_from_pickled_inputs_and_the_store_alone(runner, stage):
    edit("job.toml", "sinks =", 'barriers = ["z"]\nsinks =')
    run_job("--until", "schedule")
    scope = scope_of(runner, "job.toml")
    facts, content, out = scope.facts(stage), short_digest(scope.load(stage)), scope.ref(stage)
    make, inputs = pickle.loads(pickle.dumps((stage.make, stage.inputs(scope))))
    scope.work.store.remove(out.kind, out.key)
    with Runner(Settings(engine="cpu"), Observer()) as elsewhere:
        assert make(inputs, out, elsewhere.workspace(scope.job).resources) == facts
    scope.work.resources.release(out.slot)
    assert short_digest(scope.load(stage)) == content
