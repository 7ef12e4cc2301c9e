"""Parses a `value` expression by precedence climbing. Most operators become a call of the function of their name.

Precedence is Python's, with `xor` between `or` and `and`. The text is never handed to Python.
"""

import re
from dataclasses import dataclass

from dyetrace.stages.model import InputError


@dataclass(frozen=True)
class Constant:
    value: int | float | str


@dataclass(frozen=True)
class Name:
    name: str


@dataclass(frozen=True)
class Call:
    function: str
    arguments: tuple["Expression", ...]


@dataclass(frozen=True)
class Chain:
    """`a < b <= c`, which is `a < b and b <= c` with `b` evaluated once."""

    symbols: tuple[str, ...]
    operands: tuple["Expression", ...]


Expression = Constant | Name | Call | Chain

COMPARISONS = "< <= > >= == !="
LEVELS = ["or", "xor", "and", "not", COMPARISONS, "|", "^", "&", "<< >>", "+ -", "* / // %", "~", "**"]
LEVEL = {symbol: level for level, symbols in enumerate(LEVELS) for symbol in symbols.split()}
PREFIXES = {"not": ("not", LEVEL["not"]), "-": ("neg", LEVEL["~"]), "+": ("pos", LEVEL["~"]), "~": ("~", LEVEL["~"])}

TOKEN = re.compile(
    r"""(?P<integer> 0[xX][0-9a-fA-F]{1,32}\b | [0-9]{1,999}(?![\w.]) )
      | (?P<real>    (?:[0-9]+\.?[0-9]* | \.[0-9]+) (?:[eE][-+]?[0-9]+)? )
      | (?P<symbol>  \*\* | // | << | >> | [<>=!]= | \b(?i:and|or|xor|not)\b | [-+*/%<>&|^~(),] )
      | (?P<name>    \w+ | `[^`]+` )
      | (?P<text>    "[^"]*" | '[^']*' )
      | (?P<other>   \S )""",
    re.VERBOSE,
)


def parse(text: str) -> Expression:
    parser = _Parser(text)
    expression = parser.expression(0)
    if parser.tokens:
        raise parser.unexpected("an operator")
    return expression


class _Parser:
    def __init__(self, text: str) -> None:
        self.tokens = list(TOKEN.finditer(text))[::-1]

    def expression(self, level: int) -> Expression:
        """Parses the longest expression whose operators have at least this precedence."""
        left = self.operand()
        while (symbol := self.peek()) in LEVEL and symbol not in ("not", "~") and LEVEL[symbol] >= level:
            if LEVEL[symbol] == LEVEL["<"]:
                left = self.comparisons(left)
            else:
                self.tokens.pop()
                left = Call(symbol, (left, self.expression(LEVEL[symbol] + (symbol != "**"))))
        return left

    def comparisons(self, first: Expression) -> Chain:
        symbols, operands = [], [first]
        while LEVEL.get(self.peek()) == LEVEL["<"]:
            symbols.append(self.tokens.pop()[0])
            operands.append(self.expression(LEVEL["<"] + 1))
        return Chain(tuple(symbols), tuple(operands))

    def operand(self) -> Expression:
        if self.peek() in PREFIXES:
            function, level = PREFIXES[self.tokens.pop()[0].lower()]
            return Call(function, (self.expression(level),))
        if self.accept("("):
            inner = self.expression(0)
            self.expect(")")
            return inner
        if self.accept("xor"):
            self.expect("(")
            return self.call("xor")
        return self.atom()

    def atom(self) -> Expression:
        kind = self.tokens[-1].lastgroup if self.tokens else None
        if kind not in ("integer", "real", "text", "name"):
            raise self.unexpected("a value")
        word = self.tokens.pop()[0]
        if kind == "integer":
            return Constant(int(word, 16 if "x" in word.lower() else 10))
        if kind == "name":
            return self.call(word.lower()) if self.accept("(") else Name(word.strip("`"))
        return Constant(float(word) if kind == "real" else word[1:-1])

    def call(self, function: str) -> Call:
        arguments = [self.expression(0)]
        while self.accept(","):
            arguments.append(self.expression(0))
        self.expect(")")
        return Call(function, tuple(arguments))

    def peek(self) -> str:
        return self.tokens[-1][0].lower() if self.tokens and self.tokens[-1].lastgroup == "symbol" else ""

    def accept(self, symbol: str) -> bool:
        return self.peek() == symbol and bool(self.tokens.pop())

    def expect(self, symbol: str) -> None:
        if not self.accept(symbol):
            raise self.unexpected(repr(symbol))

    def unexpected(self, wanted: str) -> InputError:
        found = f"{self.tokens[-1][0]!r} at character {self.tokens[-1].start() + 1}" if self.tokens else "the end"
        return InputError(f"expected {wanted}, but found {found}")
