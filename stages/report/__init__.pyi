from .findings import Cause, Finding, Findings, Tally, compact, mark_key
from .merge import merge_reports
from .options import GroupBy, ReportOptions, Rollup
from .outputs import FINDINGS_OUTPUTS, MERGED_FILES, QUERY_FILES, Format, OutputName
from .report import Report
from .results import Columns, Results
from .source_text import read_source, relative_name, source_digests
from .tags import DESCRIBING_TAGS, ENCLOSED_PREFIX, PASSED_PREFIX, UNCERTAIN_TAG, UNMODELLED_TAG
from .terminal import findings_text
from .traced import Traced
from .triage import (
    LEVELS,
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
    "DESCRIBING_TAGS",
    "ENCLOSED_PREFIX",
    "FINDINGS_OUTPUTS",
    "LEVELS",
    "MERGED_FILES",
    "PASSED_PREFIX",
    "QUERY_FILES",
    "UNCERTAIN_TAG",
    "UNMODELLED_TAG",
    "Cause",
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
    "mark_key",
    "merge_reports",
    "read_baseline",
    "read_source",
    "relative_name",
    "result_tables",
    "source_code",
    "source_digests",
    "write_report",
]
