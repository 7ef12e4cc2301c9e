"""`dyetrace inspect`."""

from typing import Any

from dyetrace.pipeline.cli import options
from dyetrace.pipeline.cli.console import Display, print_json, print_table
from dyetrace.pipeline.job import load_job
from dyetrace.pipeline.runner import Runner
from dyetrace.pipeline.steps import BUILD, INGEST
from dyetrace.pipeline.steps.core import Scope

BITS_PER_WORD = 32


def inspect(
    job: options.JobPath,
    store: options.StoreAt = None,
    engine: options.Engine = None,
    memory: options.MemoryLimit = None,
    as_json: options.AsJson = False,
) -> None:
    """Describe a job's graph, building it if it is not in the store."""
    flags = options.settings_from({"store": store, "engine": engine, "memory": memory})
    with Display() as display, Runner(flags, display) as runner:
        facts = runner.ask(load_job(job), _describe)
    if as_json:
        print_json(facts)
        return
    shape = facts["shape"] and " x ".join(f"{size:,} {part}" for part, size in facts["shape"].items())
    print_table([name.replace("_", " "), value] for name, value in (facts | {"shape": shape or "none"}).items())


def _describe(graph: Scope) -> dict[str, Any]:
    built, shape = graph.facts(BUILD), graph.facts(INGEST).shape
    return {
        "id": graph.key(INGEST).digest,
        "shape": shape and dict(zip(("procs", "blocks", "facts"), shape, strict=True)),
        "nodes": built.nodes,
        "edges": built.edges,
        "layout_hash": built.layout_hash,
        "bitset_words": -(-built.nodes // BITS_PER_WORD),
        "resident_bytes": built.resident_bytes,
        "zarr_group": graph.work.store.url(BUILD.name, graph.key(BUILD).digest),
    }
