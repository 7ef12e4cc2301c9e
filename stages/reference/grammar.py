"""The plain solver for grammars, which `--check` runs. It shares with the compiler only the rules as they were written
and the edges that each name stands for.

It is Earley's parser ("An efficient context-free parsing algorithm", CACM 1970), with a graph's nodes in place of the
positions in a text. An item is a place in a rule, the values of its variables there, and a node. Its *origins* are the
nodes from which the rule gets that far.

    predict     an item before a rule starts that rule at its node, with that node as the origin
    scan        an item before a label passes its origins along each edge with that label
    complete    a rule that ends at v from u passes the origins of each item that waits for it at u on to v

A set of origins is the bits of an integer. Completion goes in rounds, and is worked out once for all the ends that have
the same set, as most have in a dense graph. earley.py keeps an item for each origin instead, to know its edges.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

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
)
from dyetrace.stages.model import Direction, LiteralCut

from .earley import NO_VALUES, Values

K = TypeVar("K")


class Move(NamedTuple):
    symbol: "Label | Rule"
    variable: str
    target: "Place"


@dataclass(eq=False)
class Place:
    """A dot in a rule."""

    live: frozenset[str]  # those whose values the rest of the rule needs
    move: Move | None = None
    skips: list["Place"] = field(default_factory=list)  # the places that follow with no symbol between
    end_of: "Rule | None" = None

    @cached_property
    def ahead(self) -> list[tuple["Place", frozenset[str]]]:
        """The moves and ends that skips lead to, each with the variables that stay live on the way."""
        found = [(self, self.live)]
        seen = set(found)
        for place, live in found:
            fresh = [it for it in ((skip, live & skip.live) for skip in place.skips) if it not in seen]
            seen.update(fresh)
            found += fresh
        return [(place, live) for place, live in found if place.move or place.end_of]


class Item(NamedTuple):
    place: Place
    values: Values
    node: int


Waiter = tuple[Move, Values]
End = tuple[int, int | None]  # a node, and the value of the rule's own variable if it has one


@dataclass(eq=False)
class Rule:
    """A rule in one direction, and what is known of its paths."""

    body: Expression
    variable: str  # its own, if it has one
    backward: bool
    first: Place | None = None
    bits: dict[int, int] = field(default_factory=dict)  # by origin, in the order of prediction, to keep integers short
    waiting: list[dict[Waiter, int]] = field(default_factory=list)  # by bit
    ends: dict[End, int] = field(default_factory=dict)
    # What has come since the last round:
    new_waiting: int = 0
    new_ends: dict[End, int] = field(default_factory=dict)


class GrammarReference:
    def __init__(self, graph: LabelledGraph, start: str, cut: LiteralCut, direction: Direction) -> None:
        self.matches, edges = graph.alphabet.matches, graph.edges
        self.rules = {
            (name, backward): Rule(body, split_variable(name)[1], backward)
            for name, body in graph.grammar.rules.items()
            for backward in (False, True)
        }
        self.started: list[Rule] = []
        self.start = self.rules[start, direction == "backward"]
        self.steps: dict[tuple[int, bool], list[tuple[int, int, int]]] = defaultdict(list)
        barriers, ignored = set(cut.barriers.tolist()), set(cut.ignored.tolist())
        columns = (column.tolist() for column in (edges.src, edges.dst, edges.labels, graph.alphabet.index))
        for src, dst, label, index in zip(*columns, strict=True):
            if label not in ignored and src not in barriers and dst not in barriers:
                self.steps[src, False].append((dst, label, index))
                self.steps[dst, True].append((src, label, index))
        self.labels = {name: set(match.labels) for name, match in self.matches.items()}
        self.origins: dict[Item, int] = {}
        self.todo: dict[Item, None] = {}

    def reached(self, seeds: Iterable[int]) -> list[int]:
        """The nodes that any of the seeds reaches, in order."""
        wanted = sum({1 << self._predict(self.start, int(seed)) for seed in seeds})
        while self.todo:
            while self.todo:
                items, self.todo = self.todo, {}
                for item in items:
                    self._visit(item)
            for rule in self.started:
                self._complete(rule)
        return sorted({node for (node, _), origins in self.start.ends.items() if origins & wanted})

    def _place_before(self, expression: Expression, after: Place, backward: bool) -> Place:
        match expression:
            case Concatenation(parts):
                for part in parts if backward else reversed(parts):
                    after = self._place_before(part, after, backward)
                return after
            case Choice(parts):
                skips = [self._place_before(part, after, backward) for part in parts]
                return Place(after.live.union(*(skip.live for skip in skips)), skips=skips)
            case Repetition() if after.live:  # as a rule of its own, it is walked once and not for each value
                return Place(after.live, Move(Rule(expression, "", backward), "", after))
            case Repetition(body):
                again = Place(frozenset())  # so each round has variables of its own
                again.skips = [after, self._place_before(body, again, backward)]
                return Place(frozenset(), skips=again.skips[1:])
        turned = expression._replace(backward=expression.backward != backward)
        symbol = self.rules[turned.rule, turned.backward] if isinstance(turned, Use) else turned
        return Place(after.live.union(turned.variable), Move(symbol, turned.variable, after))

    def _predict(self, rule: Rule, node: int) -> int:
        """Returns the bit of this origin."""
        if rule.first is None:
            end = Place(frozenset(rule.variable), end_of=rule)
            rule.first = self._place_before(rule.body, end, rule.backward)
            self.started.append(rule)
        if node not in rule.bits:
            rule.bits[node] = len(rule.waiting)
            rule.waiting.append({})
            self._add(Item(rule.first, NO_VALUES, node), 1 << rule.bits[node])
        return rule.bits[node]

    def _add(self, item: Item, origins: int) -> None:
        if _grow(self.origins, item, origins):
            self.todo[item] = None

    def _visit(self, item: Item) -> None:
        origins, node = self.origins[item], item.node
        for place, live in item.place.ahead:
            values, move = _only(live, item.values), place.move
            if move is None:
                assert place.end_of
                end = node, next((index for _, index in values), None)
                if new := origins & ~place.end_of.ends.get(end, 0):
                    _grow(place.end_of.ends, end, origins)
                    _grow(place.end_of.new_ends, end, new)
            elif isinstance(move.symbol, Rule):
                bit = self._predict(move.symbol, node)
                if _grow(move.symbol.waiting[bit], (move, values), origins):
                    move.symbol.new_waiting |= 1 << bit
            else:
                for end in self._edges(move.symbol, node):
                    self._advance(move, values, end, origins)

    def _edges(self, symbol: Label, node: int) -> list[End]:
        labels, only_index = self.labels[symbol.name], self.matches[symbol.name].only_index
        steps = self.steps.get((node, symbol.backward), ())
        return [(head, index) for head, label, index in steps if label in labels and only_index in (ANY_INDEX, index)]

    def _leads_on(self, place: Place, node: int) -> bool:
        """False if all that lies ahead are labels that the node lacks."""
        symbols = (ahead.move and ahead.move.symbol for ahead, _ in place.ahead)
        return any(not isinstance(symbol, Label) or self._edges(symbol, node) for symbol in symbols)

    def _complete(self, rule: Rule) -> None:
        ends_by_origins: dict[int, list[End]] = defaultdict(list)
        for end in rule.ends if rule.new_waiting else rule.new_ends:
            if bits := rule.ends[end] & rule.new_waiting | rule.new_ends.get(end, 0):
                ends_by_origins[bits].append(end)
        rule.new_waiting, rule.new_ends = 0, {}
        for bits, ends in ends_by_origins.items():
            joined: dict[Waiter, int] = defaultdict(int)
            for bit in _members(bits):
                for waiter, origins in rule.waiting[bit].items():
                    joined[waiter] |= origins
            targets = {move.target for move, _ in joined}
            useful = {target: [end for end in ends if self._leads_on(target, end[0])] for target in targets}
            for (move, values), origins in joined.items():
                for end in useful[move.target]:
                    self._advance(move, values, end, origins)

    def _advance(self, move: Move, values: Values, end: End, origins: int) -> None:
        """Unless that would give the move's variable a second value."""
        node, index = end
        if move.variable and index is not None:
            if dict(values).get(move.variable, index) != index:
                return
            values = values | {(move.variable, index)}
        self._add(Item(move.target, _only(move.target.live, values), node), origins)


def _only(live: frozenset[str], values: Values) -> Values:
    return values and frozenset(value for value in values if value[0] in live)


def _grow(sets: dict[K, int], key: K, more: int) -> bool:
    """Returns whether the set grew. Where it can, it shares the integer that it was given, which saves most memory."""
    old = sets.get(key, 0)
    if (both := old | more) == old:
        return False
    sets[key] = more if both == more else both
    return True


def _members(bits: int) -> list[int]:
    packed = np.frombuffer(bits.to_bytes(bits.bit_length() // 8 + 1, "little"), np.uint8)
    return np.flatnonzero(np.unpackbits(packed, bitorder="little").view(bool)).tolist()
