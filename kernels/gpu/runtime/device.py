"""A wgpu device, reduced to what the kernels need: buffers, pipelines, launches and reads."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from dyetrace.kernels.common import DeviceError, DeviceMemoryError, usable_cores

from .adapters import INSTALL_HINT, Adapter, hardware_adapters, list_adapters
from .shaders import fold_dispatch, shader_source, workgroup_size

Buffer = Any  # wgpu.GPUBuffer; wgpu is slow to import, so only a Device does
WORD = 4
STAGING_BYTES = 32 << 20
COPY_BYTES = 2 << 20  # a thread's share of a large read


def held_bytes(nbytes: int) -> int:
    """What a buffer takes on a device: whole words, and one even when it is empty."""
    return max(WORD, -(-nbytes // WORD) * WORD)


@contextmanager
def device_errors(adapter: Adapter) -> Iterator[None]:
    """Turns wgpu's exceptions into ours. It raises RuntimeError where it cannot open a device or map a buffer."""
    import wgpu

    try:
        yield
    except (wgpu.GPUError, RuntimeError) as error:
        cause = str(error).strip().rpartition("\n")[2].strip().rstrip(".")
        # wgpu reports a lost device, and often a full one, as a validation error. Only the text tells them apart.
        if isinstance(error, MemoryError) or "memory" in cause.lower():
            raise DeviceMemoryError(f"{adapter.name} has no room left ({cause})") from error
        raise DeviceError(f"{adapter.name} failed ({cause})") from error


@dataclass(frozen=True)
class Launch:
    pipeline: Any
    bindings: Any
    grid: tuple[int, int]


