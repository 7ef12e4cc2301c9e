from .engine import GpuEngine

__all__ = ["GpuEngine"]
