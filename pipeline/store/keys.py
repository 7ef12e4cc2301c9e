"""The stages, their versions, and how a stage's key is made: from content and parameters, never a time or a path."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Final, Literal, get_args

from .hashing import digest

Stage = Literal["extract", "ingest", "build", "summarize", "schedule", "solve", "report"]
STAGES: tuple[Stage, ...] = get_args(Stage)

# Raise a number whenever that stage would store other bytes for the same inputs. `select` resolves a query's names.
VERSIONS = {
    "bitcode": 2,
    "extract": 3,
    "ingest": 2,
    "select": 2,
    "build": 1,
    "summarize": 1,
    "schedule": 2,
    "solve": 1,
    "report": 1,
}

# Stands, in a dry run, for what only a stage that has not run can tell.
UNKNOWN: Final = "?"


@dataclass(frozen=True)
class Step:
    """One stage, for one query unless it serves them all."""

    stage: Stage
    query: str | None
    key: str
    causes: Mapping[str, Any]  # what users can change, by the name they know it under; compared to say why it runs

    @property
    def title(self) -> str:
        return self.stage if self.query is None else f"{self.stage} {self.query}"


def key_of(kind: str, *parts: Any) -> str:
    if any(isinstance(part, str) and part == UNKNOWN for part in parts):
        return UNKNOWN
    return digest(kind, VERSIONS[kind], *parts)


def comes_before(stage: Stage, other: Stage) -> bool:
    return STAGES.index(stage) < STAGES.index(other)
