"""The one interface of the engines, and the choice between them."""

from collections.abc import Sequence
from typing import Literal, Protocol

from .common import U32, Graph, Rules
from .plan import Plan, Request, RowVisitor, Totals

EngineChoice = Literal["auto", "gpu", "cpu"]


class Sweep(Protocol):
    """A plan that is resident on an engine."""

    def run(self, request: Request) -> Totals: ...

    def visit_rows(self, rows: U32, visit: RowVisitor) -> None:
        """Run the plan, and show these rows of each slice to the host. A slice may be shown twice."""


class Engine(Protocol):
    """Several threads may use it at once. Sweeps that can fill the device take turns."""

    @property
    def name(self) -> str:
        """With `device`, what did this thread's latest piece of work."""

    @property
    def device(self) -> str: ...

    def build(self, rules: Rules) -> Graph: ...

    def load(self, plan: Plan) -> Sweep: ...

    def shares(self, lanes: int) -> Sequence["Engine"]:
        """Engines that each plan and run a share of a batch of this size, side by side."""

    def take_warnings(self) -> list[str]:
        """What went wrong since the last call, and was worked around."""


def open_engine(
    name: EngineChoice, *, threads: int | None = None, gpu_index: int = 0, memory: int | None = None
) -> Engine:
    """`memory` bounds the bytes of the bit matrix."""
    # Each engine's libraries are slow to import, and a job may need only one.
    if name == "gpu":
        from .gpu import GpuEngine
        from .gpu.runtime import Device

        return GpuEngine(Device.open(gpu_index), memory)
    from .auto import AutoEngine
    from .cpu import CpuEngine

    cpu = CpuEngine(threads, memory)
    return cpu if name == "cpu" else AutoEngine(cpu, gpu_index, memory)
