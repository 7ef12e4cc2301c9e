"""What the terminal shows. Results go to standard output; progress, warnings and errors to standard error."""

import json
import os
import sys
import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

import typer

from dyetrace.kernels.common import DeviceError, Progress
from dyetrace.pipeline.errors import WrongAnswer, writing_to
from dyetrace.pipeline.solve.executors import RunFailure
from dyetrace.pipeline.steps.core import Observer
from dyetrace.pipeline.store import StoreError
from dyetrace.stages.model import InputError
from dyetrace.stages.witness import printable

from .bars import Bars
from .stopping import end_now, exit_if_stopped

FINDINGS, BAD_INPUT, FAILURE = 1, 2, 3
EXPECTED_FAILURES = (StoreError, RunFailure, DeviceError, WrongAnswer, OSError, MemoryError)
COLOURS = {"ran": "green", "would run": "yellow", "may run": "yellow"}


@contextmanager
def reader_may_leave() -> Iterator[None]:
    """Piping into `head` must neither stop the remaining jobs nor change the exit status."""
    try:
        with writing_to("standard output"):
            yield
            sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would try again as it exits
        if not isinstance(error, BrokenPipeError):
            raise


def print_json(value: Any) -> None:
    with reader_may_leave():
        print(json.dumps(value, indent=2))


def print_table(rows: Iterable[Sequence[Any]], heading: Sequence[str] = ()) -> None:
    """Never wrapped or cut to the terminal's width, so that hashes and paths can be copied. Numbers go right."""
    cells = [list(row) for row in ([heading] if heading else []) + list(rows)]
    texts = [[_cell_text(cell) for cell in row] for row in cells]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    numeric = [bool(heading) and any(isinstance(c, int | float) for c in column) for column in zip(*cells, strict=True)]
    for index, row in enumerate(texts):
        padded = [
            text.rjust(w) if right else text.ljust(w) for text, w, right in zip(row, widths, numeric, strict=True)
        ]
        if heading and not index:
            typer.secho("  ".join(padded).rstrip(), bold=True)
        else:
            styled = [typer.style(it, fg=COLOURS[it.strip()]) if it.strip() in COLOURS else it for it in padded]
            typer.echo("  ".join(styled).rstrip())


def _cell_text(cell: Any) -> str:
    if isinstance(cell, int | float):
        return f"{cell:,.2f}" if isinstance(cell, float) else f"{cell:,}"
    return "" if cell is None else printable(str(cell))


def _print_labelled(label: str, colour: str, message: str) -> None:
    lines = "\n  ".join(map(printable, message.split("\n")))
    typer.echo(f"{typer.style(label + ':', fg=colour, bold=True)} {lines}", file=sys.stderr)


def describe(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return f"out of memory{f' ({error})' if str(error) else ''}; --memory SIZE makes batches smaller"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, (InputError, *EXPECTED_FAILURES)):
        return str(error)
    return f"a fault in dyetrace itself ({error!r}); please report it with the traceback above"


def exit_status_of(error: Exception, prefix: str = "") -> int:
    """Shows the error. An unforeseen one also gives FAILURE, because Python's own status of 1 would mean findings."""
    exit_if_stopped()
    if not isinstance(error, (InputError, *EXPECTED_FAILURES)):
        traceback.print_exception(error)
    _print_labelled("error", "red", prefix + describe(error))
    return BAD_INPUT if isinstance(error, InputError) else FAILURE


class Display(Observer):
    """Shows warnings, and the progress of whatever takes long."""

    def __init__(self) -> None:
        self.prefix = ""  # names the job, where there are several
        self._bars = Bars()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._bars.close()

    def warn(self, message: str) -> None:
        _print_labelled("warning", "yellow", self.prefix + message)

    def overrun(self, message: str) -> None:
        """Nothing else stops compiled code, and the store and the results folder are made to survive a kill."""
        end_now(BAD_INPUT, lambda: _print_labelled("error", "red", f"{self.prefix}{message}, so the run was ended"))

    @contextmanager
    def working(self, title: str, progress: Progress) -> Iterator[None]:
        with self._bars.showing(printable(self.prefix + title), progress):
            yield
