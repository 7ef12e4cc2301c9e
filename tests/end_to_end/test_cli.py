"""The commands, their messages and their exit statuses."""

import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import pytest
import zarr
from jobs import COUNTS, EDGES, JOB, dyetrace, edit, ran, run_job, snapshot, write

from dyetrace.kernels.gpu.runtime.adapters import list_adapters
from dyetrace.pipeline.job.toml_lines import KeyLines
from dyetrace.pipeline.runner import jobs as runner
from dyetrace.stages import solver

pytestmark = pytest.mark.usefixtures("project")

SHAPED = {
    "job.toml": '[graph]\ntables = "t"\nshape = { procs = 2, blocks = 4, facts = 5 }\n[[query]]\nsources = "all"\n',
    "t/intra.csv": "proc,src_block,dst_block\n0,0,1\n",
}
MEASURE = '[[query.measure]]\nname = "{}"\nvalue = "{}"\n'


def job(text):
    return {"job.toml": text}


BAD_INPUT = {
    "job.toml:2: graph.edges: edges.txt: no such file": {"edges.txt": None},
    "job.toml:6: query.sources: source.csv: no such file; did you mean 'sources.csv'?": job(
        JOB.replace("sources.csv", "source.csv")
    ),
    "a file is expected, not a folder": job(JOB.replace("sources.csv", "dyetrace-out")),
    "the folder has no file of edges": job(JOB.replace("edges.txt", "dyetrace-out")),
    "edges.txt, line 8": {"edges.txt": EDGES + "lonely\n"},
    "intra.csv, line 3": SHAPED | {"t/intra.csv": "proc,src_block,dst_block\n0,0,1\n0,1,4\n"},
    "sources.csv, line 3: 'x3' is no node": {"sources.csv": "node\nx1\nx3\n"},
    "job.toml:9: query.sources, item 2: 'x3' is no node": job(JOB + '[[query]]\nname = "b"\nsources = ["x1", "x3"]\n'),
    "job.toml:6: unknown key 'souces' in [[query]]; did you mean 'sources'?": job(JOB.replace("sources =", "souces =")),
    "job.toml:4: unknown key 'queries'; did you mean 'query'?": job(JOB.replace("[[query", "[[queries")),
    "job.toml:7: unknown key 'engine' in [[query]]; it belongs in [run]": job(JOB + 'engine = "cpu"\n'),
    "job.toml:7: query.sinks: unknown key 'tags'; did you mean 'tag'?": job(JOB + 'sinks = { tags = "a" }\n'),
    "not 'realisable'; did you mean 'realizable'?": job(JOB + 'paths = "realisable"\n'),
    "job.toml:7: query.outputs: expected": job(JOB + 'outputs = [\n  "counts",\n  "pair",\n]\n'),
    "job.toml:4: query.sources is missing": job(JOB.replace('sources = "sources.csv"', "")),
    "job.toml:1: graph: give one of edges, tables, program, stored, not edges and tables": job(
        JOB.replace("[graph]", '[graph]\ntables = "t"')
    ),
    "job.toml:2: graph.define: goes with program, not with edges": job(JOB.replace("[graph]", '[graph]\ndefine = "A"')),
    "job.toml:8: query.name: there is already a query named 'Q'": job(JOB + '[[query]]\nname = "Q"\nsources = "all"\n'),
    "job.toml:7: query.outputs: sarif shows findings": job(JOB + 'outputs = ["sarif"]\n'),
    "job.toml:7: query.barriers: 1.5 is not a node": job(JOB + "barriers = [1.5]\n"),
    "job.toml:8: query.measure.name: the counts already have a column 'reached'": job(
        JOB + MEASURE.format("reached", 1)
    ),
    "job.toml:9: query.measure.value": job(JOB + MEASURE.format("risk", "severity")),
    "job.toml:7: query.rollup: rollup by 'colour'": job(JOB + '[[query.rollup]]\nname = "r"\nby = "colour"\n'),
    "job.toml:8: run.memory": job(JOB + '[run]\nmemory = "much"\n'),
    "job.toml: not valid TOML": job(JOB + "paths = any\n"),
    "job.toml has no [[query]]": job(JOB.split("[[")[0]),
    "job.toml: no such file": {"job.toml": None},
}


