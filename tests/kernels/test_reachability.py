import numpy as np
import pytest

from dyetrace.kernels.common import reachable


@pytest.mark.parametrize("seed", range(20))
def test_reachable_is_the_closure_of_the_roots(seed):
    rng = np.random.default_rng(seed)
    (src, dst), roots = rng.integers(30, size=(2, 3 * seed)), rng.integers(30, size=seed % 4)
    expected = np.isin(np.arange(30), roots)
    for _ in range(30):
        expected[dst[expected[src]]] = True
    assert np.array_equal(reachable(30, src, dst, roots), expected)
