"""A job's grammars: the graph's own, with the edge list that it reads, and those that queries require."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from dyetrace.pipeline.job import Query, where, where_in
from dyetrace.stages.model import InputError

from .core import Scope
from .ingest import INGEST, catalog_of, rules_in
from .input_files import InputFiles, shown_name

if TYPE_CHECKING:
    from dyetrace.stages.grammar import Grammar, LabelledGraph


class GivenGrammar:
    """A file, or the rules themselves."""

    def __init__(self, value: Path | str, key: str, place: Callable[[], str]) -> None:
        self._value, self._place, self._files = value, place, InputFiles()
        self.name, self.digest = shown_name(value, key), self._files.digest(value, place)

    @property
    def file(self) -> str:
        """How messages name it."""
        return str(self._value) if isinstance(self._value, Path) else self._place()

    @cached_property
    def parsed(self) -> Grammar:
        from dyetrace.stages.grammar import parse_grammar, read_grammar

        grammar = read_grammar(self._value) if isinstance(self._value, Path) else parse_grammar(self._value, self.file)
        self._files.check_unchanged()
        return grammar


def grammar_of(scope: Scope) -> GivenGrammar | None:
    return scope.graph.once(_own_grammar)


def _own_grammar(scope: Scope) -> GivenGrammar | None:
    value = scope.job.graph.grammar
    return None if value is None else GivenGrammar(value, "grammar", partial(where, scope.job, "graph", "grammar"))


def required_by(scope: Scope, query: Query) -> list[GivenGrammar]:
    return [
        GivenGrammar(value, "require", partial(where_in, scope.job, query, "require", *[at] * (len(query.require) > 1)))
        for at, value in enumerate(query.require)
    ]


def required_grammar(given: GivenGrammar) -> Grammar:
    grammar = given.parsed
    if grammar.goes_backward:
        raise InputError(f"{given.file}: a required grammar reads the labels along a path, so it has no use for '~'")
    return grammar


def labelled_graph(scope: Scope) -> LabelledGraph:
    from dyetrace.stages.grammar import LabelledGraph

    given = grammar_of(scope)
    assert given is not None
    rules = scope.work.resources.load(rules_in(scope.ref(INGEST)))
    return LabelledGraph.of(given.parsed, rules.edges, catalog_of(scope))
