"""Earley's parser ("An efficient context-free parsing algorithm", CACM 1970), with a graph's nodes in place of the
positions in a text. It keeps every way in which each item came about, and so can say which edges its paths take.

An item also holds the values that its variables have taken so far.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from dyetrace.stages.grammar import Choice, Concatenation, Expression, Label, Repetition, Use, split_variable

Node = Any  # whatever can be hashed
Symbol = Label | Use | int  # a number stands for a part of a rule
Values = frozenset[tuple[str, int]]  # variables and their indices
NO_VALUES: Values = frozenset()


class Step(NamedTuple):
    node: Node
    edge_index: int
    edge: int


class Item(NamedTuple):
    head: Symbol
    origin: Node
    rest: tuple[Symbol, ...]
    node: Node
    values: Values


Cause = tuple[Item, Item | int]  # the item before, and the finished item or the edge that it went on by


class Parser:
    """`steps` gives the ways on from a node by a label; by None, those that are invisible to the grammar."""

    def __init__(
        self, rules: Mapping[str, Expression], start: Use, steps: Callable[[Node, Label | None], Iterable[Step]]
    ) -> None:
        self.rules, self.start, self.steps = rules, start, steps
        self.productions: dict[Symbol, list[tuple[Symbol, ...]]] = {}
        self.repetitions: set[Symbol] = set()
        self.causes: dict[Item, list[Cause]] = {}
        self.waiting: dict[tuple[Symbol, Node], list[Item]] = defaultdict(list)
        self.finished: dict[tuple[Symbol, Node], list[Item]] = {}
        self.todo: list[Item] = []

    def parses(self, origin: Node) -> list[Item]:
        """The start's finished items from this node."""
        self._predict(self.start, origin)
        while self.todo:
            self._continue(self.todo.pop())
        return self.finished[self.start, origin]

    def edges_of(self, parses: Iterable[Item]) -> set[int]:
        items = list(parses)
        seen: set[Item | int] = set(items)
        for item in items:
            for part in {part for cause in self.causes[item] for part in cause} - seen:
                seen.add(part)
                items += [part] if isinstance(part, Item) else []
        return {part for part in seen if isinstance(part, int)}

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

    def _add(self, item: Item, *causes: Cause) -> None:
        if item not in self.causes:
            self.todo.append(item)
        self.causes.setdefault(item, []).extend(causes)

    def _predict(self, symbol: Symbol, node: Node) -> None:
        if isinstance(symbol, Use) and symbol not in self.productions:
            self.productions[symbol] = [(self._symbol(self.rules[symbol.rule], symbol.backward),)]
        if (symbol, node) not in self.finished:
            self.finished[symbol, node] = []
            for production in self.productions[symbol]:
                self._add(Item(symbol, node, production, node, NO_VALUES))

    def _continue(self, item: Item) -> None:
        symbol = item.rest[0] if item.rest else None
        if isinstance(symbol, Label) or (symbol is None and item.head == self.start):  # invisible edges may come here
            for step in self.steps(item.node, None):
                self._add(item._replace(node=step.node), (item, step.edge))
        if symbol is None:
            self.finished[item.head, item.origin].append(item)
            for parent in self.waiting[item.head, item.origin]:
                self._advance(parent, item.node, self._handed_up(item), item)
        elif isinstance(symbol, Label):
            for step in self.steps(item.node, symbol):
                self._advance(
                    item, step.node, frozenset([(symbol.variable, step.edge_index)] * bool(symbol.variable)), step.edge
                )
        else:
            self.waiting[symbol, item.node].append(item)
            self._predict(symbol, item.node)
            for child in self.finished[symbol, item.node]:
                self._advance(item, child.node, self._handed_up(child), child)

    def _advance(self, item: Item, node: Node, values: Values, by: Item | int) -> None:
        """Unless that would give a variable a second value."""
        values |= item.values
        if len(dict(values)) == len(values):
            self._add(Item(item.head, item.origin, item.rest[1:], node, values), (item, by))

    def _handed_up(self, item: Item) -> Values:
        """A group shares its variables with what is around it, a rule only its own, and a repetition none."""
        if isinstance(item.head, Use):
            own, theirs = split_variable(item.head.rule)[1], item.head.variable
            return frozenset((theirs, index) for variable, index in item.values if variable == own and theirs)
        return NO_VALUES if item.head in self.repetitions else item.values
