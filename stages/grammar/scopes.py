"""Gives each variable of a grammar the smallest scope that holds all its uses, so that one index is in hand at a time.

    a_i b_j c_j d_i    becomes    Scope(a Scope(b c) d),    in which every letter is bound

Two variables that cross, as in `a_i b_j c_i d_j`, cannot nest. One of them is then replaced by a choice between the
indices that the graph has for it.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np

from dyetrace.stages.model import InputError

from .alphabet import ANY_INDEX
from .labelled import LabelledGraph
from .reader import MAX_SYMBOLS
from .syntax import Choice, Concatenation, Expression, Label, Repetition, Use, reverse, split_variable


class Terminal(NamedTuple):
    """Matches the edges of some labels. If it is `bound`, their index is that of the nearest Scope, or of the rule."""

    labels: tuple[int, ...]
    backward: bool = False
    bound: bool = False
    only_index: int = ANY_INDEX


class Nonterminal(NamedTuple):
    name: str
    bound: bool = False


@dataclass(frozen=True)
class Sequence:
    parts: tuple["Scoped", ...]


@dataclass(frozen=True)
class Union:
    parts: tuple["Scoped", ...]  # none: it matches nothing


@dataclass(frozen=True)
class Loop:
    """Once or more."""

    body: "Scoped"


@dataclass(frozen=True)
class Scope:
    """Matches what its body matches under some one index."""

    body: "Scoped"


Scoped: TypeAlias = Terminal | Nonterminal | Sequence | Union | Loop | Scope


def scoped_rules(graph: LabelledGraph, start: str) -> tuple[dict[Nonterminal, Scoped], Scoped]:
    """The rules that `start` needs, and its use. A rule's reverse, and a rule with one given index, are rules too."""
    placer = _Placer(graph)
    root, rules = placer.place(Use(start, split_variable(start)[1]), "", {}), {}
    for rule, use, index in placer.wanted:
        body, own = graph.grammar.rules[use.rule], split_variable(use.rule)[1]
        body = reverse(body) if use.backward else body
        rules[rule] = placer.place(body, own, {}) if index is None else placer.place(body, "", {own: index})
    return rules, root


def _variables(expression: Expression) -> set[str]:
    """Those that it shares with what stands around it."""
    match expression:
        case Concatenation(parts) | Choice(parts):
            return set().union(*map(_variables, parts))
        case Label() | Use() if expression.variable:
            return {expression.variable}
    return set()


def _flattened(parts: tuple[Expression, ...]) -> Iterator[Expression]:
    for part in parts:
        yield from _flattened(part.parts) if isinstance(part, Concatenation) else [part]


class _Placer:
    def __init__(self, graph: LabelledGraph) -> None:
        self.graph, self.symbols = graph, 0
        self.wanted: list[tuple[Nonterminal, Use, int | None]] = []
        self.seen: set[Nonterminal] = set()
        self.indices_of = cache(self._indices_of)

    def place(self, expression: Expression, held: str, given: Mapping[str, int]) -> Scoped:
        """The variable that is `held` has a scope already, and those `given` have a value. No other is used outside."""
        match expression:
            case Concatenation(parts):
                return Sequence(tuple(self._sequence(list(_flattened(parts)), held, given)))
            case Choice(parts):
                return Union(tuple(self.place(part, held, given) for part in parts))
            case Repetition(body):
                return Loop(self.place(body, "", {}))
        self.symbols += 1
        if self.symbols > 2 * MAX_SYMBOLS:  # every rule may be needed in both directions
            cause = "two variables that cross, as in `a_i b_j c_i d_j`, need a copy of the rule for each index"
            raise InputError(f"{self.graph.grammar.file}: {cause}, and the limit is {MAX_SYMBOLS:,} symbols")
        variable = expression.variable
        index, bound = given.get(variable), bool(variable) and variable not in given
        if isinstance(expression, Label):
            match = self.graph.alphabet.matches[expression.name]
            terminal = Terminal(match.labels, expression.backward, variable == held != "", match.only_index)
            return (terminal if index is None else terminal._replace(only_index=index)) if match.labels else Union(())
        # No rule that a user writes has a space in its name.
        name = expression.rule + " reversed" * expression.backward + f" at {index}" * (index is not None)
        if (rule := Nonterminal(name, bound)) not in self.seen:
            self.seen.add(rule)
            self.wanted.append((rule, expression, index))
        return Scope(rule) if bound and variable != held else rule

    def _sequence(self, parts: list[Expression], held: str, given: Mapping[str, int]) -> Iterator[Scoped]:
        uses = [_variables(part).difference(given) for part in parts]
        last = {variable: at for at, own in enumerate(uses) for variable in own}
        at = 0
        while at < len(parts):
            variable = max(sorted(uses[at] - {held}), key=last.__getitem__, default="")
            start, end = at, last[variable] if variable else at
            while at <= end:  # a variable that is first used within the scope has to end there
                end = max([end, *(last[other] for other in uses[at] - {held})])
                at += 1
            body = Concatenation(tuple(parts[start:at]))
            if start == end:
                yield self.place(parts[start], held, given)
            elif held and any(held in own for own in uses[start:at]):
                indices = self.indices_of(frozenset(self._labels(body, variable)))
                yield Union(tuple(self.place(body, held, {**given, variable: index}) for index in indices))
            else:
                yield Scope(self.place(body, variable, given))

    def _labels(self, expression: Expression, variable: str) -> Iterator[int]:
        """Those whose edges may give the variable its value."""
        match expression:
            case Concatenation(parts) | Choice(parts):
                for part in parts:
                    yield from self._labels(part, variable)
            case Label(name) if name.variable == variable:
                yield from self.graph.alphabet.matches[name].labels
            case Use() if expression.variable == variable:
                yield from range(len(self.graph.labels))

    def _indices_of(self, labels: frozenset[int]) -> list[int]:
        """There is at least one, since a path may take none of those edges."""
        return np.unique(self.graph.alphabet.index[np.isin(self.graph.edges.labels, list(labels))]).tolist() or [0]
