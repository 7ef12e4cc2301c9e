"""The plain solver for grammars, which `--check` runs. It shares nothing with the compiler but the syntax tree.

It is Earley's parser ("An efficient context-free parsing algorithm", CACM 1970), with a graph's nodes in place of
the positions in a text. An item also holds the index that its symbols share, or None while any would do.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from dyetrace.stages.grammar import (
    Choice,
    Concatenation,
    Expression,
    LabelledGraph,
    Nonterminal,
    Repetition,
    Scope,
    Terminal,
)
from dyetrace.stages.model import Direction, LiteralCut

Symbol = Terminal | str | int  # a number stands for a part of a rule


class Item(NamedTuple):
    head: Symbol
    origin: int
    rest: tuple[Symbol, ...]
    node: int
    shared: int | None


class GrammarReference:
    def __init__(self, graph: LabelledGraph, start: str, cut: LiteralCut, direction: Direction) -> None:
        edges, labels = graph.edges, graph.labels
        self.start, self.labels, self.backward = start, set(labels), direction == "backward"
        self.productions: dict[Symbol, list[tuple[Symbol, ...]]] = {}
        self.scopes: set[Symbol] = set()
        for name, body in graph.grammar.rules.items():
            self.productions[name] = [(self._symbol(body),)]
        self.steps: dict[tuple[int, str, bool], list[tuple[int, int]]] = defaultdict(list)
        barriers, ignored = set(cut.barriers.tolist()), set(cut.ignored.tolist())
        columns = (column.tolist() for column in (edges.src, edges.dst, edges.labels, edges.site))
        for src, dst, label, index in zip(*columns, strict=True):
            if label not in ignored and src not in barriers and dst not in barriers:
                self.steps[src, labels[label], self.backward].append((dst, index))
                self.steps[dst, labels[label], not self.backward].append((src, index))
        self.items: set[Item] = set()
        self.waiting: dict[tuple[Symbol, int], list[Item]] = defaultdict(list)
        self.ends: dict[tuple[Symbol, int], set[tuple[int, int | None]]] = {}

    def _symbol(self, expression: Expression) -> Symbol:
        if isinstance(expression, Terminal):
            return expression
        if isinstance(expression, Nonterminal):
            return expression.name
        symbol = len(self.productions)
        productions = self.productions[symbol] = []
        match expression:
            case Concatenation(parts):
                productions.append(tuple(map(self._symbol, parts[::-1] if self.backward else parts)))
            case Choice(parts):
                productions += [(self._symbol(part),) for part in parts]
            case Repetition(body):
                once = self._symbol(body)
                productions += [(once,), (symbol, once)]
            case Scope(body):
                productions.append((self._symbol(body),))
                self.scopes.add(symbol)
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
        self.ends[symbol, node] = set()
        return [Item(symbol, node, production, node, None) for production in self.productions[symbol]]

    def _next(self, item: Item) -> list[Item]:
        if not item.rest:
            end = item.node, None if item.head in self.scopes else item.shared
            self.ends[item.head, item.origin].add(end)
            return [after for parent in self.waiting[item.head, item.origin] for after in _advanced(parent, [end])]
        symbol = item.rest[0]
        if isinstance(symbol, Terminal):
            label = symbol.name[:-2] if symbol.bound and symbol.name not in self.labels else symbol.name
            steps = self.steps.get((item.node, label, symbol.backward), [])
            return _advanced(item, [(node, index if symbol.bound else None) for node, index in steps])
        self.waiting[symbol, item.node].append(item)
        return self._predict(symbol, item.node) + _advanced(item, self.ends[symbol, item.node])


def _advanced(item: Item, ends: Iterable[tuple[int, int | None]]) -> list[Item]:
    return [
        Item(item.head, item.origin, item.rest[1:], node, item.shared if index is None else index)
        for node, index in ends
        if index is None or item.shared in (None, index)
    ]
