"""Small graphs for tests, made without the product's own build."""

import random
from contextlib import contextmanager
from importlib import import_module
from unittest.mock import patch

import numpy as np

from dyetrace.kernels.common.codes import CALL, JUMP, PLAIN, RETURN
from dyetrace.kernels.common.csr import Graph
from dyetrace.stages.model import Cut
from dyetrace.stages.solver import schedule, shrink, summarize

UNCUT = Cut()
PATHS = ["matched", "descending", "realizable", "any"]
DIRECTIONS = ["forward", "backward"]


def graph_of(nodes, edges):
    """From rows of (src, dst, kind, site, labels)."""
    src, dst, kind, site, labels = np.unique(np.array(edges, np.uint32).reshape(-1, 5), axis=0).T.copy()
    row_ptr = np.searchsorted(src, np.arange(nodes + 1)).astype(np.uint32)
    return Graph(row_ptr, dst, kind.astype(np.uint8), site, labels)


def random_graph(seed, nodes=40):
    """Calls and returns go anywhere and share few sites, so recursion is common."""
    rng = np.random.default_rng(seed)
    count = int(nodes * rng.uniform(0.8, 2.2))
    kind = rng.choice([PLAIN, CALL, RETURN, JUMP], count, p=[0.42, 0.28, 0.28, 0.02])
    site = np.where((kind == CALL) | (kind == RETURN), rng.integers(0, 3, count), 0)
    labels = rng.choice([0, 1, 2, 3], count, p=[0.7, 0.1, 0.1, 0.1])
    return graph_of(nodes, np.stack([*rng.integers(0, nodes, (2, count)), kind, site, labels], axis=1))


def random_program(rng, procedures=9, size=4):
    """Some procedures have one site and some several, a site may have two callees, and some edges go anywhere."""

    def within(procedure):
        return procedure * size + rng.integers(size)

    edges = [(within(each), within(each), PLAIN, 0, rng.random() < 0.1) for each in list(range(procedures)) * 3]
    for site in range(rng.integers(6, 16)):
        caller, *callees = rng.integers(procedures, size=2 + (rng.random() < 0.2))
        for callee in callees * 2:
            edges += [
                (within(caller), within(callee), CALL, site, 0),
                (within(callee), within(caller), RETURN, site, 0),
            ]
    for kind in rng.choice([PLAIN, CALL, RETURN, JUMP], rng.integers(3)):
        edges.append((*rng.integers(procedures * size, size=2), kind, rng.integers(6) * (kind in (CALL, RETURN)), 0))
    return graph_of(procedures * size, [edge for edge in edges if rng.random() < 0.85])


def summarized(graph, cut=UNCUT, engine=None):
    return summarize(shrink(graph, cut), engine)


def scheduled(graph, cut=UNCUT, paths="realizable", direction="forward", summaries=None):
    return schedule(shrink(graph, cut, direction), summarized(graph, cut) if summaries is None else summaries, paths)


def in_parts_of(nodes):
    """Every graph is shrunk, however little that gains."""
    stage = import_module(shrink.__module__)
    return patch.multiple(stage, PART_NODES=nodes, FEWEST_NODES_TO_SHRINK=0, MOST_PORTS_PER_NODE=1)


@contextmanager
def in_small_tasks():
    """Every pass is shared among threads, and every component of the call graph is a task."""
    with (
        patch("dyetrace.stages.solver.sharing.FEWEST_ITEMS_TO_SHARE", 40),
        patch("dyetrace.stages.solver.summaries.calls.STRATUM_ENTRIES", 1),
        patch("dyetrace.stages.solver.summaries.waves.CALLS_PER_TASK", 1),
    ):
        yield


@contextmanager
def with_budget(steps, rounds=64, steps_per_pair=1):
    """Tabulation hands over to rounds after so many steps, and they hand back after so many rounds."""
    stage = import_module("dyetrace.stages.solver.summaries.summarize")

    def budget(size, calls, entries, effort):
        return stage.Budget(steps * effort * steps_per_pair, steps * effort, steps * effort)

    with patch.multiple(stage, _budget=budget, ROUNDS_PER_TURN=rounds):
        yield


@contextmanager
def as_on_a_large_schedule():
    """Threads share the planning, and each takes its scratch space a page at a time."""
    with (
        patch("dyetrace.stages.solver.solve.FEWEST_ROWS_TO_SHARE", 0),
        patch("dyetrace.stages.solver.contract.SPARSE_ROWS_PER_SEED", 0),
    ):
        yield


def random_edges(seed, nodes=24):
    rng = random.Random(seed)
    labels = rng.choices(
        ["a", "alias", "call", "ret", "jump"], [30, 8, 30, 30, 2], k=int(nodes * rng.uniform(1.2, 2.4))
    )
    node = lambda: str(rng.randrange(nodes))  # noqa: E731
    return [(node(), node(), label, str(rng.randrange(3)) if label in ("call", "ret") else "") for label in labels]
