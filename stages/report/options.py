"""Everything about a query that shows in its result files."""

from dataclasses import dataclass, field
from typing import Literal

from dyetrace.stages.measures import Combine

from .outputs import OUTPUTS, Format, OutputName
from .triage import Grading, Level

GroupBy = Literal["pair", "sink"]

SUPERSET = (
    "a required grammar is not regular, so the pairs are a superset: one may have no path that all languages accept"
)
MIN_PATH_BYTES = 100_000_000
PATH_BYTES_PER_WITNESS = 4_000


@dataclass(frozen=True)
class Rollup:
    name: str
    by: str
    value: str
    combine: Combine


@dataclass(frozen=True)
class ReportOptions:
    query: str
    outputs: tuple[OutputName, ...] = ("counts",)
    format: Format = "csv"
    spreadsheet_safe: bool | None = None  # None marks only formulas as text
    rollups: tuple[Rollup, ...] = ()
    max_witnesses: int = 25_000
    message: str | None = None  # may hold {source}, {source_location}, {source_text}, and the same of the sink
    level: Level = "warning"
    levels: dict[str, Level] = field(default_factory=dict)  # by kind of input, where it is not `level`
    uncertain_level: Level | None = None  # the most for a pair that only uncertain paths join; see evidence.py
    group: GroupBy = "pair"
    min_level: Level = "note"
    description: str | None = None  # one line on what the query looks for
    help: str | None = None  # what to do about a finding
    cwe: int | None = None
    job_file: str = "job.toml"  # where SARIF puts a finding that has no location
    version: str = "0"  # dyetrace's release
    of_program: bool = False  # the graph is a front end's, whose columns count bytes
    warnings: tuple[str, ...] = ()  # the front end's
    incomplete: bool = False  # the front end left out files, so a finding that is missing may still be there
    marks: tuple[str, ...] = ()  # those of all baselines and rules, as Entry.saved; a page saves them again
    has_grammar: bool = False  # the graph has its own, so its edges have a label's number and an index
    is_exact: bool = True  # if not, the pairs are a superset
    triaged: bool = False  # its findings are made and counted even if no output shows them

    @property
    def grading(self) -> Grading:
        return Grading(self.level, self.levels)

    @property
    def max_path_bytes(self) -> int:
        """The limit on the paths in one file. The paths along a chain add up to the square of its length."""
        return max(MIN_PATH_BYTES, PATH_BYTES_PER_WITNESS * self.max_witnesses)

    @property
    def path_limit(self) -> str:
        """The reason to give in a notice that paths were cut."""
        return f"paths may take {self.max_path_bytes / 1e6:,.0f} MB of a file, and more with a higher max_witnesses"

    @property
    def needs_hits(self) -> bool:
        return self._needs("hits") or bool(self.rollups)

    @property
    def needs_pairs(self) -> bool:
        return self._needs("pairs") or (self.group == "sink" and self.needs_findings)

    @property
    def shows_findings(self) -> bool:
        return self._needs("findings")

    @property
    def needs_findings(self) -> bool:
        return self.triaged or self.shows_findings

    @property
    def needs_witnesses(self) -> bool:
        return self._needs("witnesses") or self.needs_findings

    def _needs(self, what: str) -> bool:
        return any(OUTPUTS[name].needs == what for name in self.outputs)
