"""Keeps an index on the call stack, so that it multiplies no states.

In `x_i V y_i`, the x edge calls V with its index as the site, and only a y edge with that index returns. Any scope
whose index is on edges alone is cut into such spans, from each bound edge to the next.
"""

from collections.abc import Iterator

from .automaton import BEGIN, END, Automaton, Draft, Letter, Span
from .equations import Equations, needed
from .scopes import Nonterminal, Terminal


def with_spans(equations: Equations, root: Nonterminal) -> Equations:
    """A scope that still uses a bound rule, one that embeds itself, is left as it is."""
    stretches: dict[Automaton, str] = {}
    for rule, body in list(equations.items()):
        scope = Nonterminal(rule.name)
        if rule.bound and scope in equations and not any(used.bound for used in body.nonterminals):
            equations[scope] = _cut(body, stretches)
    return needed(equations | {Nonterminal(name): stretch for stretch, name in stretches.items()}, root)


def _cut(body: Automaton, stretches: dict[Automaton, str]) -> Automaton:
    """Its states are the body's before the first bound edge and after the last, and those edges themselves."""
    draft = Draft()
    draft.add(BEGIN, None, ("before", 0))
    tails: dict[tuple[Terminal, int], list[int]] = {}
    for state, letter, target in body:
        if isinstance(letter, Terminal) and letter.bound:
            tails.setdefault((letter, target), []).append(state)
            draft.add(("before", state), letter, ("after", target))
            draft.add(("before", state), None, (True, letter, target))
        else:
            for part in ("before", "after"):
                draft.add((part, state), letter, (part, target))
    for final in body.finals:
        for part in ("before", "after"):
            draft.add((part, final), None, END)
    for opening, inside in tails:
        moves = list(_unbound_moves(body, inside))
        reached = {inside, *(target for _, _, target in moves)}
        for (closing, target), states in tails.items():
            if ends := reached.intersection(states):
                callee = _name(_stretch(moves, inside, ends), stretches)
                for first in (True, False):
                    origin = first, opening, inside
                    draft.add(origin, Span(opening, callee, closing, first, True), ("after", target))
                    draft.add(origin, Span(opening, callee, closing, first, False), (False, closing, target))
    return draft.finish()


def _unbound_moves(body: Automaton, start: int) -> Iterator[tuple[int, Letter, int]]:
    """Those that can be taken from `start` before the next bound edge."""
    states, seen = [start], {start}
    for state in states:
        for letter, target in body.moves[state]:
            if not (isinstance(letter, Terminal) and letter.bound):
                yield state, letter, target
                if target not in seen:
                    seen.add(target)
                    states.append(target)


def _stretch(moves: list[tuple[int, Letter, int]], start: int, ends: set[int]) -> Automaton:
    draft = Draft()
    draft.add(BEGIN, None, start)
    for move in moves:
        draft.add(*move)
    for end in ends:
        draft.add(end, None, END)
    return draft.finish()


def _name(stretch: Automaton, stretches: dict[Automaton, str]) -> str:
    """A stretch that is just one rule goes by that rule's name, and so shares its states."""
    match stretch.moves:
        case (((Nonterminal(name), 1),), ()) if stretch.finals == {1}:
            return name
    return stretches.setdefault(stretch, f"stretch {len(stretches)}")
