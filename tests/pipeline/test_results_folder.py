"""The results folder: never stale, untouched by a failure, and no danger to users' own files."""

import json
import shutil
from pathlib import Path

import pytest
from jobs import COUNTS, JOB, dyetrace, edit, run_job, snapshot, write

pytestmark = pytest.mark.usefixtures("project")
RESULTS = Path("dyetrace-out/job")
ROLLED_UP = 'sinks = "sinks.csv"\noutputs = ["pairs"]\n[[query.rollup]]\nname = "r"\nby = "kind"\n'


def test_stale_results_go_and_users_files_stay():
    write(
        ".",
        {"job.toml": JOB + ROLLED_UP + '[[query]]\nname = "old"\nsources = "all"\n', "sinks.csv": "node,kind\ny,a\n"},
    )
    assert run_job()["files"] == ["old/counts.csv", "q/pairs.csv", "q/rollup-r.csv"]
    own = {"notes.txt": "mine", "q/plot.png": "mine", "q/rollup-mine.csv": "mine", "backup/counts.csv": "mine"}
    write(RESULTS, own)
    write(".", {"job.toml": JOB})
    run_job("--format", "parquet")
    assert snapshot(RESULTS).keys() == {*own, "run.json", "q/counts.parquet"}
    assert sorted(path.name for path in RESULTS.iterdir()) == ["backup", "notes.txt", "q", "run.json"]


@pytest.mark.parametrize("run_json", [None, "{", "[" * 100_000], ids=["deleted", "cut short", "nested"])
def test_stale_results_go_without_run_json_too(run_json):
    old = '[[query]]\nname = "old"\nsources = "all"\n'
    write(".", {"job.toml": JOB + ROLLED_UP + old, "sinks.csv": "node,kind\ny,a\n"})
    run_job()
    write(RESULTS, {"run.json": run_json, "q/rollup-mine.csv": "mine"})
    write(".", {"job.toml": JOB})
    run_job()
    assert snapshot(RESULTS).keys() == {"run.json", "q/counts.csv", "q/rollup-mine.csv"}


@pytest.mark.parametrize(("name", "cached"), [("counts.csv", False), ("counts.csv", True), ("run.json", False)])
def test_a_full_disk_is_named(name, cached, monkeypatch, need):
    need(Path("/dev/full").exists(), "no /dev/full")
    if cached:
        run_job("--out", "elsewhere")
    real = Path.open

    def open_full(path, mode="r", *arguments, **keywords):
        return real(Path("/dev/full") if path.name == name and "r" not in mode else path, mode, *arguments, **keywords)

    monkeypatch.setattr(Path, "open", open_full)
    ended = dyetrace("run", "job.toml")
    assert ended.status == 3 and f"error: {RESULTS}" in ended.err and "No space left" in ended.err


def test_a_run_that_stops_early_leaves_no_results_of_an_earlier_one():
    run_job()
    run_job("--until", "build")
    assert snapshot(RESULTS).keys() == {"run.json"}


@pytest.mark.parametrize("harm", [shutil.rmtree, lambda folder: write(folder, {"q/counts.csv": "edited"})])
def test_a_cached_run_restores_the_files(harm):
    run_job()
    harm(RESULTS)
    assert {stage["status"] for stage in run_job()["stages"]} == {"cached"}
    assert (RESULTS / "q/counts.csv").read_text() == COUNTS


def test_an_edited_run_json_cannot_have_other_files_removed():
    run_job()
    write(".", {"dyetrace-out/counts.csv": "mine", RESULTS / "notes.txt": "mine"})
    names = ["../counts.csv", "../../edges.txt", "notes.txt", str(Path("sources.csv").absolute())]
    write(RESULTS, {"run.json": json.dumps({"files": names})})
    before = snapshot(".").keys()
    run_job()
    assert before <= snapshot(".").keys()


def test_a_crash_while_files_move_leaves_no_run_json_and_the_next_run_cleans_up(monkeypatch):
    write(".", {"job.toml": JOB.replace('"q"', '"a"') + '[[query]]\nname = "b"\nsources = "all"\n'})
    real = Path.replace

    def fails_at_b(path, target):
        if Path(target).parent.name == "b":
            raise OSError(28, "No space left on device")
        return real(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", fails_at_b)
        assert dyetrace("run", "job.toml").status == 3
    assert (RESULTS / "a/counts.csv").exists()
    assert not (RESULTS / "run.json").exists()
    write(".", {"job.toml": JOB})
    run_job()
    assert snapshot(RESULTS).keys() == {"run.json", "q/counts.csv"}


@pytest.mark.parametrize("name", ["..", "../x", "/x", "a/b", "a\\\\b", "", " ", ".hidden", "a\\nb", "x" * 300])
@pytest.mark.parametrize(
    "job", ['name = "{}"\n' + JOB, JOB.replace('"q"', '"{}"'), JOB + ROLLED_UP.replace('"r"', '"{}"')]
)
def test_names_cannot_lead_out_of_the_folder(job, name):
    write(".", {"job.toml": job.format(name)})
    before = snapshot(".")
    ended = dyetrace("run", "job.toml")
    assert (ended.status, "name: " in ended.err) == (2, True)
    assert snapshot(".") == before


def test_results_do_not_replace_the_jobs_own_input():
    write(RESULTS, {"q/hits.csv": "node\nx1\n"})
    edit("job.toml", "sources.csv", str(RESULTS / "q/hits.csv"))
    assert "its results would replace it" in dyetrace("run", "job.toml").err
    assert snapshot(RESULTS).keys() == {"q/hits.csv"}


@pytest.mark.parametrize(
    "file", ["dyetrace-out", "dyetrace-out/job", "dyetrace-out/job/q", "dyetrace-out/job/q/counts.csv/x"]
)
def test_something_of_the_users_in_the_way_is_left_alone(file):
    write(".", {file: "mine"})
    assert dyetrace("run", "job.toml").status == 2
    assert Path(file).read_text() == "mine"


def test_findings_of_several_queries_are_also_merged():
    query = '[[query]]\nname = "{}"\nsources = "sources.csv"\nsinks = ["{}"]\noutputs = ["sarif"]\n'
    write(".", {"job.toml": JOB + query.format("a", "y") + query.format("b", "r2")})
    run_job()
    merged = (RESULTS / "findings.sarif").read_bytes()
    assert [result["ruleId"] for result in json.loads(merged)["runs"][0]["results"]] == ["a", "b"]
    assert run_job("--out", "other")["files"] == [
        "a/findings.sarif",
        "b/findings.sarif",
        "findings.sarif",
        "q/counts.csv",
    ]
    assert Path("other/job/findings.sarif").read_bytes() == merged
    write(".", {"job.toml": JOB})
    run_job()
    assert snapshot(RESULTS).keys() == {"run.json", "q/counts.csv"}
