"""The build stage: the engine explodes the rules into a graph in CSR form.

Under a grammar, the graph is the product of the edge list with the grammar's machine. The job's is that of the default
start with nothing cut. A query that has another start, barriers or ignored labels builds one of its own.
"""

from __future__ import annotations

from dataclasses import astuple, dataclass, field, replace
from typing import TYPE_CHECKING

from .core import UNKNOWN, Key, Ref, Resources, Scope, Stage, known
from .grammar import grammar_of, labelled_graph
from .ingest import INGEST, rules_in
from .input_files import with_places, without_places
from .selection import Selection

if TYPE_CHECKING:
    from dyetrace.kernels.common import Graph, Rules
    from dyetrace.stages.grammar import LabelledGraph, Origins
    from dyetrace.stages.model import LiteralCut

PRODUCT_VERSION = 2  # raise it whenever a grammar would give another product


@dataclass(frozen=True)
class Inputs:
    rules: Ref[Rules]
    shape: list[int] | None


@dataclass(frozen=True)
class ProductInputs:
    graph: LabelledGraph
    start: str | None
    cut: LiteralCut | None


@dataclass(frozen=True)
class Facts:
    layout_hash: str
    nodes: int
    edges: int
    resident_bytes: int
    engine: str
    device: str
    start: str | None = None  # from here on, only under a grammar
    ends: list[int] | None = None  # the fields of Ends
    warnings: list[str] = field(default_factory=list)


def _key(scope: Scope) -> Key:
    ingested = scope.facts(INGEST)
    causes = {"ingested columns": ingested.rules, "shape": ingested.shape}
    if not (grammar := grammar_of(scope)):
        return Key(BUILD.digest(ingested.rules, ingested.shape), causes)
    causes |= {"names": ingested.catalog, grammar.name: grammar.digest}
    return Key(BUILD.digest(ingested.rules, ingested.catalog, grammar.digest, PRODUCT_VERSION), causes)


def _inputs(scope: Scope) -> Inputs | ProductInputs:
    if grammar_of(scope):
        return ProductInputs(labelled_graph(scope), None, None)
    return Inputs(rules_in(scope.ref(INGEST)), scope.facts(INGEST).shape)


def _make(inputs: Inputs | ProductInputs, out: Ref[Graph], resources: Resources) -> Facts:
    from dyetrace.stages.solver import build, resident_bytes

    if isinstance(inputs, ProductInputs):
        return _make_product(inputs, out, resources)
    engine = resources.executor.engine()
    shape = (inputs.shape[0], inputs.shape[1], inputs.shape[2]) if inputs.shape else None
    built = build(engine, resources.load(inputs.rules), shape)
    graph = built.graph
    facts = Facts(built.layout_hash, graph.nodes, len(graph.col_idx), resident_bytes(graph), engine.name, engine.device)
    resources.put(out, graph, facts)
    return facts


def _make_product(inputs: ProductInputs, out: Ref[Graph], resources: Resources) -> Facts:
    from dyetrace.kernels.engine import open_engine
    from dyetrace.stages.grammar import check_fit, product
    from dyetrace.stages.model import LiteralCut
    from dyetrace.stages.solver import layout_hash, resident_bytes

    grammar, host = inputs.graph.grammar, open_engine("cpu")
    start = grammar.start(inputs.start)
    warnings = without_places(check_fit(inputs.graph), {"grammar": grammar.file})
    graph = product(inputs.graph, start, inputs.cut or LiteralCut(), resources.memory)
    figures = layout_hash(graph, None), graph.nodes, len(graph.col_idx), resident_bytes(graph), host.name, host.device
    facts = Facts(*figures, start, list(astuple(graph.origins.ends)), warnings)
    resources.put(out, graph, facts)
    resources.hold(origins_in(out), graph.origins)
    return facts


def _after(scope: Scope, facts: Facts) -> None:
    scope.work.resources.release("rules")
    if (warnings := known(facts.warnings)) and (grammar := grammar_of(scope)):
        scope.work.warn(*with_places(warnings, {"grammar": grammar.file}))


def origins_in(product: Ref[Graph]) -> Ref[Origins]:
    return Ref(product.kind, product.key, "dyetrace.stages.grammar:Origins", "origins")


BUILD: Stage[Inputs | ProductInputs, Graph, Facts] = Stage(
    name="build",
    version=1,
    needs=(INGEST,),
    key=_key,
    inputs=_inputs,
    make=_make,
    after=_after,
    artifact="dyetrace.kernels.common:Graph",
    facts=Facts,
    figures=("layout_hash", "engine", "device"),
    unchanged="ingested columns unchanged",
)


def _own_key(scope: Scope) -> Key:
    shared, query, selection = scope.key(BUILD), scope.query, scope.once(Selection)
    causes = {**shared.causes, "start": query.start, "ignore": query.ignore, **selection.causes("barriers")}
    return Key(BUILD.digest(shared.digest, query.start, selection.facts.cut), causes)


def _own_inputs(scope: Scope) -> ProductInputs:
    return ProductInputs(labelled_graph(scope), scope.query.start, scope.once(Selection).literal_cut)


_OWN_BUILD = replace(BUILD, per_query=True, key=_own_key, inputs=_own_inputs)


def build_of(scope: Scope) -> Stage[Inputs | ProductInputs, Graph, Facts]:
    """The stage that makes the graph which this query is asked of."""
    query = scope.query
    if grammar_of(scope):
        start = scope.facts(BUILD).start
        if query.ignore or query.barriers is not None or (query.start and start not in (query.start, UNKNOWN)):
            return _OWN_BUILD
    return BUILD
