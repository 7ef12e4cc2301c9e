"""A grammar as equations between automata, solved as far as regular languages allow.

This is Gauss-Jordan elimination in a Kleene algebra. Arden's lemma frees a rule of its own name at either end:

    X = d | a X | X b | X c X    has the least solution    X = a* d b* (c a* d b*)*

A rule that then no longer names itself is substituted into those that use it. What remains is self-embedding, and
needs a stack. So a grammar in normal form comes out much as if it had been written with `*` and `?`.
"""

from collections import Counter
from collections.abc import Collection, Hashable, Mapping
from itertools import pairwise

from .automaton import BEGIN, END, Automaton, Draft
from .scopes import Loop, Nonterminal, Scope, Scoped, Sequence, Terminal, Union

FREE_STATES = 48  # up to this size, an automaton may grow by copies of other rules
DRAFT_GROWTH = 16  # a substitution that is this many times too large is not even tried
# Past this many moves in all, a program wrote the grammar. Copies of its rules would multiply, and seldom end a call.
LARGE_GRAMMAR = 500

Equations = dict[Nonterminal, Automaton]


def equations_of(rules: Mapping[Nonterminal, Scoped], start: Scoped) -> tuple[Equations, Nonterminal]:
    """Also the start. A scope becomes two rules of one name: its body, which is bound, and one that only uses that."""
    equations: Equations = {}
    scopes: dict[Scope, str] = {}

    def define(rule: Nonterminal, body: Scoped) -> None:
        draft = Draft()
        draw(draft, BEGIN, body, END)
        equations[rule] = without_end_recursion(rule, draft.finish())

    def draw(draft: Draft, state: Hashable, expression: Scoped, target: Hashable) -> None:
        match expression:
            case Terminal() | Nonterminal():
                draft.add(state, expression, target)
            case Union(parts):
                for part in parts:
                    draw(draft, state, part, target)
            case Sequence(()):
                draft.add(state, None, target)
            case Sequence(parts):
                stops = [state, *(object() for _ in parts[1:]), target]
                for part, (before, after) in zip(parts, pairwise(stops), strict=True):
                    draw(draft, before, part, after)
            case Loop(body):
                before, after = object(), object()
                draw(draft, before, body, after)
                for tail, head in ((state, before), (after, before), (after, target)):
                    draft.add(tail, None, head)
            case Scope():
                draft.add(state, unbound(expression), target)

    def unbound(scope: Scope) -> Nonterminal:
        if scope not in scopes:
            name = scopes[scope] = f"scope {len(scopes)}"  # no rule's name has a space
            define(Nonterminal(name, True), scope.body)
            define(Nonterminal(name), Nonterminal(name, True))
        return Nonterminal(scopes[scope])

    for rule, body in rules.items():
        define(rule, body)
    root = unbound(start) if isinstance(start, Scope) else start
    assert isinstance(root, Nonterminal)
    return needed(equations, root), root


def needed(equations: Equations, root: Nonterminal) -> Equations:
    rules, seen = [root], {root}
    for rule in rules:
        used = equations[rule].rules - seen
        seen |= used
        rules += sorted(used)
    return {rule: equations[rule] for rule in rules}


def without_end_recursion(rule: Nonterminal, automaton: Automaton) -> Automaton:
    """Arden's lemma. What follows a leading X goes on from END, and what precedes a trailing X goes back to BEGIN."""
    if not any(letter == rule and (state == 0 or to in automaton.finals) for state, letter, to in automaton):
        return automaton
    draft = Draft()

    def leave(origin: Hashable, state: int, leading: bool = False) -> None:
        for letter, target in automaton.moves[state]:
            if letter == rule and leading:
                leave(END, target)
                continue
            draft.add(origin, letter, target)
            if target in automaton.finals:
                draft.add(origin, *((None, BEGIN) if letter == rule else (letter, END)))

    leave(BEGIN, 0, leading=True)
    for state in range(len(automaton)):
        leave(state, state)
    if 0 in automaton.finals:
        draft.add(BEGIN, None, END)
    return draft.finish()


def eliminate(equations: Equations, root: Nonterminal, rules: Collection[Nonterminal]) -> Equations:
    """Substitutes each of these rules that does not embed itself, in waves of rules that do not use one another.

    Only bound rules go into bound rules, as all that is in one of those may have to be copied for each index.
    """
    waiting = set(rules)
    while wave := _next_wave(equations, waiting):
        waiting -= wave.keys()
        users = Counter(rule for automaton in equations.values() for rule in automaton.nonterminals)
        for user, automaton in equations.items():
            used = {rule: wave[rule] for rule in automaton.nonterminals if rule in wave and rule.bound == user.bound}
            if used:
                freed = sum(len(body) for rule, body in used.items() if users[rule] == 1)
                equations[user] = without_end_recursion(user, substituted(automaton, used, freed))
        equations = needed(equations, root)
    return equations


def _next_wave(equations: Equations, waiting: set[Nonterminal]) -> Equations:
    ready = [rule for rule in equations if rule in waiting]
    if sum(automaton.size for automaton in equations.values()) > LARGE_GRAMMAR:
        copies = Counter(letter for automaton in equations.values() for letter, _ in {move[1:] for move in automaton})
        ready = [rule for rule in ready if rule.bound or copies[rule] == 1 or equations[rule].size <= 1]
    wave: Equations = {}
    used: set[Nonterminal] = set()
    for rule in sorted(ready, key=lambda rule: len(equations[rule])):
        own = equations[rule].nonterminals
        if rule not in own and rule not in used and not any(other in wave for other in own):
            wave[rule] = equations[rule]
            used |= own
    return wave


def substituted(automaton: Automaton, rules: Mapping[Nonterminal, Automaton], spare: int) -> Automaton:
    """With these rules in place of their names, or as it was if it would be large and grow.

    It may gain `spare` states, and the moves of its copies of the rules.
    """
    allowed = max(FREE_STATES, len(automaton) + spare)
    uses = {(it, target): rules[it] for _, it, target in automaton if isinstance(it, Nonterminal) and it in rules}
    if sum(map(len, uses.values())) > DRAFT_GROWTH * allowed:
        return automaton
    draft = Draft()
    draft.add(BEGIN, None, 0)
    for state, letter, target in automaton:
        draft.add(state, *((None, (letter, target)) if (letter, target) in uses else (letter, target)))
    for (rule, target), body in uses.items():
        draft.embed((rule, target), body, target)
    for final in automaton.finals:
        draft.add(final, None, END)
    result = draft.finish()
    moves = max(LARGE_GRAMMAR, automaton.size + sum(body.size + len(body.finals) for body in uses.values()))
    return result if len(result) <= allowed and result.size <= moves else automaton
