"""What a front end implements to turn programs in its language into a graph. Quick to import.

A front end computes no digest and opens no store. Wherever it names something for a key, a `Path` stands for that
file's content, also inside a list or tuple. Anything else stands for itself, and must not hold an absolute path.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from .numbered import NumberedGraph


@dataclass(frozen=True)
class Dependencies:
    """Everything that the graph depends on."""

    named: Mapping[str, Any]  # by a name that users know, so that `status` can say what changed
    other: Any = None


@dataclass(frozen=True)
class Extraction:
    graph: "NumberedGraph"
    notices: Sequence[str] = ()
    unmodelled: Sequence[str] = ()  # external functions that have no model
    unresolved: Sequence[str] = ()  # the places of indirect calls that have no known target


class FileCache(Protocol):
    """Keeps work on one file for later runs. Threads may share it."""

    def get(self, kind: str, key: Sequence[Any], make: Callable[[], bytes]) -> bytes:
        """The bytes kept for this key, or else those that `make` returns. `kind` is a lower-case word."""


class FrontEnd(Protocol):
    def dependencies(self) -> Dependencies:
        """Called on every run, so it should be quick and import little."""

    def extract(self, cache: FileCache) -> Extraction:
        """Called only if the store has no graph for these dependencies."""
