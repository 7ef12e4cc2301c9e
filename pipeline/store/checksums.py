"""What zarr sees of an artifact's folder: every file that passes is checksummed.

Left to itself, zarr reads a missing chunk as zeros, which here would mean "unreachable".
"""

from typing import Any

from zarr.abc.buffer import Buffer, BufferPrototype
from zarr.abc.store import ByteRequest
from zarr.core.sync import sync
from zarr.storage import WrapperStore

from .backends import Backend
from .hashing import digest_bytes
from .manifest import GROUP, Manifest


class _ArtifactFolder(WrapperStore[Any]):
    get_sync = set_sync = None  # later releases of zarr would hand these straight to the wrapped store

    def __init__(self, backend: Backend, folder: str, read_only: bool) -> None:
        super().__init__(backend.zarr_store(read_only))
        self._backend, self._folder = backend, folder


class CheckedReads(_ArtifactFolder):
    def __init__(self, backend: Backend, folder: str, manifest: Manifest) -> None:
        super().__init__(backend, folder, read_only=True)
        self._manifest = manifest

    async def get(self, key: str, prototype: BufferPrototype, byte_range: ByteRequest | None = None) -> Buffer | None:
        with self._backend.explained("read"):
            found = await self._store.get(f"{self._folder}/{key}", prototype)
        self._manifest.checked(key, None if found is None else found.as_numpy_array().data)
        return found


class RecordedWrites(_ArtifactFolder):
    """Looks empty, so that zarr neither refuses nor deletes the files of another run that makes the same artifact.

    Metadata is held back until `write_metadata`, so that a reader never meets that of an array which is still growing.
    """

    def __init__(self, backend: Backend, folder: str) -> None:
        super().__init__(backend, folder, read_only=False)
        self.written: dict[str, tuple[int, str]] = {}  # bytes and digest, by path
        self._metadata: dict[str, Buffer] = {}

    async def get(self, key: str, prototype: BufferPrototype, byte_range: ByteRequest | None = None) -> None:
        return None

    async def set_if_not_exists(self, key: str, value: Buffer) -> None:
        """This is how zarr adds a group above a new array. Ours must come last, as it holds the manifest."""

    async def set(self, key: str, value: Buffer) -> None:
        if key.endswith(GROUP):
            self._metadata[key] = value
        else:
            await self._write(key, value)

    def write_metadata(self) -> None:
        async def write_all() -> None:
            while self._metadata:
                await self._write(*self._metadata.popitem())

        sync(write_all())

    async def _write(self, key: str, value: Buffer) -> None:
        self.written[key] = len(value), digest_bytes(value.as_numpy_array().data)
        with self._backend.explained("write to"):
            await self._store.set(f"{self._folder}/{key}", value)