@pytest.mark.parametrize("message", BAD_INPUT)
def test_bad_input_gives_one_message_and_leaves_the_results(message):
    run_job()
    before = snapshot("dyetrace-out")
    write(".", BAD_INPUT[message])
    ended = dyetrace("run", "job.toml")
    assert (ended.status, ended.out, len(ended.err.splitlines())) == (2, "", 1), ended.err
    assert message in ended.err
    assert snapshot("dyetrace-out") == before


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--engine", "cuda"], "--engine: expected"),
        (["--until", "summarise"], "did you mean 'summarize'?"),
        (["--until", "extract"], "no extract stage"),
        (["--workers", "0"], "--workers: expected a number from 1 up"),
        (["--memory", "1,5GB"], "--memory: expected a size"),
        (["--memory", "0"], "--memory"),
        (["--memory", "10"], "--memory allows 10"),
        (["--batch-size", "0"], "--batch-size"),
        (["--check", "1", "--until", "build"], "--check needs the solve stage"),
        (["--fail-on-findings"], "needs a query with sinks of its own"),
        (["--fast"], "No such option"),
    ],
)
def test_bad_flags(flags, message):
    ended = dyetrace("run", "job.toml", *flags)
    assert (ended.status, message in ended.err) == (2, True), ended.err
    assert not Path("dyetrace-out").exists()


def test_lines_are_found_past_values_that_look_like_statements():
    lines = [
        "# a = 1",
        "[[query]]",
        'help = """',
        "[[query]]",
        'name = "no"',
        '"""',
        "[[query.measure]]",
        "[[query]]  # one, two",
        "sources = [",
        '  ["x"]',
        "]",
        "[[query.measure]]",
        "[[query.measure]]",
        '"odd.key" = { a.b = 1 }',
    ]
    expected = {
        ("query", 0, "name"): 2,
        ("query", 0, "measure", 0): 7,
        ("query", 1): 8,
        ("query", 1, "sources", 0): 9,
        ("query", 1, "measure", 1, "odd.key", "a"): 14,
        ("graph",): None,
    }
    found = KeyLines("\n".join(lines))
    assert {key: found.line_of(key) for key in expected} == expected


def test_a_job_as_people_type_and_save_it():
    text = (
        JOB.replace("[[query]]", "[query]")
        + 'outputs = "Counts"\npaths = "REALIZABLE"\n[run]\nfail-on-findings = false\n'
    )
    Path("job.toml").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    run_job()
    assert Path("dyetrace-out/job/q/counts.csv").read_text() == COUNTS
    Path("job.toml").write_text(text, encoding="utf-16")
    assert "not UTF-8" in dyetrace("run", "job.toml").err


def test_paths_follow_the_job_file_and_flags_the_working_directory(monkeypatch, project):
    write(".", {"job.toml": JOB + '[run]\nout = "own"\nstore = "cache"\n', "sub/keep": ""})
    monkeypatch.chdir("sub")
    assert dyetrace("run", "../job.toml").status == dyetrace("run", "../job.toml", "--out", "flag").status == 0
    assert (project / "own/job/q/counts.csv").read_text() == Path("flag/job/q/counts.csv").read_text() == COUNTS
    assert (project / "cache").is_dir()


@pytest.mark.parametrize(("sink", "status"), [("y", 1), ("x1", 0)])
def test_fail_on_findings_also_when_cached(sink, status):
    edit("job.toml", '"sources.csv"', f'["in"]\nsinks = ["{sink}"]\n[[query]]\nname = "other"\nsources = "all"')
    assert [dyetrace("run", "job.toml", "--fail-on-findings").status for _ in range(2)] == [status, status]
    assert dyetrace("run", "job.toml").status == 0


def test_warnings_are_shown_again_by_a_cached_run():
    write(".", {"job.toml": JOB + 'ignore = ["none"]\nmissing = "skip"\n', "sources.csv": "node\nx1\nx9\n"})
    first, second = dyetrace("run", "job.toml"), dyetrace("run", "job.toml")
    assert first.err == second.err
    assert [line.split(": ")[1] for line in second.err.splitlines()] == ["sources.csv, line 3", "job.toml:7"]
    assert second.out.count("cached") == 6


def test_a_bad_job_does_not_stop_the_others_which_share_stages():
    write(".", {"broken.toml": "[graph", "lost.toml": JOB.replace("edges.txt", "no.txt"), "twin.toml": JOB})
    ended = dyetrace("run", "broken.toml", "job.toml", "lost.toml", "twin.toml", "--json", "--force", "ingest")
    assert ended.status == ended.json["exit_status"] == 2
    assert [each["exit_status"] for each in ended.json["jobs"]] == [2, 0, 2, 0]
    assert ran(ended.json["jobs"][3]) == []
    assert Path("dyetrace-out/twin/q/counts.csv").read_text() == COUNTS
    assert len(ended.err.splitlines()) == 2


