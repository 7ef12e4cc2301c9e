"""What a required grammar reads of a graph: each edge is one of its labels that the grammar names, or is invisible."""

import re
from dataclasses import dataclass, replace

import numpy as np

from dyetrace.kernels.common import CALL, NONE, PLAIN, RETURN, U32, Edges, Graph, marked, take
from dyetrace.kernels.engine import Engine
from dyetrace.stages.grammar import Grammar, LabelledGraph, alphabet_of, check_fit, product
from dyetrace.stages.ingest import known_label
from dyetrace.stages.model import Catalog, InputError, LiteralCut, Vocabulary
from dyetrace.stages.solver import tails_of

from .language import Language


@dataclass(frozen=True)
class Input:
    """The graph that a query is asked of, as a list of edges. A walk is twice an edge, plus 1 if it goes against it."""

    edges: Edges
    catalog: Catalog
    grammar: LabelledGraph | None = None  # if it has its own. Its edges then have a label's number and not a mask

    @classmethod
    def of(cls, graph: Graph | LabelledGraph, catalog: Catalog) -> "Input":
        if isinstance(graph, LabelledGraph):
            return cls(graph.edges, catalog, graph)
        return cls(Edges(tails_of(graph), graph.col_idx, graph.kind, graph.site, graph.labels), catalog)

    def sites(self) -> U32:
        """By edge: its site or its index, or NONE."""
        kind, site = self.edges.kind, self.edges.site
        if self.grammar:
            return site
        return np.where((kind == CALL) | (kind == RETURN), site, np.where(kind == PLAIN, site - np.uint32(1), NONE))

    def chosen(self, edges: np.ndarray) -> Edges:
        """These edges, with their `sites`."""
        return take(replace(self.edges, site=self.sites()), edges)

    def walks(self) -> U32:
        """Those that a path may take. The graph's own grammar may go against edges."""
        count = len(self.edges.src)
        against = np.zeros(count, bool)
        if own := self.grammar:
            labels = [own.alphabet.matches[it.name].labels for it in own.grammar.labels() if it.backward]
            against = np.isin(self.edges.labels, [label for each in labels for label in each])
        return np.concatenate([2 * np.arange(count), 2 * np.flatnonzero(against) + 1]).astype(np.uint32)


@dataclass(frozen=True)
class Reading:
    """An input as one required grammar reads it. It has an edge for each way to read a walk."""

    graph: LabelledGraph
    walk: U32  # by edge
    warnings: list[str]

    def language(self, engine: Engine | None = None, memory: int | None = None) -> Language:
        made = product(self.graph, self.graph.grammar.default_start, LiteralCut(), memory)
        walk = np.append(self.walk, np.uint32(NONE))[np.minimum(made.origins.walk >> 1, len(self.walk))]
        return Language(replace(made, origins=replace(made.origins, walk=walk)), engine=engine)


def _as_spelled(grammar: Grammar, catalog: Catalog) -> tuple[str, ...]:
    """The graph's labels as the grammar writes them: in its letter case, and with `ret` or `return`."""
    before_index = (re.split("[_-]", name.stem)[0] for name in grammar.names)
    spellings, written = {known_label(stem, catalog): stem for stem in before_index}, dict[str, str]()
    for name, line in grammar.names.items():
        label = known_label(name.stem, catalog)
        if written.setdefault(label, name.stem) != name.stem and label in catalog.labels:
            cause = f"{written[label]!r} and {name.stem!r} are one label in a graph that has no grammar of its own"
            raise InputError(f"{grammar.file}, line {line}: {cause}; write it in one way")
    return tuple((spellings | written).get(each, each) for each in catalog.labels)


def reading_of(given: Input, grammar: Grammar) -> Reading:
    edges, catalog, walks = given.edges, given.catalog, given.walks()
    if given.grammar:
        labels, walk, label = catalog.labels, walks, edges.labels[walks >> 1]
    else:
        labels = _as_spelled(grammar, catalog)
        bits = [walks[edges.labels >> np.uint32(bit) & 1 != 0] for bit in range(len(labels))]
        walk = np.concatenate([walks[:0], *bits])
        label = np.repeat(np.arange(len(bits), dtype=np.uint32), [len(each) for each in bits])

    def read_as(walk: U32, label: U32, site: U32) -> Edges:
        src, dst, against = edges.src[walk >> 1], edges.dst[walk >> 1], walk & 1 != 0
        return Edges(
            np.where(against, dst, src), np.where(against, src, dst), np.zeros(len(walk), np.uint8), site, label
        )

    letters = read_as(walk, label, given.sites()[walk >> 1])
    alphabet = alphabet_of(grammar, labels, letters, catalog.sites)
    graph = LabelledGraph(grammar, Vocabulary(catalog.nodes), letters, labels, alphabet)
    is_named = np.isin(label, [each for match in alphabet.matches.values() for each in match.labels])
    unseen = walks[~marked(2 * len(edges.src), [walk[is_named]])[walks]]
    letters, walk = take(letters, is_named), np.concatenate([walk[is_named], unseen])
    label, site, index = (
        np.concatenate([column, np.full(len(unseen), filling, np.uint32)])
        for column, filling in ((letters.labels, len(labels)), (letters.site, NONE), (alphabet.index[is_named], 0))
    )
    alphabet = replace(alphabet, index=index, invisible=len(labels))
    read = replace(graph, edges=read_as(walk, label, site), labels=(*labels, ""), alphabet=alphabet)
    return Reading(read, walk, check_fit(graph))
