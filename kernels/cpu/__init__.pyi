from .engine import CpuEngine
from .words import ONE, lowest_bit, popcount

__all__ = ["ONE", "CpuEngine", "lowest_bit", "popcount"]
