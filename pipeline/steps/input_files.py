"""Digests of users' tables for a stage's key, and warnings about them that can be stored without their paths."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from dyetrace.pipeline.store import digest, digest_file
from dyetrace.stages.model import InputError, did_you_mean


class InputFiles:
    """The files that one stage reads."""

    def __init__(self) -> None:
        self._stamps: dict[Path, tuple[int, int]] = {}

    def __iter__(self) -> Iterator[Path]:
        return iter(self._stamps)

    def digest(self, value: Any, where: Callable[[], str]) -> str:
        """The digest of a table, a list, a tag or a file. A file's suffix counts, since it says how it is read."""
        if not isinstance(value, Path):
            return digest(value)
        try:
            self._stamps[value] = _stamp(value)
            if value.is_file():
                return digest(_ending(value), digest_file(value))
            fault = f"a file is expected, not a {'folder' if value.is_dir() else 'pipe or device'}"
        except FileNotFoundError:
            fault = f"no such file{_nearest_file(value)}"
        except OSError as error:
            fault = str(error.strerror)
        raise InputError(f"{where()}: {value}: {fault}")

    def check_unchanged(self) -> None:
        """Call this after reading the files, or new content could be stored under the key of the old."""
        for path, stamp in self._stamps.items():
            if not path.exists() or _stamp(path) != stamp:
                raise InputError(f"{path} changed while the job was running; run it again")


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _ending(path: Path) -> list[str]:
    suffixes = [suffix.lower() for suffix in path.suffixes]
    return suffixes[-2:] if suffixes[-1:] == [".gz"] else suffixes[-1:]


def _nearest_file(path: Path) -> str:
    return did_you_mean(path.name, (other.name for other in path.parent.glob("*")))


def without_places(warnings: Iterable[str], places: Mapping[str, str]) -> list[str]:
    """Replaces each path by its role, since a job that finds these warnings in the store may have other paths."""
    roles = {place: role for role, place in places.items()}
    if not roles:
        return list(warnings)
    choices = "|".join(map(re.escape, sorted(roles, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![\w./-])(?:{choices})(?![\w/-]|\.\w)")
    return [pattern.sub(lambda match: f"\0{roles[match[0]]}\0", warning) for warning in warnings]


def with_places(warnings: Iterable[str], places: Mapping[str, str]) -> list[str]:
    return [re.sub("\0([^\0]*)\0", lambda match: places.get(match[1], match[1]), warning) for warning in warnings]


def shown_name(value: Any, otherwise: str) -> str:
    return value.name if isinstance(value, Path) else otherwise
