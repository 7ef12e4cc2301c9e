"""The plain solver for grammars, which `--check` runs. It shares with the compiler only the rules as they were written
and the edges that each name stands for.

It is Earley's parser ("An efficient context-free parsing algorithm", CACM 1970), with a graph's nodes in place of
the positions in a text. An item also holds the values that its variables have taken so far.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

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

Symbol = Label | Use | int  # a number stands for a part of a rule
Values = frozenset[tuple[str, int]]  # variables and their indices
NO_VALUES: Values = frozenset()


class Item(NamedTuple):
    head: Symbol
    origin: int
    rest: tuple[Symbol, ...]
    node: int
    values: Values


class GrammarReference:
    def __init__(self, graph: LabelledGraph, start: str, cut: LiteralCut, direction: Direction) -> None:
        self.rules, self.matches, edges = graph.grammar.rules, graph.alphabet.matches, graph.edges
        self.productions: dict[Symbol, list[tuple[Symbol, ...]]] = {}
        self.repetitions: set[Symbol] = set()
        self.start = Use(start, backward=direction == "backward")
        self.steps: dict[tuple[int, bool], list[tuple[int, int, int]]] = defaultdict(list)
        barriers, ignored = set(cut.barriers.tolist()), set(cut.ignored.tolist())
        columns = (column.tolist() for column in (edges.src, edges.dst, edges.labels, graph.alphabet.index))
        for src, dst, label, index in zip(*columns, strict=True):
            if label not in ignored and src not in barriers and dst not in barriers:
                self.steps[src, False].append((dst, label, index))
                self.steps[dst, True].append((src, label, index))
        self.items: set[Item] = set()
        self.waiting: dict[tuple[Symbol, int], list[Item]] = defaultdict(list)
        self.ends: dict[tuple[Symbol, int], set[tuple[int, Values]]] = {}

    def _symbol(self, expression: Expression, backward: bool) -> Symbol:
        if isinstance(expression, Label | Use):
            return expression._replace(backward=expression.backward != backward)
        symbol = len(self.productions)
        productions = self.productions[symbol] = []
        match expression:
            case Concatenation(parts):
                productions.append(tuple(self._symbol(part, backward) for part in (parts[::-1] if backward else parts)))
            case Choice(parts):
                productions += [(self._symbol(part, backward),) for part in parts]
            case Repetition(body):
                once = self._symbol(body, backward)
                productions += [(once,), (symbol, once)]
                self.repetitions.add(symbol)
        return symbol

    def reached(self, seeds: Iterable[int]) -> list[int]:
        """The nodes that any of the seeds reaches, in order."""
        origins = [int(seed) for seed in seeds]
        todo = [item for origin in origins for item in self._predict(self.start, origin)]
        while todo:
            if (item := todo.pop()) not in self.items:
                self.items.add(item)
                todo += self._next(item)
        return sorted({node for origin in origins for node, _ in self.ends[self.start, origin]})

    def _predict(self, symbol: Symbol, node: int) -> list[Item]:
        if (symbol, node) in self.ends:
            return []
        if isinstance(symbol, Use) and symbol not in self.productions:
            self.productions[symbol] = [(self._symbol(self.rules[symbol.rule], symbol.backward),)]
        self.ends[symbol, node] = set()
        return [Item(symbol, node, production, node, NO_VALUES) for production in self.productions[symbol]]

    def _handed_up(self, item: Item) -> Values:
        """A group shares its variables with what is around it, a rule only its own, and a repetition none."""
        if isinstance(item.head, Use):
            own, theirs = split_variable(item.head.rule)[1], item.head.variable
            return frozenset((theirs, index) for variable, index in item.values if variable == own and theirs)
        return NO_VALUES if item.head in self.repetitions else item.values

    def _next(self, item: Item) -> list[Item]:
        if not item.rest:
            end = item.node, self._handed_up(item)
            self.ends[item.head, item.origin].add(end)
            return [after for parent in self.waiting[item.head, item.origin] for after in _advanced(parent, [end])]
        symbol = item.rest[0]
        if isinstance(symbol, Label):
            match = self.matches[symbol.name]
            ends = [
                (node, frozenset([(symbol.variable, index)] * bool(symbol.variable)))
                for node, label, index in self.steps.get((item.node, symbol.backward), [])
                if label in match.labels and match.only_index in (ANY_INDEX, index)
            ]
            return _advanced(item, ends)
        self.waiting[symbol, item.node].append(item)
        return self._predict(symbol, item.node) + _advanced(item, self.ends[symbol, item.node])


def _advanced(item: Item, ends: Iterable[tuple[int, Values]]) -> list[Item]:
    """Only by the ends that give no variable a second value."""
    joined = ((node, item.values | values) for node, values in ends)
    return [
        Item(item.head, item.origin, item.rest[1:], node, values)
        for node, values in joined
        if len(dict(values)) == len(values)
    ]
