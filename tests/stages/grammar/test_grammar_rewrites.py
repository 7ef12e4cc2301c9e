"""Rewrites that keep a grammar's language must keep its pairs.

The expected pairs come from a rule's flat alternatives, by trying every index for every variable. So they owe nothing
to the reader, which `--check` shares with the solver.
"""

import random
from itertools import groupby, product

import pytest
from grammars import Question

SYMBOLS = ["a", "x_i", "y_i", "x_i", "y_i", "~x_i", "x_j", "y_j", "y_k"]
INDICES = "12"


def pairs_of(alternatives, rows):
    found = set()
    for symbols, values in product(alternatives, product(INDICES, repeat=3)):
        value = dict(zip("ijk", values, strict=True))
        pairs = {(node, node) for row in rows for node in row[:2]}
        for symbol in symbols:
            label, _, variable = symbol.removeprefix("~").partition("_")
            steps = [row[:2] for row in rows if row[2] == label and value.get(variable, row[3]) == row[3]]
            steps = [step[::-1] for step in steps] if symbol[0] == "~" else steps
            pairs = {(source, head) for source, node in pairs for tail, head in steps if tail == node}
        found |= pairs
    return " ".join(f"{source}>{sink}" for source, sink in sorted(found))


def rewritten(rng, alternatives, rules):
    """The same alternatives: factored from either end, grouped, made optional, reversed twice, or moved to a rule."""
    alternatives = sorted(set(alternatives))
    variables = {symbol[-1] for symbols in alternatives for symbol in symbols if "_" in symbol}
    if alternatives == [()]:
        return "eps"
    if () in alternatives and rng.random() < 0.7:
        return f"({rewritten(rng, alternatives[1:], rules)})?"
    match rng.choice(["first", "first", "last", "last", "reverse", "rule", "split"]):
        case "reverse":
            flipped = [tuple(f"~{it}".replace("~~", "") for it in reversed(symbols)) for symbols in alternatives]
            return f"~({rewritten(rng, flipped, rules)})"
        case "rule" if len(variables) <= 1:
            body = rewritten(rng, alternatives, rules)
            name = f"R{len(rules)}" + "".join(f"_{variable}" for variable in variables)
            rules.append(f"{name} -> {body}")
            return name
        case "split" if len(alternatives) == 1:
            cut = rng.randint(0, len(alternatives[0]))
            return " ".join(f"({' '.join(part) or 'eps'})" for part in (alternatives[0][:cut], alternatives[0][cut:]))
        case side:
            end, rest = (slice(1), slice(1, None)) if side == "first" else (slice(-1, None), slice(-1))
            choices = []
            for shared, group in groupby(sorted(alternatives, key=lambda it: it[end]), lambda it: it[end]):
                parts = [" ".join(shared), f"({rewritten(rng, [symbols[rest] for symbols in group], rules)})"]
                choices.append(" ".join(parts if side == "first" else parts[::-1]))
            return " | ".join(choices)


@pytest.mark.parametrize("seed", range(3))
def test_a_rewritten_rule_gives_the_pairs_of_its_alternatives(seed):
    rng = random.Random(seed)
    for _ in range(30):
        rows = [(rng.randrange(7), rng.randrange(7), rng.choice("axxyy"), rng.choice(INDICES)) for _ in range(16)]
        stem = rng.choices(SYMBOLS, k=5)
        alternatives = [
            tuple(rng.choice(SYMBOLS) if rng.random() < 0.3 else it for it in stem if rng.random() < 0.8)
            for _ in range(rng.randint(1, 4))
        ]
        rules = []
        grammar = "\n".join([f"S -> {rewritten(rng, alternatives, rules)}", *rules])
        assert Question.of(grammar, rows).pairs() == pairs_of(alternatives, rows), grammar
