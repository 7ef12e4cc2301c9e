"""Finds the adapters of this machine, best first."""

import os
import tempfile
from dataclasses import dataclass, field
from functools import cache
from typing import Any

INSTALL_HINT = "install a Vulkan driver: your GPU's, or for a software one `apt install mesa-vulkan-drivers`"
TYPE_ORDER = ["DiscreteGPU", "IntegratedGPU", "VirtualGPU", "Unknown", "CPU"]


@dataclass(frozen=True)
class Adapter:
    name: str
    backend: str
    type: str
    limits: dict[str, int]
    handle: Any = field(repr=False)

    @property
    def is_software(self) -> bool:
        return self.type == "CPU"


@cache
def list_adapters() -> tuple[Adapter, ...]:
    """Each GPU once. wgpu lists a card once a back end, so only the back end of the best adapter is kept."""
    os.environ.setdefault("XDG_RUNTIME_DIR", tempfile.gettempdir())  # or Mesa prints errors
    import wgpu

    found = [
        Adapter(each.info["device"], each.info["backend_type"], each.info["adapter_type"], dict(each.limits), each)
        for each in wgpu.gpu.enumerate_adapters_sync()
    ]
    found.sort(key=lambda each: (TYPE_ORDER.index(each.type), each.backend == "OpenGL"))
    return tuple(each for each in found if each.backend == found[0].backend)


def hardware_adapters() -> tuple[Adapter, ...]:
    return tuple(each for each in list_adapters() if not each.is_software)
