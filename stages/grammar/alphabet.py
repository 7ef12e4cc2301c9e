"""Which edges each name in a grammar stands for, and the index of each edge.

Tools write the label `load` with the index 17 in many ways: as `load` or `load_i` with a fourth column, or as
`load_17`, `load--17`, `load17` or `load[17]`. Where a grammar names `load_i`, all of these are read alike.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dyetrace.kernels.common import NONE, U32, Edges
from dyetrace.stages.model import InputError, as_numpy, encode

from .syntax import Grammar, Name, split_variable

# The index of a label that carries one: a number, text in brackets, or text after a separator.
_SUFFIX = re.compile(r"(?:_|--?|[:.#@ ]|)([0-9]+)|\[(.+)\]|\((.+)\)|<(.+)>|\{(.+)\}|(?:_|--|[:.@])(.+)")
_FIRM_SUFFIX = re.compile(r"(?:_|--)[0-9]+")  # an index even where the grammar also names the whole label
_REVERSE_MARK = re.compile(r"_(?:r|rev|reverse|inv|bar)(?=_|$)")
ANY_INDEX = -1


class Match(NamedTuple):
    """The edges of a name."""

    labels: tuple[int, ...] = ()
    only_index: int = ANY_INDEX


@dataclass(frozen=True)
class Alphabet:
    matches: Mapping[Name, Match]
    index: U32  # by edge: a number below `len(indices)`
    indices: pa.Array  # their names. The edges that have no index share the empty one, which is number 0
    invisible: int | None = None  # a label whose edges may stand anywhere in a word, and are no part of it


def alphabet_of(grammar: Grammar, labels: Sequence[str], edges: Edges, sites: pa.Array) -> Alphabet:
    """`edges` holds the number of each label, and that of the fourth column among `sites`, or NONE."""
    has_column = _has_column(labels, edges)
    reading = _Reading(grammar.names, labels, has_column)
    found = {name: reading.labels_of(name) for name in grammar.names}
    # A label in another letter case is taken only by a name that has no label of its own.
    unread = set(range(len(labels))).difference(*found.values())
    lacking = [name for name in grammar.names if not found[name] and not name.quoted]
    folded = _Reading(lacking, labels, has_column, unread, str.casefold)
    found |= {name: folded.labels_of(name) for name in lacking}
    index, indices = _indices(grammar, labels, edges, sites, folded.carried | reading.carried)
    numbers = dict(zip(indices.to_pylist(), range(len(indices)), strict=True)) if lacking else {}
    matches = {name: Match(own) if own else reading.one_index(name, numbers) for name, own in found.items()}
    return Alphabet(matches, index, indices)


def _has_column(labels: Sequence[str], edges: Edges) -> np.ndarray:
    return np.bincount(edges.labels[edges.site != NONE], minlength=len(labels)) > 0


def labels_named(name: Name, grammar: Grammar, labels: Sequence[str], edges: Edges) -> tuple[int, ...]:
    """Those that the name would match if the grammar used it too."""
    return _Reading([*grammar.names, name], labels, _has_column(labels, edges)).labels_of(name)


def spellings_of(text: str, names: Sequence[Name], labels: Sequence[str]) -> list[str]:
    """The labels, whose letter case does not matter, that this text stands for beside these names."""
    name = Name(*split_variable(text))
    reading = _Reading([*names, name], labels, np.zeros(len(labels), bool), spelled=str.casefold)
    return [labels[label] for label in reading.labels_of(name)]


def other_case(grammar: Grammar, labels: Sequence[str], unread: Iterable[int]) -> Iterator[tuple[Name, int]]:
    """The labels among these that a name would take if letter case did not matter."""
    names = [name for name in grammar.names if not name.quoted]
    folded = _Reading(names, labels, np.zeros(len(labels), bool), unread, str.casefold)
    return ((name, it) for name in names for it in folded.labels_of(name) if not labels[it].startswith(name.stem))


class _Reading:
    """Splits labels into the stems that a grammar names, and the indices that they carry."""

    def __init__(
        self,
        names: Iterable[Name],
        labels: Sequence[str],
        has_column: np.ndarray,
        among: Iterable[int] | None = None,
        spelled: Callable[[str], str] = str,
    ) -> None:
        self.spelled, names = spelled, list(names)
        self.named = {spelled(name.stem if name.quoted else str(name)) for name in names}
        self.whole: dict[str, list[int]] = defaultdict(list)
        for label in range(len(labels)) if among is None else sorted(among):
            self.whole[spelled(labels[label])].append(label)
        self.carriers: dict[str, list[int]] = defaultdict(list)  # by stem
        self.carried: dict[int, str] = {}  # by label
        stems = {spelled(name.stem) for name in names if name.variable}
        lengths = sorted({len(stem) for stem in stems}, reverse=True)
        for text, own in self.whole.items():
            stem = next((text[:n] for n in lengths if text[:n] in stems and _SUFFIX.fullmatch(text, n)), None)
            for label in own if stem and text not in stems and not split_variable(text)[1] else ():
                if stem and self._is_index(stem, text, bool(has_column[label])):
                    suffix = _SUFFIX.fullmatch(labels[label], len(labels[label]) - len(text) + len(stem))
                    self.carriers[stem].append(label)
                    self.carried[label] = suffix[suffix.lastindex or 0] if suffix else ""

    def _is_index(self, stem: str, label: str, has_column: bool) -> bool:
        suffix = label[len(stem) :]
        if _FIRM_SUFFIX.fullmatch(suffix):
            return not (has_column and label in self.named)
        if has_column or label in self.named:
            return False
        if suffix[0] not in "_-" or suffix[1:].isdecimal():
            return True
        # Other words may make other labels: `call_graph` beside `call`, or `load_r_17` beside `load_17`.
        beside_stem = stem in self.whole or f"{stem}_i" in self.whole
        forward = stem + _REVERSE_MARK.sub("", suffix, count=1)
        return not beside_stem and not (forward != label and forward in self.whole)

    def labels_of(self, name: Name) -> tuple[int, ...]:
        stem, written = self.spelled(name.stem), self.spelled(str(name))
        if name.quoted and not name.variable:
            return tuple(self.whole.get(stem, ()))
        if name.variable not in ("", "i") and written in self.whole:
            return tuple(self.whole[written])
        plain, indexed = self.whole.get(stem, []), self.whole.get(f"{stem}_i", [])
        if plain and indexed and {stem, f"{stem}_i"} <= self.named:  # both tell the two apart
            plain, indexed = ([], indexed) if name.variable else (plain, [])
        return tuple(sorted([*plain, *indexed, *self.carriers.get(stem, ())]))

    def one_index(self, name: Name, numbers: Mapping[str, int]) -> Match:
        """`load_17` in a grammar, on a graph that has `load` with 17 in the fourth column."""
        for at in range(1, len(name.stem)) if not (name.quoted or name.variable) else ():
            stem, suffix = name.stem[:at], name.stem[at:]
            if suffix[0] in "_-" and (labels := [*self.whole.get(stem, ()), *self.whole.get(f"{stem}_i", ())]):
                (index,) = _by_value(pa.array([suffix.lstrip("_-")])).to_pylist()
                if index and index in numbers:
                    return Match(tuple(labels), numbers[index])
        return Match()


def _by_value(indices: pa.Array) -> pa.Array:
    """A whole number is the same index however it is padded, and if a table's writer took it for a float."""
    return pc.replace_substring_regex(indices, r"^0*([0-9]+)(\.0+)?$", r"\1")


