"""Takes a stage's result apart into named arrays and a JSON layout, and puts it together again.

A layout is a JSON scalar, or an object with one key that says what stands there. It names no class and holds no
pickle: the reader says which dataclass it expects, and type hints lead from there.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping
from functools import cache
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Any, Union, get_args, get_origin, get_type_hints

if TYPE_CHECKING:
    import numpy as np

Layout = Any
SaveArray = Callable[[str, "np.ndarray"], None]
LoadArray = Callable[[str], "np.ndarray"]


def as_bytes(array: np.ndarray) -> memoryview:
    """The array's own memory if it is contiguous, and else a copy."""
    return array.ravel().view("u1").data


def pack(value: Any, save: SaveArray, name: str = "") -> Layout:
    """Arrays are named by the fields that lead to them, such as `intra.src`."""

    def part(label: object, inner: Any) -> Layout:
        return pack(inner, save, f"{name}.{label}" if name else str(label))

    if value is None or isinstance(value, str | int | float):
        return value
    if dataclasses.is_dataclass(value):
        return {"fields": {name: part(name, inner) for name, inner in stored_fields(value).items()}}
    if isinstance(value, tuple | list):
        return {"items": [part(index, item) for index, item in enumerate(value)]}
    if isinstance(value, Mapping):
        return {"entries": [[key, part(index, item)] for index, (key, item) in enumerate(value.items())]}
    return _pack_columnar(value, save, name or "value")


def stored_fields(value: Any) -> dict[str, Any]:
    """A field that is marked optional is left out while it is None, so adding one to a class changes no digest."""
    pairs = ((each, getattr(value, each.name)) for each in dataclasses.fields(value))
    return {each.name: inner for each, inner in pairs if inner is not None or not each.metadata.get("optional")}


def _pack_columnar(value: Any, save: SaveArray, name: str) -> Layout:
    import numpy as np

    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray) and value.ndim and value.dtype.kind in "biuf" and value.dtype.isnative:
        save(name, value)
        return {"array": name}

    import pyarrow as pa

    if not isinstance(value, pa.Table | pa.Array | pa.ChunkedArray):
        raise TypeError(f"the store cannot hold {name}, a {type(value).__name__}")
    is_table = isinstance(value, pa.Table)
    table = value.replace_schema_metadata() if is_table else pa.table({"column": value})
    stream = pa.BufferOutputStream()
    with pa.ipc.new_stream(stream, table.schema) as writer:
        writer.write_table(table.combine_chunks())
    save(name, np.frombuffer(stream.getvalue(), np.uint8))
    return {"table" if is_table else "column": name}


def unpack(layout: Layout, hint: Any, load: LoadArray) -> Any:
    """A dataclass may have fewer fields than were stored; the others are not read."""
    if not isinstance(layout, dict):
        return layout
    ((form, content),) = layout.items()
    hint = _without_none(hint)
    arguments = get_args(hint)
    if form == "array":
        return load(content)
    if form == "fields":
        hints = _field_hints(hint)
        return hint(**{name: unpack(content[name], hints[name], load) for name in hints if name in content})
    if form == "entries":
        return {key: unpack(item, arguments[1] if arguments else Any, load) for key, item in content}
    if form == "items":
        fixed = get_origin(hint) is tuple and arguments[-1] is not Ellipsis
        item_hints = arguments if fixed else (arguments[:1] or (Any,)) * len(content)
        items = [unpack(item, item_hint, load) for item, item_hint in zip(content, item_hints, strict=True)]
        return tuple(items) if (get_origin(hint) or hint) is tuple else items
    return _unpack_arrow(form, load(content))


def _unpack_arrow(form: str, stream: np.ndarray) -> Any:
    import pyarrow as pa

    table = pa.ipc.open_stream(pa.py_buffer(stream)).read_all()
    if form == "table":
        return table
    column = table.column(0)
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _without_none(hint: Any) -> Any:
    if get_origin(hint) in (Union, UnionType):
        return next(each for each in get_args(hint) if each is not NoneType)
    return hint


@cache
def _field_hints(cls: Any) -> dict[str, Any]:
    hints = get_type_hints(cls)
    return {each.name: hints[each.name] for each in dataclasses.fields(cls) if each.init}
