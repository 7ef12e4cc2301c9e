import numpy as np

from dyetrace.kernels.common import I64
from dyetrace.stages.extract.ir import Records

from .local import LocalFlows

EFFECT: np.dtype

def connect_versions(
    flows: LocalFlows, effects: Records, ptr: I64, entries: I64, first_node: int
) -> tuple[I64, np.ndarray]: ...
