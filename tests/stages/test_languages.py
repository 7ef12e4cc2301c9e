"""Slices, and paths in several languages, against the plain solver and against the paths themselves."""

import random
from functools import cache

import numpy as np
import pytest
from graphs import summarized
from tables import table_of

from dyetrace.kernels.common import CALL, JUMP, RETURN
from dyetrace.kernels.engine import open_engine
from dyetrace.stages.grammar import LabelledGraph, is_regular, parse_grammar, product
from dyetrace.stages.ingest import ingest
from dyetrace.stages.languages import Input, Language, met, reading_of, refined_pairs, required
from dyetrace.stages.model import Between, Cut, GraphInput, LiteralCut, Seeds
from dyetrace.stages.reference import LanguagesReference
from dyetrace.stages.solver import Solver, intersection, slice_of
from dyetrace.stages.witness import RefinedTracer, refined

FIELDS = "F -> (store_i F load_i)*"
REGULAR = [
    "T -> (open | close | use)* close use",
    "T -> open T | U\nU -> close T | use U | eps",
    "T -> U use | open\nU -> T close | U open | eps",
    "T -> T T | open | close use",
    "T -> (store_i use* load_i | open)*",
    "T -> Hold_i load_i\nHold_i -> store_i | Hold_i use",
    "T -> call? (use | ret)*",
]
NOT_REGULAR = [FIELDS, "F -> (store_i F load_i | store)*", "F -> open F close | F F | use | eps"]
OWN = ["M -> (call_i M ret_i | open | close | use | store | load)*", "M -> (~open | ~store_i M load_i | use | close)*"]
LABELS = ["call", "call", "ret", "ret", "store", "load", "open", "close", "use", "", "jump"]


@pytest.fixture(autouse=True)
def any_fit(monkeypatch):
    """Random graphs lack labels and indices in ways that would be refused."""
    monkeypatch.setattr(required, "check_fit", lambda graph: [])


class Case:
    def __init__(self, rng, grammars, nodes=7, own=None, engine=None):
        count, self.engine = rng.randint(nodes, 3 * nodes), engine or open_engine("cpu")
        ends, labels = (
            [(rng.randrange(nodes), rng.randrange(nodes)) for _ in range(count)],
            rng.choices(LABELS, k=count),
        )
        sites = [rng.choice("12") * (label in ("call", "ret", "store", "load")) for label in labels]
        rows = [(str(src), str(dst), label, site) for (src, dst), label, site in zip(ends, labels, sites, strict=True)]
        read = ingest(GraphInput(edges=table_of("edges", rows)), literal=bool(own))
        every = np.arange(read.catalog.nodes, dtype=np.uint32)
        sources, sinks = (every[[rng.random() < share for _ in every]] for share in rng.choices([0.3, 1, 1], k=2))
        paths = "matched" if own else rng.choice(["matched", "descending", "realizable", "any"])
        self.between = Between(sources, sinks, paths, rng.choice(["forward", "backward"]))
        barriers = every[: rng.random() < 0.2]
        if own:
            labelled = LabelledGraph.of(parse_grammar(own, "own"), read.rules.edges, read.catalog)
            self.cut, self.given = LiteralCut(barriers=barriers), Input.of(labelled, read.catalog)
            first = Language(product(labelled, "M", self.cut))
        else:
            self.cut, self.graph = Cut(rng.choice([0, 0, 0, 2]), barriers), self.engine.build(read.rules)
            self.given, first = Input.of(self.graph, read.catalog), Language.of_paths(self.graph, self.cut, paths)
        self.readings = [reading_of(self.given, parse_grammar(text, "required")) for text in grammars]
        self.languages = [first, *(reading.language() for reading in self.readings)]
        self.is_exact = all(is_regular(reading.graph.grammar) for reading in self.readings)
        self.reference = LanguagesReference(self.given, None, self.cut, self.between, self.readings, self.is_exact)

    def solve(self):
        """The pairs, and the edges of the slice."""
        edges, between = len(self.given.edges.src), self.between
        if self.is_exact:
            language = Language(met(self.languages), between.paths)
            kept = np.flatnonzero(language.with_edges(language.slice(between)).inputs(edges))
        else:
            language = Language(refined_pairs(self.languages, edges, between, self.engine), "any")
            kept = language.graph.kept
        self.solved, pieces = language.graph, [between.sinks[:0]]
        solver = Solver(self.engine, language.schedule(between.direction), between.sinks)
        self.reached = solver.solve(Seeds.single(between.sources), lambda it: pieces.append(it.copy())).reached
        sources, sinks = np.repeat(between.sources, self.reached), between.sinks[np.concatenate(pieces)]
        return set(zip(sources.tolist(), sinks.tolist(), strict=True)), kept.tolist()

    def expected(self):
        sources, sinks = self.between.sources.tolist(), self.between.sinks.tolist()
        pairs = {(source, sink) for source in sources for sink in self.reference.reached([source]) if sink in sinks}
        return pairs, self.reference.slice()


@pytest.mark.parametrize("seed", range(3))
def test_a_slice_is_that_of_the_reference(seed):
    rng = random.Random(seed)
    for _ in range(60):
        case = Case(rng, [], rng.choice([5, 12]))
        found = slice_of(case.graph, summarized(case.graph, case.cut), case.cut, case.between)
        assert np.flatnonzero(found).tolist() == case.reference.slice()


