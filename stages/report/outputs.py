"""The list of outputs. A new output is one module with its writer, and one entry here.

Job files are checked against this list, so it must import quickly. An entry therefore gives its functions by name,
as "module:function", and a module is imported only when its output is written.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal, get_args

Format = Literal["csv", "parquet"]


@dataclass(frozen=True)
class Output:
    """Something that a query's `outputs` may name. Its functions return notices of what they had to leave out."""

    name: str
    # Findings are witnesses put into words, so they need witnesses too, and a query with sinks of its own.
    needs: Literal["counts", "pairs", "hits", "slice", "witnesses", "findings"]
    table: str | None = None  # (Report) -> a stream of Arrow tables, which Python callers also get
    file: str | None = None  # None if the file is that table, as CSV or Parquet
    write: str | None = None  # (path, Report) -> notices; it writes `file`
    merge: str | None = None  # (path, title, several queries' Findings, warnings) -> notices; one `file` for the job

    @property
    def files(self) -> tuple[str, ...]:
        """Every name that its file can have."""
        return (self.file,) if self.file else tuple(f"{self.name}.{suffix}" for suffix in get_args(Format))


OUTPUTS = {
    output.name: output
    for output in (
        Output("counts", needs="counts", table="tables.streams:counts"),
        Output("pairs", needs="pairs", table="tables.streams:pairs"),
        Output("hits", needs="hits", table="tables.streams:hits"),
        Output("slice", needs="slice", table="tables.slices:edges"),
        Output(
            "witnesses",
            needs="witnesses",
            table="tables.witnesses:witnesses",
            file="witnesses.jsonl",
            write="tables.witnesses:write",
        ),
        Output("sarif", needs="findings", file="findings.sarif", write="sarif.log:write", merge="sarif.log:merge"),
        Output("html", needs="findings", file="report.html", write="html.page:write", merge="html.page:merge"),
    )
}

if TYPE_CHECKING:
    OutputName = str
else:
    OutputName = Literal[*OUTPUTS]

FINDINGS_OUTPUTS = frozenset(name for name, output in OUTPUTS.items() if output.needs == "findings")
QUERY_FILES = tuple(file for output in OUTPUTS.values() for file in output.files)
MERGED_FILES = tuple(file for output in OUTPUTS.values() if output.merge for file in output.files)


def load(function: str) -> Callable[..., Any]:
    return resolve_name(f"{__package__}.{function}")
