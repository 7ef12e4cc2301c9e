"""Changes each job key and each input file in turn: a warm store must give what an empty one gives."""

import copy
import json
import shutil
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path

import pytest
from jobs import EDGES, ran, snapshot, write
from servers import dask_scheduler, dask_worker

from dyetrace.pipeline import InputError, Job, prepare, run
from dyetrace.pipeline.job.file import sections_of
from dyetrace.stages.model.inputs import ROLES

EVERY_OUTPUT = ["counts", "pairs", "hits", "witnesses", "sarif", "html"]

# A job file as data, and its input files.
BASES = {
    "edges": (
        {
            "graph": {"edges": "edges.txt", "tags": "tags.csv", "locations": "locations.csv"},
            "query": {
                "name": "q",
                "sources": "sources.csv",
                "sinks": "sinks.csv",
                "barriers": "barriers.csv",
                "outputs": EVERY_OUTPUT,
                "measure": {"name": "risk", "value": "severity", "reduce": "sum"},
                "rollup": {"name": "r", "by": "file", "value": "hits", "combine": "add"},
            },
        },
        {
            "edges.txt": EDGES + "x2 w enter\nw v copy\n",
            "tags.csv": "node,tag\nx1,first\nw,clean\nnowhere,stray\n",
            "locations.csv": "node,file,line\nx1,a.c,1\nr1,a.c,2\ny,a.c,3\n",
            "sources.csv": "node,other\nx1,in\nx2,out\n",
            "sinks.csv": "node,severity,file,team\nr1,1,a.c,u\nr2,2,a.c,v\ny,4,b.c,v\nz,8,b.c,v\nv,16,b.c,v\n",
            "barriers.csv": "node\nw\n",
            "a.c": "int x1;\nint r1;\nint y;\n",
            "elsewhere/a.c": "long x1;\nlong r1;\nlong y;\n",
        },
    ),
    "plain": (
        {"graph": {"edges": "a.txt"}, "query": {"name": "q", "sources": "all"}},
        {"a.txt": "1 2\n", "b.txt": "1 3\n", "sites.txt": "a b enter 1\nb c leave 2\n"},
    ),
    "grammar": (
        {
            "graph": {"edges": "edges.txt", "grammar": "a.grammar"},
            "query": {"name": "q", "sources": "all", "outputs": ["pairs", "witnesses"]},
        },
        {"edges.txt": "1 2 a\n2 3 b\n", "a.grammar": "S -> a B?\nB -> b\n", "b.grammar": "S -> b\n"},
    ),
    "tagged": (
        {
            "graph": {"edges": "edges.csv", "tags": "tags.csv"},
            "query": {"name": "q", "sources": {"tag": "t"}, "missing": "skip", "outputs": ["pairs"]},
        },
        {"edges.csv": "src,dst\n=a,b\nb,c\n", "tags.csv": "node,tag\n=a,t\nnowhere,t\n"},
    ),
    "tables": (
        {
            "graph": {"tables": "rules"},
            "query": {"name": "q", "sources": "all", "sinks": {"tag": "t"}, "outputs": ["counts", "pairs", "sarif"]},
        },
        {
            "rules/intra.csv": "0,0,1\n0,1,2\n1,0,1\n",
            "rules/inter.csv": "0,1,1,0\n",
            "rules/gen.csv": "0,0,1\n",
            "rules/kill.csv": "0,1,1\n",
            "rules/flow.csv": "0,1,1,2\n",
            "rules/facts.csv": "0,1\n",
            "rules/tags.csv": "proc,block,fact,tag\n0,2,1,t\n0,2,2,t\n1,1,1,t\n",
            "rules/locations.csv": "proc,block,file,line\n0,2,a.c,1\n",
        },
    ),
    "program": (
        {
            "graph": {"program": ["a.c"], "include": ["one"], "rules": ["own.toml"]},
            "query": {
                "name": "q",
                "sources": {"tag": "source:command-injection"},
                "sinks": {"tag": "sink:command-injection"},
                "outputs": ["counts", "sarif"],
            },
        },
        {
            "a.c": '#include "a.h"\nint system(char *);\nchar *own(void);\nvoid f(void) { system(INPUT); }\n',
            "b.c": "int system(char *);\nchar *own(void);\nvoid g(void) { system(own()); }\n",
            "one/a.h": "#ifndef INPUT\n#define INPUT own()\n#endif\n",
            "two/a.h": '#define INPUT "ls"\n',
            "own.toml": '[[function]]\nnames = ["own"]\nsource = { environment = "return" }\n',
        },
    ),
}
SHAPED = {"graph.shape": {"procs": 2, "blocks": 3, "facts": 3}}
FROM_ONE_NODE = {"query.sources": ["0:0:0"]}
SWAPPED = {"graph.edges": "sites.txt", "graph.labels": {"return": ["enter"], "call": ["leave"]}}


