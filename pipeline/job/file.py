"""Reads a job file, and says where and how it is wrong."""

import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from dyetrace.stages.model import InputError, did_you_mean

from .schema import Job, JobFile, Misplaced, key_name
from .toml_lines import MAX_DEPTH, KeyPath, line_nested_too_deeply

Model = TypeVar("Model", bound=BaseModel)

EXPECTED = {"model_type": "a table of keys", "dict_type": "a table of keys", "string_type": "text in quotes"}


def load_job(path: Path) -> Job:
    file = JobFile(path, _read(path))
    job = validated(Job, {"name": path.stem} | parse_toml(file), file)
    job._file = file
    return job


def parse_toml(file: JobFile) -> dict[str, Any]:
    if line := line_nested_too_deeply(file.text):
        raise InputError(f"{file.path}:{line}: lists, tables and dotted keys may be nested at most {MAX_DEPTH} deep")
    try:
        return tomllib.loads(file.text)
    except ValueError as error:  # a number of thousands of digits is no TOMLDecodeError
        raise InputError(f"{file.path}: not valid TOML: {error}") from None


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; a job is a TOML file") from None
    except FileNotFoundError:
        others = [str(other) for other in path.parent.glob("*.toml")]
        raise InputError(f"{path}: no such file{did_you_mean(str(path), others)}") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; a job is a TOML file") from None


def validated(model: type[Model], values: Mapping[str, Any], file: JobFile | None = None) -> Model:
    """Raises InputError for the first fault. A mistyped key is reported before the key that it leaves missing."""
    try:
        return model.model_validate(values, context=file and file.path.parent)
    except ValidationError as error:
        fault = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    path, message = _worded(model, fault)
    raise InputError(f"{file.place(path)}: {message}" if file else message)


def _worded(model: type[BaseModel], fault: ErrorDetails) -> tuple[KeyPath, str]:
    path, kind, given = fault["loc"], fault["type"], fault["input"]
    if kind == "extra_forbidden":
        return path, _unknown_key(model, path)
    if kind == "missing":
        return path, f"{key_name(path)} is missing"
    if kind == "value_error":
        error = fault["ctx"]["error"]
        path, message = (*path, *(error.path if isinstance(error, Misplaced) else ())), str(error)
    elif kind == "literal_error":
        choices = fault["ctx"]["expected"]
        nearest = did_you_mean(str(given), choices.split("'")[1::2])
        message = f"expected {choices}, not {given!r}{nearest}"
    else:
        wanted = f"expected {EXPECTED[kind]}" if kind in EXPECTED else fault["msg"].replace("Input should", "should")
        message = f"{wanted}, not {given!r}"
    return path, f"{key_name(path)}: {message}" if path else message


def _unknown_key(model: type[BaseModel], path: KeyPath) -> str:
    *parents, key = (step for step in path if isinstance(step, str))
    sections = dict(sections_of(model))
    known = sections[tuple(parents)].model_fields
    homes = [_title(section) for section, keys in sections.items() if key in keys.model_fields]
    nearest = did_you_mean(key.lower(), known)
    hint = nearest or (f"; it belongs {' or '.join(homes)}" if homes else f"; the keys are {', '.join(known)}")
    return f"unknown key {key!r}{f' {_title(tuple(parents))}' if parents else ''}{hint}"


def _title(section: tuple[str, ...]) -> str:
    brackets = 1 if set(section[:1]).isdisjoint(("query", "rule", "function", "variable")) else 2
    return f"in {'[' * brackets}{'.'.join(section)}{']' * brackets}" if section else "at the top of the file"


def sections_of(annotation: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], type[BaseModel]]]:
    """A model and those inside it, each with the keys that lead to it."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield path, annotation
        for name, field in annotation.model_fields.items():
            yield from sections_of(field.annotation, (*path, name))
    for inner in get_args(annotation):
        yield from sections_of(inner, path)