def _indices(
    grammar: Grammar, labels: Sequence[str], edges: Edges, sites: pa.Array, carried: Mapping[int, str]
) -> tuple[U32, pa.Array]:
    """The index of each edge, from its label or its fourth column, and the names of the indices."""
    written = pa.concat_arrays([pa.array(["", *carried.values()], pa.string()), sites.cast(pa.string())])
    indices, number = encode(_by_value(written))
    assert number[0] == 0
    of_label = np.zeros(len(labels), np.uint32)
    of_label[list(carried)] = np.arange(1, len(carried) + 1)
    of_label = of_label[edges.labels]
    spelling = np.where(edges.site == NONE, of_label, edges.site + np.uint32(len(carried) + 1))
    index = number[spelling].astype(np.uint32)
    for edge in np.flatnonzero((of_label > 0) & (number[of_label] != index))[:1]:
        label, other = labels[edges.labels[edge]], written[spelling[edge]].as_py()
        cause = f"the label {label!r} carries an index, and an edge with that label has the index {other!r} too"
        raise InputError(f'{grammar.file}: {cause}; if it is a label of its own, name "{label}" in a rule')
    _refuse_two_spellings(grammar, labels, edges.labels, spelling, written, number)
    return index, indices


def _refuse_two_spellings(
    grammar: Grammar, labels: Sequence[str], label: U32, spelling: U32, written: pa.Array, number: np.ndarray
) -> None:
    """A label that has both `1` and `01` may tell them apart, as it would strings of bits."""
    is_padded = as_numpy(pc.not_equal(written, _by_value(written)))
    edges = np.flatnonzero(np.isin(number, number[is_padded])[spelling])
    if not len(edges) or not any(name.variable for name in grammar.names):
        return
    own, _, spellings = rows = np.unique([label[edges], number[spelling[edges]], spelling[edges]], axis=1)
    for at in np.flatnonzero((np.diff(rows[:2]) == 0).all(axis=0))[:1]:
        one, other = written.take(spellings[at : at + 2]).to_pylist()
        cause = f"edges with the label {labels[own[at]]!r} have both the indices {one!r} and {other!r}"
        raise InputError(f"{grammar.file}: {cause}; write a number in one way, or rename one if they differ")
