"""A query's findings as plain data. Every file that shows findings is made from this, for one query or for several."""

import json
from dataclasses import dataclass
from typing import NamedTuple, Self

from dyetrace.stages.witness import Place, Step

from .options import ReportOptions


class Finding(NamedTuple):
    """A source that reaches a sink, with its witness."""

    source: str
    message: str
    path: list[int]  # indices into Findings.steps


class Totals(NamedTuple):
    sources: int
    sinks: int
    pairs: int


@dataclass(frozen=True)
class Findings:
    options: ReportOptions
    findings: list[Finding]
    steps: list[Step]  # the distinct steps of all paths; their files are relative to the source root
    procs: list[str | None]  # the procedure of each step
    totals: Totals
    scores: list[tuple[str, list[float | None]]]  # each numeric column of the counts, with its value for each finding
    lines: dict[str, dict[str, str]]  # the source text near the steps, by file and line number
    source_digests: dict[str, str]  # see source_text.source_digests
    notices: list[str]  # on pairs that have no witness, and so no finding

    def to_json(self) -> str:
        """Leaves out the options, which the job supplies."""
        steps = [[list(vars(step.place).values()), *list(vars(step).values())[1:]] for step in self.steps]
        return compact(vars(self) | {"options": None, "steps": steps})

    @classmethod
    def from_json(cls, text: str, options: ReportOptions) -> Self:
        fields = json.loads(text)
        fields["findings"] = [Finding(*finding) for finding in fields["findings"]]
        fields["steps"] = [Step(Place(*place), *how) for place, *how in fields["steps"]]
        return cls(**fields | {"options": options, "totals": Totals(*fields["totals"])})


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False)
