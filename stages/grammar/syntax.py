"""A grammar as it was written, with its names resolved and the scope of each index made explicit.

A `bound` symbol has the index of the nearest Scope around it, or, outside any, that of its rule.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from dyetrace.stages.model import InputError, did_you_mean

INDEXED = "_i"


class Terminal(NamedTuple):
    name: str
    backward: bool = False
    bound: bool = False


class Nonterminal(NamedTuple):
    name: str
    bound: bool = False


@dataclass(frozen=True)
class Concatenation:
    parts: tuple["Expression", ...]  # none: the empty word


@dataclass(frozen=True)
class Choice:
    parts: tuple["Expression", ...]


@dataclass(frozen=True)
class Repetition:
    """Once or more."""

    body: "Expression"


@dataclass(frozen=True)
class Scope:
    """Matches what its body matches under some one index."""

    body: "Expression"


Expression: TypeAlias = Terminal | Nonterminal | Concatenation | Choice | Repetition | Scope


@dataclass(frozen=True)
class Grammar:
    file: str
    rules: Mapping[str, Expression]
    default_start: str
    lines: Mapping[str, int]  # where each rule is first defined, and each label first used

    def start(self, name: str | None) -> str:
        if name is not None and name not in self.rules:
            raise InputError(f"{self.file} has no rule named {name!r}{did_you_mean(name, self.rules)}")
        return name or self.default_start

    def terminals(self) -> list[Terminal]:
        return sorted({terminal for body in self.rules.values() for terminal in _terminals(body)})

    def in_any_order(self, start: str) -> "Grammar":
        """A grammar whose `start` derives every word over the same terminals, whatever their indices."""
        any_word = Choice((Concatenation(()), Repetition(Choice(tuple(map(Scope, self.terminals()))))))
        return Grammar(self.file, {start: any_word}, start, self.lines)

    def label_numbers(self, labels: Sequence[str]) -> dict[Terminal, int]:
        """The label that each terminal names, if the graph has it. `x_i` names `x` unless there is a label `x_i`."""
        numbers = {label: number for number, label in enumerate(labels)}
        stems = {it: it.name.removesuffix(INDEXED) if it.bound else it.name for it in self.terminals()}
        found = {terminal: numbers.get(terminal.name, numbers.get(stem)) for terminal, stem in stems.items()}
        return {terminal: number for terminal, number in found.items() if number is not None}


def _terminals(expression: Expression) -> Iterator[Terminal]:
    match expression:
        case Terminal():
            yield expression
        case Concatenation(parts) | Choice(parts):
            for part in parts:
                yield from _terminals(part)
        case Repetition(body) | Scope(body):
            yield from _terminals(body)
