"""Failures of an engine. None of them is the input's fault."""

USE_CPU = "; use --engine cpu"  # ends the message of a failed device, unless `auto` has done so already


class DeviceError(Exception):
    """There is no device, or it did not do what it was asked."""


class DeviceMemoryError(DeviceError):
    """The work does not fit in the engine's memory. A smaller batch may."""
