from .extract import load_rules
from .graph import GraphStages
from .query import QueryStages
from .report import ReportStage, merge_findings
from .workspace import Memory, Observer, Workspace

__all__ = [
    "GraphStages",
    "Memory",
    "Observer",
    "QueryStages",
    "ReportStage",
    "Workspace",
    "load_rules",
    "merge_findings",
]
