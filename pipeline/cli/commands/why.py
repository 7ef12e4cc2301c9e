"""`dyetrace why`."""

from pathlib import Path
from typing import Annotated

import typer

from dyetrace.pipeline.cli import options
from dyetrace.pipeline.cli.console import Display, print_json
from dyetrace.pipeline.job import Job, Query, load_job
from dyetrace.pipeline.runner import Runner
from dyetrace.pipeline.steps import explanation_of
from dyetrace.stages.model import InputError, did_you_mean

NODE_HELP = 'A node as results write it, or ["proc", "block", "fact"].'


def why(
    job: options.JobPath,
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="A node, or the name of a set of seeds.")],
    sink: Annotated[str, typer.Argument(metavar="SINK", help=NODE_HELP)],
    query: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whose paths, direction and barriers apply.")
    ] = None,
    store: options.StoreAt = None,
    as_json: options.AsJson = False,
) -> None:
    """Show one path from SOURCE to SINK, step by step, or where the flow stops."""
    loaded = load_job(job)
    asked = _chosen(loaded, job, query)
    with Display() as display, Runner(options.settings_from({"store": store}), display) as runner:
        explanation = runner.ask(loaded, lambda graph: explanation_of(graph.for_query(asked), source, sink))
    if as_json:
        print_json({"query": asked.name} | explanation.as_json())
    else:
        from rich.console import Console

        Console().print(explanation.text(), soft_wrap=True)


def _chosen(job: Job, path: Path, name: str | None) -> Query:
    queries = {query.name: query for query in job.query or [Query(sources="all")]}
    if name is None and len(queries) > 1:
        raise InputError(f"{path} has several queries; choose one of {', '.join(queries)} with --query")
    if name is not None and name not in queries:
        raise InputError(f"{path} has no query {name!r}{did_you_mean(name, queries) or ', only ' + ', '.join(queries)}")
    return queries[name or next(iter(queries))]
