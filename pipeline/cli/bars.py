"""Progress on standard error: a bar for each stage on a terminal, and a line now and then in a log.

A thread looks at the work from time to time, so saying how much is done costs a stage next to nothing.
"""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any, NamedTuple

from dyetrace.kernels.common import Progress

FIRST_BAR_SECONDS = 0.3  # quicker work would only flicker
FRAME_SECONDS = 0.1
LOG_INTERVAL_SECONDS = 10.0
MOST_BARS = 8


class _Work(NamedTuple):
    title: str
    progress: Progress
    start: float


class Bars:
    def __init__(self) -> None:
        self._under_way: list[_Work] = []  # the oldest first
        self._thread: threading.Thread | None = None
        self._lock, self._closed = threading.Lock(), threading.Event()

    @contextmanager
    def showing(self, title: str, progress: Progress) -> Iterator[None]:
        with self._lock:
            self._under_way.append(work := _Work(title, progress, time.monotonic()))
            if self._thread is None:
                self._closed.clear()
                show = self._draw if sys.stderr.isatty() else self._log
                self._thread = threading.Thread(target=show, name="dyetrace-bars", daemon=True)
                self._thread.start()
        try:
            yield
        finally:
            self._under_way.remove(work)

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            if self._thread:
                self._thread.join()
            self._thread = None

    def _log(self) -> None:
        while not self._closed.wait(LOG_INTERVAL_SECONDS):
            for work in self._under_way[:MOST_BARS]:
                with suppress(OSError):
                    print(f"{work.title}: {_how_far(work.progress) or 'running'}", file=sys.stderr)

    def _draw(self) -> None:
        if self._closed.wait(FIRST_BAR_SECONDS):
            return
        from rich.console import Console
        from rich.live import Live

        console = Console(stderr=True, soft_wrap=True)
        with Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False) as live:
            while not self._closed.wait(FRAME_SECONDS):
                live.update(self._frame(), refresh=True)

    def _frame(self) -> Any:
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        table, now = Table.grid(padding=(0, 1)), time.monotonic()
        lasting = [work for work in list(self._under_way) if now - work.start >= FIRST_BAR_SECONDS]
        for title, progress, start in lasting[:MOST_BARS]:
            fraction, elapsed = progress.fraction, timedelta(seconds=int(now - start))
            bar = ProgressBar(total=None if fraction is None else 1, completed=fraction or 0, width=30)
            table.add_row(Text(title), bar, Text(str(elapsed)), Text(_how_far(progress)))
        if len(lasting) > MOST_BARS:
            table.add_row(f"and {len(lasting) - MOST_BARS} more")
        return table


def _how_far(progress: Progress) -> str:
    fraction, count = progress.fraction, progress.count
    return "" if fraction is None else f"{fraction:.0%}" + (f", {count}" if count else "")
