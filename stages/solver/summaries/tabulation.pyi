from dyetrace.kernels.common import U32

from ..digraph import Digraph
from .calls import CallIndex, Calls, Strata

class Tabulation:
    def __init__(
        self, level: Digraph, calls: Calls, strata: Strata, index: CallIndex, most_paths: int, most_summaries: int
    ) -> None: ...
    def run_task(self, first: int, stop: int, most_steps: int) -> tuple[int, int, U32]: ...
    def make_known(self, edges: U32) -> int: ...
