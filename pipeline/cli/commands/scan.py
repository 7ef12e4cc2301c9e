"""`dyetrace scan`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dyetrace.pipeline.cli import options
from dyetrace.pipeline.cli.console import Display
from dyetrace.pipeline.job import Job, validated
from dyetrace.pipeline.runner import JobRun, Runner
from dyetrace.pipeline.steps import EXTRACT
from dyetrace.pipeline.steps.core import Scope
from dyetrace.stages.model import InputError, Tag
from dyetrace.stages.report import FINDINGS_OUTPUTS

from .run import Outcome, finish, print_outcome, run_jobs

if TYPE_CHECKING:
    from dyetrace.stages.report import Findings

OUTPUTS = ["counts", "pairs", "witnesses", *sorted(FINDINGS_OUTPUTS)]
OWN_FLAGS = {
    "files",
    "include",
    "define",
    "rules",
    "entry",
    "keep_going",
    "source_root",
    "emit_tables",
    "max_shown",
    "as_json",
}

Files = Annotated[list[Path], typer.Argument(metavar="PATH...", show_default=False)]
Include = Annotated[list[Path] | None, typer.Option("-I", "--include", metavar="DIR", help="Look for headers here.")]
Define = Annotated[list[str] | None, typer.Option("-D", "--define", metavar="NAME[=VALUE]", help="Define a macro.")]
Rules = Annotated[list[Path] | None, typer.Option("--rules", metavar="FILE.toml", help="Add rules and models.")]
Entry = Annotated[list[str] | None, typer.Option(metavar="GLOB", help="These functions get input from outside.")]
KeepGoing = Annotated[bool, typer.Option("--keep-going", help="Leave out the files that do not compile.")]
SourceRoot = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Results name files from here, and quote only those.")
]
EmitTables = Annotated[Path | None, typer.Option(metavar="DIR", help="Also write the extracted tables here.")]
MaxShown = Annotated[int, typer.Option(min=0, metavar="N", help="Print at most this many findings of each rule.")]


def scan(
    context: typer.Context,
    files: Files,
    include: Include = None,
    define: Define = None,
    rules: Rules = None,
    entry: Entry = None,
    keep_going: KeepGoing = False,
    source_root: SourceRoot = None,
    emit_tables: EmitTables = None,
    max_shown: MaxShown = 100,
    out: options.Out = None,
    store: options.StoreAt = None,
    engine: options.Engine = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    memory: options.MemoryLimit = None,
    until: options.Until = None,
    force: options.Force = None,
    check: options.Check = None,
    baseline: options.Baseline = None,
    min_level: options.MinLevel = None,
    fail_on: options.FailOn = None,
    fail_on_findings: options.FailOnFindings = None,
    format: options.TableFormat = None,
    spreadsheet_safe: options.SpreadsheetSafe = None,
    as_json: options.AsJson = False,
) -> None:
    """Find where input reaches a command, format, path, SQL, length or index, in C, C++ or LLVM IR."""
    flags = {name: value for name, value in context.params.items() if name not in OWN_FLAGS}
    lists = {"program": files, "include": include or [], "define": define or [], "rules": rules or []}
    job = _job(lists | {"entry": entry or [], "keep_going": keep_going, "source_root": source_root or _root_of(files)})
    if emit_tables and any(path.is_file() for path in (emit_tables, *emit_tables.parents)):
        raise InputError(f"--emit-tables: {emit_tables} cannot be a folder, as a file is in the way")
    found: list[Findings] = []

    def collect(job_run: JobRun) -> None:
        found[:] = [report.findings() for report in job_run.reports]

    if as_json:
        outcomes = run_jobs([job], flags, show=None)
    else:
        outcomes = run_jobs([job], flags, show=lambda outcome: _print(outcome, found, max_shown), then=collect)
    if emit_tables and "error" not in outcomes[0]:
        with Runner(options.settings_from(flags | {"force": None}), _Quiet()) as runner:
            runner.ask(job, lambda graph: _write_tables(graph, emit_tables, format or "csv"))
    finish(outcomes, as_json)


def _root_of(files: list[Path]) -> Path:
    """The working directory, unless one folder is scanned that lies outside it."""
    folder, *others = files
    return folder if folder.is_dir() and not others and not folder.resolve().is_relative_to(Path.cwd()) else Path()


class _Quiet(Display):
    def warn(self, message: str) -> None:
        """The run has given these already."""


def _job(graph: dict[str, Any]) -> Job:
    from dyetrace.pipeline.job import load_rules
    from dyetrace.stages.extract.models import tag

    roles = {"sources": "source", "sinks": "sink", "barriers": "sanitizer"}
    rules = load_rules(graph["rules"])
    queries = [
        rule.model_dump(include={"name", "message", "description", "help", "cwe", "level"})
        | {key: Tag(tag(role, rule.name), optional=True) for key, role in roles.items()}
        | {"uncertain_level": rules.uncertain_level(rule)}
        | {"chop": True, "outputs": OUTPUTS, "group": "sink", "levels": rules.levels(rule)}
        for rule in rules.enabled
    ]
    if not queries:
        raise InputError("every rule has `enabled = false`, so there is nothing to look for")
    return validated(Job, {"name": "scan", "graph": graph, "query": queries})


def _print(outcome: Outcome, queries: list["Findings"], max_shown: int) -> None:
    from rich.console import Console

    from dyetrace.stages.report import findings_text

    console = Console(soft_wrap=True, highlight=False)
    for finding in findings_text(queries, max_shown):
        console.print(finding, end="\n\n")
    print_outcome(outcome)


def _write_tables(graph: Scope, folder: Path, format: str) -> None:
    import pyarrow.csv
    import pyarrow.parquet

    extracted = graph.load(EXTRACT)
    folder.mkdir(parents=True, exist_ok=True)
    for role, table in extracted.tables().items():
        if format == "parquet":
            pyarrow.parquet.write_table(table, folder / f"{role}.parquet", compression="zstd")
        else:
            pyarrow.csv.write_csv(table, folder / f"{role}.csv")
