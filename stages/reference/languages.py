"""The plain solver for slices, and for paths in several languages. Each language is a grammar for Earley's parser.

It shares with the fast one only the rules as they were written, and the edges that each name stands for.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any

from dyetrace.kernels.common import CALL, JUMP, PLAIN, RETURN
from dyetrace.stages.grammar import ANY_INDEX, Label, LabelledGraph, Use, parse_grammar
from dyetrace.stages.languages import Input, Reading
from dyetrace.stages.model import Between, Cut, LiteralCut

from .automata import END, Automaton
from .earley import Item, Node, Parser, Step

_PATHS = """
matched -> (plain | call_i matched return_i)*
down -> (plain | call | call_i matched return_i)*
descending -> down (jump realizable)?
realizable -> (plain | return | call_i matched return_i)* descending
any -> (plain | call | return | jump)*
"""

Steps = Callable[[Any, Label | None], Iterable[Step]]  # here a step's `edge` is a walk


class LanguagesReference:
    """`start` is that of the graph's own grammar, if it has one."""

    def __init__(
        self, given: Input, start: str | None, cut: Cut, between: Between, required: Sequence[Reading], is_exact: bool
    ) -> None:
        self.given, self.start, self.between, self.required = given, start, between, required
        self.backward, self.sinks = between.direction == "backward", set(between.sinks.tolist())
        self.automata = [Automaton(each.graph, self.backward) for each in required] if is_exact else []
        self.letters = [_letters_by_walk(each) for each in required]
        self.left = self.uncut = _uncut(given, cut)
        self.parsers = self._parsers(is_exact)
        while not is_exact and (kept := set.intersection(*map(self._slice, self.parsers))) != self.left:
            self.left = kept
            self.parsers = self._parsers(is_exact)

    def reached(self, seeds: Iterable[int]) -> list[int]:
        """The nodes that any of the seeds reaches in every language, in order."""
        ends = [[{node for node, _ in self._parses(it, int(seed))} for it in self.parsers] for seed in seeds]
        return sorted(set().union(*(set.intersection(*each) for each in ends)))

    def slice(self) -> list[int]:
        return sorted(self._slice(self.parsers[0]))

    def _slice(self, parser: Parser) -> set[int]:
        parses = [each for source in self.between.sources.tolist() for each in self._parses(parser, source)]
        return {walk >> 1 for walk in parser.edges_of(item for node, item in parses if node in self.sinks)}

    def _parses(self, parser: Parser, source: int) -> Iterator[tuple[int, Item]]:
        """A parser's node is one of the input, with the states of each automaton."""
        for item in parser.parses((source, *(each.start for each in self.automata))):
            node, *states = item.node
            if all(END in own for own in states):
                yield node, item

    def _parsers(self, is_exact: bool) -> list[Parser]:
        if graph := self.given.grammar:
            own = (
                graph.grammar.rules,
                Use(graph.grammar.start(self.start), backward=self.backward),
                self._by_label(graph),
            )
        else:
            own = parse_grammar(_PATHS, "paths").rules, Use(self.between.paths), self._by_kind()
        others = [
            (
                it.graph.grammar.rules,
                Use(it.graph.grammar.default_start, backward=self.backward),
                self._by_label(it.graph, it),
            )
            for it in (() if is_exact else self.required)
        ]
        return [Parser(rules, start, self._with_automata(steps)) for rules, start, steps in (own, *others)]

    def _by_kind(self) -> Steps:
        edges, steps = self.given.edges, defaultdict(list)
        calls, returns = (RETURN, CALL) if self.backward else (CALL, RETURN)
        names = {PLAIN: "plain", calls: "call", returns: "return", JUMP: "jump"}
        for edge in self.left:
            tail, head = (int(ends[edge]) for ends in (edges.src, edges.dst)[:: -1 if self.backward else 1])
            steps[tail, names[edges.kind[edge]]].append(Step(head, int(edges.site[edge]), 2 * edge))
        return lambda node, label: steps.get((node, label.name.stem), ()) if label else ()

    def _by_label(self, graph: LabelledGraph, reading: Reading | None = None) -> Steps:
        edges, alphabet = graph.edges, graph.alphabet
        steps: dict[tuple[int, int | None, bool], list[Step]] = defaultdict(list)
        walks = reading.walk.tolist() if reading else range(0, 2 * len(edges.src), 2)
        for at, walk in enumerate(walks):
            if walk >> 1 in self.left:
                src, dst, label, index = (int(it[at]) for it in (edges.src, edges.dst, edges.labels, alphabet.index))
                turned = walk + (reading is None)  # a step's walk is as a path from the first of the two ends takes it
                steps[src, label, False].append(Step(dst, index, turned if self.backward else walk))
                steps[dst, label, True].append(Step(src, index, walk if self.backward else turned))

        def of_label(node: Node, symbol: Label | None) -> Iterator[Step]:
            if symbol is None:
                yield from steps.get((node, alphabet.invisible, self.backward), ())
                return
            match = alphabet.matches[symbol.name]
            for label in match.labels:
                found = steps.get((node, label, symbol.backward), ())
                yield from (step for step in found if match.only_index in (ANY_INDEX, step.edge_index))

        return of_label

    def _with_automata(self, steps: Steps) -> Steps:
        @cache
        def together(at: tuple[Any, ...], label: Label | None) -> list[Step]:
            node, *states = at
            found = [
                (step, [self._after(*each, step.edge) for each in enumerate(states)]) for step in steps(node, label)
            ]
            return [step._replace(node=(step.node, *after)) for step, after in found if all(after)]

        return together

    def _after(self, at: int, states: frozenset[int], walk: int) -> frozenset[int]:
        automaton, letters = self.automata[at], self.letters[at][walk]
        return frozenset().union(*(automaton.after(states, *letter) for letter in letters)) if letters else states


def _letters_by_walk(reading: Reading) -> dict[int, list[tuple[int, int]]]:
    """The labels that the grammar names, each with its index."""
    graph, letters = reading.graph, defaultdict[int, list[tuple[int, int]]](list)
    for walk, label, index in zip(
        *(it.tolist() for it in (reading.walk, graph.edges.labels, graph.alphabet.index)), strict=True
    ):
        letters[walk] += [(label, index)] * (label != graph.alphabet.invisible)
    return letters


def _uncut(given: Input, cut: Cut) -> set[int]:
    edges, barriers = given.edges, set(cut.barriers.tolist())
    ignored = set(cut.ignored.tolist()) if isinstance(cut, LiteralCut) else set()
    rows = enumerate(zip(edges.src.tolist(), edges.dst.tolist(), edges.labels.tolist(), strict=True))
    return {
        edge
        for edge, (src, dst, label) in rows
        if not ({src, dst} & barriers or label in ignored or label & cut.ignored_labels)
    }
