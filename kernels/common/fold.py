"""What an engine reduces for one measure. It knows nothing of expressions, or of what the result means.

For each source, the values of the sinks that it reaches are combined along one fixed tree: groups of 32 sinks as in
collectives.py, then groups of 32 such results, and so on up. A sink that is not reached counts as the identity,
which changes no bit, so the result does not depend on the engine, the batch or what was pruned.
"""

from dataclasses import dataclass

import numpy as np

from . import codes
from .arrays import U32, U64

IDENTITY = {
    codes.ADD_U32: 0,
    codes.MAX_U32: 0,
    codes.MIN_U32: 2**32 - 1,
    codes.ADD_U64: 0,
    codes.MAX_U64: 0,
    codes.MIN_U64: 2**64 - 1,
    codes.MUL_U64: 1,
    codes.ADD_F32: 0x80000000,  # -0.0
    codes.MAX_F32: 0xFFFFFFFF,  # the least in the total order of the bits
    codes.MIN_F32: 0x7FFFFFFF,
    codes.ADD_SCALED: 0,
    codes.MUL_SCALED: 0x3F800000,  # 1.0 * 2**0
}


@dataclass(frozen=True)
class Fold:
    code: int  # an operator of codes.py
    values: np.ndarray  # [columns, sinks]; each column is reduced by itself. 32 bits stand for the low half of 64

    def blank(self, lanes: int) -> U64:
        """The raw result, [lanes, columns], of sources that reach nothing."""
        return np.full((lanes, len(self.values)), IDENTITY[self.code], np.uint64)


def reached_runs(sink_rows: U32, length: int) -> np.ndarray:
    """Which runs of this many sinks have one that some source may reach."""
    return np.flatnonzero(np.maximum.reduceat(sink_rows, np.arange(0, len(sink_rows), length)))
