"""A finite automaton for a regular grammar, made in the plainest way.

Each use of a rule gets states of its own, but rules that are recursive together share theirs. That forgets where they
were called from, which is right where they call one another only at their ends (Nederhof, "Practical experiments with
regular approximation of context-free languages", 2000). Variables are tried with every index.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import count, product

from dyetrace.stages.grammar import (
    ANY_INDEX,
    Choice,
    Concatenation,
    Expression,
    Label,
    LabelledGraph,
    Repetition,
    Use,
    split_variable,
    symbols,
)

START, END = 0, 1
States = frozenset[int]
Copies = dict[tuple[str, int | None], tuple[int, int]]  # the first and last state of a rule with an index


class Automaton:
    """If `backward`, it reads words from their end."""

    def __init__(self, graph: LabelledGraph, backward: bool) -> None:
        self.order = -1 if backward else 1
        self.rules, self.matches, self.states = graph.grammar.rules, graph.alphabet.matches, count(END + 1)
        self.indices = sorted({0, *graph.alphabet.index.tolist()})
        self.empty_moves: dict[int, list[int]] = defaultdict(list)
        self.moves: dict[tuple[int, int, int], list[int]] = defaultdict(list)  # by state, label and index
        self.reaches = {rule: self._reached_from(rule) for rule in self.rules}
        start = graph.grammar.default_start
        self._scope(START, Use(start, split_variable(start)[1]), END, {}, "", {})
        self.start = self._closure([START])

    def after(self, states: States, label: int, index: int) -> States:
        keys = ((state, label, each) for state in states for each in (index, ANY_INDEX))
        return self._closure(target for key in keys for target in self.moves.get(key, ()))

    def _closure(self, states: Iterable[int]) -> States:
        found = list(seen := set(states))
        for state in found:
            found += (new := set(self.empty_moves[state]) - seen)
            seen |= new
        return frozenset(seen)

    def _reached_from(self, rule: str) -> set[str]:
        found = [rule]
        for user in found:
            found += {it.rule for it in symbols(self.rules[user]) if isinstance(it, Use)}.difference(found)
        return set(found)

    def _scope(
        self, state: int, body: Expression, end: int, given: Mapping[str, int], rule: str, copies: Copies
    ) -> None:
        for part in body.parts if isinstance(body, Choice) else [body]:
            free = sorted(_variables(part).difference(given))
            for values in product(self.indices, repeat=len(free)):
                self._draw(state, part, end, {**given, **dict(zip(free, values, strict=True))}, rule, copies)

    def _draw(
        self, state: int, body: Expression, end: int, values: Mapping[str, int], rule: str, copies: Copies
    ) -> None:
        match body:
            case Label(name):
                for label in self.matches[name].labels:
                    self.moves[state, label, values.get(name.variable, self.matches[name].only_index)].append(end)
            case Choice(parts):
                for part in parts:
                    self._draw(state, part, end, values, rule, copies)
            case Concatenation(parts):
                for part in parts[:: self.order]:
                    self._draw(state, part, state := next(self.states), values, rule, copies)
                self.empty_moves[state].append(end)
            case Repetition(once):
                first, last = next(self.states), next(self.states)
                self._scope(first, once, last, {}, rule, copies)
                self.empty_moves[state].append(first)
                self.empty_moves[last] += [first, end]
            case Use(used, variable):
                copies, key = copies if rule in self.reaches[used] else {}, (used, values.get(variable))
                if key not in copies:
                    first, last = copies[key] = next(self.states), next(self.states)
                    given = {split_variable(used)[1]: values[variable]} if variable else {}
                    self._scope(first, self.rules[used], last, given, used, copies)
                self.empty_moves[state].append(copies[key][0])
                self.empty_moves[copies[key][1]].append(end)


def _variables(body: Expression) -> set[str]:
    if isinstance(body, Concatenation | Choice):
        return set().union(*map(_variables, body.parts))
    return set() if isinstance(body, Repetition) else {body.variable} - {""}
