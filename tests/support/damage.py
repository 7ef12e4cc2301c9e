"""The three ways in which a stored file goes bad, each given a store's backend and a path in it; and a full disk."""

import asyncio
import errno
from contextlib import contextmanager
from unittest.mock import patch


def flip_a_bit(backend, path):
    data = bytearray(backend.read(path))
    data[len(data) // 2] ^= 1
    backend.write(path, bytes(data))


def truncate(backend, path):
    data = backend.read(path)
    backend.write(path, data[: len(data) // 2])


def lose(backend, path):
    backend.delete([path])


DAMAGES = [flip_a_bit, truncate, lose]


@contextmanager
def failing_writes(should_fail):
    """Within this, the disk is full for each file of arrays for whose path `should_fail` is true."""
    from zarr.storage import LocalStore

    from dyetrace.pipeline.store.backends import Folder

    real, real_plain = LocalStore.set, Folder.write

    async def write(store, path, value):
        if await asyncio.to_thread(should_fail, path):
            await real(store, path, value[:5])
            raise OSError(errno.ENOSPC, "No space left on device")
        await real(store, path, value)

    def write_plain(folder, path, data):
        with folder.explained("write to"):
            if "/parts/" in path and should_fail(path):
                raise OSError(errno.ENOSPC, "No space left on device")
        real_plain(folder, path, data)

    with patch.object(LocalStore, "set", write), patch.object(Folder, "write", write_plain):
        yield
