"""The flags that commands share. Each is checked with the key of [run] that it stands for; None means not given."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from dyetrace.pipeline.job import Settings, validated
from dyetrace.pipeline.stage_names import STAGE_NAMES
from dyetrace.stages.model import InputError

JobPath = Annotated[Path, Argument(metavar="JOB.toml", show_default=False)]
AsJson = Annotated[bool, Option("--json", help="Print JSON instead of text.")]


def _flag(name: str, metavar: str, help: str) -> Any:
    return Option(f"--{name}", metavar=metavar, help=help, show_default=False)


Out = Annotated[str | None, _flag("out", "DIR", "Where results go.  [default: dyetrace-out]")]
StoreAt = Annotated[str | None, _flag("store", "DIR_OR_URL", "Where stages are cached.  [default: .dyetrace]")]
Engine = Annotated[str | None, _flag("engine", "auto|gpu|cpu", "auto takes a hardware GPU where it pays.")]
Workers = Annotated[str | None, _flag("workers", "N|auto", "Start a local Dask cluster; auto is one worker a GPU.")]
Scheduler = Annotated[str | None, _flag("scheduler", "ADDRESS", "Join this Dask cluster.")]
MemoryLimit = Annotated[str | None, _flag("memory", "SIZE", "The most that a job's data may take, such as 8GB.")]
BatchSize = Annotated[int | None, _flag("batch-size", "N", "The most sources in one batch.")]
StallTimeout = Annotated[float | None, _flag("stall-timeout", "SECONDS", "Give up on a cluster that does nothing.")]
Until = Annotated[str | None, _flag("until", "STAGE", f"Stop after this one of {', '.join(STAGE_NAMES)}.")]
Force = Annotated[str | None, _flag("force", "STAGE", "Run this stage and those after it, even if cached.")]
Check = Annotated[int | None, _flag("check", "N", "Solve N sampled sources again with the reference solver.")]
TableFormat = Annotated[str | None, _flag("format", "csv|parquet", "Of the result tables.  [default: csv]")]
FailOnFindings = Annotated[
    bool | None, Option("--fail-on-findings/--no-fail-on-findings", help="The same as --fail-on note.")
]
FailOn = Annotated[str | None, _flag("fail-on", "LEVEL", "Exit with 1 on a new finding of this level or above.")]
MinLevel = Annotated[str | None, _flag("min-level", "LEVEL", "Show no finding below note, warning or error.")]
Baseline = Annotated[list[str] | None, _flag("baseline", "FILE.sarif", "Its findings are not new. May be repeated.")]
SpreadsheetSafe = Annotated[
    bool | None,
    Option(
        "--spreadsheet-safe/--no-spreadsheet-safe",
        help="In CSV, mark as text every name that a spreadsheet would change, or none. By default, only formulas.",
    ),
]


def settings_from(flags: Mapping[str, Any]) -> Settings:
    try:
        return validated(Settings, {name: value for name, value in flags.items() if value not in (None, (), [])})
    except InputError as error:
        name, _, fault = str(error).partition(": ")
        raise InputError(f"--{name.replace('_', '-')}: {fault}") from None
