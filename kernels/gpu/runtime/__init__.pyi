from .adapters import INSTALL_HINT, hardware_adapters, list_adapters
from .device import WORD, Buffer, Device, Kernel, Launch, device_errors, held_bytes

__all__ = [
    "INSTALL_HINT",
    "WORD",
    "Buffer",
    "Device",
    "Kernel",
    "Launch",
    "device_errors",
    "hardware_adapters",
    "held_bytes",
    "list_adapters",
]
