"""The kind of input that `read` or `fgets` gives is that of the descriptor or stream which reaches the call."""

from collections import defaultdict

import numpy as np

from dyetrace.stages.extract.ir import reachable
from dyetrace.stages.extract.models import OPENS, STREAM, RuleSet
from dyetrace.stages.report import input_tag

from .graph import FlowGraph


def settle_streams(graph: FlowGraph, rules: RuleSet) -> None:
    """A read that nothing opened reaches is of the kind `file`. Calls are not matched."""
    nodes, arcs, reads = graph.nodes(), graph.arcs(), graph.tagged(STREAM)
    kinds: dict[int, list[str]] = defaultdict(list)  # by position
    for kind in sorted(rules.kinds):
        if len(opened := graph.tagged(OPENS + kind)):
            reached = reads[reachable(graph.size, arcs.src, arcs.dst, opened)[reads]]
            for at in np.unique(nodes["at"][reached]).tolist():
                kinds[at].append(kind)
    sources = graph.tagged(input_tag("file"))
    for source in sources[np.isin(nodes["at"][sources], list(kinds))].tolist():
        nodes["tags"][source] = graph.local.tags[rules.source_tags(kinds[nodes["at"][source]])]
    helpers = graph.tagged((OPENS, STREAM))
    nodes["tags"][helpers] = nodes["text"][helpers] = 0
