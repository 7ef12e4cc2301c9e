"""Operations on one 64-bit word of lanes, for compiled loops."""

import numpy as np

from dyetrace.kernels.common import subroutine, wide

ONE = np.uint64(1)


@subroutine
def popcount(word: np.uint64) -> np.uint64:
    """LLVM knows this idiom, and emits one instruction."""
    word -= word >> ONE & np.uint64(0x5555555555555555)
    word = (word & np.uint64(0x3333333333333333)) + (word >> np.uint64(2) & np.uint64(0x3333333333333333))
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return word * np.uint64(0x0101010101010101) >> np.uint64(56)


@subroutine
def lowest_bit(word: np.uint64) -> int:
    return wide(popcount(~word & (word - ONE)))
