"""What a job says of its findings as a whole: their counts, faulty ignore comments, and whether it fails."""

import os
from collections.abc import Mapping
from typing import Any

from dyetrace.pipeline.job import source_root_of
from dyetrace.pipeline.stage_names import comes_before
from dyetrace.pipeline.steps import REPORT, Program, report_options
from dyetrace.pipeline.steps.core import Scope, Workspace
from dyetrace.stages.model import InputError
from dyetrace.stages.report import Grading, at_least, read_source, relative_name

Figures = dict[str, Any]  # what run.json shows of a query


def check_gate(work: Workspace, title: str) -> None:
    settings = work.settings
    if not (level := settings.failing_level):
        return
    flag = "--fail-on" if settings.fail_on else "--fail-on-findings"
    if comes_before(settings.until, stage := "report" if settings.baseline else "solve"):
        raise InputError(f"{flag} needs the {stage} stage, which --until {settings.until} leaves out")
    if not any(query.has_own_sinks for query in work.job.query):
        raise InputError(f"{flag} needs a query with sinks of its own, and {title} has none")
    if not at_least(level, settings.min_level):
        work.warn(f"{flag} also counts findings that --min-level {settings.min_level} hides")


def _is_triaged(scope: Scope) -> bool:
    return scope.once(report_options).needs_findings and scope.work.settings.until == "report" and not scope.work.dry


def triage_figures(scope: Scope) -> Figures:
    if not _is_triaged(scope):
        return {}
    tally = scope.facts(REPORT).tally or {}
    if scope.query.group == "pair":
        return tally
    return {"findings": sum(tally[state] for state in ("new", "unchanged", "suppressed", "hidden"))} | tally


def fails(work: Workspace, figures: Mapping[str, Figures]) -> bool:
    """Each pair of a query that was not triaged counts as new, at the highest level that the query gives."""
    if work.dry or not (floor := work.settings.failing_level):
        return False
    levels = (
        own.get("worst_new", own.get("findings") and Grading(query.level, query.levels).highest)
        for query in work.job.query
        for own in [figures[query.name]]
    )
    return any(level and at_least(level, floor) for level in levels)


def ignore_warnings(graph: Scope, queries: Mapping[str, Scope]) -> list[str]:
    """Looks in a program's files, and in those that have a sink. Finding no comment is quick, so nothing is cached."""
    reports = {name: scope.facts(REPORT) for name, scope in queries.items() if _is_triaged(scope)}
    if not reports:
        return []
    from dyetrace.stages.report import comment_warnings, source_code

    root, given = source_root_of(graph.job), graph.job.graph
    files = {file for facts in reports.values() for file in facts.sink_files}
    if given.program:
        read, top = graph.once(Program).files, root.resolve()
        names = (os.path.relpath(path, top) for path in read if path.suffix not in (".toml", ".ll", ".bc"))
        files.update(name for name in names if not name.startswith(os.pardir + os.sep))  # most are the system's headers
    texts = {name: read_source(root, name) for name in sorted({relative_name(root, file) for file in files})}
    sources = {name: source_code(name, text) for name, text in texts.items() if text and b"dyetrace" in text.lower()}
    known = {query.name for query in graph.job.query}
    if given.program and sources:
        from dyetrace.pipeline.job import load_rules

        known.update(load_rules(given.rules).rules)
    used = {
        name: {(file, line) for file, line in facts.ignored_at}
        for name, facts in reports.items()
        if facts.ignored_at is not None
    }
    return [warning for name, source in sources.items() for warning in comment_warnings(name, source, used, known)]
