"""A grammar as it was written, with rules told from labels.

A symbol may have a *variable*, `i`, `j` or `k`, which stands for an index. A variable has one value throughout a use
of a rule, except that each round of a repetition has variables of its own.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias

from dyetrace.stages.model import InputError, did_you_mean

VARIABLES = ("i", "j", "k")


class Name(NamedTuple):
    """What a grammar calls some edges."""

    stem: str
    variable: str = ""
    quoted: bool = False  # if so, the stem is a label to the letter

    def __str__(self) -> str:
        return f"{self.stem}_{self.variable}" if self.variable else self.stem


class Label(NamedTuple):
    name: Name
    backward: bool = False

    @property
    def variable(self) -> str:
        return self.name.variable


class Use(NamedTuple):
    """A rule's name on the right. If the rule has a variable, that takes the value of this one."""

    rule: str
    variable: str = ""
    backward: bool = False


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


Expression: TypeAlias = Label | Use | Concatenation | Choice | Repetition
EMPTY = Concatenation(())


@dataclass(frozen=True)
class Grammar:
    file: str
    rules: Mapping[str, Expression]
    default_start: str
    names: Mapping[Name, int]  # the line on which each is first used
    # Text that was read as something other than a label, such as an operator or a rule, and its first line.
    syntax: Mapping[str, int] = field(default_factory=dict)

    def start(self, name: str | None) -> str:
        if name is not None and name not in self.rules:
            raise InputError(f"{self.file} has no rule named {name!r}{did_you_mean(name, self.rules)}")
        return name or self.default_start

    def labels(self) -> list[Label]:
        """Each with the directions in which the default start, or any other rule, may walk it."""
        found = {it for body in self.rules.values() for it in symbols(body) if isinstance(it, Label)}
        reverses = any(isinstance(it, Use) and it.backward for body in self.rules.values() for it in symbols(body))
        return sorted(found.union(Label(it.name, not it.backward) for it in found if reverses))

    @property
    def goes_backward(self) -> bool:
        return any(symbol.backward for body in self.rules.values() for symbol in symbols(body))

    def in_any_order(self, start: str) -> "Grammar":
        """A grammar whose `start` derives every word over the same labels, whatever their indices."""
        return replace(self, rules={start: Choice((EMPTY, Repetition(Choice(tuple(self.labels())))))})


def split_variable(text: str) -> tuple[str, str]:
    """`load_i` is the stem `load` with the variable `i`."""
    match = re.fullmatch(rf"(.+)_([{''.join(VARIABLES)}])", text)
    return (match[1], match[2]) if match else (text, "")


def symbols(expression: Expression) -> Iterator[Label | Use]:
    match expression:
        case Concatenation(parts) | Choice(parts):
            for part in parts:
                yield from symbols(part)
        case Repetition(body):
            yield from symbols(body)
        case _:
            yield expression


def reverse(expression: Expression) -> Expression:
    """Matches the same paths, walked from their other end."""
    match expression:
        case Concatenation(parts):
            return Concatenation(tuple(map(reverse, reversed(parts))))
        case Choice(parts):
            return Choice(tuple(map(reverse, parts)))
        case Repetition(body):
            return Repetition(reverse(body))
    return expression._replace(backward=not expression.backward)
