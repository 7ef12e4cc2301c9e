"""Keys of artifacts. A key is a digest of content and parameters, and never of a time or a path."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Final, TypeVar

from dyetrace.pipeline.stage_names import StageName
from dyetrace.pipeline.store import digest

F = TypeVar("F")
T = TypeVar("T")

# In a dry run, this stands for whatever only a stage that has not run could tell.
UNKNOWN: Final = "?"


@dataclass(frozen=True)
class Key:
    digest: str
    causes: Mapping[str, Any]  # what users can change, by the name they know; compared, to say why a stage runs
    given: bool = False  # the job names this artifact itself, so it is taken as it is and never made


@dataclass(frozen=True)
class Step:
    """One stage of one job, as it is shown to users. A stage that all queries share has no query."""

    stage: StageName
    query: str | None
    key: str
    causes: Mapping[str, Any]
    unchanged: str  # the reason to give for skipping it

    @property
    def title(self) -> str:
        return self.stage if self.query is None else f"{self.stage} {self.query}"


def key_of(kind: str, version: int, *parts: Any) -> str:
    if any(isinstance(part, str) and part == UNKNOWN for part in parts):
        return UNKNOWN
    return digest(kind, version, *parts)


def read_facts(record: type[F], stored: Mapping[str, Any]) -> F:
    """Another release may have stored more facts than the record has, or lacked those that have defaults."""
    return record(**{name: stored[name] for name in _names(record) if name in stored})


def unknown_facts(record: type[F]) -> F:
    return record(**dict.fromkeys(_names(record), UNKNOWN))


def _names(record: Any) -> list[str]:
    return [field.name for field in fields(record)]


def known(messages: list[T]) -> list[T]:
    """A fact that lists messages, or none of them if a dry run does not know it."""
    return [] if messages == UNKNOWN else messages
