"""A query's findings as plain data. Every file that shows findings is made from this, for one query or for several."""

import json
from dataclasses import dataclass
from typing import NamedTuple, Self

from dyetrace.stages.witness import Place, Step

from .options import ReportOptions
from .triage import Identity, Inputs, Level, Suppression


class Source(NamedTuple):
    name: str
    place: Place  # of its first seed
    kinds: list[str]  # of input


class Finding(NamedTuple):
    """A sink with one source that reaches it, or with all of them. The most convincing comes first."""

    message: str
    level: Level
    quote: str | None  # the sink's code, if its file can be read
    paths: list[list[int]]  # from the first few sources, as indices into Findings.steps
    sources: list[int]  # indices into Findings.sources; a long list is cut
    source_count: int
    inputs: Inputs  # of all its sources
    identity: Identity
    in_baseline: bool = False
    suppression: Suppression | None = None

    @property
    def path(self) -> list[int]:
        return self.paths[0]

    @property
    def state(self) -> str:
        return "suppressed" if self.suppression else "unchanged" if self.in_baseline else "new"


class Tally(NamedTuple):
    """What run.json says of a query's findings. Each is in one of the first four counts."""

    new: int
    unchanged: int
    suppressed: int
    hidden: int  # below min_level
    fixed: int
    worst_new: Level | None  # hidden ones too


@dataclass(frozen=True)
class Findings:
    options: ReportOptions
    findings: list[Finding]  # those that are shown
    sources: list[Source]
    steps: list[Step]  # the distinct steps of all paths; their files are relative to the source root
    procs: list[str | None]  # the procedure of each step
    tally: Tally
    has_baseline: bool
    ignored_at: list[tuple[str, int]] | None  # where comments suppressed findings; None if some were left out
    sink_files: list[str]  # those of all the query's sinks, as the locations name them
    scores: list[tuple[str, list[float | None]]]  # each numeric column of the counts, with its value for each source
    lines: dict[str, dict[str, str]]  # the source text near the steps, by file and line number
    outside: dict[str, str]  # the URI of each file that is not under the source root
    source_digests: dict[str, str]  # see source_text.source_digests
    notices: list[str]  # on findings that are left out

    def to_json(self) -> str:
        """Leaves out the options, which the job supplies."""
        steps = [[list(vars(step.place).values()), *list(vars(step).values())[1:]] for step in self.steps]
        sources = [[name, list(vars(place).values()), *rest] for name, place, *rest in self.sources]
        return compact(vars(self) | {"options": None, "steps": steps, "sources": sources})

    @classmethod
    def from_json(cls, text: str, options: ReportOptions) -> Self:
        fields = json.loads(text)
        fields["findings"] = [
            Finding._make([*rest, Identity(*identity), in_baseline, suppression and Suppression(*suppression)])
            for *rest, identity, in_baseline, suppression in fields["findings"]
        ]
        fields["sources"] = [Source(name, Place(*place), *rest) for name, place, *rest in fields["sources"]]
        fields["steps"] = [Step(Place(*place), *how) for place, *how in fields["steps"]]
        return cls(**fields | {"options": options, "tally": Tally(*fields["tally"])})


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False)
