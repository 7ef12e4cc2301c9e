"""The three ways in which a stored file goes bad, each given a store's backend and a path in it; and a full disk."""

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
    from dyetrace.pipeline.store.backends import Folder

    real = Folder.write

    def write(folder, path, data):
        with folder.explained("write to"):
            if path.startswith("artifacts/") and not path.endswith("record.json") and should_fail(path):
                raise OSError(errno.ENOSPC, "No space left on device")
        real(folder, path, data)

    with patch.object(Folder, "write", write):
        yield
