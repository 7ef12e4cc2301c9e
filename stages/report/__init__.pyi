from .merge import findings_text, merge_reports
from .options import HTML_FILE, SARIF_FILE, WITNESS_FILE, Format, Level, Output, ReportOptions, Rollup
from .results import Results
from .source_text import source_digests
from .tables import result_tables, table_streams
from .write import write_report

__all__ = [
    "HTML_FILE",
    "SARIF_FILE",
    "WITNESS_FILE",
    "Format",
    "Level",
    "Output",
    "ReportOptions",
    "Results",
    "Rollup",
    "findings_text",
    "merge_reports",
    "result_tables",
    "source_digests",
    "table_streams",
    "write_report",
]
