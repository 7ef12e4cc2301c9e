"""Refuses a grammar that does not fit its graph in a way that would silently lose pairs.

A label that the grammar puts in quotes anywhere is settled: none of this applies to it.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NoReturn

import numpy as np
import pyarrow as pa

from dyetrace.kernels.common import U32
from dyetrace.stages.model import (
    ABSENT,
    InputError,
    NearMisses,
    Vocabulary,
    clean_name,
    did_you_mean,
    find_respelled,
    unknown_name,
)

from .alphabet import labels_named, other_case
from .labelled import LabelledGraph
from .reader import EMPTY_WORDS
from .syntax import Choice, Concatenation, Expression, Grammar, Label, Name, Repetition, Use, split_variable

MAX_WARNINGS = 10
_USUAL_LABEL = re.compile(r"<?[\w$%@#:./'-]*\w[\w$%@#:./'-]*>?")

# The uses of one variable that must agree, as the names of labels and of the rules that take it.
Tie = frozenset[Name | str]


def check_fit(graph: LabelledGraph) -> list[str]:
    """Returns warnings about the other names that match no edge: a graph need not have every label."""
    grammar, matches = graph.grammar, graph.alphabet.matches
    unread = set(range(len(graph.labels))).difference(*(match.labels for match in matches.values()))
    absent = [name for name in grammar.names if not matches[name].labels]
    if unread and len(absent) == len(matches):
        _refuse_other_order(grammar, absent, graph.names)
    _refuse_unread_labels(graph, unread)
    _refuse_slips(graph, [name for name in absent if not name.quoted], [graph.labels[label] for label in unread])
    _refuse_unmatched_indices(graph)
    warnings = []
    for name in absent[:MAX_WARNINGS]:
        hint = did_you_mean(str(name), [*graph.labels, *grammar.rules])
        cause = f"{str(name)!r} has no rule, and no edge has that label{hint}"
        warnings.append(f"{grammar.file}, line {grammar.names[name]}: {cause}")
    if len(absent) > MAX_WARNINGS:
        warnings.append(f"{grammar.file}: {len(absent) - MAX_WARNINGS:,} more names match no edge")
    return warnings


def ignored_labels(graph: LabelledGraph, ignore: Sequence[str], where: str) -> tuple[U32, tuple[str, ...]]:
    """The labels that these names would match in the grammar, and warnings about those that match none."""
    found, warnings = set[int](), []
    for text in map(clean_name, ignore):
        name = Name(*split_variable(text))
        own = labels_named(name, graph.grammar, graph.labels, graph.edges)
        found.update(own)
        if not own:
            warnings.append(unknown_name(f"{where}: no edge has the ignored label {text!r}", text, graph.labels))
    return np.array(sorted(found), np.uint32), tuple(warnings)


def _fail(grammar: Grammar, line: int, cause: str) -> NoReturn:
    raise InputError(f"{grammar.file}, line {line}: {cause}")


def _refuse_other_order(grammar: Grammar, absent: list[Name], nodes: Vocabulary) -> None:
    for name in absent:
        if (nodes.find(pa.array([name.stem, str(name)])) != ABSENT).any():
            cause = f"no edge has a label that the grammar names, but {name.stem!r} is a node"
            advice = "an edge is `src dst label`, and a first line such as `src label dst` gives another order"
            _fail(grammar, grammar.names[name], f"{cause}: {advice}")


def _refuse_unread_labels(graph: LabelledGraph, unread: set[int]) -> None:
    grammar = graph.grammar
    for label in (graph.labels[number] for number in sorted(unread)):
        if line := grammar.syntax.get(label) or grammar.syntax.get(f"{label}_i"):
            what = "a rule" if label in grammar.rules else "the empty word" if label.lower() in EMPTY_WORDS else None
            cause = f"edges have the label {label!r}, which is read here as {what or 'part of the notation'}"
            _fail(grammar, line, f"{cause}; {_quoted(label)} is the label")
    for name, number in other_case(grammar, graph.labels, unread):
        if len(name.stem) == 1:  # `a` beside `A` is the usual way to write a label and its inverse
            continue
        cause = f"edges have the label {graph.labels[number]!r} too, which is {str(name)!r} in another letter case"
        advice = f"name both, or write {_quoted(name.stem, name.variable)} for this spelling alone"
        _fail(grammar, grammar.names[name], f"{cause}; {advice}")


def _quoted(label: str, variable: str = "") -> str:
    return str(Name(f"'{label}'" if '"' in label else f'"{label}"', variable))


def _refuse_slips(graph: LabelledGraph, absent: list[Name], unread: list[str]) -> None:
    if not absent:
        return
    grammar = graph.grammar
    numbered = {match[1] for label in unread if (match := re.fullmatch(r"(.+?)(_|--)[0-9]+", label))}
    stems = numbered.union(split_variable(label)[0] for label in unread)
    mistyped, respelled = NearMisses([*stems, "epsilon"]), NearMisses(graph.labels, mistyped=False)
    rules = NearMisses(grammar.rules)
    for name in absent:
        text, line = str(name), grammar.names[name]
        cause, way_out = f"{text!r} has no rule, and no edge has that label", _quoted(name.stem, name.variable)
        rule = rules.of(text)
        if rule and name in _first_names(grammar.rules[rule]):  # as in `Load -> load`, it is named after the label
            rule = None
        near = mistyped.of(name.stem) or respelled.of(name.stem) or rule
        stem = text[:-2] if re.fullmatch(r".+_[A-Za-z]", text) and not name.variable else None  # as in `load_f`
        if text in numbered or f"{text}_i" in grammar.rules or stem in stems:
            near = f"{stem if stem in stems else text}_i"
        if indexed := re.fullmatch(r"(.+)\[(.+)\]", text):
            cause += f"; write {indexed[1]}_i for an index that others share, or {indexed[1]}_{indexed[2]} for that one"
        elif "#" in text and ((before := text.partition("#")[0]) in graph.labels or before in grammar.rules):
            cause += "; a comment has a space before its #"
        elif near:
            cause += f"; did you mean {near!r}?"
        elif _USUAL_LABEL.fullmatch(text) and text not in ("_i", "_j", "_k"):
            continue
        else:
            cause += "; the only operators are | * + ? ~ and round brackets"
        _fail(grammar, line, f"{cause} (a label that this graph may lack is written {way_out})")


def _first_names(expression: Expression) -> set[Name]:
    match expression:
        case Label(name):
            return {name}
        case Choice(parts):
            return set().union(*map(_first_names, parts))
        case Concatenation((first, *_)) | Repetition(first):
            return _first_names(first)
    return set()


def _refuse_unmatched_indices(graph: LabelledGraph) -> None:
    """An edge with no index matches only another with none, and `Next` does not match `next`."""
    grammar, alphabet = graph.grammar, graph.alphabet
    indices: dict[Name, set[int]] = {}
    for names in _tied_names(grammar):
        for name in names.difference(indices):
            own = np.isin(graph.edges.labels, alphabet.matches[name].labels)
            indices[name] = set(np.unique(alphabet.index[own]).tolist())
        for name in sorted(names):
            others = [other for other in sorted(names) if alphabet.matches[other] != alphabet.matches[name]]
            theirs = set().union(*(indices[other] for other in others))
            alone, unused = (sorted(it) for it in (indices[name] - theirs, theirs - indices[name]))
            if not (alone and theirs):
                continue
            tied = f"{name} shares its index with {' and '.join(str(other) for other in others if indices[other])}"
            if alone[0] == 0:
                cause = f"some edges of {name.stem!r} have no index, though all of theirs have one"
                _fail(grammar, grammar.names[name], f"{tied}, but {cause}; give them one, or write {name.stem} here")
            ours, other = (alphabet.indices.take(pa.array(it, pa.int64())) for it in (alone, unused))
            twins = find_respelled(ours, other)
            for at in np.flatnonzero(twins != ABSENT)[:1]:
                cause = f"the index {ours[at].as_py()!r} is on one side and {other[twins[at]].as_py()!r} on the other"
                _fail(grammar, grammar.names[name], f"{tied}, but {cause}; write it in one way")


def _tied_names(grammar: Grammar) -> list[frozenset[Name]]:
    """Each set of labels that share an index, also by way of rules."""
    ties: set[Tie] = set()
    handed: dict[str, set[Name | str]] = defaultdict(set)

    def uses(expression: Expression) -> Iterator[tuple[str, Name | str]]:
        match expression:
            case Label(name):
                yield name.variable, name
            case Use(rule, variable):
                yield variable, rule
            case Repetition(body):
                list(uses(body))
            case Choice(parts):
                yield from (use for part in parts for use in uses(part))
            case Concatenation(parts):
                found = [use for part in parts for use in uses(part) if use[0]]
                ties.update(frozenset(it for own, it in found if own == variable) for variable, _ in found)
                yield from found

    for rule, body in grammar.rules.items():
        handed[rule] = {it for variable, it in uses(body) if variable and variable == split_variable(rule)[1]}

    def names_in(tie: Tie) -> frozenset[Name]:
        members, seen = list(tie), set(tie)
        for member in members:
            members += (found := handed[member] - seen if isinstance(member, str) else set())
            seen |= found
        return frozenset(member for member in members if isinstance(member, Name))

    return sorted({names for names in map(names_in, ties) if len(names) > 1}, key=sorted)
