"""A job: one graph, its queries, and how to run them. The fields are the keys of a job file."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, field_validator, model_validator

from dyetrace.pipeline.results_folder import JOB_FILES
from dyetrace.pipeline.solve.executors import STALL_SECONDS
from dyetrace.pipeline.stage_names import StageName
from dyetrace.stages.measures import Combine, Reduce, column_names
from dyetrace.stages.model import Missing, ReadOptions
from dyetrace.stages.report import FINDINGS_OUTPUTS, Format, GroupBy, Level, OutputName, ReportOptions

from .toml_lines import KeyLines, KeyPath
from .values import (
    Choice,
    EdgesValue,
    FileName,
    GrammarValue,
    OneOrMore,
    PathOrUrl,
    SelectorValue,
    Size,
    TablesValue,
    TableValue,
    UserPath,
)

GRAPH_KINDS = ("edges", "tables", "program", "stored")
GOES_WITH = {
    "shape": ("tables",),
    "labels": ("edges",),
    "grammar": ("edges", "stored"),
    "tags": ("edges", "tables"),
    "locations": ("edges", "tables"),
    "include": ("program",),
    "define": ("program",),
    "rules": ("program",),
    "entry": ("program",),
    "keep_going": ("program",),
}
NODE_SUFFIXES = ("", "_proc", "_block", "_fact")  # of the columns that name a node

Count = Annotated[int, Field(ge=0, strict=True)]
Positive = Annotated[int, Field(ge=1, strict=True)]


class Misplaced(ValueError):
    """A fault found by checking a whole section, with the key to report it at."""

    def __init__(self, path: KeyPath, message: str) -> None:
        super().__init__(message)
        self.path = path


@dataclass(frozen=True)
class JobFile:
    path: Path
    text: str

    @cached_property
    def _lines(self) -> KeyLines:
        return KeyLines(self.text)

    def place(self, key: KeyPath) -> str:
        line = self._lines.line_of(key)
        return f"{self.path}:{line}" if line else str(self.path)


def key_name(path: KeyPath) -> str:
    return ".".join(step for step in path if isinstance(step, str))


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Shape(Section):
    procs: Positive
    blocks: Positive
    facts: Positive


class Graph(Section):
    """Where the graph comes from: one of `edges`, `tables`, `program` and `stored`."""

    edges: EdgesValue | None = None
    tables: TablesValue | None = None
    program: OneOrMore[UserPath] | None = Field(default=None, min_length=1)
    stored: str | None = None
    shape: Shape | None = None
    explode: Choice[Literal["all", "reached"]] = "all"
    tags: TableValue | None = None
    locations: TableValue | None = None
    header: bool | None = None
    columns: dict[str, str] = {}
    labels: dict[Literal["call", "return", "plain"], OneOrMore[str]] = {}
    grammar: GrammarValue | None = None
    include: OneOrMore[UserPath] = ()
    define: OneOrMore[str] = ()
    rules: OneOrMore[UserPath] = ()
    entry: OneOrMore[str] = ()
    keep_going: bool | None = None
    source_root: UserPath | None = None

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        kinds = [kind for kind in GRAPH_KINDS if getattr(self, kind) is not None]
        if len(kinds) != 1:
            raise ValueError(f"give one of {', '.join(GRAPH_KINDS)}" + f", not {' and '.join(kinds)}" * bool(kinds))
        for key, wanted in GOES_WITH.items():
            value = getattr(self, key)
            if kinds[0] not in wanted and (value if isinstance(value, tuple | dict) else value is not None):
                raise Misplaced([key], f"goes with {' or '.join(wanted)}, not with {kinds[0]}")
        if self.explode == "reached" and kinds[0] != "tables":
            raise Misplaced(["explode"], f"goes with tables, not with {kinds[0]}")
        if self.grammar and self.labels:
            raise Misplaced(["labels"], "with a grammar, no label is a call or a return, so leave this key out")
        return self


class Measure(Section):
    """One more column of the counts: `value`, reduced over the sinks that each source reaches."""

    name: str = Field(min_length=1)
    value: str = Field(coerce_numbers_to_str=True)
    reduce: Choice[Reduce] = "sum"

    @property
    def columns(self) -> tuple[str, ...]:
        if self.reduce in ("argmax", "argmin"):
            return tuple(self.name + suffix for suffix in NODE_SUFFIXES)
        return column_names(self.name, self.reduce)


class Rollup(Section):
    """One more table: `value`, combined over the sinks that share a value of the column `by`."""

    name: FileName
    by: str
    value: str = Field(default="hits", coerce_numbers_to_str=True)
    combine: Choice[Combine] = "add"


class Query(Section):
    """Which of the sinks each source reaches, and what to write about it."""

    name: FileName = "query"
    sources: SelectorValue
    sinks: SelectorValue = "all"
    barriers: SelectorValue | None = None
    ignore: OneOrMore[str] = ()
    paths: Choice[Literal["matched", "descending", "realizable", "any"]] = "realizable"
    start: str | None = None
    require: OneOrMore[GrammarValue] = ()
    direction: Choice[Literal["forward", "backward"]] = "forward"
    chop: bool = False
    missing: Choice[Missing] = "error"
    outputs: OneOrMore[Choice[OutputName]] = ("counts",)
    measure: OneOrMore[Measure] = ()
    rollup: OneOrMore[Rollup] = ()
    max_witnesses: Count = ReportOptions.max_witnesses
    message: str | None = None
    level: Choice[Level] = ReportOptions.level
    levels: dict[str, Choice[Level]] = {}
    uncertain_level: Choice[Level] | None = None
    group: Choice[GroupBy] = ReportOptions.group
    description: str | None = None
    help: str | None = None
    cwe: Positive | None = None

    @property
    def has_own_sinks(self) -> bool:
        return not (isinstance(self.sinks, str) and self.sinks == "all")

    @field_validator("name")
    @classmethod
    def _is_no_result_file(cls, name: str) -> str:
        if name.lower() in JOB_FILES:
            raise ValueError(f"{name!r} is taken by a file of the job's results")
        return name

    @model_validator(mode="after")
    def _can_be_written(self) -> Self:
        for output in sorted(FINDINGS_OUTPUTS.intersection(self.outputs)):
            if not self.has_own_sinks:
                raise Misplaced(["outputs"], f"{output} shows findings, so this query needs sinks of its own")
        if self.measure and "counts" not in self.outputs:
            raise Misplaced(["outputs"], 'measures are columns of the counts, so add "counts"')
        if self.uncertain_level and self.require:
            raise Misplaced(["uncertain_level"], "the paths of a required grammar are not weighed")
        if self.uncertain_level and self.group != "sink":
            raise Misplaced(["uncertain_level"], 'paths are weighed for each sink, so add group = "sink"')
        _refuse_repeats("rollup", (each.name for each in self.rollup))
        taken = {"reached", *(f"source{suffix}" for suffix in NODE_SUFFIXES)}
        for index, measure in enumerate(self.measure):
            for column in taken.intersection(measure.columns):
                raise Misplaced(["measure", index, "name"], f"the counts already have a column {column!r}")
            taken.update(measure.columns)
        return self


class Settings(Section):
    """The [run] table, and the flags that override it. Those from `baseline` on show in results."""

    out: UserPath = Path("dyetrace-out")
    store: PathOrUrl = ".dyetrace"
    engine: Choice[Literal["auto", "gpu", "cpu"]] = "auto"
    workers: int | Literal["auto"] | None = None
    scheduler: str | None = None
    memory: Annotated[Size, Field(gt=0)] | None = None
    batch_size: Positive | None = None
    stall_timeout: float = Field(default=STALL_SECONDS, gt=0)
    until: Choice[StageName] = "report"
    force: Choice[StageName] | None = None
    check: Count = 0
    fail_on: Choice[Level] | None = None
    fail_on_findings: bool = False
    baseline: OneOrMore[UserPath] = ()
    min_level: Choice[Level] = ReportOptions.min_level
    format: Choice[Format] = ReportOptions.format
    spreadsheet_safe: bool | None = None

    @model_validator(mode="before")
    @classmethod
    def _spelled_as_flags(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        spellings = {name.replace("_", "-"): name for name in cls.model_fields}
        return {spellings.get(key, key): value for key, value in values.items()}

    @field_validator("workers", mode="before")
    @classmethod
    def _counts_workers(cls, value: Any) -> Any:
        if value not in (None, "auto") and not (str(value).isdecimal() and int(value) > 0):
            raise ValueError(f'expected a number from 1 up, or "auto", not {value!r}')
        return value

    @property
    def failing_level(self) -> Level | None:
        return self.fail_on or ("note" if self.fail_on_findings else None)

    def overridden_by(self, flags: "Settings") -> "Settings":
        given = {name: getattr(flags, name) for name in flags.model_fields_set}
        # Two keys set the one gate, so either flag overrides both.
        return self.model_copy(update=({"fail_on": None} if "fail_on_findings" in given else {}) | given)


class Job(Section):
    """What a job file holds. In Python, paths are relative to the working directory, and tables may be in memory."""

    name: FileName = "job"
    graph: Graph
    query: OneOrMore[Query] = ()
    run: Settings = Field(default_factory=Settings)
    _file: JobFile | None = PrivateAttr(None)

    @model_validator(mode="after")
    def _names_each_query_once(self) -> Self:
        _refuse_repeats("query", (query.name for query in self.query))
        return self


def source_root_of(job: Job) -> Path:
    """The folder that locations are relative to: by default, that of the job file."""
    return job.graph.source_root or (job._file.path.parent if job._file else Path())


def read_options_of(job: Job) -> ReadOptions:
    return ReadOptions(job.graph.header, dict(sorted(job.graph.columns.items())))


def where(job: Job, *key: str | int) -> str:
    """How a message names a key of the job."""
    return f"{job._file.place(key)}: {key_name(key)}" if job._file else key_name(key)


def where_in(job: Job, query: Query, *key: str | int) -> str:
    """Likewise for a key of a query, which need not be one of the job's own."""
    for index, each in enumerate(job.query):
        if each is query and job._file:
            return where(job, "query", index, *key)
    return f"query {query.name!r}: {key_name(key)}"


def _refuse_repeats(section: str, names: Iterable[str]) -> None:
    """Ignores letter case, because the names become file names, and some file systems ignore it."""
    seen = set()
    for index, name in enumerate(names):
        if name.casefold() in seen:
            raise Misplaced([section, index, "name"], f"there is already a {section} named {name!r}")
        seen.add(name.casefold())
