"""A query's findings as plain data. Every file that shows findings is made from this, for one query or for several."""

import json
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import xxhash

from dyetrace.stages.witness import Place, Step

from .options import ReportOptions
from .triage import LEVELS, Identity, Inputs, Level, Suppression


class Source(NamedTuple):
    name: str
    place: Place  # of its first seed
    kinds: list[str]  # of input
    input: str | None  # such as `argv` or `recv()`


class Cause(NamedTuple):
    """What findings share if one check would end them all: see program/causes.py."""

    id: str
    name: str  # of the field or variable
    place: Place  # for that check


class Finding(NamedTuple):
    """A sink with one source that reaches it, or with all of them. The most convincing comes first."""

    message: str
    level: Level
    full_level: Level  # as if no path were uncertain. The gate goes by it
    quote: str | None  # the sink's code, if its file can be read
    paths: list[list[int]]  # from the first few sources, as indices into Findings.steps
    sources: list[int]  # indices into Findings.sources; a long list is cut
    source_count: int
    inputs: Inputs  # of all its sources
    assumes: list[str]  # what its first path takes for granted
    cause: Cause | None
    call: Place | None  # its handing call
    identity: Identity
    inner_calls: list[str]  # the names of those between that call and the sink
    sink_identity: Identity | None  # of its sink alone, if that is another
    in_baseline: bool
    suppression: Suppression | None
    decided_at: int  # when its mark was made or taken back, as Decision.time
    marks: list[str]  # the keys of the baselines' marks that are about it

    @property
    def path(self) -> list[int]:
        return self.paths[0]

    @property
    def state(self) -> str:
        return "suppressed" if self.suppression else "unchanged" if self.in_baseline else "new"

    @property
    def urgency(self) -> tuple[bool, bool, int]:
        """The least comes first: sure errors and warnings, then the other ones, then notes."""
        return self.level == "note", bool(self.assumes), -LEVELS.index(self.level)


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
    last_lines: list[int | None]  # of each step whose code spans several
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
        return compact(vars(self) | {"options": None})

    @classmethod
    def from_json(cls, text: str, options: ReportOptions) -> Self:
        fields = json.loads(text)
        fields["findings"] = [_restored(Finding._make(each)) for each in fields["findings"]]
        fields["sources"] = [Source(name, Place(*place), *rest) for name, place, *rest in fields["sources"]]
        fields["steps"] = [Step(Place(*place), *how) for place, *how in fields["steps"]]
        return cls(**fields | {"options": options, "tally": Tally(*fields["tally"])})


def _restored(listed: Any) -> Finding:
    """From a finding whose records are still lists."""
    return listed._replace(
        cause=listed.cause and Cause(listed.cause[0], listed.cause[1], Place(*listed.cause[2])),
        call=listed.call and Place(*listed.call),
        identity=Identity(*listed.identity),
        sink_identity=listed.sink_identity and Identity(*listed.sink_identity),
        suppression=listed.suppression and Suppression(*listed.suppression),
    )


def mark_key(saved: str) -> str:
    return xxhash.xxh3_64_hexdigest(saved.encode())


def compact(value: object) -> str:
    """A record becomes the list of its fields."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False, default=lambda it: list(vars(it).values()))
