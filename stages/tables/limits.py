"""Refusals that need no more than a count. The build refuses too many edges, as it is what counts them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dyetrace.kernels.common import MAX_LABELS, MAX_NODES
from dyetrace.stages.model import InputError

MAX_LINE_BYTES = 16 << 20
_ROW_POINTER_BYTES = 4


@dataclass(frozen=True)
class Unpacking:
    """How much a compressed file may expand. Real graphs compress far less, so this does not limit their size."""

    ratio: int
    always_allowed: int  # bytes

    def check(self, path: Path, packed: int, unpacked: int) -> None:
        if unpacked > max(self.always_allowed, self.ratio * packed):
            raise InputError(
                f"{path}: {packed:,} bytes unpack to {unpacked:,} or more, and the limit is {self.ratio:,} times as "
                "many; if the table is really so large, give it as plain text"
            )


GZIP = Unpacking(200, 8 << 20)
PARQUET = Unpacking(1000, 64 << 20)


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