@dataclass(frozen=True)
class Change:
    """Sets keys by their dotted names, and replaces text in files. A value may be a function of pytest's request."""

    base: str
    keys: dict = field(default_factory=dict)
    edits: dict = field(default_factory=dict)  # by file: (old, new), or all its new text, or None to remove it
    before: dict = field(default_factory=dict)  # keys that both runs have
    shows: bool = True  # in the results; if not, no stage may run again


def key(name, value, base="edges", **options):
    return pytest.param(Change(base, {name: value}, **options), id=name)


def file(name, old, new, base="edges"):
    return pytest.param(Change(base, edits={name: (old, new)}), id=name)


def id_of(edges):
    return lambda _: prepare(edges).id


CHANGES = [
    key("name", "other"),
    key("graph.edges", "other.txt", edits={"other.txt": EDGES + "x2 v copy\nw v copy\n"}),
    key("graph.tables", "other", "tables", edits={"other/intra.csv": "0,0,1\n"}),
    key("graph.stored", id_of("b.txt"), "plain", before={"graph.edges": None, "graph.stored": id_of("a.txt")}),
    key("graph.shape", SHAPED["graph.shape"], "tables"),
    key("graph.shape.procs", 3, "tables", before=SHAPED),
    key("graph.shape.blocks", 4, "tables", before=SHAPED),
    key("graph.shape.facts", 4, "tables", before=SHAPED),
    key("graph.tags", "other.csv", "tagged", edits={"other.csv": "node,tag\nb,t\n"}),
    key("graph.locations", "other.csv", edits={"other.csv": "node,file,line\ny,b.c,9\n"}),
    key("graph.header", True, "plain"),
    key("graph.columns", {"src": "dst", "dst": "src"}, "tagged"),
    key("graph.columns", {"other": "name"}),  # only the sources have such a column
    key("graph.labels", {"call": ["enter"], "return": ["leave"]}, "plain", before=SWAPPED),
    key("graph.grammar", "b.grammar", "grammar"),
    key("graph.grammar", None, "grammar"),
    key("graph.program", ["a.c", "b.c"], "program"),
    key("graph.include", ["two"], "program"),
    key("graph.define", ['INPUT="ls"'], "program"),
    key("graph.rules", [], "program"),
    key("graph.entry", ["f"], "program", edits={"a.c": "int system(char *);\nvoid f(char *p) { system(p); }\n"}),
    key("graph.keep_going", True, "program", before={"graph.program": ["a.c", "b.c"]}, edits={"b.c": "broken("}),
    key("graph.explode", "reached", "tables", before=FROM_ONE_NODE),
    key("query.sources", ["0:1:1"], "tables", before=FROM_ONE_NODE | {"graph.explode": "reached"}),
    key("graph.source_root", "one", "program"),
    key("graph.source_root", "elsewhere"),
    key("query.name", "other"),
    key("query.sources", ["x2"]),
    key("query.sinks", ["b"], "tagged"),
    key("query.barriers", {"tag": "first"}),
    key("query.ignore", ["alias"]),
    key("query.paths", "any"),
    key("query.require", ["r.grammar"], edits={"r.grammar": "S -> alias\n"}),
    pytest.param(
        Change("grammar", edits={"b.grammar": ("b", "a")}, before={"query.require": ["b.grammar"]}),
        id="a required grammar",
    ),
    key("query.start", "B", "grammar"),
    key("query.ignore", ["b"], "grammar"),
    key("query.barriers", ["3"], "grammar"),
    key("query.direction", "backward", "grammar"),
    key("query.direction", "backward"),
    key("query.chop", True, before={"query.sources": ["x1"]}),  # which needs fewer summary edges
    key("query.sources", ["x2"], before={"query.chop": True}),
    key("query.direction", "backward", before={"query.chop": True}),
    key("query.paths", "any", before={"query.chop": True}),
    key("query.sinks", ["b"], "tagged", before={"query.chop": True}),
    key("query.missing", "error", "tagged"),
    key("query.outputs", ["hits"], "tagged"),
    key("query.max_witnesses", 1),
    key("query.message", "{source} leaks"),
    key("query.level", "error"),
    key("query.levels", {"file": "error"}, edits={"tags.csv": ("first", "input:file")}),
    key("query.group", "sink"),
    key("query.uncertain_level", "note", edits={"tags.csv": ("first", "uncertain")}, before={"query.group": "sink"}),
    key("query.description", "Leaks"),
    key("query.help", "Mend it"),
    key("query.cwe", 78),
    key("query.measure.name", "other"),
    key("query.measure.value", "severity * 2"),
    key("query.measure.reduce", "max"),
    key("query.rollup.name", "other"),
    key("query.rollup.by", "team"),
    key("query.rollup.value", "severity"),
    key("query.rollup.combine", "max"),
    key("run.format", "parquet"),
    key("run.spreadsheet_safe", False, "tagged"),
    key("run.until", "solve"),
    key("run.memory", "1GB", shows=False),
    key("run.engine", lambda request: request.getfixturevalue("device") and "gpu", shows=False),
    key("run.workers", 2, shows=False),
    key("run.scheduler", lambda request: request.getfixturevalue("cluster"), shows=False),
    key("run.batch_size", 1, shows=False),
    key("run.stall_timeout", 100, shows=False),
    key("run.check", 2, shows=False),
    key("run.fail_on_findings", True, shows=False),
    key("run.fail_on", "error", shows=False),
    key("run.baseline", "old.sarif", edits={"old.sarif": '{"runs": []}'}),
    key("run.min_level", "error"),
    key("run.force", "build", shows=False),
    key("run.out", "other", shows=False),
    key("run.store", "other", shows=False),
    file("edges.txt", "r1 y copy", "r2 y copy"),
    file("edges.txt", "in", "inside"),  # other names, the same layout
    file("a.grammar", "B?", "B", "grammar"),
    file("edges.txt", "3 b", "3 c", "grammar"),  # the same columns, another label
    file("tags.csv", "=a,t", "b,t", "tagged"),
    file("locations.csv", "y,a.c,3", "y,a.c,1"),
    file("sources.csv", "x2", "in"),
    file("sources.csv", "other", "name"),  # the same seeds, as named sets
    file("sinks.csv", "r2,2", "x2,2"),
    file("sinks.csv", "y,4", "y,5"),
    file("sinks.csv", "y,4,b.c", "y,4,c.c"),
    file("barriers.csv", "w", "out"),
    file("a.c", "int y", "char y"),
    pytest.param(Change("edges", edits={"a.c": None}), id="a.c removed"),
    file("a.c", "system(INPUT)", 'system("ls")', "program"),
    file("one/a.h", "own()", '"ls"', "program"),
    file("own.toml", '"own"', '"other"', "program"),
    file("rules/intra.csv", "1,0,1", "1,1,0", "tables"),
    file("rules/inter.csv", "0,1,1,0", "0,2,1,0", "tables"),
    file("rules/gen.csv", "0,0,1", "0,0,2", "tables"),
    file("rules/kill.csv", "0,1,1", "0,1,2", "tables"),
    file("rules/flow.csv", "0,1,1,2", "0,1,2,1", "tables"),
    file("rules/facts.csv", "0,1", "0,7", "tables"),
    file("rules/tags.csv", "1,1,1,t", "1,0,1,t", "tables"),
    file("rules/locations.csv", "a.c,1", "a.c,2", "tables"),
    pytest.param(Change("tables", edits={"rules/kill.csv": None}), id="a table removed"),
    pytest.param(Change("tables", edits={"rules/kil.csv": ""}), id="a file that is no table"),
]


