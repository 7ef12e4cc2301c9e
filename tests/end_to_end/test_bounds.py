"""Small inputs that could cost without bound: deep nesting, and paths along a chain."""

import json
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import pyarrow as pa
import pytest
from jobs import JOB, dyetrace, run_job, write

from dyetrace.pipeline.job import toml_lines
from dyetrace.stages.measures.evaluate import _Evaluator, evaluate
from dyetrace.stages.report import options

pytestmark = pytest.mark.usefixtures("project")
DEEP = 5000


def test_nested_chained_comparisons_evaluate_each_operand_once():
    text = "n"
    for _ in range(10):
        text = f"(0 < {text} < 2)"
    with patch.object(_Evaluator, "named", autospec=True, side_effect=_Evaluator.named) as named:
        assert evaluate(text, pa.table({"n": [0, 1, 2]}), 3).tolist() == [0, 1, 0]
    assert named.call_count == 1


def test_a_chained_comparison_guards_its_later_operands():
    assert evaluate("0 < n < 9 // n", pa.table({"n": [0, 2, 4]}), 3).tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    "line",
    [
        "a = " + "[" * DEEP + "]" * DEEP,
        "a = " + "{a=" * DEEP + "1" + "}" * DEEP,
        "a." * DEEP + "a = 1",
        f"[{'a.' * DEEP}a]",
    ],
    ids=["lists", "tables", "key", "header"],
)
def test_a_deeply_nested_job_is_refused_with_its_line(line):
    write(".", {"job.toml": JOB + line})
    ended = dyetrace("run", "job.toml")
    assert ended.status == 2 and "job.toml:7: " in ended.err and "32 deep" in ended.err


@pytest.mark.parametrize("form", ['"\\"{}"', "'{}'", '"""a""\n{}""""', "'''\n'{}'''", '"" # {}'])
def test_brackets_and_dots_in_text_are_no_nesting(form):
    write(".", {"job.toml": JOB + "help = " + form.format("[{." * 50) + "\nlevle = 1"})
    assert f"job.toml:{8 + form.count(chr(10))}: unknown key 'levle'" in dyetrace("run", "job.toml").err


def test_a_number_of_thousands_of_digits_is_bad_input():
    write(".", {"job.toml": JOB + "cwe = " + "1" * DEEP})
    assert dyetrace("run", "job.toml").status == 2


def test_finding_a_line_parses_the_text_once():
    text = "a = [\n" + '"x=y",\n' * 100 + "]\nb = 1"
    with patch.object(toml_lines.tomllib, "loads", side_effect=toml_lines.tomllib.loads) as loads:
        assert toml_lines.KeyLines(text).line_of(["b"]) == 103
    assert sum(len(call.args[0]) for call in loads.call_args_list) == len(text)


def test_a_deeply_nested_manifest_is_damage():
    run_job()
    next(Path(".dyetrace/artifacts/build").glob("*/zarr.json")).write_text("[" * 100_000)
    assert "is damaged" in run_job()["warnings"][0]


def test_a_deeply_nested_node_is_an_unknown_one():
    ended = dyetrace("why", "job.toml", "x1", "[" * 100_000)
    assert ended.status == 2 and "Traceback" not in ended.err


def test_paths_along_a_chain_are_cut_with_a_warning_and_no_finding_is_lost(monkeypatch):
    monkeypatch.setattr(options, "MIN_PATH_BYTES", 20_000, raising=False)
    monkeypatch.setattr(options, "PATH_BYTES_PER_WITNESS", 0, raising=False)
    job = JOB.replace('"sources.csv"', '"all"') + 'sinks = [99]\noutputs = ["witnesses", "sarif"]'
    write(".", {"job.toml": job, "edges.txt": "".join(f"{node} {node + 1}\n" for node in range(99))})
    warnings = " ".join(run_job()["warnings"])
    lines = Path("dyetrace-out/job/q/witnesses.jsonl").read_text().splitlines(keepends=True)
    assert len("".join(lines[:-1])) <= 20_000 < len("".join(lines))
    assert f"witnesses.jsonl has the first {len(lines)} of 100 pairs" in warnings and "only their ends" in warnings
    results = json.loads(Path("dyetrace-out/job/q/findings.sarif").read_text())["runs"][0]["results"]
    steps = [len(result["codeFlows"][0]["threadFlows"][0]["locations"]) for result in results]
    assert steps == [100, *[2] * 98, 1]


def test_a_job_runs_with_2_gb_of_address_space():
    command = ["sh", "-c", 'ulimit -v 2000000 && exec "$@"', "sh", sys.executable, "-m", "dyetrace.pipeline"]
    ended = subprocess.run([*command, "run", "job.toml", "--json"], capture_output=True, text=True, timeout=600)
    assert ended.returncode == 0, ended.stderr
    assert json.loads(ended.stdout)["jobs"][0]["queries"] == run_job("--force", "solve")["queries"]
