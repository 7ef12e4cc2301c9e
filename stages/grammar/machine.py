"""Compiles a grammar to a recursive state machine: a box of states for each rule that needs a stack.

See Alur et al., "Analysis of recursive state machines", TOPLAS 2005. Each box has one entry and one exit.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa

from dyetrace.kernels.common import Edges
from dyetrace.stages.model import InputError, Vocabulary

from .alphabet import Alphabet, Match
from .automaton import Automaton, Letter, Span
from .equations import Equations, eliminate, equations_of, needed, substituted
from .labelled import LabelledGraph
from .recursion import cycles_of, without_mutual_recursion
from .scopes import Nonterminal, Terminal, scoped_rules
from .spans import with_spans
from .syntax import Grammar

MAX_STATES = 200_000  # a state for each symbol that a grammar may have

# Where a path can be while it is in a state: at a node; within an edge that two spans share; or, in the box of a
# bound rule, at a node with an index in hand.
Domain = Literal["node", "edge", "indexed"]
Way = tuple[Letter, int]
ACCEPT: Way = (None, -1)


class Box(NamedTuple):
    entry: int
    exit: int


@dataclass(frozen=True)
class Machine:
    start: Nonterminal
    boxes: dict[Nonterminal, Box] = field(default_factory=dict)
    domains: list[Domain] = field(default_factory=list)  # by state
    moves: list[tuple[int, Letter, int]] = field(default_factory=list)


def _solved(graph: LabelledGraph, start: str) -> tuple[Equations, Nonterminal]:
    grammar = graph.grammar
    equations, root = equations_of(*scoped_rules(graph, start))
    _refuse_too_large(grammar, equations)
    equations = without_mutual_recursion(equations, root)
    equations = with_spans(eliminate(equations, root, [rule for rule in equations if rule.bound]), root)
    # These have a box in any case, so recursion is best left to them.
    boxed = {root} | {Nonterminal(name) for automaton in equations.values() for name in automaton.callees}
    equations = eliminate(equations, root, [rule for rule in equations if not rule.bound and rule not in boxed])
    equations = _unfolded(eliminate(equations, root, boxed), root)
    _refuse_too_large(grammar, equations)
    return equations, root


def compile_grammar(graph: LabelledGraph, start: str) -> Machine:
    equations, root = _solved(graph, start)
    machine = Machine(root)
    boxes: dict[tuple[Automaton, bool], Box] = {}
    for rule, automaton in equations.items():
        if (automaton, rule.bound) not in boxes:
            boxes[automaton, rule.bound] = _add_box(machine, automaton, rule.bound)
        machine.boxes[rule] = boxes[automaton, rule.bound]
    if (label := graph.alphabet.invisible) is not None:
        states = (state for state, domain in enumerate(machine.domains) if domain != "edge")
        machine.moves.extend((state, Terminal((label,)), state) for state in states)
    return machine


def is_regular(grammar: Grammar) -> bool:
    """Whether the recursion of its first rule all turns into loops, so that a stack of bounded depth serves it."""
    matches = {name: Match((number,)) for number, name in enumerate(grammar.names)}
    none, labels = np.empty(0, np.uint32), tuple(map(str, matches))
    edges, alphabet = Edges(none, none, none.astype(np.uint8), none, none), Alphabet(matches, none, pa.array([""]))
    equations, _ = _solved(LabelledGraph(grammar, Vocabulary(0), edges, labels, alphabet), grammar.default_start)
    return not cycles_of(equations)


def _refuse_too_large(grammar: Grammar, equations: Equations) -> None:
    if (states := sum(map(len, equations.values()))) > MAX_STATES:
        raise InputError(f"{grammar.file}: its automata have {states:,} states, and the limit is {MAX_STATES:,}")


def _unfolded(equations: Equations, root: Nonterminal) -> Equations:
    """Opens the start's calls once. `S -> A*` would call A at every node, while A calls itself only after an edge."""
    if not any(root in automaton.nonterminals for automaton in equations.values()):
        used = {rule: equations[rule] for rule in equations[root].nonterminals if not rule.bound}
        equations[root] = substituted(equations[root], used, sum(map(len, used.values())))
    return needed(equations, root)


def _add_box(machine: Machine, automaton: Automaton, bound: bool) -> Box:
    first = len(machine.domains)
    for moves in automaton.moves:
        within_edge = any(isinstance(letter, Span) and not letter.first for letter, _ in moves)
        machine.domains.append("indexed" if bound else "edge" if within_edge else "node")
    ways = _factored(automaton)
    accepting = [state for state, own in enumerate(ways) if ACCEPT in own]
    exit = accepting[0] if len(accepting) == 1 else len(ways)
    if exit == len(ways):
        machine.domains.append(machine.domains[first])
    for state, own in enumerate(ways):
        for letter, target in own:
            if (letter, target) != ACCEPT:
                machine.moves.append((first + state, letter, first + target))
            elif state != exit:
                machine.moves.append((first + state, None, first + exit))
    return Box(first, first + exit)


def _factored(automaton: Automaton) -> list[list[Way]]:
    """Each state's ways on. Where they include all of another state's, one empty move there stands for those.

    Every move costs a copy of its label's edges, and a deterministic automaton repeats many.
    """
    ways: list[list[Way]] = [list(moves) for moves in automaton.moves]
    for final in automaton.finals:
        ways[final].append(ACCEPT)
    led_by = defaultdict(list)
    for state, own in enumerate(ways):
        if own:
            led_by[own[0]].append(state)
    factored = []
    for own in ways:
        left = set(own)
        smaller = [other for way in own for other in led_by[way] if len(ways[other]) < len(own)]
        empty: list[Way] = []
        for other in sorted(smaller, key=lambda other: -len(ways[other])):
            if left.issuperset(ways[other]):
                left.difference_update(ways[other])
                empty.append((None, other))
        factored.append([way for way in own if way in left] + empty)
    return factored