@pytest.fixture
def cluster(tmp_path):
    with dask_scheduler(tmp_path / "scheduler") as (address, _), dask_worker(tmp_path / "worker", address):
        yield address


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name} = {toml(each)}" for name, each in value.items() if each is not None) + "}"
    return f"[{', '.join(map(toml, value))}]" if isinstance(value, list) else json.dumps(value)


def lay_out(request, base, keys, edits):
    """Writes the job and its files into the working directory."""
    job, files = copy.deepcopy(BASES[base])
    for name, edit in edits.items():
        files[name] = files[name].replace(*edit) if isinstance(edit, tuple) else edit
    write(Path(), {name: text for name, text in files.items() if text is not None or Path(name).exists()})
    for name, value in keys.items():
        *sections, last = name.split(".")
        section = reduce(lambda table, step: table.setdefault(step, {}), sections, job)
        section[last] = value(request) if callable(value) else copy.deepcopy(value)
    Path("job.toml").write_text("".join(f"{name} = {toml(value)}\n" for name, value in job.items()))


def outcome(job="job.toml"):
    """All that a user gets from a run, and the stages that it took."""
    try:
        result = run(job)
    except InputError as error:
        return str(error), []
    here = Path.cwd().as_uri().encode()  # SARIF names a file outside the source root by its whole path
    files = {name: data.replace(here, b"") for name, data in snapshot(result.folder).items() if name != "run.json"}
    kept = ("sources", "sinks", "pairs", "summary_edges")
    figures = {name: [query[each] for each in kept] for name, query in result.summary["queries"].items()}
    return (files, figures, [result.summary[name] for name in ("job", "layout_hash", "warnings")]), ran(result.summary)


