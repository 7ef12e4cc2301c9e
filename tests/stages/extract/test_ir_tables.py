import numpy as np
import pytest

from dyetrace.stages.extract.ir import among, distinct


@pytest.mark.parametrize("sizes", [(0, 0), (0, 9), (9, 0), (50, 12)])
def test_sorting_gives_what_hashing_does(sizes):
    keys, known = (np.random.default_rng(size).integers(-9, 30, size=size) << 32 for size in sizes)
    assert np.array_equal(distinct(keys), np.unique(keys))
    assert np.array_equal(among(keys, known), np.isin(keys, known))
