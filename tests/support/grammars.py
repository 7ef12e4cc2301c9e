"""Random grammars and labelled graphs, and the stages that answer them, with no store or command line."""

from dataclasses import dataclass

import numpy as np
from answers import table_of
from graphs import scheduled, summarized

from dyetrace.kernels.engine import open_engine
from dyetrace.stages.grammar.explode import product
from dyetrace.stages.grammar.labelled import LabelledGraph
from dyetrace.stages.grammar.reader import parse_grammar
from dyetrace.stages.ingest.graph import ingest
from dyetrace.stages.languages import Input
from dyetrace.stages.model import Catalog, GraphInput, LiteralCut, Seeds
from dyetrace.stages.reference.grammar import GrammarReference
from dyetrace.stages.solver import Solver
from dyetrace.stages.witness.labelled import LabelledTracer

ALIAS = "V -> (M? abar)* (M | fbar_i V f_i)? (a M?)*\nM -> dbar V d\n"
UNCUT = LiteralCut()


def _ingested(edges):
    rows = [edge.split() for edge in edges.split(";")] if isinstance(edges, str) else edges
    table = table_of("src dst label index", rows) if isinstance(rows, list) else rows
    return ingest(GraphInput(edges=table), literal=True)


def labelled(grammar, edges):
    read = _ingested(edges)
    return LabelledGraph.of(parse_grammar(grammar, "g"), read.rules.edges, read.catalog)


@dataclass
class Question:
    graph: LabelledGraph
    catalog: Catalog
    start: str
    cut: LiteralCut
    direction: str

    @classmethod
    def of(cls, grammar, edges, start=None, cut=UNCUT, direction="forward", file="test.grammar"):
        """`edges` is a file, rows of (src, dst, label, index), or text such as "x y f 1; y z a"."""
        read, grammar = _ingested(edges), parse_grammar(grammar, file)
        graph = LabelledGraph.of(grammar, read.rules.edges, read.catalog)
        return cls(graph, read.catalog, grammar.start(start), cut, direction)

    def __post_init__(self):
        self.product = product(self.graph, self.start, self.cut)
        self.summaries = summarized(self.product)
        self.sources = Seeds.single(np.arange(self.graph.nodes))

    def solver(self, engine):
        whole = scheduled(self.product, UNCUT, "matched", self.direction, self.summaries)
        return Solver(engine, whole.between(self.graph.nodes, *self.product.origins.ends.firsts(self.direction)), None)

    def solved(self, engine=None):
        """The sinks of each node."""
        pieces = [np.empty(0, np.uint32)]
        answer = self.solver(engine or open_engine("cpu")).solve(self.sources, lambda it: pieces.append(it.copy()))
        return [sinks.tolist() for sinks in np.split(np.concatenate(pieces), np.cumsum(answer.reached))[:-1]]

    def expected(self):
        reference = GrammarReference(self.graph, self.start, self.cut, self.direction)
        return [reference.reached([node]) for node in range(self.graph.nodes)]

    def pairs(self):
        """As text, such as "x>y", once the solver and the reference agree on them."""
        sinks = self.solved()
        assert sinks == self.expected()
        names = self.catalog.text(np.arange(self.graph.nodes)).to_pylist()
        return " ".join(f"{names[source]}>{names[sink]}" for source, own in enumerate(sinks) for sink in own)

    def tracer(self):
        return LabelledTracer(
            Input.of(self.graph, self.catalog),
            self.product,
            self.product.origins,
            self.summaries,
            "matched",
            self.direction,
        )

    def replay(self, found, number):
        """Each step of this witness is an edge that the cut leaves, and the grammar derives the word of those."""
        edges, word = self.graph.edges, []
        known = set(zip(*(it.tolist() for it in (edges.src, edges.dst, edges.labels, edges.site)), strict=True))
        steps = range(found.ptr[number] + 1, found.ptr[number + 1])
        for at, step in enumerate(steps):
            order = -1 if found.against[step] else 1
            assert (*found.node[step - 1 : step + 1].tolist()[::order], found.label[step], found.index[step]) in known
            assert found.label[step] not in self.cut.ignored
            assert not np.isin(found.node[step - 1 : step + 1], self.cut.barriers).any()
            word.append((*(at, at + 1)[::order], found.label[step], found.index[step]))
        src, dst, label, index = np.array(word, np.uint32).reshape(-1, 4).T
        line = LabelledGraph.of(self.graph.grammar, type(edges)(src, dst, None, index, label), self.catalog)
        assert len(word) in _OneWay(line, self.start, UNCUT, self.direction).reached([0])


class _OneWay(GrammarReference):
    """On a line of edges, with no step back: so a path from end to end spells just that word."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.steps = {key: [step for step in steps if step[0] > key[0]] for key, steps in self.steps.items()}


def random_grammar(rng):
    """Ambiguous, recursive on any side, with empty words, indices and backward edges."""
    names = ["S", *rng.sample(["A", "B", "R_i", "Q_i"], rng.randint(0, 3))]
    symbols = [*names, *names, "a", "b", "~a", "x_i", "y_i", "x_i", "y_i", "~x_i", "y", "eps", "x_j", "y_j"]
    symbols += ["~" + rng.choice(names), rng.choice(names).replace("_i", "_j"), "x_2"]

    def item(depth):
        text = f"({choice(depth - 1)})" if depth and rng.random() < 0.25 else rng.choice(symbols)
        return text + rng.choice(["", "", "", "", "", "", "?", "*", "+"])

    def choice(depth):
        sequences = (" ".join(item(depth) for _ in range(rng.randint(1, 4))) for _ in range(rng.randint(1, 2)))
        return " | ".join(sequences)

    bases = [f"{name} -> {rng.choice(['a', 'x_i', 'y_i', 'b', 'eps'])}" for name in names if rng.random() < 0.7]
    return "\n".join([*(f"{name} -> {choice(rng.randint(0, 2))}" for name in names), *bases])


def random_question(rng):
    nodes, labels = rng.randint(2, 10), ["a", "b", "x", "x", "y_i", "y"][: rng.choice([5, 6])]
    rows = [
        (rng.randrange(nodes), rng.randrange(nodes), rng.choice(labels), rng.choice(["1", "2", "3", ""]))
        for _ in range(rng.randint(nodes, 3 * nodes))
    ]
    grammar = random_grammar(rng)
    start = rng.choice([line.split()[0] for line in grammar.splitlines()])
    barriers, ignored = (np.array([0] * (rng.random() < 0.15), np.uint32) for _ in range(2))
    cut = LiteralCut(barriers=barriers, ignored=ignored)
    return grammar, Question.of(grammar, rows, start, cut, rng.choice(["forward", "backward"]))
