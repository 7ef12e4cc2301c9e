import numpy as np

from dyetrace.kernels.common import U32, U64

from .digraph import Digraph

class Crossings:
    def __init__(
        self, site_ptr: U32, site: U32, inner: U32, outer: U32, by_outer: tuple[U32, U32], is_kept: np.ndarray
    ) -> None: ...

class Contexts:
    def __init__(
        self, dag: Digraph, plain: Digraph, is_kept: np.ndarray, calls: Crossings, returns: Crossings
    ) -> None: ...
    def begin(self, on: U64) -> None: ...
    def descend(self) -> bool: ...
