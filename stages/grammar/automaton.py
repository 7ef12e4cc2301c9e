"""Small finite automata, whose letters are a grammar's symbols.

Empty moves are removed, the subset construction (Rabin and Scott, 1959) makes an automaton deterministic, and partition
refinement (Moore, 1956) merges the states that behave alike. None of these changes the language, so each is given up
once its work outgrows its input.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import Generic, NamedTuple, TypeAlias, TypeVar

from .scopes import Nonterminal, Terminal

State = TypeVar("State", bound=Hashable)

SUBSETS_PER_STATE = 4  # minimising seldom shrinks an automaton by more
# A search may look at each move of its input this often, or at this many in all. The rules that people write stay far
# below the second, and so always get their minimal automaton.
VISITS_PER_MOVE = 8
FREE_VISITS = 5_000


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


Letter: TypeAlias = Terminal | Nonterminal | Span | None  # None is the empty word
Move: TypeAlias = tuple[Letter, int]


@dataclass(frozen=True)
class Automaton:
    """It starts in state 0. Unless it accepts nothing, every state lies on an accepted path.

    It has empty moves only if it would be far larger without them, as for `a? b? c? ...`.
    """

    moves: tuple[tuple[Move, ...], ...]  # by state
    finals: frozenset[int]

    def __len__(self) -> int:
        return len(self.moves)

    def __iter__(self) -> Iterator[tuple[int, Letter, int]]:
        return ((state, letter, target) for state, moves in enumerate(self.moves) for letter, target in moves)

    @cached_property
    def size(self) -> int:
        return sum(map(len, self.moves))

    @cached_property
    def nonterminals(self) -> frozenset[Nonterminal]:
        return frozenset(letter for _, letter, _ in self if isinstance(letter, Nonterminal))

    @cached_property
    def rules(self) -> frozenset[Nonterminal]:
        """All that it uses, also within spans."""
        return self.nonterminals.union(map(Nonterminal, self.callees))

    @cached_property
    def callees(self) -> frozenset[str]:
        """The rules within its spans."""
        return frozenset(letter.callee for _, letter, _ in self if isinstance(letter, Span))


BEGIN, END = "begin", "end"


class Draft:
    """An automaton under construction, from BEGIN to END. Any value names a state."""

    def __init__(self) -> None:
        self.moves: dict[Hashable, list[tuple[Letter, Hashable]]] = defaultdict(list)

    def add(self, state: Hashable, letter: Letter, target: Hashable) -> None:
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
        start = self._skip(BEGIN)
        loose = _explore(start, self._leave_closure, _visits(sum(map(len, self.moves.values()))))
        loose = loose or _explore(start, self._leave)
        assert loose is not None
        loose = _merged(loose)
        if all(len(dict(moves)) == len(moves) for moves in loose.moves):
            return loose

        def leave(states: frozenset[int]) -> _Left[frozenset[int]]:
            targets = defaultdict(set)
            for state in states:
                for letter, target in loose.moves[state]:
                    targets[letter].add(target)
            moves = [(letter, frozenset(own)) for letter, own in targets.items()]
            return _Left(moves, bool(states & loose.finals), sum(1 + len(loose.moves[state]) for state in states))

        subsets = _explore(frozenset([0]), leave, _visits(loose.size), SUBSETS_PER_STATE * len(loose))
        return loose if subsets is None else min(_merged(subsets), loose, key=len)

    def _skip(self, state: Hashable) -> Hashable:
        """Past states that only lead on, so that the many ends of a choice share what follows them."""
        seen = set()
        while state != END and state not in seen and len(moves := self.moves[state]) == 1 and moves[0][0] is None:
            seen.add(state)
            state = moves[0][1]
        return state

    def _leave(self, state: Hashable) -> "_Left[Hashable]":
        return _Left([(letter, self._skip(target)) for letter, target in self.moves[state]], state == END)

    def _leave_closure(self, state: Hashable) -> "_Left[Hashable]":
        closure, seen, found = [state], {state}, list[tuple[Letter, Hashable]]()
        for member in closure:
            for letter, target in self.moves[member]:
                if letter is not None:
                    found.append((letter, self._skip(target)))
                elif target not in seen:
                    seen.add(target)
                    closure.append(target)
        return _Left(found, END in seen, len(found) + len(closure))


class _Left(NamedTuple, Generic[State]):
    """How a search leaves a state."""

    moves: list[tuple[Letter, State]]
    is_final: bool
    visits: int = 0  # the work that it took to find them


def _visits(moves: int) -> int:
    return max(FREE_VISITS, VISITS_PER_MOVE * moves)


def _explore(
    start: State, leave: Callable[[State], _Left[State]], most_visits: float = inf, most_states: float = inf
) -> Automaton | None:
    """Numbers states as a search meets them. Gives None past either limit."""
    states, numbers, rows, finals = [start], {start: 0}, [], set()
    for state in states:
        left = leave(state)
        row: dict[Move, None] = {}
        for letter, target in left.moves:
            if numbers.setdefault(target, len(states)) == len(states):
                states.append(target)
            row[letter, numbers[target]] = None
        most_visits -= left.visits
        if most_visits < 0 or len(states) > most_states:
            return None
        rows.append(tuple(row))
        if left.is_final:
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

    def leave(number: int) -> _Left[int]:
        """Moves are sorted, so that equal deterministic automata are numbered alike."""
        state = member[number]
        ordered = sorted(moves[state], key=lambda move: _order(move[0]))
        return _Left([(letter, block[target]) for letter, target in ordered], state in automaton.finals)

    merged = _explore(block[0], leave)
    assert merged is not None
    return merged


def _order(letter: Letter) -> tuple[str, tuple[object, ...]]:
    return type(letter).__name__, letter or ()


def _refined(block: dict[int, int], moves: dict[int, list[Move]], before: dict[int, list[int]]) -> dict[int, int]:
    """Splits blocks 0 and 1 until their states agree on where each letter leads.

    A round looks only at the states before those that moved, and the largest part of a block never moves (Hopcroft,
    1971). Otherwise a chain would take time quadratic in its length.
    """
    members, stale = [{state for state in block if block[state] == first} for first in (0, 1)], set(block)
    visits = _visits(sum(map(len, moves.values()))) * len(block).bit_length()
    while stale:
        visits -= sum(len(moves[state]) for state in stale)
        if visits < 0:  # a state with many moves is looked at again in each round
            return {state: state for state in block}
        groups: dict[int, dict[frozenset[Move], set[int]]] = defaultdict(lambda: defaultdict(set))
        for state in stale:
            groups[block[state]][frozenset((letter, block[target]) for letter, target in moves[state])].add(state)
        stale = set()
        for number, alike in groups.items():
            members[number].difference_update(*alike.values())
            *moved, members[number] = sorted([members[number], *alike.values()], key=len)
            for part in filter(None, moved):
                block |= dict.fromkeys(part, len(members))
                members.append(part)
                stale.update(*(before[state] for state in part))
    return block
