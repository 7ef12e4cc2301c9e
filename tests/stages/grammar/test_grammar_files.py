"""What grammar files mean, and what is said about those that are wrong."""

import re

import pytest
from grammars import ALIAS, Question

from dyetrace.stages.grammar import check_fit
from dyetrace.stages.grammar.reader import MAX_BYTES, parse_grammar, read_grammar
from dyetrace.stages.model import InputError

FORK = "p q x 1; q r y 1; q s y 2"


@pytest.mark.parametrize(
    ("grammar", "edges", "pairs"),
    [
        ("S -> a b", "p q a; q r b; q s a", "p>r"),
        ("S -> a\nS -> b b # two rules", "p q a; q r b; r s b", "p>q q>s"),
        ("S -> a*", "p q a; q r A", "p>p p>q q>q r>r"),
        ("S -> a ~a", "p q a; r q a", "p>p p>r r>p r>r"),
        ("S -> S", "p q a", ""),
        ("S -> call ret_7 jump", "p q call; q r ret_7; r s jump", "p>s"),
        ('S -> "(" "S" "eps" is-a:kind', "p q (; q r S; r s eps; s t is-a:kind", "p>t"),
        ("S -> x_i y_i", FORK, "p>r"),
        ("S -> x_i y_i", "p q x_i; q r y_i; q s y_i 2; q t y", "p>r p>t"),
        ("S -> x_i y", FORK, "p>r p>s"),
        ("S -> x_i y_i?", FORK, "p>q p>r"),
        ("S -> (x_i | z_i) y_i", FORK, "p>r"),
        ("S -> x_i (y_i | a)", FORK, "p>r"),
        ("S -> x_i y_j", FORK, "p>r p>s"),
        ("S -> x_j y_j", FORK, "p>r"),
        ("S -> x_1 y_2", FORK, "p>s"),
        ("S -> X_k y_k\nX_i -> x_i", FORK, "p>r"),
        ("S -> x_i y_j y_j x_i", "p q x 1; q r y 2; r s y 2; r s y 1; s t x 1; s u x 2", "p>t"),
        ("S -> x_i y_j x_i y_j", "p q x 1; q r y 2; r s x 1; r v x 2; s t y 2; s u y 1; v w y 2", "p>t"),
        ("S -> ~(x_i y_i)", FORK, "r>p"),
        ("S -> ~T\nT -> a T b | eps", "p q a; q r b", "p>p q>q r>p r>r"),
        ("S -> a_j a_k", "p q a_j; q r a_k; q s a_j", "p>r"),
        ("S -> x x_i", "p q x; q r x_i; q s x", "p>r"),
        ("S -> x_i y_i", "p q x_1; q r y_1; p s x_r_1; s t y_r_1; p u x_next; u v y_next", "p>r p>v"),
        ("S -> x_i", "p q x 1; p r x_graph", "p>q"),
        ("S -> T; T ::= a; T \u2192 b;", "p q a; q r b", "p>q q>r"),
        ("S -> x_i+ y_i+", FORK, "p>r p>s"),
        ("S -> (x_i y_i)+", "p q x 1; q r y 1; r s x 2; s t y 2; s u y 1", "p>r p>t r>t"),
        ("S -> x_i y_i z_i", f"{FORK}; r t z 1; r u z 2; s v z 2", "p>t"),
        ("S -> X y_i\nX -> x_i", FORK, "p>r p>s"),
        ("S -> X_i y_i\nX_i -> x_i", FORK, "p>r"),
        ("S -> X_i y_i\nX_i -> x", FORK, "p>r p>s"),
        ("S -> R_i y_i\nR_i -> a R_i b | x_i", "o p a; p n x 1; n q b; q r y 1; q s y 2", "o>r"),
    ],
)
def test_meaning(grammar, edges, pairs):
    assert Question.of(grammar, edges).pairs() == pairs


def test_backward_asks_the_inverse():
    assert Question.of("S -> x_i y_i", FORK, direction="backward").pairs() == "r>p"


@pytest.mark.parametrize(
    "text",
    [
        "X_i\tx_i\t\nS\tX_i\ty_i\nE\n\nCount:\nS, E\n",
        "Production:\r\nS  X_i y_i\r\nX_i\tx_i\r\n\r\nInsert:\r\nS,\tX_i,\r\nFollow:\r\nS\r\n",
    ],
)
def test_the_format_of_pocr(text):
    assert Question.of(text, FORK, file="test.CFG").pairs() == "p>r"


def test_a_file_may_have_a_byte_order_mark_and_any_line_ends(tmp_path):
    (tmp_path / "g").write_bytes(b"\xef\xbb\xbf" + ALIAS.replace("\n", " \r\n\r").encode())
    assert read_grammar(tmp_path / "g").rules == parse_grammar(ALIAS, "g").rules


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("S = a", "a rule is written NAME -> expression"),
        ("  | a", "a rule is written NAME -> expression, on one line"),
        ("S\ta\tb", "POCR's format is named *.cfg"),
        ("S ->", "nothing follows '->'; the empty word is written eps"),
        ("S -> a | # b", "nothing follows '|'"),
        ("S -> ()", "nothing follows '('"),
        ("S -> (a b", "a '(' is never closed"),
        ("S -> a b)", "the ')' at column 9 closes nothing"),
        ("S -> * a", "nothing comes before the '*' at column 6"),
        ("S -> a T -> b", "a second '->' at column 10"),
        ("S -> a ~", "'~' must be followed by a label"),
        ('S -> "a', "quotes at column 6"),
        ("eps -> a", "eps is the empty word"),
        pytest.param("S -> " + "(a " * 3000 + ")" * 3000, "nested more than 100 deep", id="deep"),
    ],
)
def test_a_bad_rule_gets_its_file_line_and_cause(line, cause):
    with pytest.raises(InputError, match=f"^bad.grammar, line 3: .*{re.escape(cause)}"):
        parse_grammar(f"A -> a\n\n{line}\n", "bad.grammar")


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("g", b"# nothing\n", "has no rules"),
        ("g", b"S -> a\nS -> \xe9", "line 2: this is not UTF-8"),
        pytest.param("g", b"#" * (MAX_BYTES + 1), "at most 4,194,304 bytes", id="long"),
        pytest.param("g.cfg", b"S" + b"\ta" * 200_001, "line 1: the rules may have at most 200,000", id="many"),
        ("g.cfg", b"S -> a\nS\tb", "line 2: a rule is written NAME -> expression"),
        ("g.cfg", b"S\ta\nCounts:\nS", "line 2: the sections are"),
        ("g.cfg", b"Sum\ta\nCount:\nSun", "line 3: 'Sun' is counted, but has no production; did you mean 'Sum'?"),
    ],
)
def test_a_bad_file(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=re.escape(message)):
        read_grammar(tmp_path / name)


def test_a_label_that_the_graph_lacks_gets_a_warning():
    graph = Question.of('S -> assign Load "asign"\nLoad -> load', "p q assign", file="g").graph
    assert check_fit(graph) == [
        "g, line 1: 'asign' has no rule, and no edge has that label; did you mean 'assign'?",
        "g, line 2: 'load' has no rule, and no edge has that label; did you mean 'Load'?",
    ]


def test_a_cfg_file_with_arrows_starts_at_s_and_may_leave_out_the_empty_word():
    question = Question.of("A ->\nS -> A x | | y\n", "1 2 x; 2 3 y", file="g.cfg")
    assert question.pairs() == "1>1 1>2 2>2 2>3 3>3"
