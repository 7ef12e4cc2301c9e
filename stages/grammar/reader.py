"""Reads a grammar: rules in EBNF, or the productions that POCR's .cfg and CFPQ_PyAlgo's .cnf files list."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple, NoReturn

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from dyetrace.stages.model import InputError, did_you_mean

from .syntax import (
    EMPTY,
    VARIABLES,
    Choice,
    Concatenation,
    Expression,
    Grammar,
    Label,
    Name,
    Repetition,
    Use,
    reverse,
    split_variable,
)

# A grammar is compiled in Python, which takes about half a minute at these limits.
MAX_BYTES = 4 << 20
MAX_SYMBOLS = 200_000
MAX_NESTING = 100  # well within Python's limit on recursion
EMPTY_WORD = "eps"
EMPTY_WORDS = (EMPTY_WORD, "epsilon", "ε", "ϵ", "λ")  # in any letter case
SECTIONS = ("production", "insert", "follow", "count")
LISTED_FORMATS = (".cfg", ".cnf")

_QUOTES = ('""', "''", "\u201c\u201d", "\u2018\u2019")  # a word processor makes the last two of the first two
_IN_QUOTES = "|".join(f"{opening}[^{closing}]+{closing}" for opening, closing in map(tuple, _QUOTES))
_QUOTED = rf"({_IN_QUOTES})(_[{''.join(VARIABLES)}](?!\w))?"
_LETTER = r"((?!->|::=)[^\s|*+?()~#;→])"
_RULES = rf"""
start: rule? (";" rule?)*
rule: NAME ARROW choice
?choice: sequence ("|" sequence)*
?sequence: item+
?item: atom | item "*" -> star | item "+" -> plus | item "?" -> optional
?atom: symbol | "(" choice ")" | "~" atom -> reverse
symbol: NAME | QUOTED
ARROW: "->" | "::=" | "→"
NAME: /(?![{"".join(pair[0] for pair in _QUOTES)}]){_LETTER}(#?{_LETTER})*/
QUOTED: /{_QUOTED}/
%ignore /\s+/
%ignore /#.*/
"""
_WORD = re.compile(rf"{_QUOTED}(?!\S)|\S+")
# A *.cfg file may also be pyformlang's, which has arrows, may leave the empty word out, and starts at S.
_ARROW_RULE = re.compile(r"""\s*[^\s#"']+?\s*->""")
_NO_BODY = re.compile(r"(->|\|)\s*(?=\||$)")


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
    is_listed = file.lower().endswith(LISTED_FORMATS)
    if is_pyformlang := is_listed and any(_ARROW_RULE.match(text) for _, text in lines):
        is_listed, lines = False, [(line, _NO_BODY.sub(rf"\1 {EMPTY_WORD} ", text)) for line, text in lines]
    productions, counted = _listed_productions(lines, file) if is_listed else (list(_productions(lines, file)), None)
    if not productions:
        raise InputError(f"{file}: the grammar has no rules")
    resolver = _Resolver(file, {production.name for production in productions})
    alternatives: dict[str, list[Expression]] = {}
    for production in productions:
        alternatives.setdefault(production.name, []).append(resolver.body_of(production))
    line, start = counted or ((0, "S") if is_pyformlang and "S" in alternatives else productions[0][:2])
    if start not in alternatives:
        _fail(file, line, f"{start!r} is counted, but has no production{did_you_mean(start, alternatives)}")
    rules: dict[str, Expression] = {name: Choice(tuple(parts)) for name, parts in alternatives.items()}
    written = {production.line for production in productions}
    syntax = {word: line for line, text in reversed(lines) if line in written for word in _unquoted_words(text)}
    return Grammar(file, rules, start, resolver.names, syntax)


def _fail(file: str, line: int, cause: str) -> NoReturn:
    raise InputError(f"{file}, line {line}: {cause}") from None


def _unquoted_words(text: str) -> Iterator[str]:
    """Whatever on a rule's line its author may have meant as a label, up to the first word of a comment."""
    for match in _WORD.finditer(text):
        if (word := match[0]).startswith("#"):
            yield from [word] * (word != "#")
            return
        yield word
        yield from re.findall(r"[()]", re.sub(_QUOTED, "", word))


@cache
def _parser() -> Lark:
    return Lark(_RULES, parser="lalr", lexer="basic")


def _productions(lines: list[tuple[int, str]], file: str) -> Iterator[Production]:
    for line, text in lines:
        try:
            rules = _parser().parse(text).children
        except UnexpectedCharacters as error:
            _fail(file, line, f"the quotes at column {error.column} are empty, or never closed")
        except UnexpectedToken as error:
            _fail(file, line, _cause(error, text))
        for rule in rules:
            assert isinstance(rule, Tree)
            name, _, body = rule.children
            if name == EMPTY_WORD:
                _fail(file, line, f"{EMPTY_WORD} is the empty word, and cannot have a rule")
            assert isinstance(body, Tree)
            yield Production(line, str(name), body)


def _cause(error: UnexpectedToken, text: str) -> str:
    token, quoting = error.token, "; a label that has such a sign is written in quotes"
    seen = list(_parser().lex(text[: None if token.type == "$END" else token.start_pos]))
    seen = seen[max((at + 1 for at, each in enumerate(seen) if each == ";"), default=0) :]
    if not any(each.type == "ARROW" for each in seen):
        hint = "; a file in POCR's format is named *.cfg" if "\t" in text.strip() and "->" not in text else ""
        return f"a rule is written NAME -> expression, on one line{hint or quoting * (';' in text)}"
    if token.type == "ARROW":
        return f"there is a second {token.value!r} at column {token.column}; each rule has a line of its own"
    last = seen[-1].value
    if last == "~":
        return "'~' must be followed by a label, a rule or a group"
    if token in ("*", "+", "?"):
        return f"nothing comes before the {token.value!r} at column {token.column}{quoting}"
    if seen[-1].type == "ARROW" or last == "|" or (last == "(" and token.type != "$END"):
        return f"nothing follows {last!r}; the empty word is written {EMPTY_WORD}{quoting * (last == '(')}"
    return (f"the ')' at column {token.column} closes nothing" if token == ")" else "a '(' is never closed") + quoting


def _listed_productions(lines: list[tuple[int, str]], file: str) -> tuple[list[Production], tuple[int, str] | None]:
    """Also the first name that is counted, and its line."""
    productions, counted, section = [], [], "production"
    for line, text in lines:
        if heading := re.match(r"\s*(\w+):(?!\S)", text):
            section, text = heading[1].lower(), text[heading.end() :]
            if section not in SECTIONS:
                _fail(file, line, f"the sections are Production:, Insert:, Follow: and Count:, not {heading[1]}:")
        text = re.sub(r"(^|\s)#.*", "", text if section == "production" else text.replace(",", " "))
        words = [Token("QUOTED" if match[1] else "NAME", match[0]) for match in _WORD.finditer(text)]
        if words and section == "count":
            counted.append((line, words[0].value))
        elif words and section == "production":
            if "->" in words:
                _fail(file, line, "a rule has one name before its '->'")
            body: Tree = Tree("sequence", [Tree("symbol", [word]) for word in words[1:]])
            productions.append(Production(line, words[0].value, body))
    return productions, counted[0] if counted else None


class _Resolver:
    """Tells rules from labels."""

    def __init__(self, file: str, rules: set[str]) -> None:
        self.file, self.rules, self.line, self.symbols = file, rules, 0, 0
        self.names: dict[Name, int] = {}

    def body_of(self, production: Production) -> Expression:
        self.line = production.line
        return self._resolve(production.body, 0)

    def _resolve(self, tree: Tree, depth: int) -> Expression:
        if depth > MAX_NESTING:
            _fail(self.file, self.line, f"this rule is nested more than {MAX_NESTING} deep")
        if isinstance(token := next(iter(tree.children), None), Token):
            return self._symbol(token)
        parts = tuple(self._resolve(child, depth + 1) for child in tree.children if isinstance(child, Tree))
        match tree.data:
            case "sequence":
                return Concatenation(parts)
            case "choice":
                return Choice(parts)
            case "optional":
                return Choice((*parts, EMPTY))
            case "reverse":
                return reverse(parts[0])
            case "plus":
                return Repetition(parts[0])
        return Choice((Repetition(parts[0]), EMPTY))

    def _symbol(self, token: Token) -> Expression:
        self.symbols += 1
        if self.symbols > MAX_SYMBOLS:
            _fail(self.file, self.line, f"the rules may have at most {MAX_SYMBOLS:,} symbols in all")
        stem, variable = split_variable(token.value)
        if token.type == "QUOTED":
            name = Name(stem[1:-1].strip(), variable, quoted=True)
        else:
            for rule in (token.value, *(f"{stem}_{other}" for other in VARIABLES if variable)):
                if rule in self.rules:
                    return Use(rule, variable)
            if token.value.lower() in EMPTY_WORDS:
                return EMPTY
            name = Name(stem, variable)
        self.names.setdefault(name, self.line)
        return Label(name)
