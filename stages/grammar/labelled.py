"""A graph whose labels are for a grammar to read."""

from dataclasses import dataclass

from dyetrace.kernels.common import Edges

from .syntax import Grammar


@dataclass(frozen=True)
class LabelledGraph:
    grammar: Grammar
    nodes: int
    edges: Edges  # `labels` holds a label's number, and `site` an index or NONE
    labels: tuple[str, ...]  # by number
