"""The list of stages, in the order in which they run. Each is defined by the file of its name in steps/.

The list holds names, because a job's `until` and `force` are checked against it, and the stages in turn read jobs.
"""

from typing import Literal, get_args

StageName = Literal[
    "extract", "ingest", "build", "measure", "require", "summarize", "schedule", "solve", "slice", "report"
]
STAGE_NAMES: tuple[StageName, ...] = get_args(StageName)


def comes_before(stage: StageName, other: StageName) -> bool:
    return STAGE_NAMES.index(stage) < STAGE_NAMES.index(other)
