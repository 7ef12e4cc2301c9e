"""The catalog: every name, tag and location behind the integers of a graph."""

import json
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dyetrace.kernels.common import U32

from .errors import InputError, did_you_mean
from .numbering import Numbering
from .vocabulary import ABSENT, Vocabulary, search

_MOST_NAMES_TO_SUGGEST_FROM = 20_000


@dataclass(frozen=True)
class Tags:
    """Tag i is on nodes[ptr[i]:ptr[i + 1]], which ascend."""

    names: Vocabulary
    ptr: U32
    nodes: U32
    strays: pa.Table  # rows that name no node (tag, where, and the node's parts); reported if their tag is selected


@dataclass(frozen=True)
class Locations:
    places: U32  # ascending
    table: pa.Table  # file, line, column, text


@dataclass(frozen=True)
class Catalog:
    numbering: Numbering
    sites: pa.Array  # by site number
    labels: tuple[str, ...]  # by bit
    tags: Tags
    locations: Locations

    @property
    def nodes(self) -> int:
        return self.numbering.nodes

    @property
    def parts(self) -> tuple[str, ...]:
        return self.numbering.parts

    @property
    def shape(self) -> tuple[int, int, int] | None:
        """The counts of procedures, blocks and facts, if every triple is a node."""
        if self.numbering.layout is not None or self.numbering.reached is not None or len(self.parts) == 1:
            return None
        procs, blocks, facts = self.numbering.sizes
        return procs, blocks, facts

    def columns(self, rows: np.ndarray) -> dict[str, pa.Array]:
        """The names of these nodes, part by part."""
        parts = zip(self.parts, self.numbering.vocabularies, self.numbering.ids(_as_rows(rows)), strict=True)
        return {part: vocabulary.names(ids) for part, vocabulary, ids in parts}

    def text(self, rows: np.ndarray) -> pa.Array:
        """The nodes as users see them. Names may hold colons, so this text is never split."""
        columns = list(self.columns(rows).values())
        return columns[0] if len(columns) == 1 else pc.binary_join_element_wise(*columns, ":")

    def locate(self, rows: np.ndarray) -> pa.Table:
        """The file, line, column and text of these nodes, null where unknown."""
        at = search(self.locations.places, self.numbering.places(_as_rows(rows)))
        return self.locations.table.take(pa.array(at, mask=at == ABSENT))

    def find_text(self, text: str) -> int:
        """Returns the node that is written as this text. If several are, a JSON list of the parts tells them apart."""
        readings = _readings(text, len(self.parts))
        if not readings:
            raise InputError(f"{text!r} is no node: write it as proc:block:fact")
        rows = self.numbering.find_rows([pa.array(part, pa.string()) for part in zip(*readings, strict=True)])
        found = np.flatnonzero(rows != ABSENT)
        if len(found) > 1:
            choices = " or ".join(json.dumps(readings[i], ensure_ascii=False) for i in found)
            raise InputError(f"{text!r} fits {len(found)} nodes: write {choices}")
        if not len(found):
            raise InputError(self.why_absent(readings[0]) if len(readings) == 1 else f"{text!r} is no node")
        return int(rows[found[0]])

    def split_texts(self, texts: Sequence[str]) -> list[list[str]]:
        """Splits proc:block:fact texts. If a name has colons, the split that gives an existing node is taken."""
        readings = [_readings(text, len(self.parts)) for text in texts]
        columns = zip(*chain.from_iterable(readings), strict=True)
        exists = iter(self.numbering.find_rows([pa.array(part, pa.string()) for part in columns]) != ABSENT)
        nodes = []
        for text, choices in zip(texts, readings, strict=True):
            found = [choice for choice in choices if next(exists)]
            if len(found) > 1:
                raise InputError(f"{text!r} fits {len(found)} nodes: write {' or '.join(map(repr, found))}")
            nodes.append((found or choices)[0])
        return nodes

    def why_absent(self, node: Sequence[str]) -> str:
        """A message that says which part of this name the graph does not have."""
        start = f"{':'.join(node)!r} is no node"
        columns = [pa.array([name]) for name in node]
        vocabularies = self.numbering.vocabularies
        if len(node) == 1:
            return f"{start} of the graph{_suggest(node[0], vocabularies[0])}"
        if self.numbering.find_in_whole(columns)[0] != ABSENT:
            cause = 'no path leads to it from a zero fact or a tagged node, so explode = "reached" leaves it out'
            return f'{start}: {cause}; give it a tag, or set explode = "all"'
        unknown = [i for i, vocabulary in enumerate(vocabularies) if vocabulary.find(columns[i])[0] == ABSENT]
        if self.numbering.layout is None:
            part, bound = self.parts[unknown[0]], self.numbering.sizes[unknown[0]]
            return f"{start}: {part} {node[unknown[0]]!r} is outside the shape, which has {part}s 0 to {bound - 1}"
        if 0 in unknown:
            return f"{start}: no rule names the procedure {node[0]!r}{_suggest(node[0], vocabularies[0])}"
        if self.numbering.find_places(columns)[0] == ABSENT:
            return f"{start}: no rule names a block {node[1]!r} in {node[0]!r}"
        hint = _suggest(node[2], vocabularies[2]) if 2 in unknown else ""
        return f"{start}: {node[0]!r} has no fact {node[2]!r}{hint or '; the facts table can declare it'}"


def clean_name(name: str) -> str:
    """A name as it is compared: with no space around it, and accents in their composed form."""
    return unicodedata.normalize("NFC", name.strip())


def _as_rows(rows: np.ndarray) -> U32:
    return np.asarray(rows, np.uint32)


def _readings(text: str, parts: int) -> list[list[str]]:
    """Lists every way to split the text into a node's parts."""
    text = text.encode(errors="replace").decode()  # a command line may hold bytes that are not UTF-8
    try:
        listed = json.loads(text)
    except (ValueError, RecursionError):
        listed = None
    if parts > 1 and isinstance(listed, list) and len(listed) == parts:
        return [[clean_name(str(part)) for part in listed]]
    cuts = combinations([at for at, letter in enumerate(text) if letter == ":"], parts - 1)
    return [[clean_name(text[a + 1 : b]) for a, b in zip((-1, *cut), (*cut, None), strict=True)] for cut in cuts]


def _suggest(name: str, vocabulary: Vocabulary) -> str:
    plain = re.sub(r"(?<=[0-9])\.0+$", "", unicodedata.normalize("NFKC", name))
    if plain != name and vocabulary.find(pa.array([plain]))[0] != ABSENT:
        return f"; names are text, so did you mean {plain!r}?"
    if vocabulary.texts is None or vocabulary.size > _MOST_NAMES_TO_SUGGEST_FROM:
        return ""
    return did_you_mean(name, vocabulary.texts.to_pylist())
