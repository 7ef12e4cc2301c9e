from .alphabet import ANY_INDEX
from .explode import Ends, Origins, product
from .labelled import LabelledGraph
from .mistakes import check_fit, ignored_labels
from .reader import parse_grammar, read_grammar
from .syntax import Choice, Concatenation, Expression, Grammar, Label, Repetition, Use, split_variable

__all__ = [
    "ANY_INDEX",
    "Choice",
    "Concatenation",
    "Ends",
    "Expression",
    "Grammar",
    "Label",
    "LabelledGraph",
    "Origins",
    "Repetition",
    "Use",
    "check_fit",
    "ignored_labels",
    "parse_grammar",
    "product",
    "read_grammar",
    "split_variable",
]
