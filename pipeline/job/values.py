"""The kinds of value that a job holds, and how each is checked."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence, Set, ValuesView
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, ByteSize, PlainValidator, ValidationInfo

from dyetrace.stages.model import Tag, did_you_mean

T = TypeVar("T")

MAX_NAME_BYTES = 200
SELECTOR_FORMS = 'a table file, "all", { tag = "NAME" } or a list of nodes'


def _job_folder(info: ValidationInfo) -> Path | None:
    """None for values that do not come from a job file."""
    return info.context


def _path(value: Any, info: ValidationInfo) -> Path:
    if not isinstance(value, str | os.PathLike) or not str(value) or b"\0" in _as_file_system_has_it(str(value)):
        raise ValueError(f"expected a path, not {value!r}")
    return (_job_folder(info) or Path()) / os.path.expanduser(value)  # noqa: PTH111 (Path's raises for "~typo")


def _path_or_url(value: Any, info: ValidationInfo) -> str:
    return value if isinstance(value, str) and "://" in value else str(_path(value, info))


def _grammar(value: Any, info: ValidationInfo) -> Path | str:
    return value if isinstance(value, str) and re.search("->|::=|\u2192", value) else _path(value, info)


def _table(value: Any, info: ValidationInfo) -> Any:
    if _job_folder(info) or isinstance(value, str | os.PathLike):
        return _path(value, info)
    from dyetrace.stages.tables import as_table

    return as_table(value)


def _edges(value: Any, info: ValidationInfo) -> Any:
    value = list(value) if isinstance(value, Iterator) else value
    if isinstance(value, list | tuple | Set) and value and all(isinstance(it, str | os.PathLike) for it in value):
        paths = sorted({_path(each, info) for each in value})
        return paths if len(paths) > 1 else paths[0]
    if _job_folder(info) or isinstance(value, str | os.PathLike):
        return _path(value, info)
    from dyetrace.stages.tables import as_edge_table

    return as_edge_table(value)


def _tables(value: Any, info: ValidationInfo) -> Any:
    if _job_folder(info) or not isinstance(value, Mapping):
        return _path(value, info)
    return {role: _table(table, info) for role, table in value.items()}


def _selector(value: Any, info: ValidationInfo) -> Any:
    if isinstance(value, Tag) or (isinstance(value, str) and value == "all"):
        return value
    if isinstance(value, Set):  # sorted, so that equal sets have equal keys
        return sorted(map(_node, value), key=repr)
    if isinstance(value, Mapping) and (_job_folder(info) or set(value) == {"tag"}):
        return _tag(value)
    if isinstance(value, Sequence | Iterator | ValuesView) and not isinstance(value, str):
        return [_node(each) for each in value]
    if hasattr(value, "to_pylist") and not hasattr(value, "schema"):  # a column of Arrow's
        return _selector(value.to_pylist(), info)
    if getattr(value, "ndim", 0) and hasattr(value, "tolist") and not getattr(value.dtype, "names", None):
        whole = getattr(value.dtype, "kind", "") == "f" and (abs(value) < 2**53).all() and (value % 1 == 0).all()
        return _selector((value.astype("int64") if whole else value).tolist(), info)
    if isinstance(value, int | float):
        raise ValueError(f"expected {SELECTOR_FORMS}, not {value!r}")
    return _table(value, info)


def _tag(value: Mapping[str, Any]) -> Tag:
    for key in value.keys() - {"tag"}:
        raise ValueError(f"unknown key {key!r}{did_you_mean(key, ['tag']) or f'; expected {SELECTOR_FORMS}'}")
    if not isinstance(value.get("tag"), str):
        raise ValueError('expected a tag\'s name in quotes, as in { tag = "input" }')
    return Tag(value["tag"])


def _node(value: Any) -> str | list[str]:
    if isinstance(value, str):
        return str(value)
    if hasattr(value, "as_py"):  # a cell of an Arrow column
        value = value.as_py()
    parts = value if isinstance(value, list | tuple) else [value]
    for part in parts:
        if isinstance(part, bool) or not (isinstance(part, str) or hasattr(part, "__index__")):
            raise ValueError(f'{value!r} is not a node: write a name, or ["proc", "block", "fact"]')
    return [str(part) for part in parts] if parts is value else str(value)


def _file_name(name: str) -> str:
    if not name.strip() or re.search(r"^\.|[/\\\x00-\x1f\x7f-\x9f]", name):
        raise ValueError(
            f"{name!r} cannot name a file or folder of results: "
            "it must not be blank, start with a dot, or hold a slash or a control character"
        )
    if len(_as_file_system_has_it(name)) > MAX_NAME_BYTES:
        raise ValueError(f"a name may have at most {MAX_NAME_BYTES} bytes")
    return name


def _as_file_system_has_it(name: str) -> bytes:
    try:
        return os.fsencode(name)
    except UnicodeEncodeError:
        raise ValueError(
            f"{name!r} cannot name a file in this locale; use a UTF-8 one, such as LC_ALL=C.UTF-8"
        ) from None


def _lower_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _size(value: Any) -> Any:
    """Left to itself, pydantic stops at the first odd character, and takes 1,5GB for one byte."""
    if not re.fullmatch(r"\d+(\.\d+)? *([kmgtp]i?b|[kmgtpb])?", str(value).strip(), re.IGNORECASE):
        raise ValueError(f"expected a size such as 500MB or 1.5GiB, not {value!r}")
    return value


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple | set | frozenset) else [value]


UserPath = Annotated[Path, PlainValidator(_path)]  # relative to the job file
PathOrUrl = Annotated[str, PlainValidator(_path_or_url)]
GrammarValue = Annotated[Path | str, PlainValidator(_grammar)]  # a file, or the rules themselves
TableValue = Annotated[Any, PlainValidator(_table)]  # a Path, or a pa.Table
EdgesValue = Annotated[Any, PlainValidator(_edges)]  # likewise, or a list of paths
TablesValue = Annotated[Any, PlainValidator(_tables)]  # a folder, or tables by role
SelectorValue = Annotated[Any, PlainValidator(_selector)]  # stages.model.Selector
FileName = Annotated[str, AfterValidator(_file_name)]
Choice = Annotated[T, BeforeValidator(_lower_case)]
Size = Annotated[ByteSize, BeforeValidator(_size)]
OneOrMore = Annotated[tuple[T, ...], BeforeValidator(_listed)]