@dataclass(frozen=True)
class Kernel:
    device: Any
    pipeline: Any
    workgroup_size: int

    def over_groups(self, workgroups: int, buffers: Sequence[Buffer]) -> Launch:
        """Buffer i goes to binding i of group 0; None skips a binding that this entry point does not use."""
        entries = [
            {"binding": index, "resource": {"buffer": buffer, "offset": 0, "size": buffer.size}}
            for index, buffer in enumerate(buffers)
            if buffer is not None
        ]
        bindings = self.device.create_bind_group(layout=self.pipeline.get_bind_group_layout(0), entries=entries)
        return Launch(self.pipeline, bindings, fold_dispatch(workgroups))

    def over_items(self, items: int, buffers: Sequence[Buffer]) -> Launch:
        """One invocation an item."""
        return self.over_groups(-(-items // self.workgroup_size), buffers)


class Device:
    def __init__(self, adapter: Adapter, limits: Mapping[str, int] | None = None) -> None:
        """Takes all that the adapter offers, except where `limits` asks for less."""
        self.adapter = adapter
        self.limits = {**adapter.limits, **(limits or {})}
        with device_errors(adapter):
            self._device = adapter.handle.request_device_sync(required_limits=self.limits)
        self._kernels: dict[object, Kernel] = {}

    @classmethod
    def open(cls, index: int = 0, limits: Mapping[str, int] | None = None) -> "Device":
        """The hardware GPU of this index, counted round and round; a software adapter where there is none."""
        adapters = hardware_adapters() or list_adapters()
        if not adapters:
            raise DeviceError(f"wgpu finds no adapter. Use --engine cpu, or {INSTALL_HINT}")
        return cls(adapters[index % len(adapters)], limits)

    @property
    def max_binding(self) -> int:
        """The most bytes that a kernel can see of one buffer."""
        return min(self.limits["max-storage-buffer-binding-size"], self.limits["max-buffer-size"], 2**31) // 16 * 16

    def zeros(self, nbytes: int) -> Buffer:
        import wgpu

        size = held_bytes(nbytes)
        if size > self.max_binding:
            raise DeviceMemoryError(f"{size:,} bytes do not fit a binding of {self.max_binding:,}")
        usage = wgpu.BufferUsage.STORAGE | wgpu.BufferUsage.COPY_SRC | wgpu.BufferUsage.COPY_DST
        try:
            return self._device.create_buffer(size=size, usage=usage)
        except (wgpu.GPUValidationError, wgpu.GPUOutOfMemoryError) as error:
            if "lost" in str(error):
                raise
            raise DeviceMemoryError(f"{self.adapter.name} has no room for {size:,} more bytes") from error

    def upload(self, array: np.ndarray) -> Buffer:
        data = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
        buffer = self.zeros(len(data))
        if len(data):
            padded = np.pad(data, (0, buffer.size - len(data))) if len(data) % WORD else data
            self._device.queue.write_buffer(buffer, 0, padded)
        return buffer

    def upload_in_parts(self, array: np.ndarray) -> list[tuple[Buffer, int]]:
        """Buffers of whole rows that each fit a binding, with their numbers of rows."""
        most = self.max_binding // (array.itemsize * array.shape[1])
        parts = [array[start : start + most] for start in range(0, len(array), most)]
        return [(self.upload(part), len(part)) for part in parts]

    def words(self, *values: int) -> Buffer:
        """A kernel's parameters: a read-only storage struct of u32."""
        return self.upload(np.array(values, np.uint32))

    def read(self, buffer: Buffer, dtype: DTypeLike, count: int) -> np.ndarray:
        """The first `count` values, once all launches so far have finished."""
        nbytes = held_bytes(count * np.dtype(dtype).itemsize)
        return np.frombuffer(self._device.queue.read_buffer(buffer, 0, nbytes), dtype, count)

    def read_into(self, out: np.ndarray, buffer: Buffer, offset: int = 0) -> None:
        """Fill a contiguous array from this byte offset on. For large reads it is several times faster than `read`.

        Mapping host memory is slow, so one staging buffer is used over and over. What is left is the first touch
        of the array's pages, which threads share.
        """
        target = out.reshape(-1).view(np.uint8)
        for start in range(0, len(target), self._staging.size):
            part = target[start : start + self._staging.size]
            encoder = self._device.create_command_encoder()
            encoder.copy_buffer_to_buffer(buffer, offset + start, self._staging, 0, held_bytes(len(part)))
            self._device.queue.submit([encoder.finish()])
            self._staging.map_sync("READ")
            try:
                mapped = np.frombuffer(self._staging.read_mapped(copy=False), np.uint8, len(part))
                cuts = range(COPY_BYTES, len(part), COPY_BYTES)
                list(self._copiers.map(np.copyto, np.split(part, cuts), np.split(mapped, cuts)))
                del mapped  # a view of it would keep the buffer mapped
            finally:
                self._staging.unmap()

    @cached_property
    def _copiers(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(usable_cores())

    @cached_property
    def _staging(self) -> Buffer:
        return self._device.create_buffer(size=min(STAGING_BYTES, self.max_binding), usage="COPY_DST|MAP_READ")

    def kernel(self, name: str, entry: str = "main", prelude: str = "", **constants: int) -> Kernel:
        key = (name, entry, prelude, *sorted(constants.items()))
        if key not in self._kernels:
            source = shader_source(name, constants, prelude)
            module = self._device.create_shader_module(code=source)
            pipeline = self._device.create_compute_pipeline(
                layout="auto", compute={"module": module, "entry_point": entry}
            )
            self._kernels[key] = Kernel(self._device, pipeline, workgroup_size(source, entry))
        return self._kernels[key]

    def run(self, launches: Iterable[Launch]) -> None:
        """Submit one pass. Launches that share a written buffer run in order, and the others side by side."""
        encoder = self._device.create_command_encoder()
        compute = encoder.begin_compute_pass()
        for launch in launches:
            compute.set_pipeline(launch.pipeline)
            compute.set_bind_group(0, launch.bindings)
            compute.dispatch_workgroups(*launch.grid)
        compute.end()
        self._device.queue.submit([encoder.finish()])
