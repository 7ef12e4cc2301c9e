"""Refusals that need no more than a count. The build refuses too many edges, as it is what counts them."""

from collections.abc import Sequence

from ...kernels.csr import MAX_LABELS, MAX_NODES
from ..errors import InputError

_ROW_POINTER_BYTES = 4


def check_nodes(nodes: int, memory: int | None, detail: str = "") -> None:
    if nodes > MAX_NODES:
        raise InputError(f"the graph has {nodes:,} nodes{detail}, and the limit is {MAX_NODES:,}")
    needed = _ROW_POINTER_BYTES * (nodes + 1)
    if memory is not None and needed > memory:
        raise InputError(
            f"the graph's {nodes:,} nodes{detail} need {needed:,} bytes before any edge, and --memory allows {memory:,}"
        )


def check_labels(labels: Sequence[str], where: str) -> None:
    if len(labels) > MAX_LABELS:
        some = ", ".join(map(repr, labels[:5]))
        raise InputError(f"{where}: {len(labels):,} different labels ({some}, ...), and the limit is {MAX_LABELS}")
