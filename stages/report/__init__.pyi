from .findings import Finding, Findings, Tally, compact
from .merge import merge_reports
from .options import GroupBy, ReportOptions, Rollup
from .outputs import FINDINGS_OUTPUTS, MERGED_FILES, QUERY_FILES, Format, OutputName
from .report import Report
from .results import Columns, Results
from .source_text import read_source, relative_name, source_digests
from .terminal import findings_text
from .traced import Traced
from .triage import (
    LEVELS,
    UNCERTAIN_TAG,
    Entry,
    Grading,
    Level,
    Suppression,
    at_least,
    cap_tag,
    comment_warnings,
    input_tag,
    read_baseline,
    source_code,
)
from .write import result_tables, write_report

__all__ = [
    "FINDINGS_OUTPUTS",
    "LEVELS",
    "MERGED_FILES",
    "QUERY_FILES",
    "UNCERTAIN_TAG",
    "Columns",
    "Entry",
    "Finding",
    "Findings",
    "Format",
    "Grading",
    "GroupBy",
    "Level",
    "OutputName",
    "Report",
    "ReportOptions",
    "Results",
    "Rollup",
    "Suppression",
    "Tally",
    "Traced",
    "at_least",
    "cap_tag",
    "comment_warnings",
    "compact",
    "findings_text",
    "input_tag",
    "merge_reports",
    "read_baseline",
    "read_source",
    "relative_name",
    "result_tables",
    "source_code",
    "source_digests",
    "write_report",
]
