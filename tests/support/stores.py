"""Keys and a small artifact for the tests of the store."""

from dataclasses import dataclass

import numpy as np

from dyetrace.pipeline.store.hashing import digest

KEY, OTHER, THIRD = digest(1), digest(2), digest(3)


@dataclass(frozen=True)
class Inner:
    values: np.ndarray
