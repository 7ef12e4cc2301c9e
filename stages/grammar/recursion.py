"""Turns rules that call one another only at their end, or only at their start, into loops.

Such a set of rules is a finite automaton written as a grammar, as a typestate often is. See Mohri and Nederhof,
"Regular approximation of context-free grammars through transformation", 2001: these are the strongly regular ones.
"""

from collections import defaultdict

import numpy as np

from dyetrace.kernels.common import find_components

from .automaton import BEGIN, END, Automaton, Draft
from .equations import Equations, needed
from .scopes import Nonterminal

MOST_COPIES = 8  # each rule of a set that is used from outside it gets a copy of the whole set


def cycles_of(equations: Equations) -> list[list[Nonterminal]]:
    """The sets of rules that are recursive together."""
    number = {rule: at for at, rule in enumerate(equations)}
    used = [[number[rule] for rule in automaton.rules] for automaton in equations.values()]
    ptr, heads = (
        np.cumsum([0, *map(len, used)], dtype=np.uint32),
        np.array([at for own in used for at in own], np.uint32),
    )
    sets = defaultdict(list)
    for rule, component in zip(equations, find_components(ptr, heads)[1].tolist(), strict=True):
        sets[component].append(rule)
    return [rules for rules in sets.values() if len(rules) > 1 or rules[0] in equations[rules[0]].rules]


def without_mutual_recursion(equations: Equations, root: Nonterminal) -> Equations:
    cycles = cycles_of(equations)
    cycle_of = {rule: at for at, rules in enumerate(cycles) for rule in rules}
    is_entered = {root}.union(
        rule for user, body in equations.items() for rule in body.rules if cycle_of.get(rule) != cycle_of.get(user)
    )
    for rules in cycles:
        bodies, entered = {rule: equations[rule] for rule in rules}, [rule for rule in rules if rule in is_entered]
        if len(entered) <= MOST_COPIES and len({rule.bound for rule in rules}) == 1:
            for at_end in (True, False):
                if all(_calls_only_at(body, bodies, at_end) for body in bodies.values()):
                    equations |= {rule: _as_loops(rule, bodies, at_end) for rule in entered}
                    break
    return needed(equations, root)


def _calls_only_at(body: Automaton, rules: Equations, at_end: bool) -> bool:
    calls = [(state, target) for state, letter, target in body if letter in rules]
    if at_end:
        return not any(body.moves[target] for _, target in calls)
    return not calls or not (any(state for state, _ in calls) or any(target == 0 for _, _, target in body))


def _as_loops(start: Nonterminal, bodies: Equations, at_end: bool) -> Automaton:
    """A call at the end jumps to its rule's start. After a call at the start, a word goes on from that rule's end."""
    draft = Draft()
    for rule, body in bodies.items():
        if rule == start or not at_end:
            draft.add(BEGIN, None, (rule, 0))
        for final in body.finals:
            draft.add((rule, final), None, END if at_end else (rule, END))
        for state, letter, target in body:
            if letter not in bodies:
                draft.add((rule, state), letter, (rule, target))
            elif at_end:
                draft.add((rule, state), None, (letter, 0))
            else:
                draft.add((letter, END), None, (rule, target))
    draft.add((start, END), None, END)
    return draft.finish()
