from .baseline import Baseline, Decision, Entry, read_baseline
from .comments import Suppression, comment_warnings, ignore_comments
from .identity import End, Identity, Span, call_name, cause_name, end_of, identities
from .levels import LEVELS, NO_KIND, Grading, Inputs, Level, at_least, cap_tag, input_tag, worst
from .matching import Candidate, Known, compare
from .older import Stop, Way
from .source_code import SourceCode, source_code

__all__ = [
    "LEVELS",
    "NO_KIND",
    "Baseline",
    "Candidate",
    "Decision",
    "End",
    "Entry",
    "Grading",
    "Identity",
    "Inputs",
    "Known",
    "Level",
    "SourceCode",
    "Span",
    "Stop",
    "Suppression",
    "Way",
    "at_least",
    "call_name",
    "cap_tag",
    "cause_name",
    "comment_warnings",
    "compare",
    "end_of",
    "identities",
    "ignore_comments",
    "input_tag",
    "read_baseline",
    "source_code",
    "worst",
]
