from .alphabet import ANY_INDEX, alphabet_of, spellings_of
from .explode import Ends, Origins, Product, product, trimmed
from .labelled import LabelledGraph
from .machine import is_regular
from .mistakes import check_fit, ignored_labels
from .reader import parse_grammar, read_grammar
from .syntax import Choice, Concatenation, Expression, Grammar, Label, Name, Repetition, Use, split_variable, symbols

__all__ = [
    "ANY_INDEX",
    "Choice",
    "Concatenation",
    "Ends",
    "Expression",
    "Grammar",
    "Label",
    "LabelledGraph",
    "Name",
    "Origins",
    "Product",
    "Repetition",
    "Use",
    "alphabet_of",
    "check_fit",
    "ignored_labels",
    "is_regular",
    "parse_grammar",
    "product",
    "read_grammar",
    "spellings_of",
    "split_variable",
    "symbols",
    "trimmed",
]
