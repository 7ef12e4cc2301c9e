"""`dyetrace run`."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from dyetrace.pipeline.cli import options
from dyetrace.pipeline.cli.console import (
    FINDINGS,
    Display,
    describe,
    exit_status_of,
    print_json,
    print_table,
    reader_may_leave,
)
from dyetrace.pipeline.job import Job, load_job
from dyetrace.pipeline.runner import JobRun, Runner
from dyetrace.stages.model import InputError
from dyetrace.stages.witness import printable

JobPaths = Annotated[list[Path], typer.Argument(metavar="JOB.toml", show_default=False)]
Outcome = dict[str, Any]  # what run.json holds, with `folder` and `exit_status`; or `job`, `error` and `exit_status`


def run(
    context: typer.Context,
    jobs: JobPaths,
    out: options.Out = None,
    store: options.StoreAt = None,
    engine: options.Engine = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    memory: options.MemoryLimit = None,
    batch_size: options.BatchSize = None,
    stall_timeout: options.StallTimeout = None,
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
    """Run jobs, skipping the stages that are cached. A flag overrides the job's [run] table."""
    flags = {name: value for name, value in context.params.items() if name not in ("jobs", "as_json")}
    finish(run_jobs(jobs, flags, show=None if as_json else print_outcome), as_json)


def finish(outcomes: Sequence[Outcome], as_json: bool) -> None:
    """Exits with the highest of the jobs' statuses."""
    status = max(outcome["exit_status"] for outcome in outcomes)
    if as_json:
        print_json({"exit_status": status, "jobs": outcomes})
    raise typer.Exit(status)


def run_jobs(
    given: Sequence[Path | Job],
    flags: Mapping[str, Any],
    show: Callable[[Outcome], None] | None,
    dry: bool = False,
    then: Callable[[JobRun], None] | None = None,
) -> list[Outcome]:
    """A job that fails is reported, and the others go on. Each that finishes goes to `then`, and to `show`."""
    display, outcomes = Display(), []
    with Runner(options.settings_from(flags), display, dry) as runner:
        for source, job in zip(given, _loaded(given), strict=True):
            name = job.name if isinstance(job, Job) else str(source)
            display.prefix = f"{name}: " if len(given) > 1 and isinstance(job, Job) else ""
            try:
                with display:
                    outcomes.append(_run_job(runner, job, then))
            except Exception as error:
                status = exit_status_of(error, display.prefix)
                outcomes.append({"job": name, "error": describe(error), "exit_status": status})
            else:
                if show:
                    with reader_may_leave():
                        show(outcomes[-1])
    return outcomes


def _loaded(given: Sequence[Path | Job]) -> list[Job | InputError]:
    """Two jobs with one name would share a results folder, so both are refused."""
    jobs: list[Job | InputError] = []
    for source in given:
        try:
            jobs.append(source if isinstance(source, Job) else load_job(source))
        except InputError as error:
            jobs.append(error)
    names = Counter(job.name.casefold() for job in jobs if isinstance(job, Job))
    return [
        InputError(f"{source}: another job of this run is also named {job.name!r}; give each its own `name`")
        if isinstance(job, Job) and names[job.name.casefold()] > 1
        else job
        for source, job in zip(given, jobs, strict=True)
    ]


def _run_job(runner: Runner, job: Job | InputError, then: Callable[[JobRun], None] | None) -> Outcome:
    if isinstance(job, InputError):
        raise job
    job_run = JobRun(runner.workspace(job))
    summary = job_run.run()
    if then:
        job_run.work.despite_damage(lambda: then(job_run))
    status = FINDINGS if summary["failed"] else 0
    return summary | {"folder": str(job_run.work.folder.path), "exit_status": status}


def print_outcome(outcome: Outcome) -> None:
    """The closing table of stages, and what each query found."""
    rows = [[it["name"], it["query"], it["status"], it["seconds"], _remark(outcome, it)] for it in outcome["stages"]]
    print_table(rows, ["stage", "query", "status", "seconds", "why"])
    print()
    for name, figures in outcome["queries"].items():
        print(f"{printable(name)}: {_findings(figures)}")
    if counted := [figures for figures in outcome["queries"].values() if "new" in figures]:
        print(_triage(counted))
    if isinstance(left_out := outcome.get("left_out"), list) and left_out:
        print(f"INCOMPLETE: {_counted(len(left_out), 'file')} did not compile, and run.json lists what was left out.")
    engine = f" Engine: {outcome['engine']} ({outcome['device']})." if outcome["engine"] else ""
    print(printable(f"Results of {outcome['job']} are in {outcome['folder']} ({outcome['seconds']:.2f} s).{engine}"))
    print()


def _remark(outcome: Outcome, stage: Mapping[str, Any]) -> str:
    if stage["name"] != "solve" or stage["status"] != "ran":
        return str(stage["reason"])
    figures = outcome["queries"][stage["query"]]
    return f"{stage['reason']}; solved {figures['solved']:,} of {_counted(figures['sources'], 'source')}"


def _findings(figures: Mapping[str, Any]) -> str:
    parts = [_counted(figures["sources"], "source"), _counted(figures["sinks"], "sink")]
    if figures["pairs"] is not None:
        key, noun = ("findings", "finding") if "findings" in figures else ("pairs", "reached pair")
        parts.append(_counted(figures[key], noun) + ("" if figures["exact"] else " at most (a superset)"))
    if figures.get("slice_edges") is not None:
        parts.append(f"{_counted(figures['slice_edges'], 'edge')} in the slice")
    if "checked" in figures:
        parts.append(f"the reference solver agrees on {_counted(figures['checked'], 'source')}")
    return ", ".join(parts)


def _triage(queries: Sequence[Mapping[str, Any]]) -> str:
    def total(state: str) -> int:
        return sum(figures[state] for figures in queries)

    counts = ", ".join(f"{total(state):,} {state}" for state in ("new", "unchanged", "suppressed", "fixed"))
    return f"Findings: {counts}" + f"; {total('hidden'):,} below --min-level" * bool(total("hidden")) + "."


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
