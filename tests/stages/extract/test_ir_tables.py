import numpy as np
import pytest

from dyetrace.stages.extract.ir import among, distinct, reachable


@pytest.mark.parametrize("seed", range(20))
def test_reachable_is_the_closure_of_the_roots(seed):
    rng = np.random.default_rng(seed)
    (src, dst), roots = rng.integers(30, size=(2, 3 * seed)), rng.integers(30, size=seed % 4)
    expected = np.isin(np.arange(30), roots)
    for _ in range(30):
        expected[dst[expected[src]]] = True
    assert np.array_equal(reachable(30, src, dst, roots), expected)


@pytest.mark.parametrize("sizes", [(0, 0), (0, 9), (9, 0), (50, 12)])
def test_sorting_gives_what_hashing_does(sizes):
    keys, known = (np.random.default_rng(size).integers(-9, 30, size=size) << 32 for size in sizes)
    assert np.array_equal(distinct(keys), np.unique(keys))
    assert np.array_equal(among(keys, known), np.isin(keys, known))
