"""The files that show several queries' findings are made from each query's stored findings."""

import shutil
from pathlib import Path

import pytest
from jobs import run_job, write

from dyetrace.stages.report import traced

JOB = """
graph.edges = "edges.txt"
run.engine = "cpu"
query = [
    {{ name = "same", sources = ["a"], sinks = ["c"], outputs = ["sarif", "html"] }},
    {{ name = "edited", sources = ["b"], sinks = ["c"], outputs = ["sarif", "html"], level = "{}" }},
]
"""


def merged_files(out):
    return [Path(out, "job", name).read_bytes() for name in ("findings.sarif", "report.html")]


@pytest.mark.parametrize("findings_are_kept", [True, False])
def test_after_an_edit_to_one_query_only_that_is_traced_again(tmp_path, monkeypatch, findings_are_kept):
    monkeypatch.chdir(tmp_path)
    write(".", {"edges.txt": "a b\nb c\n", "job.toml": JOB.format("note")})
    run_job()
    if not findings_are_kept:
        shutil.rmtree(".dyetrace/artifacts/findings")
    write(".", {"job.toml": JOB.format("error")})
    traces, real = [], traced.trace
    monkeypatch.setattr(traced, "trace", lambda *arguments: traces.append(1) or real(*arguments))
    run_job()
    assert len(traces) == (1 if findings_are_kept else 2)
    run_job("--store", "empty", "--out", "afresh")
    assert merged_files("dyetrace-out") == merged_files("afresh")
