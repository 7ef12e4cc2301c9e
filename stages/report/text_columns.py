"""Building a text file a column at a time, with no Python loop over its rows."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

TEXT = pa.large_string()


def joined(*pieces: pa.Array | str, between: str = "") -> pa.Array:
    """Row by row; a `str` stands for the same text in every row."""
    typed = (pa.scalar(piece, TEXT) if isinstance(piece, str) else piece.cast(TEXT) for piece in (*pieces, between))
    return pc.binary_join_element_wise(*typed)


def bytes_of(lines: pa.Array) -> pa.Buffer:
    """The rows of a result of `joined`, end to end."""
    if not len(lines):
        return pa.py_buffer(b"")
    _, offsets, data = lines.buffers()
    ends = np.frombuffer(offsets, np.int64)
    return data[ends[lines.offset] : ends[lines.offset + len(lines)]]
