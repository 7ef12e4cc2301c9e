from .labelled import LabelledGraph
from .product import Product, product
from .syntax import Choice, Concatenation, Expression, Nonterminal, Repetition, Scope, Terminal

__all__ = [
    "Choice",
    "Concatenation",
    "Expression",
    "LabelledGraph",
    "Nonterminal",
    "Product",
    "Repetition",
    "Scope",
    "Terminal",
    "product",
]
