"""The build stage: the engine explodes the rules into a graph in CSR form."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from .core import Key, Ref, Resources, Scope, Stage
from .ingest import INGEST, rules_in

if TYPE_CHECKING:
    from dyetrace.kernels.common import Graph, Rules


@dataclass(frozen=True)
class Inputs:
    rules: Ref[Rules]
    shape: list[int] | None


@dataclass(frozen=True)
class Facts:
    layout_hash: str
    nodes: int
    edges: int
    resident_bytes: int
    engine: str
    device: str


def _key(scope: Scope) -> Key:
    ingested = scope.facts(INGEST)
    causes = {"ingested columns": ingested.rules, "shape": ingested.shape}
    return Key(BUILD.digest(ingested.rules, ingested.shape), causes)


def _make(inputs: Inputs, out: Ref[Graph], resources: Resources) -> Facts:
    from dyetrace.stages.solver import build, resident_bytes

    engine = resources.executor.engine()
    shape = (inputs.shape[0], inputs.shape[1], inputs.shape[2]) if inputs.shape else None
    built = build(engine, resources.load(inputs.rules), shape, resources.memory)
    graph = built.graph
    facts = Facts(built.layout_hash, graph.nodes, len(graph.col_idx), resident_bytes(graph), engine.name, engine.device)
    resources.put(out, graph, facts)
    return facts


BUILD: Stage[Inputs, Graph, Facts] = Stage(
    name="build",
    version=1,
    needs=(INGEST,),
    key=_key,
    inputs=lambda scope: Inputs(rules_in(scope.ref(INGEST)), scope.facts(INGEST).shape),
    make=_make,
    after=lambda scope, facts: scope.work.resources.release("rules"),
    artifact="dyetrace.kernels.common:Graph",
    facts=Facts,
    figures=("layout_hash", "engine", "device"),
    unchanged="ingested columns unchanged",
    compiles=True,
)
