"""Refusals that need no more than a count. The build refuses too many edges, as it is what counts them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dyetrace.kernels.common import MAX_LABELS, MAX_NODES, require_memory
from dyetrace.stages.model import InputError, is_numbers

from .rows import Rows

MAX_LINE_BYTES = 16 << 20
_ROW_POINTER_BYTES = 4
_BYTES_PER_NUMBER = 8
_BYTES_PER_TEXT = 16
_BYTES_PER_ROW = 12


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


def check_nodes(nodes: int, detail: str = "") -> None:
    if nodes > MAX_NODES:
        raise InputError(f"the graph has {nodes:,} nodes{detail}, and the limit is {MAX_NODES:,}")
    require_memory(_ROW_POINTER_BYTES * (nodes + 1), f"before any edge, a graph of {nodes:,} nodes{detail}")


def require_room_to_number(*tables: Rows) -> None:
    """Refuses tables whose ids would pass the memory limit. What depends on how many names differ is checked later."""
    rows = sum(map(len, tables))
    needed = rows * _BYTES_PER_ROW
    for column in (column for table in tables for column in table.cells.columns):
        if is_numbers(column):
            needed += len(column) * _BYTES_PER_NUMBER
        elif letters := max(0, column.nbytes - 4 * (len(column) + column.num_chunks)):  # less the offsets
            needed += min(len(column), letters) * _BYTES_PER_TEXT
    if rows:
        require_memory(needed, f"numbering the names in {rows:,} rows")


def check_labels(labels: Sequence[str], where: str, advice: str = "") -> None:
    if len(labels) > MAX_LABELS:
        some = ", ".join(map(repr, labels[:5]))
        cause = f"{len(labels):,} different labels ({some}, ...), and the limit is {MAX_LABELS}"
        raise InputError(f"{where}: {cause}{advice}")
