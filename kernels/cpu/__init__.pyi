from .engine import CpuEngine, usable_cores
from .words import ONE, lowest_bit, popcount

__all__ = ["ONE", "CpuEngine", "lowest_bit", "popcount", "usable_cores"]
