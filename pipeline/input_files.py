"""What a stage's key holds of users' tables, and how its warnings are kept free of their paths."""

import re
import stat
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ..stages.errors import InputError, did_you_mean
from .store.hashing import digest, digest_file


class InputFiles:
    """The files that one job reads, each hashed once."""

    def __init__(self) -> None:
        self._seen: dict[Path, tuple[str, tuple[int, int]]] = {}

    def __iter__(self) -> Iterator[Path]:
        return iter(self._seen)

    def digest(self, value: Any) -> str:
        """Of a file, with the ending that says how it is read; or of a table, a list or a tag."""
        if not isinstance(value, Path):
            return digest(value)
        if value not in self._seen:
            try:
                stamp = _stamp(value)
                self._seen[value] = digest(_ending(value), digest_file(value)), stamp
            except FileNotFoundError:
                raise InputError(f"{value}: no such file{_nearest_file(value)}") from None
            except OSError as error:
                raise InputError(f"{value}: {error.strerror}") from None
        return self._seen[value][0]

    def check_unchanged(self, values: Iterable[Any]) -> None:
        """Call after reading them, or one content could be stored under the key of another."""
        for path in values:
            if isinstance(path, Path) and (not path.exists() or _stamp(path) != self._seen[path][1]):
                raise InputError(f"{path} changed while the job was running; run it again")


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"{path} is a {'folder' if path.is_dir() else 'device or pipe'}, and a file is expected")
    return status.st_size, status.st_ctime_ns


def _ending(path: Path) -> list[str]:
    suffixes = [suffix.lower() for suffix in path.suffixes]
    return suffixes[-2:] if suffixes[-1:] == [".gz"] else suffixes[-1:]


def _nearest_file(path: Path) -> str:
    return did_you_mean(path.name, (other.name for other in path.parent.glob("*")))


def without_places(warnings: Iterable[str], places: Mapping[str, str]) -> list[str]:
    """Each place gives way to its role, since the job that meets these warnings in the store may have other paths."""
    roles = {place: role for role, place in places.items()}
    if not roles:
        return list(warnings)
    choices = "|".join(map(re.escape, sorted(roles, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![\w./-])(?:{choices})(?![\w/-]|\.\w)")
    return [pattern.sub(lambda match: f"\0{roles[match[0]]}\0", warning) for warning in warnings]


def with_places(warnings: Iterable[str], places: Mapping[str, str]) -> list[str]:
    return [re.sub("\0([^\0]*)\0", lambda match: places.get(match[1], match[1]), warning) for warning in warnings]
