"""How a stage says how far it is, and how that is shown."""

import io
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from jobs import run_job

from dyetrace.kernels.common import Progress, progress, progress_part, reporting_to
from dyetrace.pipeline.cli import bars
from dyetrace.pipeline.cli.console import Display


def test_parts_nest_and_any_thread_may_count():
    with reporting_to(stage := Progress()):
        assert stage.fraction is None
        with progress_part(0.2):
            pass
        with progress_part(0.8), progress_part(0.5), ThreadPoolExecutor(4) as pool:
            list(pool.map(progress(4000, "rows"), [1] * 1000))
            assert (stage.fraction, stage.count) == (pytest.approx(0.3), "1,000 of 4,000 rows")
        assert stage.fraction == pytest.approx(1)


def test_a_count_takes_in_the_parts_that_made_it():
    with reporting_to(stage := Progress()):
        advance = progress(10)
        with progress_part(0.5):
            progress(2)(1)
            assert stage.fraction == 0.25
        advance(5)
    progress(10)(10)  # nobody is watching
    assert stage.fraction == 0.5


def test_every_stage_of_a_run_counts_up_to_its_end(project, monkeypatch):
    ended = {}

    @contextmanager
    def working(self, title, stage):
        yield
        ended[title.split()[0]] = stage.fraction

    monkeypatch.setattr(Display, "working", working)
    run_job()
    assert ended == dict.fromkeys(
        ["ingest", "build", "summarize", "schedule", "solve", "report"], pytest.approx(1, 0.1)
    )


@pytest.mark.parametrize("is_terminal", [True, False])
def test_each_stage_under_way_is_shown(monkeypatch, is_terminal):
    screen = io.StringIO()
    screen.isatty = lambda: is_terminal
    monkeypatch.setattr("sys.stderr", screen)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "120")
    monkeypatch.setattr(bars, "LOG_INTERVAL_SECONDS", 0.01)
    wanted = "solve [bold]", "25%, 1,000 of 4,000 sources", "schedule other"
    with Display() as display, display.working(wanted[0], solve := Progress()), display.working(wanted[2], Progress()):
        with reporting_to(solve):
            progress(4000, "sources")(1000)
        deadline = time.monotonic() + 30
        while not all(text in screen.getvalue() for text in wanted):
            assert time.monotonic() < deadline
            time.sleep(0.02)
