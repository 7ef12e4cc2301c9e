"""Small jobs on disk, and the command line run in this process."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import pytest

from dyetrace.pipeline.cli import main

# Two calls of one identity function; x1 also has a labelled short cut to z.
EDGES = """\
x1 in call 1
x2 in call 2
in out copy
out r1 ret 1
out r2 ret 2
r1 y copy
x1 z alias
"""
JOB = """\
[graph]
edges = "edges.txt"

[[query]]
name = "q"
sources = "sources.csv"
"""
FILES = {"edges.txt": EDGES, "sources.csv": "node\nx1\nx2\n", "job.toml": JOB}
COUNTS = "source,reached\nx1,6\nx2,4\n"
STAGES = ["ingest", "build", "summarize", "schedule", "solve", "report"]


def write(folder, files):
    for name, text in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink() if text is None else path.write_text(text)


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def snapshot(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def statuses(summary):
    return {stage["name"]: stage["status"] for stage in summary["stages"]}


def ran(summary):
    return [stage["name"] for stage in summary["stages"] if stage["status"] == "ran"]


@dataclass(frozen=True)
class Ended:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def dyetrace(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with (
        patch("sys.argv", ["dyetrace", *map(str, arguments)]),
        patch("dyetrace.pipeline.cli.stopping.stop_on_signals"),
        patch("dyetrace.pipeline.cli.bars.LOG_INTERVAL_SECONDS", 3600),  # or a slow machine would print more
        redirect_stdout(out),
        redirect_stderr(err),
        pytest.raises(SystemExit) as ending,
    ):
        main()
    return Ended(ending.value.code, out.getvalue(), err.getvalue())


def run_job(*arguments):
    """The summary of job.toml, which must succeed."""
    ended = dyetrace("run", "job.toml", "--json", *arguments)
    assert ended.status == 0, ended.err
    return ended.json["jobs"][0]