def enter(monkeypatch, folder):
    folder.mkdir()
    monkeypatch.chdir(folder)


@pytest.mark.parametrize("change", CHANGES)
def test_a_warm_store_gives_what_an_empty_one_gives(change, request, tmp_path, monkeypatch, need):
    need(change.base != "program" or shutil.which("clang"), "no clang: apt install clang")
    enter(monkeypatch, tmp_path / "empty")
    lay_out(request, change.base, change.before | change.keys, change.edits)
    expected, _ = outcome()

    enter(monkeypatch, tmp_path / "warm")
    lay_out(request, change.base, change.before, {})
    original, _ = outcome()
    assert isinstance(original, tuple), original
    lay_out(request, change.base, change.before | change.keys, change.edits)
    changed, stages = outcome()

    assert changed == expected
    assert (changed != original) == change.shows
    assert isinstance(changed, str) == bool({"query.missing", "graph.header"} & change.keys.keys()), changed
    if not change.shows:
        assert bool(stages) == bool({"run.force", "run.store"} & change.keys.keys())


def test_every_job_key_has_a_change():
    sections = dict(sections_of(Job))
    keys = {(*path, name) for path, model in sections.items() for name in model.model_fields} - sections.keys()
    changed = {tuple(name.split(".")) for case in CHANGES for name in case.values[0].keys}
    assert keys - changed == set()


def test_every_input_file_has_a_change():
    edited = {name for case in CHANGES for name in case.values[0].edits}
    assert {f"rules/{role}.csv" for role in ROLES} | BASES["edges"][1].keys() - {"elsewhere/a.c"} <= edited


def test_a_moved_job_is_cached_and_its_warnings_name_the_new_place(request, tmp_path, monkeypatch):
    enter(monkeypatch, tmp_path / "old")
    edits = {"tags.csv": ("nowhere", "b"), "edges.csv": "A title\nsrc,dst\n=a,b\n", "more.csv": "node\nb\nlost\n"}
    lay_out(request, "tagged", {"query.sinks": "more.csv", "query.ignore": ["none"]}, edits)
    monkeypatch.chdir(tmp_path)
    (_, _, (*_, before)), _ = outcome("old/job.toml")
    Path("old").rename("new")
    (_, _, (*_, after)), stages = outcome("new/job.toml")
    assert stages == []
    assert [warning.split("/")[0] for warning in before] == ["old"] * 3
    assert after == [warning.replace("old/", "new/") for warning in before]
    Path("new/more.csv").write_text("node\nlost\nb\n")
    assert all(warning.startswith("new/") for warning in run("new/job.toml").summary["warnings"])
