"""Both engines and every witness against the reference solver, on random grammars and graphs."""

import random

import numpy as np
import pytest
from grammars import random_question

from dyetrace.kernels.engine import open_engine
from dyetrace.stages.grammar import automaton, equations


@pytest.mark.parametrize("seed", range(4))
def test_engines_agree_with_the_reference(engine_name, seed):
    rng, engine = random.Random(f"{engine_name} {seed}"), open_engine(engine_name)
    for _ in range(40 if engine_name == "cpu" else 8):
        grammar, question = random_question(rng)
        assert question.solved(engine) == question.expected(), grammar


def test_rules_that_are_too_large_to_substitute_stay_calls(monkeypatch):
    monkeypatch.setattr(equations, "DRAFT_GROWTH", 0.05)
    rng = random.Random(5)
    for _ in range(60):
        grammar, question = random_question(rng)
        assert question.solved() == question.expected(), grammar


@pytest.mark.parametrize("visits", [0, 1, 2])
def test_automata_that_are_too_costly_to_simplify_stay_as_they_are(monkeypatch, visits):
    monkeypatch.setattr(automaton, "FREE_VISITS", 0)
    monkeypatch.setattr(automaton, "VISITS_PER_MOVE", visits)
    monkeypatch.setattr(equations, "LARGE_GRAMMAR", 0)
    rng = random.Random(visits)
    for _ in range(40):
        grammar, question = random_question(rng)
        assert question.solved() == question.expected(), grammar


@pytest.mark.parametrize("seed", range(3))
def test_every_witness_is_a_path_whose_word_the_grammar_derives(seed):
    rng = random.Random(seed)
    for _ in range(25):
        grammar, question = random_question(rng)
        expected = question.expected()
        pairs = [(source, sink) for source, sinks in enumerate(expected) for sink in sinks]
        if not pairs:
            continue
        reached = np.array([len(sinks) for sinks in expected], np.uint32)
        found = question.tracer().witnesses(question.sources, None, reached, len(pairs))
        assert list(zip(found.node[found.ptr[:-1]].tolist(), found.sink.tolist(), strict=True)) == pairs, grammar
        for number in range(len(found)):
            question.replay(found, number)
