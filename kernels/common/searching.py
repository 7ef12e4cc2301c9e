"""Exponential search (Bentley and Yao, 1976), for compiled code."""

from .arrays import I64, U32, subroutine, wide


@subroutine
def seek(keys: U32 | I64, low: int, high: int, key: int) -> int:
    """np.searchsorted in a range. It gallops from `low`, where the place mostly is."""
    stride = wide(1)
    while low + stride <= high and keys[low + stride - 1] < key:
        low, stride = low + stride, 2 * stride
    if low + stride <= high:
        high = low + stride - 1
    while low < high:
        middle = (low + high) >> 1
        if keys[middle] < key:
            low = middle + 1
        else:
            high = middle
    return low
