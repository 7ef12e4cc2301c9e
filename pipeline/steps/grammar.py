"""A job's grammar: its file, and the edge list that it reads."""

from __future__ import annotations

from functools import cached_property, partial
from typing import TYPE_CHECKING

from dyetrace.pipeline.job import where

from .core import Scope
from .ingest import INGEST, catalog_of, rules_in
from .input_files import InputFiles

if TYPE_CHECKING:
    from dyetrace.stages.grammar import Grammar, LabelledGraph


class GrammarFile:
    def __init__(self, scope: Scope) -> None:
        assert scope.job.graph.grammar is not None
        self.path, self._files = scope.job.graph.grammar, InputFiles()
        self.digest = self._files.digest(self.path, partial(where, scope.job, "graph", "grammar"))

    @cached_property
    def parsed(self) -> Grammar:
        from dyetrace.stages.grammar import read_grammar

        grammar = read_grammar(self.path)
        self._files.check_unchanged()
        return grammar


def grammar_of(scope: Scope) -> GrammarFile | None:
    return None if scope.job.graph.grammar is None else scope.graph.once(GrammarFile)


def labelled_graph(scope: Scope) -> LabelledGraph:
    return scope.graph.once(_labelled_graph)


def _labelled_graph(scope: Scope) -> LabelledGraph:
    from dyetrace.stages.grammar import LabelledGraph

    rules = scope.work.resources.load(rules_in(scope.ref(INGEST)))
    return LabelledGraph.of(scope.once(GrammarFile).parsed, rules.edges, catalog_of(scope))
