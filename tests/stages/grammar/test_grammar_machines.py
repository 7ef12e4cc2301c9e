"""The size of what a grammar compiles to, which is what decides the speed."""

import numpy as np
import pytest
from grammars import ALIAS, UNCUT, Question, labelled

from dyetrace.kernels.common import CALL, RETURN
from dyetrace.stages.grammar.explode import product
from dyetrace.stages.grammar.machine import compile_grammar
from dyetrace.stages.model import InputError

ALIAS_IN_NORMAL_FORM = """
V -> Back V | V On | Field_i f_i | M | eps
Field_i -> fbar_i V
M -> Load d
Load -> dbar V
On -> On On | a M | a | eps
Back -> Back Back | M abar | abar | eps
"""


def machine(text):
    labels = {"a", "b", "abar", "d", "dbar", "f", "fbar", "call", "ret", "x", *(f"l{k}" for k in range(400))}
    graph = labelled(text, [("p", "q", label) for label in labels])
    return compile_grammar(graph, graph.grammar.default_start)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (ALIAS, ALIAS_IN_NORMAL_FORM),
        ("A -> (call_i A ret_i | a)*", "A -> A A | C_i ret_i | a | eps\nC_i -> call_i A"),
        ("S -> a* b+", "S -> a S | T\nT -> T b | b"),
        ("S -> (a | x_i)*", "S -> S S | a S | x_i S | eps"),
    ],
)
def test_how_a_grammar_is_written_does_not_matter(one, other):
    assert machine(one) == machine(other)


def test_an_indexed_edge_becomes_one_call_or_one_return():
    rows = [row for k in range(500) for row in ((f"in{k}", "f", "call", k), ("f", f"out{k}", "ret", k))]
    graph = Question.of("A -> (call_i A ret_i)*", rows).product
    assert graph.nodes == 1001
    assert np.bincount(graph.kind)[[CALL, RETURN]].tolist() == [500, 500]


def test_an_indexed_rule_that_embeds_itself_needs_memory_only_for_its_edges():
    rows = [(f"{k}.{at}", f"{k}.{at + 1}", label, k) for k in range(500) for at, label in enumerate("xxayyz")]
    question = Question.of("S -> R_i z_i\nR_i -> x_i R_i y_i | x_i A y_i\nA -> a", rows)
    assert sum(map(len, question.solved())) == 500
    product(question.graph, "S", UNCUT, memory=1000 * len(rows))


def test_an_automaton_that_would_explode_stays_nondeterministic():
    assert len(machine("S -> (a | b)* a" + " (a | b)" * 40).domains) <= 43


def test_rules_that_double_stay_calls():
    rules = "".join(f"A{k} -> A{k + 1} A{k + 1}\n" for k in range(40)) + "A40 -> a"
    assert len(machine(rules).domains) < 1000
    assert Question.of(rules, "p q a; q r a; r p a").pairs() == "p>q q>r r>p"  # 2**40 is 1 modulo 3


@pytest.mark.parametrize(
    "rules",
    [
        "S ->" + " a?" * 400,
        "S ->" + "".join(f" l{k}?" for k in range(400)),
        "".join(f"A{k} -> a A{(k + 1) % 400} | b A{(7 * k + 3) % 400} | eps\n" for k in range(400)),
        "".join(f"A{k} -> a? A{(k + 1) % 400} b? | x\n" for k in range(400)),
    ],
    ids=["optional", "different optional", "mutual", "nested optional"],
)
def test_a_generated_grammar_gives_a_machine_of_its_own_size(rules):
    assert len(machine(rules).moves) <= 6 * 400


def test_many_labels():
    rules = "S -> eps | " + " | ".join(f"open{k} S close{k}" for k in range(200))
    rows = [row for k in range(200) for row in ((f"in{k}", "f", f"open{k}"), ("f", f"out{k}", f"close{k}"))]
    question = Question.of(rules, rows)
    assert sum(map(len, question.solved())) == 401 + 200
    assert len(question.product.col_idx) < 2000


def test_too_many_states_are_refused(monkeypatch):
    monkeypatch.setattr("dyetrace.stages.grammar.machine.MAX_STATES", 100)
    with pytest.raises(InputError, match="have 101 states, and the limit is 100"):
        machine("S -> " + "a " * 100)


def test_a_product_that_needs_too_much_memory_is_refused():
    graph = Question.of("S -> R_i x_i\nR_i -> a R_i b | x_i", [(k, k + 1, "xab"[k % 3], k) for k in range(30)]).graph
    with pytest.raises(InputError, match="--memory allows 10,000"):
        product(graph, "S", UNCUT, memory=10_000)
