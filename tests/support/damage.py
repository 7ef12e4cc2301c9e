"""The three ways in which a stored file goes bad. Each takes a store's backend and a path in it."""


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
