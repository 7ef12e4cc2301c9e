"""What a front end implements to turn programs in its language into a graph. Quick to import.

A front end computes no digest and opens no store. Wherever it names something for a key, a `Path` stands for that
file's content, also inside a list or tuple. Anything else stands for itself, and must not hold an absolute path.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

if TYPE_CHECKING:
    from .numbered import NumberedGraph


@dataclass(frozen=True)
class Dependencies:
    """Everything that the graph depends on."""

    named: Mapping[str, Any]  # by a name that users know, so that `status` can say what changed
    other: Any = None
    remarks: Sequence[str] = ()  # on how the input was taken; they are shown before any long work


@dataclass(frozen=True)
class Extraction:
    graph: "NumberedGraph"
    notices: Sequence[str] = ()
    unmodelled: Sequence[str] = ()  # external functions that have no model
    unresolved: Sequence[str] = ()  # the places of indirect calls that have no known target
    left_out: Sequence[tuple[str, str]] = ()  # the files that the graph lacks, each with its error
    programs: Sequence[str] = ()  # if the files make several


class Kept(NamedTuple):
    kind: str
    name: str
    content: bytes


@dataclass(frozen=True)
class Part:
    """A part of the graph that can be made apart from the others, and on another machine."""

    files: Sequence[Kept]
    key: Sequence[Any]  # what else it depends on
    make: Callable[[list[bytes]], Extraction]  # from the content of those files; it can be pickled


class FileCache(Protocol):
    """Keeps work on one file, or on one part, for later runs."""

    def get(self, kind: str, key: Sequence[Any], make: Callable[[], bytes]) -> Kept:
        """The bytes kept for this key, or else those that `make` returns. Threads may call it at once."""

    def parts(self, parts: Sequence[Part]) -> list[Extraction]:
        """Makes those that are not kept, side by side if there are workers."""


class FrontEnd(Protocol):
    def dependencies(self) -> Dependencies:
        """Called on every run, so it should be quick and import little."""

    def extract(self, cache: FileCache) -> Extraction:
        """Called only if the store has no graph for these dependencies."""