def test_a_slice_of_a_site_with_many_calls_and_returns():
    """More calls with different needs than a sweep has lanes, and more returns than a word has bits."""
    rng, size = random.Random(0), 150
    rows = [("s", f"m{k}", "call", "outer") for k in range(size)]
    for k in range(size):
        rows += [(f"m{k}", f"a{k}", "call", f"k{k}"), (f"a{k}", f"e{k}", "call", "f"), (f"x{k}", f"b{k}", "ret", "f")]
        rows += [(f"b{k}", "t", "ret", f"k{other}") for other in rng.sample(range(size), 2)]
        rows += [(f"e{k}", f"x{other}") for other in rng.sample(range(size), 20)]
    read = ingest(GraphInput(edges=table_of("edges", rows)))
    graph = open_engine("cpu").build(read.rules)
    between = Between(*(np.array([read.catalog.find_text(end)], np.uint32) for end in "st"), "descending", "forward")
    expected = LanguagesReference(Input.of(graph, read.catalog), None, Cut(), between, [], True).slice()
    assert np.flatnonzero(slice_of(graph, summarized(graph), Cut(), between)).tolist() == expected
    assert size < len(expected) < len(rows) / 4


@pytest.mark.parametrize("grammar", REGULAR)
def test_regular_languages_are_exact(grammar):
    rng = random.Random(grammar)
    for _ in range(15):
        case = Case(rng, [grammar, *rng.sample(REGULAR, rng.random() < 0.2)], own=rng.choice([None, None, *OWN]))
        assert case.is_exact
        assert case.solve() == case.expected()


@pytest.mark.parametrize("grammar", NOT_REGULAR)
def test_other_languages_are_refined_as_by_the_reference(engine_name, grammar, monkeypatch):
    monkeypatch.setattr(intersection, "SOURCES_AT_ONCE", 5)
    rng, engine = random.Random(grammar + engine_name), open_engine(engine_name)
    for _ in range(30 if engine_name == "cpu" else 5):
        more = rng.sample(REGULAR + NOT_REGULAR, rng.random() < 0.3)
        case = Case(rng, [grammar, *more], own=rng.choice([None, None, None, *OWN]), engine=engine)
        assert not case.is_exact
        assert case.solve() == case.expected()


def test_a_large_automaton_that_is_written_as_rules_is_regular():
    for rule in "A{0} -> a A{1} | b A{2} | eps\n", "A{0} -> A{1} a | A{2} b | c\n":
        assert is_regular(parse_grammar("".join(rule.format(k, (k + 1) % 200, 7 * k % 200) for k in range(200)), "g"))


def stacks_after(stacks, kind, site, label, index, paths):
    """Follows one step with a stack of calls and one of fields. None if the query or the fields do not allow it."""
    calls, may_return, fields = stacks
    if paths != "any" and kind == CALL:
        calls = (*calls, site)
    elif paths != "any" and kind == JUMP:
        calls, may_return = (), True
    if paths != "any" and kind == RETURN and (calls[-1:] != (site,) if calls else not may_return):
        return None
    if (paths == "matched" and kind == JUMP) or (label == "load" and fields[-1:] != (index,)):
        return None
    fields = (*fields, index) if label == "store" else fields[:-1] if label == "load" else fields
    return calls[:-1] if kind == RETURN else calls, may_return, fields


def is_whole(stacks, paths):
    return not stacks[2] and not (paths == "matched" and stacks[0])


def enumerated(case, most_steps):
    """The pairs and the edges of all short paths, by walking each."""
    edges, paths, sites = case.given.edges, case.between.paths, case.given.sites().tolist()
    names = [dict(enumerate(case.given.catalog.labels)).get(mask.bit_length() - 1) for mask in edges.labels.tolist()]

    @cache
    def onward(node, stacks, steps):
        ends, used = {node} & set(case.between.sinks.tolist()) if is_whole(stacks, paths) else set(), set()
        for edge in case.reference.uncut if steps else ():
            if edges.src[edge] == node:
                after = stacks_after(stacks, edges.kind[edge], sites[edge], names[edge], sites[edge], paths)
                further, more = onward(int(edges.dst[edge]), after, steps - 1) if after else ((), ())
                ends, used = ends.union(further), used.union(more, [edge] * bool(further))
        return ends, used

    found = {it: onward(it, ((), paths == "realizable", ()), most_steps) for it in case.between.sources.tolist()}
    return {(it, end) for it in found for end in found[it][0]}, set().union(*(used for _, used in found.values()))


@pytest.mark.parametrize("states", [3, 10_000])
def test_no_real_path_is_lost_and_each_proved_witness_is_one(monkeypatch, states):
    monkeypatch.setattr(refined, "FREE_STATES", states)
    monkeypatch.setattr(refined, "STATES_PER_EDGE", 0)
    rng, unproved = random.Random(states), 0
    for _ in range(80):
        case = Case(rng, [FIELDS])
        pairs, kept = case.solve()
        between, backward = case.between, case.between.direction == "backward"
        tracer = RefinedTracer(case.given, case.solved, case.languages, between.direction)
        found = tracer.witnesses(Seeds.single(between.sources), between.sinks, case.reached, len(pairs))
        ends = list(zip(between.sources[found.source].tolist(), found.sink.tolist(), strict=True))
        assert ends == sorted(pairs)
        unproved += np.count_nonzero(~found.proved)
        for number in np.flatnonzero(found.proved):
            stacks = (), between.paths == "realizable", ()
            for step in range(found.ptr[number] + 1, found.ptr[number + 1]):
                label = dict(enumerate(case.given.catalog.labels)).get(int(found.label[step]).bit_length() - 1)
                label = {"store": "load", "load": "store"}.get(label) if backward else label
                stacks = stacks_after(
                    stacks, found.via[step], found.site[step], label, found.index[step], between.paths
                )
                assert stacks
            assert is_whole(stacks, between.paths)
        if not backward:
            real, used = enumerated(case, 7)
            assert real <= pairs and used <= set(kept)
            assert states == 3 or real <= {end for end, proved in zip(ends, found.proved, strict=True) if proved}
    assert unproved or states > 3
