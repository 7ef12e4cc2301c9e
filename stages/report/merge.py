"""Writes the files that show the findings of all a job's queries together."""

from collections.abc import Sequence
from pathlib import Path

from .findings import Findings
from .outputs import OUTPUTS, load


def merge_reports(folder: Path, title: str, queries: Sequence[Findings], warnings: Sequence[str] = ()) -> list[str]:
    """Each file holds the queries that ask for its output, and the job's warnings. Returns notices of what was cut."""
    notices = []
    for output in OUTPUTS.values():
        asking = [found for found in queries if output.name in found.options.outputs]
        if output.file and output.merge and asking:
            notices += load(output.merge)(folder / output.file, title, asking, warnings)
    return notices
