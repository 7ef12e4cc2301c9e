"""How bad a finding is, by the kinds of input that reach its sink.

A source tagged `input:KIND` gives its pairs the query's level for that kind. A sink tagged `at-most:LEVEL` caps it.
So does the query's `uncertain_level`, where every path passes a node tagged `uncertain`.
"""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

Level = Literal["error", "warning", "note"]
LEVELS: tuple[Level, ...] = ("note", "warning", "error")

NO_KIND = ""  # of a source that has no `input:` tag
Inputs = Mapping[str, Level]  # the kinds of input of a finding, each with the cap of the sink that it reaches

# At one level, a kind is the worse the more people can supply it. Any other kind counts as the network does.
_EXPOSURE = {"command-line": 0, "environment": 0, "configuration": 0, "file": 1}
_FULL_EXPOSURE = 2


def input_tag(kind: str) -> str:
    return f"input:{kind}"


def cap_tag(level: Level) -> str:
    return f"at-most:{level}"


def at_least(level: Level, floor: Level) -> bool:
    return LEVELS.index(level) >= LEVELS.index(floor)


def worst(levels: Iterable[Level]) -> Level | None:
    return max(levels, key=LEVELS.index, default=None)


class Grading(NamedTuple):
    """A query's level, and its exceptions by kind of input."""

    default: Level
    by_kind: Mapping[str, Level]

    def severity(self, inputs: Inputs) -> tuple[int, int]:
        """The level, as an index into LEVELS, and the exposure of the worst of these inputs."""
        return max(
            (min(map(LEVELS.index, (self.by_kind.get(kind, self.default), cap))), _EXPOSURE.get(kind, _FULL_EXPOSURE))
            for kind, cap in inputs.items()
        )

    @property
    def highest(self) -> Level:
        return worst([self.default, *self.by_kind.values()]) or self.default
