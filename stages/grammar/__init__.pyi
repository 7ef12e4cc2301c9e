from .explode import Ends, Origins, product
from .labelled import LabelledGraph
from .reader import label_warnings, read_grammar
from .syntax import Choice, Concatenation, Expression, Nonterminal, Repetition, Scope, Terminal

__all__ = [
    "Choice",
    "Concatenation",
    "Ends",
    "Expression",
    "LabelledGraph",
    "Nonterminal",
    "Origins",
    "Repetition",
    "Scope",
    "Terminal",
    "label_warnings",
    "product",
    "read_grammar",
]
