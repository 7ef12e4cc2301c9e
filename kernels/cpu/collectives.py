"""Block reduce and scan on the CPU: the twins of wgsl/collectives.wgsl, and the definition of its trees.

A block is a multiple of 32 values, up to 1,024, in the encoding of operators.pxd. Each row of an array is a block.
- Reduce: in each group of 32, lane l combines its value with lane l ^ m's, for m = 16, 8, 4, 2, 1. Then the same is
  done to the groups' results, padded with the identity.
- Scan: in each group, lane l takes in lane l - d, for d = 1, 2, 4, 8, 16 (Hillis and Steele, "Data parallel
  algorithms", CACM 1986). The groups' totals are scanned in the same way, and each lane takes in the groups before.
"""

import numpy as np

from dyetrace.kernels.common import GROUP, IDENTITY, U64

from .fold import combine_into


def block_reduce(code: int, blocks: U64) -> U64:
    totals = _reduce_groups(code, blocks.reshape(len(blocks), -1, GROUP))
    return _reduce_groups(code, _padded(code, totals, 0, GROUP - totals.shape[-1]))


def block_inclusive_scan(code: int, blocks: U64) -> U64:
    scanned = _scan_groups(code, blocks.reshape(len(blocks), -1, GROUP))
    before = _shifted(code, _scan_groups(code, scanned[..., -1]))
    return combine_arrays(code, before[..., None], scanned).reshape(blocks.shape)


def block_exclusive_scan(code: int, blocks: U64) -> U64:
    return _shifted(code, block_inclusive_scan(code, blocks))


def combine_arrays(code: int, left: U64, right: U64) -> U64:
    result = right.copy()
    combine_into(code, np.broadcast_to(left, right.shape).flatten(), result.reshape(-1))
    return result


def _reduce_groups(code: int, groups: U64) -> U64:
    for mask in (16, 8, 4, 2, 1):
        groups = combine_arrays(code, groups, groups[..., np.arange(GROUP) ^ mask])
    return groups[..., 0]


def _scan_groups(code: int, groups: U64) -> U64:
    groups = groups.copy()
    for distance in (1, 2, 4, 8, 16):
        groups[..., distance:] = combine_arrays(code, groups[..., :-distance], groups[..., distance:])
    return groups


def _shifted(code: int, values: U64) -> U64:
    return _padded(code, values[..., :-1], 1, 0)


def _padded(code: int, values: U64, before: int, after: int) -> U64:
    return np.pad(values, ((0, 0), (before, after)), constant_values=np.uint64(IDENTITY[code]))
