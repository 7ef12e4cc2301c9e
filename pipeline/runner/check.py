"""`--check`: solves a sample of the sources again with the reference solver, and compares."""

from collections.abc import Iterator

import numpy as np

from dyetrace.kernels.common import I64, U32, progress
from dyetrace.pipeline.errors import WrongAnswer
from dyetrace.pipeline.steps import (
    BUILD,
    SLICE,
    SOLVE,
    Batches,
    Selection,
    inputs_of,
    labelled_graph,
    measures_of,
    results_of,
)
from dyetrace.pipeline.steps.core import Scope
from dyetrace.stages.languages import reading_of
from dyetrace.stages.measures import evaluate, finish_measure
from dyetrace.stages.reference import GrammarReference, LanguagesReference, Reference, ReferenceMeasure


def check(scope: Scope, count: int) -> int:
    """Compares counts, measures, any pairs, and hits and a slice if the sample is every source. Returns its size."""
    query, resolved, solution = scope.query, scope.once(Selection).resolved, scope.once(Batches).joined
    seeds, sinks, answer = resolved.sources.seeds, resolved.sinks.nodes, solution.answer
    rng = np.random.default_rng(int(scope.key(SOLVE).digest, 16))
    sample = np.sort(rng.choice(len(seeds), min(count, len(seeds)), replace=False))
    reference = _reference(scope)
    listed = solution.pairs and _listed_sinks(solution.pairs(), answer.reached, sample)
    hits = np.zeros(scope.once(Selection).facts.sinks, np.uint32)
    measures = [
        (
            ReferenceMeasure(each.reduce, evaluate(each.value, resolved.sinks.columns, len(hits))),
            finish_measure(measure, raw[sample], answer.reached[sample]),
        )
        for each, measure, raw in zip(query.measure, measures_of(scope), answer.measures, strict=True)
    ]
    advance = progress(len(sample), "sources")
    for done, source in enumerate(sample):
        nodes = np.array(reference.reached(seeds.nodes[seeds.ptr[source] : seeds.ptr[source + 1]]), np.int64)
        expected = nodes if sinks is None else np.searchsorted(sinks, nodes[np.isin(nodes, sinks)])
        if len(expected) != answer.reached[source]:
            _fail(scope, source, f"reaches {len(expected):,} sinks, not {answer.reached[source]:,}")
        if listed and not np.array_equal(next(listed), expected):
            _fail(scope, source, "reaches other sinks")
        for measure, columns in measures:
            for (name, column), right in zip(columns.items(), measure.over(expected), strict=True):
                if not right.allows(given := column[done].as_py()):
                    _fail(scope, source, f"has {right} for the measure {name!r}, not {given}")
        hits[expected] += 1
        advance(1)
    if answer.hits is not None and len(sample) == len(seeds) and not np.array_equal(hits, answer.hits):
        _fail(scope, None, "the sinks have other hits")
    if SLICE.applies(scope) and len(sample) == len(seeds):
        _check_slice(scope, reference if isinstance(reference, LanguagesReference) else _languages_reference(scope))
    return len(sample)


def _reference(scope: Scope) -> Reference | GrammarReference | LanguagesReference:
    query, selection = scope.query, scope.once(Selection)
    if query.require:
        return _languages_reference(scope)
    if scope.job.graph.grammar is None:
        return Reference(scope.load(BUILD), selection.resolved.cut, query.paths, query.direction)
    graph = labelled_graph(scope)
    return GrammarReference(graph, graph.grammar.start(query.start), selection.literal_cut, query.direction)


def _languages_reference(scope: Scope) -> LanguagesReference:
    inputs, asked = inputs_of(scope), scope.once(Selection)
    given = inputs.input(scope.work.resources)
    required = [reading_of(given, grammar) for grammar in inputs.required]
    return LanguagesReference(given, scope.query.start, inputs.cut, asked.between(), required, asked.is_exact)


def _check_slice(scope: Scope, reference: LanguagesReference) -> None:
    expected, found = reference.given.chosen(np.array(reference.slice(), np.int64)), scope.load(SLICE)
    if not all(map(np.array_equal, vars(expected).values(), vars(found).values())):
        _fail(scope, None, f"the slice has other edges: {len(expected.src):,} and not {len(found.src):,}")


def _listed_sinks(pieces: Iterator[U32], reached: U32, sample: I64) -> Iterator[U32]:
    """Yields the sinks of each sampled source, from the stream of all pairs."""
    ends = np.cumsum(reached, dtype=np.int64)
    window, window_start = np.empty(0, np.uint32), 0
    for source in sample:
        start, end = ends[source] - reached[source], ends[source]
        while window_start + len(window) < end:
            passed = min(start - window_start, len(window))
            window, window_start = np.concatenate((window[passed:], next(pieces))), window_start + passed
        yield window[start - window_start : end - window_start]


def _fail(scope: Scope, source: int | None, difference: str) -> None:
    solution = scope.once(Batches).joined
    if source is not None:
        name = results_of(scope, solution.answer, None).source_columns(np.array([source]))["source"][0].as_py()
        difference = f"the source {name!r} {difference}"
    raise WrongAnswer(
        f"--check found a difference in the query {scope.query.name!r}, solved on {solution.device}: by the reference "
        f"solver, {difference}. No results were written. Please report this; `--force summarize` solves it afresh"
    )
