"""A finding for each handing call, against a plain search that keeps the stack of calls."""

import random
from dataclasses import replace
from itertools import count, pairwise

import pytest
from answers import program
from graphs import summarized

from dyetrace.stages.model import Between, Cut
from dyetrace.stages.report import Report, ReportOptions
from dyetrace.stages.solver import chop, chopping
from dyetrace.stages.witness import ChopTracer

PROCEDURES, NODES = 5, 5
LEVELS = {"command-line": "note", "network": "error"}


def random_program(chance):
    """Each procedure calls only later ones. Most calls are given their data as an argument."""
    nodes = [[f"p{proc}n{node}" for node in range(NODES)] for proc in range(PROCEDURES)]
    edges, passed, sites = [], [], count()
    for proc, own in enumerate(nodes):
        edges += [(node, chance.choice(own), "a", "") for node in [*own, own[0]]]
        for callee in chance.choices(nodes[proc + 1 :], k=3) if proc + 1 < PROCEDURES else ():
            site = next(sites)
            edges += [(chance.choice(own), f"arg{site}", "a", ""), (f"arg{site}", callee[0], "call", site)]
            edges += [(callee[-1], chance.choice(own), "ret", site)]
            passed += [f"arg{site}"] * (chance.random() < 0.8)
    every = [node for own in nodes for node in own]
    edges.append((*chance.sample(every, 2), "jump", ""))
    return edges, passed, every


def arrivals(edges, passed, source, avoided=(), jumps=True):
    """Each node that the source reaches, with each handing call by which it does."""
    seen = todo = [(source, ())]
    for node, stack in todo:
        for tail, head, kind, site in edges:
            if tail != node or head in avoided or (kind == "jump" and not jumps):
                continue
            if kind == "ret" and stack and stack[-1][0] != site:
                continue
            after = {"a": stack, "jump": (), "call": (*stack, (site, tail)), "ret": stack[:-1]}[kind]
            todo += [(head, after)] * ((head, after) not in seen)
    for node, stack in seen:
        calls = [tail for _, tail in stack]
        start = max((at + 1 for at, call in enumerate(calls) if call not in passed), default=0)
        yield node, next(iter(calls[start:]), None)


def chopped(graph, results):
    part = chop(graph.graph, Cut(), Between(results.sources.seeds.nodes, results.sinks.nodes, "realizable", "forward"))
    return replace(results, tracer=lambda: ChopTracer.of(part, summarized(part.graph)))


def test_the_callers_of_a_cloned_wrapper_stay_apart_when_its_clones_are_inlined(monkeypatch):
    monkeypatch.setattr(chopping, "FEWEST_CROSSINGS_TO_INLINE", 0)
    edges = "x a a; x b a; a one call 1; b two call 2; one y call 3; two y call 4"
    lines = [(node, "a.c", line) for node, line in {"x": 1, "a": 2, "b": 3, "one": 4, "two": 4, "y": 5}.items()]
    graph = program(edges, lines, [(node, "passed:1") for node in ("a", "b", "one", "two")])
    found = Report(ReportOptions("q", ("sarif",), group="sink"), chopped(graph, graph.results(["x"], ["y"]))).findings
    assert [finding.call.line for finding in found.findings] == [2, 3]


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("traced_in", ["graph", "chop", "inlined chop"])
def test_each_handing_call_has_one_finding_with_its_own_input_and_its_surest_path(seed, traced_in, monkeypatch):
    chance = random.Random(seed)
    edges, passed, nodes = random_program(chance)
    chance.shuffle(nodes)
    kind, sinks, uncertain = {node: chance.choice(list(LEVELS)) for node in nodes[:3]}, nodes[3:12], nodes[12:15]
    tags = [(node, f"input:{each}") for node, each in kind.items()] + [(node, "uncertain") for node in uncertain]
    names = sorted({name for edge in edges for name in edge[:2]})
    lines = [(name, "a.c", number) for number, name in enumerate(names, 1)]
    graph = program(edges, lines, tags + [(node, "passed:1") for node in passed])
    results = graph.results(list(kind), sinks)
    if traced_in == "inlined chop":
        monkeypatch.setattr(chopping, "FEWEST_CROSSINGS_TO_INLINE", 0)
    if traced_in != "graph":
        results = chopped(graph, results)
    options = ReportOptions("q", ("sarif",), group="sink", levels=LEVELS, uncertain_level="error")
    found = Report(options, results).findings

    def ways(sources, **limits):
        return {way for it in sources for way in arrivals(edges, passed, it, **limits) if way[0] in sinks}

    by_way = {(found.steps[it.path[-1]].place.node, it.call and it.call.node): it for it in found.findings}
    assert len(by_way) == len(found.findings) and set(by_way) <= ways(kind)
    assert {sink for sink, _ in by_way} == {sink for sink, _ in ways(kind)}
    if traced_in == "inlined chop":  # which may miss a call: see docs/ci.md
        return
    assert set(by_way) == ways(kind)
    for way, finding in by_way.items():
        sources = [source for source in kind if way in ways([source])]
        assert set(finding.inputs) == {kind[source] for source in sources}
        worst = [source for source in sources if LEVELS[kind[source]] == finding.level]
        assert ("merged-memory" not in finding.assumes) == (way in ways(worst, avoided=uncertain))
        assert (not finding.assumes) == (way in ways(worst, avoided=uncertain, jumps=False))
        for path in finding.paths:
            steps = [found.steps[code].place.node for code in path]
            assert steps[0] in sources and set(pairwise(steps)) <= {edge[:2] for edge in edges}
