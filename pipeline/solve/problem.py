"""What the batches of one query share, and what each leaves in the store."""

from dataclasses import dataclass
from functools import cached_property

from dyetrace.kernels.common import U32
from dyetrace.pipeline.store import digest
from dyetrace.stages import measures as measuring
from dyetrace.stages.model import Seeds
from dyetrace.stages.solver import Answer, Schedule


@dataclass(frozen=True)
class Targets:
    sinks: U32 | None  # ascending; None for all
    measures: tuple["measuring.Measure", ...] = ()  # quoted, so that only a query with measures imports them


@dataclass(frozen=True)
class Problem:
    """A query without its sources."""

    schedule_key: str  # of an artifact of kind "schedule"
    targets: Targets
    hits: bool = False
    pairs: bool = False
    force: bool = False  # solve again what kept batches hold
    schedule: Schedule | None = None  # if it is in memory, which saves this process reading it
    version: int = 0  # of the solve stage

    @cached_property
    def key(self) -> str:
        """Leaves out `hits` and `pairs`: a batch that has them also serves a query that does not ask for them."""
        folds = [measure.fold for measure in self.targets.measures]
        return digest("solve", self.version, "batches", self.schedule_key, self.targets.sinks, folds)


@dataclass(frozen=True)
class Batch:
    """An artifact of kind "batch", under its problem's key. If it has pairs, they are one more array, `pairs`."""

    seeds: Seeds
    answer: Answer
