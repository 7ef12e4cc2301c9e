from .explode import Ends, Origins, product
from .labelled import LabelledGraph
from .reader import label_warnings, read_grammar
from .syntax import Choice, Concatenation, Expression, Grammar, Nonterminal, Repetition, Scope, Terminal

__all__ = [
    "Choice",
    "Concatenation",
    "Ends",
    "Expression",
    "Grammar",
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
