from .findings import Finding, Findings, compact
from .merge import merge_reports
from .options import Level, ReportOptions, Rollup
from .outputs import FINDINGS_OUTPUTS, MERGED_FILES, QUERY_FILES, Format, OutputName
from .report import Report
from .results import Columns, Results
from .source_text import source_digests
from .terminal import findings_text
from .traced import Traced
from .write import result_tables, write_report

__all__ = [
    "FINDINGS_OUTPUTS",
    "MERGED_FILES",
    "QUERY_FILES",
    "Columns",
    "Finding",
    "Findings",
    "Format",
    "Level",
    "OutputName",
    "Report",
    "ReportOptions",
    "Results",
    "Rollup",
    "Traced",
    "compact",
    "findings_text",
    "merge_reports",
    "result_tables",
    "source_digests",
    "write_report",
]
