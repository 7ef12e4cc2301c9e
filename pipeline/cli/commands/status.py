"""`dyetrace status`."""

from dyetrace.pipeline.cli import options
from dyetrace.pipeline.cli.console import print_table
from dyetrace.pipeline.steps.core import UNKNOWN
from dyetrace.stages.witness import printable

from .run import JobPaths, Outcome, finish, run_jobs


def status(
    jobs: JobPaths,
    store: options.StoreAt = None,
    until: options.Until = None,
    force: options.Force = None,
    baseline: options.Baseline = None,
    min_level: options.MinLevel = None,
    format: options.TableFormat = None,
    spreadsheet_safe: options.SpreadsheetSafe = None,
    as_json: options.AsJson = False,
) -> None:
    """Say which stages would run, and why. Runs none."""
    flags = {"store": store, "until": until, "force": force, "format": format, "spreadsheet_safe": spreadsheet_safe}
    outcomes = run_jobs(jobs, flags, show=None if as_json else _print_plan, dry=True)
    finish([outcome if "error" in outcome else _plan(outcome) for outcome in outcomes], as_json)


def _plan(outcome: Outcome) -> Outcome:
    stages = [{name: value for name, value in stage.items() if name != "seconds"} for stage in outcome["stages"]]
    return {
        "job": outcome["job"],
        "up_to_date": all(stage["status"] == "cached" for stage in stages),
        "layout_hash": None if outcome["layout_hash"] == UNKNOWN else outcome["layout_hash"],
        "stages": stages,
        "warnings": outcome["warnings"],
        "exit_status": outcome["exit_status"],
    }


def _print_plan(outcome: Outcome) -> None:
    plan = _plan(outcome)
    print_table((list(stage.values()) for stage in plan["stages"]), ["stage", "query", "status", "why"])
    print(f"\n{printable(plan['job'])} is {'up to date' if plan['up_to_date'] else 'not up to date'}.\n")