def test_jobs_with_the_same_settings_share_one_executor():
    write(".", {"twin.toml": JOB, "other.toml": JOB + '[run]\nengine = "cpu"\n'})
    with patch.object(runner, "open_executor", wraps=runner.open_executor) as opened:
        assert dyetrace("run", "job.toml", "other.toml", "twin.toml").status == 0
    assert [call.args[0] for call in opened.call_args_list] == ["auto", "cpu"]


def test_a_closed_pipe_stops_no_job():
    run_job()
    write(".", {"twin.toml": JOB})
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "dyetrace.pipeline", "run", "job.toml", "twin.toml"]
    ended = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (ended.returncode, ended.stderr) == (0, b"")
    assert Path("dyetrace-out/twin/q/counts.csv").read_text() == COUNTS


def test_two_jobs_of_one_name_are_refused():
    write(".", {"a.toml": 'name = "job"\n' + JOB, "b.toml": JOB})
    ended = dyetrace("run", "job.toml", "a.toml", "b.toml")
    assert (ended.status, ended.err.count("also named 'job'")) == (2, 2)
    assert [path.name for path in Path("dyetrace-out").iterdir()] == ["b"]


def test_an_unforeseen_fault_is_a_failure_and_never_a_finding(monkeypatch):
    monkeypatch.setattr(solver, "summarize", lambda *_: 1 / 0)
    ended = dyetrace("run", "job.toml", "missing.toml")
    assert (ended.status, "ZeroDivisionError" in ended.err) == (3, True)


def test_a_store_that_cannot_be_written_is_a_failure():
    ended = dyetrace("run", "job.toml", "--store", "edges.txt")
    assert (ended.status, len(ended.err.splitlines())) == (3, 1)


def test_users_text_cannot_steer_the_terminal():
    write(".", {"\x1b[2J.csv": "node\nlost\n", "job.toml": JOB.replace("sources.csv", "\\u001b[2J.csv")})
    assert "\\x1b[2J.csv" in dyetrace("run", "job.toml").err


def test_inspect():
    write(".", SHAPED)
    facts = dyetrace("inspect", "job.toml", "--json").json
    assert facts["shape"] == {"procs": 2, "blocks": 4, "facts": 5}
    assert (facts["nodes"], facts["edges"], facts["bitset_words"]) == (40, 5, 2)
    assert zarr.open_group(facts["zarr_group"], mode="r")["col_idx"][:].tolist() == [5, 6, 7, 8, 9]
    assert not Path("dyetrace-out").exists()
    assert facts["layout_hash"] in dyetrace("inspect", "job.toml").out
    assert facts["layout_hash"] == run_job()["layout_hash"]


def test_why():
    found = dyetrace("why", "job.toml", "x1", "y", "--json").json
    assert [step["node"] for step in found["steps"]] == ["x1", "in", "out", "r1", "y"]
    assert "x2 does not reach y" in dyetrace("why", "job.toml", "x2", "y").out
    assert dyetrace("why", "job.toml", "x3", "y").status == 2


def test_why_takes_a_query_and_the_name_of_a_set():
    write(".", {"sets.csv": "node,name\nx2,both\nz,both\n"})
    write(".", {"job.toml": JOB + '[[query]]\nname = "loose"\nsources = "sets.csv"\npaths = "any"\n'})
    assert "choose one of q, loose" in dyetrace("why", "job.toml", "x2", "y").err
    assert "did you mean 'loose'?" in dyetrace("why", "job.toml", "x2", "y", "--query", "lose").err
    assert "both reaches y" in dyetrace("why", "job.toml", "both", "y", "--query", "loose").out


def test_init_writes_a_working_job_and_replaces_nothing():
    assert dyetrace("init", "new/demo").status == dyetrace("run", "new/demo/job.toml").status == 0
    assert Path("dyetrace-out/job/taint/pairs.csv").read_text() == "source,sink\nrequest,system.command\n"
    before = snapshot(".")
    assert dyetrace("init", ".").status == 2
    assert snapshot(".") == before


def test_devices():
    adapters = list_adapters()
    listed = dyetrace("devices", "--json").json
    assert [each["name"] for each in listed["adapters"]] == [each.name for each in adapters]
    assert (listed["auto"] == "cpu") == all(each.is_software for each in adapters)
    assert "--engine auto takes" in dyetrace("devices").out
