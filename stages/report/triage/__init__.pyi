from .baseline import Baseline, Entry, read_baseline
from .comments import Suppression, comment_warnings, ignore_comments
from .identity import End, Identity, end_of, identities
from .levels import LEVELS, NO_KIND, UNCERTAIN_TAG, Grading, Inputs, Level, at_least, cap_tag, input_tag, worst
from .matching import Candidate, compare
from .source_code import SourceCode, source_code

__all__ = [
    "LEVELS",
    "NO_KIND",
    "UNCERTAIN_TAG",
    "Baseline",
    "Candidate",
    "End",
    "Entry",
    "Grading",
    "Identity",
    "Inputs",
    "Level",
    "SourceCode",
    "Suppression",
    "at_least",
    "cap_tag",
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
