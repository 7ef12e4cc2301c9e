"""Small finite automata, whose letters are a grammar's symbols.

The subset construction (Rabin and Scott, 1959) is given up once it outgrows its input, so nothing here explodes.
Moore's partition refinement (1956) minimises a deterministic automaton, and merges the bisimilar states of any other.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias, TypeVar

from .syntax import Nonterminal, Terminal

State = TypeVar("State", bound=Hashable)

SUBSETS_PER_STATE = 4


class Span(NamedTuple):
    """Two edges with one index, and a word of `callee` between them.

    Where more edges share the index, spans overlap: one that is not the `last` ends within its closing edge, and the
    next, which is not the `first`, opens with that same edge.
    """

    opening: Terminal
    callee: str
    closing: Terminal
    first: bool
    last: bool


Letter: TypeAlias = Terminal | Nonterminal | Span
Move: TypeAlias = tuple[Letter, int]


@dataclass(frozen=True)
class Automaton:
    """It starts in state 0 and has no empty moves. Unless it accepts nothing, every state lies on an accepted path."""

    moves: tuple[tuple[Move, ...], ...]  # by state
    finals: frozenset[int]

    def __len__(self) -> int:
        return len(self.moves)

    def __iter__(self) -> Iterator[tuple[int, Letter, int]]:
        return ((state, letter, target) for state, moves in enumerate(self.moves) for letter, target in moves)

    @cached_property
    def nonterminals(self) -> frozenset[Nonterminal]:
        return frozenset(letter for _, letter, _ in self if isinstance(letter, Nonterminal))

    @cached_property
    def callees(self) -> frozenset[str]:
        """The rules within its spans."""
        return frozenset(letter.callee for _, letter, _ in self if isinstance(letter, Span))


BEGIN, END = "begin", "end"


class Draft:
    """An automaton under construction, from BEGIN to END. Any value names a state, and None is the empty word."""

    def __init__(self) -> None:
        self.moves: dict[Hashable, list[tuple[Letter | None, Hashable]]] = defaultdict(list)

    def add(self, state: Hashable, letter: Letter | None, target: Hashable) -> None:
        self.moves[state].append((letter, target))

    def embed(self, state: Hashable, automaton: Automaton, target: Hashable) -> None:
        copy = object()
        self.add(state, None, (copy, 0))
        for tail, letter, head in automaton:
            self.add((copy, tail), letter, (copy, head))
        for final in automaton.finals:
            self.add((copy, final), None, target)

    def finish(self) -> Automaton:
        """The minimal deterministic automaton, unless one that is not deterministic is smaller."""
        loose = _explore(self._skip(BEGIN), self._leave)
        assert loose is not None
        loose = _merged(loose)

        def leave(states: frozenset[int]) -> tuple[Iterable[tuple[Letter, frozenset[int]]], bool]:
            targets = defaultdict(set)
            for state in states:
                for letter, target in loose.moves[state]:
                    targets[letter].add(target)
            return ((it, frozenset(targets[it])) for it in sorted(targets, key=repr)), bool(states & loose.finals)

        subsets = _explore(frozenset([0]), leave, SUBSETS_PER_STATE * len(loose))
        return loose if subsets is None else min(_merged(subsets), loose, key=len)

    def _skip(self, state: Hashable) -> Hashable:
        """Past states that only lead on, so that the many ends of a choice share what follows them."""
        seen = set()
        while state != END and state not in seen and len(moves := self.moves[state]) == 1 and moves[0][0] is None:
            seen.add(state)
            state = moves[0][1]
        return state

    def _leave(self, state: Hashable) -> tuple[Iterable[tuple[Letter, Hashable]], bool]:
        closure, seen, found = [state], {state}, []
        for member in closure:
            for letter, target in self.moves[member]:
                if letter is not None:
                    found.append((letter, self._skip(target)))
                elif target not in seen:
                    seen.add(target)
                    closure.append(target)
        return found, END in seen


def _explore(
    start: State, leave: Callable[[State], tuple[Iterable[tuple[Letter, State]], bool]], most: int | None = None
) -> Automaton | None:
    """Numbers states as a search meets them; None past `most`. `leave` gives a state's moves, and if it is final."""
    states, numbers, rows, finals = [start], {start: 0}, [], set()
    for state in states:
        moves, is_final = leave(state)
        row: dict[Move, None] = {}
        for letter, target in moves:
            if numbers.setdefault(target, len(states)) == len(states):
                states.append(target)
            row[letter, numbers[target]] = None
        if most is not None and len(states) > most:
            return None
        rows.append(tuple(row))
        if is_final:
            finals.add(numbers[state])
    return Automaton(tuple(rows), frozenset(finals))


def _merged(automaton: Automaton) -> Automaton:
    """Without dead states, and with one state for each class of those that behave alike."""
    before: dict[int, list[int]] = defaultdict(list)
    for state, _, target in automaton:
        before[target].append(state)
    queue, live = list(automaton.finals), set(automaton.finals)
    for target in queue:
        queue += (found := set(before[target]) - live)
        live |= found
    if 0 not in live:
        return Automaton(((),), frozenset())
    moves = {state: [move for move in automaton.moves[state] if move[1] in live] for state in sorted(live)}
    block = _refined({state: int(state in automaton.finals) for state in moves}, moves, before)
    member = {number: state for state, number in block.items()}

    def leave(number: int) -> tuple[Iterable[Move], bool]:
        state = member[number]
        return ((letter, block[target]) for letter, target in moves[state]), state in automaton.finals

    merged = _explore(block[0], leave)
    assert merged is not None
    return merged


def _refined(block: dict[int, int], moves: dict[int, list[Move]], before: dict[int, list[int]]) -> dict[int, int]:
    """Splits blocks 0 and 1 until their states agree on where each letter leads.

    A round looks only at the states before those that moved, or a chain would take time quadratic in its length.
    """
    sizes, stale = [sum(number == first for number in block.values()) for first in (0, 1)], set(block)
    while stale:
        groups: dict[int, dict[frozenset[Move], list[int]]] = defaultdict(lambda: defaultdict(list))
        for state in stale:
            groups[block[state]][frozenset((letter, block[target]) for letter, target in moves[state])].append(state)
        stale = set()
        for number, alike in groups.items():
            parts = sorted(alike.values(), key=len)
            for part in parts[:-1] if sum(map(len, parts)) == sizes[number] else parts:
                block |= dict.fromkeys(part, len(sizes))
                sizes[number] -= len(part)
                sizes.append(len(part))
                stale.update(*(before[state] for state in part))
    return block
