"""Reads a grammar file: rules in EBNF, or the productions of POCR's .cfg format."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, NoReturn

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from dyetrace.stages.model import InputError, did_you_mean

from .syntax import INDEXED, Choice, Concatenation, Expression, Grammar, Nonterminal, Repetition, Scope, Terminal

MAX_BYTES = 256 << 10
MAX_SYMBOLS = 30_000
MAX_NESTING = 100
MAX_WARNINGS = 10
EMPTY_WORD = "eps"
SECTIONS = ("production", "insert", "follow", "count")

_RULE = r"""
start: (NAME "->" choice)?
?choice: sequence ("|" sequence)*
?sequence: item+
?item: symbol | "(" choice ")" | item "*" -> star | item "+" -> plus | item "?" -> optional
symbol: BACKWARD? (NAME | QUOTED)
BACKWARD: "~"
NAME: /(?!")((?!->)[^\s|*+?()~#])+/
QUOTED: /"[^"]+"/
%ignore /\s+/
%ignore /#.*/
"""


class Production(NamedTuple):
    line: int
    name: str
    body: Tree


def read_grammar(path: Path) -> Grammar:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise InputError(f"{path}: a grammar may have at most {MAX_BYTES:,} bytes")
        return parse_grammar(data.decode("utf-8-sig"), str(path))
    except OSError as error:
        raise InputError(f"{path}: cannot read the grammar: {error.strerror}") from None
    except UnicodeDecodeError as error:
        _fail(str(path), error.object.count(b"\n", 0, error.start) + 1, "this is not UTF-8 text; save it as UTF-8")


def parse_grammar(text: str, file: str) -> Grammar:
    """The name of the `file` says which format this is."""
    lines = list(enumerate(re.split(r"\r\n?|\n", unicodedata.normalize("NFC", text)), start=1))
    is_pocr = file.lower().endswith(".cfg")
    productions, counted = _pocr_productions(lines, file) if is_pocr else (list(_productions(lines, file)), None)
    if not productions:
        raise InputError(f"{file}: the grammar has no rules")
    resolver = _Resolver(file, productions)
    alternatives: dict[str, list[Expression]] = {}
    for production in productions:
        alternatives.setdefault(production.name, []).append(resolver.body_of(production))
    line, start = counted or productions[0][:2]
    if start not in alternatives:
        _fail(file, line, f"{start!r} is counted, but has no production{did_you_mean(start, alternatives)}")
    return Grammar(file, {name: Choice(tuple(parts)) for name, parts in alternatives.items()}, start, resolver.lines)


def label_warnings(grammar: Grammar, labels: Sequence[str]) -> list[str]:
    """About names that match no edge, and edges that a rule of the same name hides."""
    found, terminals = grammar.label_numbers(labels), grammar.terminals()
    causes = {
        name: f'{name!r} is a rule, so it does not match the edges with that label; "{name}", in quotes, would'
        for name in set(labels).intersection(grammar.rules) - {terminal.name for terminal in terminals}
    }
    absent = sorted({it.name for it in terminals if it not in found}, key=lambda name: (grammar.lines[name], name))
    by_case = {choice.casefold(): choice for choice in (*grammar.rules, *labels)}
    for name in absent[:MAX_WARNINGS]:
        twin = by_case.get(name.casefold())
        hint = f"; did you mean {twin!r}?" if twin else did_you_mean(name, [*labels, *grammar.rules, EMPTY_WORD])
        causes[name] = f"{name!r} has no rule, and no edge has that label{hint}"
    placed = sorted((grammar.lines[name], cause) for name, cause in causes.items())
    warnings = [f"{grammar.file}, line {line}: {cause}" for line, cause in placed]
    if len(absent) > MAX_WARNINGS:
        warnings.append(f"{grammar.file}: {len(absent) - MAX_WARNINGS:,} more names match no edge")
    return warnings


def _fail(file: str, line: int, cause: str) -> NoReturn:
    raise InputError(f"{file}, line {line}: {cause}") from None


@cache
def _parser() -> Lark:
    return Lark(_RULE, parser="lalr", lexer="basic")


def _productions(lines: list[tuple[int, str]], file: str) -> Iterator[Production]:
    for line, text in lines:
        try:
            parts = _parser().parse(text).children
        except UnexpectedCharacters as error:
            _fail(file, line, f"the quotes at column {error.column} are empty, or never closed")
        except UnexpectedToken as error:
            _fail(file, line, _cause(error, text))
        if parts:
            name, body = parts
            if name == EMPTY_WORD:
                _fail(file, line, f"{EMPTY_WORD} is the empty word, and cannot have a rule")
            assert isinstance(body, Tree)
            yield Production(line, str(name), body)


def _cause(error: UnexpectedToken, text: str) -> str:
    token = error.token
    seen = [each.value for each in _parser().lex(text[: None if token.type == "$END" else token.start_pos])]
    if "->" not in seen:
        hint = "; a file in POCR's format is named *.cfg" if "\t" in text.strip() and "->" not in text else ""
        return f"a rule is written NAME -> expression, on one line{hint}"
    if token == "->":
        return f"there is a second '->' at column {token.column}; each rule has a line of its own"
    if seen[-1] == "~":
        return "'~' must be followed by a label"
    if token in ("*", "+", "?"):
        return f"nothing comes before the {token.value!r} at column {token.column}"
    if seen[-1] in ("->", "|") or (seen[-1] == "(" and token.type != "$END"):
        return f"nothing follows {seen[-1]!r}; the empty word is written {EMPTY_WORD}"
    return f"the ')' at column {token.column} closes nothing" if token == ")" else "a '(' is never closed"


def _pocr_productions(lines: list[tuple[int, str]], file: str) -> tuple[list[Production], tuple[int, str] | None]:
    """Also the first name that is counted, and its line."""
    productions, counted, section = [], [], "production"
    for line, text in lines:
        if heading := re.match(r"\s*(\w+):(?!\S)", text):
            section, text = heading[1].lower(), text[heading.end() :]
            if section not in SECTIONS:
                _fail(file, line, f"the sections are Production:, Insert:, Follow: and Count:, not {heading[1]}:")
        names = text.split() if section == "production" else text.replace(",", " ").split()
        if not names or names[0].startswith("#"):
            continue
        if section == "count":
            counted.append((line, names[0]))
        elif section == "production":
            if "->" in names:
                _fail(file, line, "a *.cfg file is in POCR's format, which has no '->'; give this file another suffix")
            symbols = [Tree("symbol", [Token("WORD", name)]) for name in names[1:]]
            productions.append(Production(line, names[0], Tree("sequence", list(symbols))))
    return productions, counted[0] if counted else None


class _Resolver:
    """Tells rules from labels, and finds the scope of each index.

    An expression is *open* if it has an index to share with the sequence around it: an indexed symbol, a sequence
    with just one open part, a choice between open alternatives, or any of those made optional.
    """

    def __init__(self, file: str, productions: list[Production]) -> None:
        self.file, self.line, self.symbols = file, 0, 0
        self.lines = {production.name: production.line for production in reversed(productions)}
        self.rules = set(self.lines)

    def body_of(self, production: Production) -> Expression:
        self.line, handed = production.line, production.name.endswith(INDEXED)
        body, _ = self._resolve(production.body, 0, handed)
        return body if handed else _closed(body)

    def _resolve(self, tree: Tree, depth: int, handed: bool = False) -> tuple[Expression, bool]:
        """The expression, and whether it is open. If its index is `handed` to the rule, it gets no scope."""
        if depth > MAX_NESTING:
            _fail(self.file, self.line, f"this rule is nested more than {MAX_NESTING} deep")
        if tree.data == "symbol":
            return self._symbol([token for token in tree.children if isinstance(token, Token)])
        hands_on = handed and tree.data in ("choice", "optional")
        resolved = [self._resolve(child, depth + 1, hands_on) for child in tree.children if isinstance(child, Tree)]
        parts, open_parts = tuple(part for part, _ in resolved), sum(is_open for _, is_open in resolved)
        if tree.data == "sequence":
            if open_parts > 1 and not handed:
                return Scope(Concatenation(parts)), False
            return Concatenation(parts), bool(open_parts)
        if tree.data == "optional":
            return Choice((*parts, Concatenation(()))), bool(open_parts)
        if tree.data == "choice":
            if handed or open_parts == len(parts):
                return Choice(parts), True
            return _closed(Choice(parts)), False
        repeated = Repetition(_closed(parts[0]))
        return (repeated if tree.data == "plus" else Choice((repeated, Concatenation(())))), False

    def _symbol(self, tokens: list[Token]) -> tuple[Expression, bool]:
        self.symbols += 1
        if self.symbols > MAX_SYMBOLS:
            _fail(self.file, self.line, f"the rules may have at most {MAX_SYMBOLS:,} symbols in all")
        backward, token = len(tokens) > 1, tokens[-1]
        quoted = token.type == "QUOTED"
        name = token.value[1:-1].strip() if quoted else token.value
        bound = name.endswith(INDEXED) and not quoted
        is_empty = token.type == "NAME" and name == EMPTY_WORD
        if quoted or not (is_empty or name in self.rules):
            self.lines.setdefault(name, self.line)
            return Terminal(name, backward, bound), bound
        if backward:
            _fail(self.file, self.line, f"'~' walks an edge backwards, but {name!r} is no label")
        return (Concatenation(()) if is_empty else Nonterminal(name, bound)), bound


def _closed(expression: Expression) -> Expression:
    """An index that nothing shares is any index. Its scope is then the symbol alone, so it hides no recursion."""
    match expression:
        case Terminal(bound=True) | Nonterminal(bound=True):
            return Scope(expression)
        case Concatenation(parts) | Choice(parts):
            return type(expression)(tuple(map(_closed, parts)))
    return expression
