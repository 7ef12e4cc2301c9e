"""A graph whose labels are for a grammar to read."""

from dataclasses import dataclass

from dyetrace.kernels.common import Edges
from dyetrace.stages.model import Catalog, Vocabulary

from .alphabet import Alphabet, alphabet_of
from .syntax import Grammar


@dataclass(frozen=True)
class LabelledGraph:
    grammar: Grammar
    names: Vocabulary  # of the nodes
    edges: Edges  # `labels` holds a label's number, and `site` that of the fourth column or NONE
    labels: tuple[str, ...]  # by number
    alphabet: Alphabet

    @classmethod
    def of(cls, grammar: Grammar, edges: Edges, catalog: Catalog) -> "LabelledGraph":
        alphabet = alphabet_of(grammar, catalog.labels, edges, catalog.sites)
        return cls(grammar, catalog.numbering.vocabularies[0], edges, catalog.labels, alphabet)

    @property
    def nodes(self) -> int:
        return self.names.size
