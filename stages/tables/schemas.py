"""The columns of each table, and how the names in a header are matched to them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from dyetrace.stages.model import InputError, NearMisses, column_key, did_you_mean


@dataclass(frozen=True)
class Schema:
    name: str
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    keeps_others: bool = False  # whether further columns are kept as the user's values, and not warned of
    header_may_be_data: bool = False  # whether the required columns' names could also be names of nodes

    @property
    def of_edges(self) -> bool:
        return self.required == ("src", "dst")

    @property
    def columns(self) -> tuple[str, ...]:
        return self.required + self.optional

    def describe(self) -> str:
        return ", ".join(self.required) + (f" [, {', '.join(self.optional)}]" if self.optional else "")


EDGES = Schema("edges", ("src", "dst"), ("label", "site"), header_may_be_data=True)
RELATION = Schema("edges", ("src", "dst"), ("site",), header_may_be_data=True)  # the edges of one label
RULES = (
    Schema("intra", ("proc", "src_block", "dst_block"), ("label",)),
    Schema("kill", ("proc", "block", "fact")),
    Schema("gen", ("proc", "block", "fact")),
    Schema("flow", ("proc", "block", "src_fact", "dst_fact"), ("label",)),
    Schema(
        "inter", ("src_proc", "src_block", "dst_proc", "dst_block"), ("kind", "site", "src_fact", "dst_fact", "label")
    ),
    Schema("facts", ("proc", "fact")),
)


# What other tools call the two ends of an edge, and the columns without which a table would mean something else.
_USUAL_ENDS = (
    ("from src source", "to dst dest destination target tgt sink"),
    ("caller", "callee"),
    ("node1 node_1", "node2 node_2"),
    ("u", "v"),
)
CALL_OR_RETURN = r"(?i)^(call|ret|return)([^a-z]|$)"  # how the cells of such a column begin
_OTHER_WORDS = {
    "label": r"(edge_?)?(type|kind|label|lbl|relation|rel|predicate|symbol)",
    "kind": r"(edge_?|call_?)?(type|kind)",
    "site": r"(call_?)?site(_?id)?|call_?id|context|index|idx|field",
    "src_fact": r"(from|source|in)_?(fact|var)|actual",
    "dst_fact": r"(to|dest|target|out)_?(fact|var)|formal",
}


def tags_schema(parts: tuple[str, ...]) -> Schema:
    return Schema("tags", (*parts, "tag"))


def locations_schema(parts: tuple[str, ...]) -> Schema:
    return Schema("locations", (*parts[:2], "file", "line"), ("column", "text"))


_ALL_COLUMNS = sorted(
    {"name"}.union(*(schema.columns for schema in (EDGES, *RULES, tags_schema(("node",)), locations_schema(()))))
)


def read_aliases(columns: Mapping[str, str]) -> list[tuple[str, str]]:
    """Returns [graph.columns] as (name in a header, column). An entry that is clearly reversed is swapped.

    A name that is mapped to the empty text is left out on purpose.
    """
    aliases = []
    for theirs, ours in columns.items():
        pair = column_key(theirs), column_key(ours)
        if pair[1] and pair[0] not in _ALL_COLUMNS and pair[1] not in _ALL_COLUMNS:
            hint = did_you_mean(pair[1], _ALL_COLUMNS)
            raise InputError(f"[graph.columns] maps {theirs!r} to {ours!r}, which is no column of any table{hint}")
        aliases.append(pair if pair[1] in ("", *_ALL_COLUMNS) else pair[::-1])
    return aliases


def match_columns(header: Sequence[str], schema: Schema, aliases: Sequence[tuple[str, str]]) -> list[str]:
    """The column that each name in a header stands for. An alias counts only where the table lacks its column."""
    keys = [column_key(name) for name in header]
    aliases = [("index", "site"), ("field", "site"), *aliases] if schema is RELATION else aliases
    renamed = {theirs for theirs, ours in aliases if ours in ("", *schema.columns)}
    present = set(keys) - renamed
    usable = {theirs: ours for theirs, ours in aliases if ours in ("", *schema.columns) and ours not in present - {""}}
    keys = [usable.get(key, key) for key in keys]
    return _with_usual_ends(keys) if schema.of_edges and not {"src", "dst"} <= set(keys) else keys


def _with_usual_ends(keys: list[str]) -> list[str]:
    """Renames `from` and `to`, or another usual pair, as `src` and `dst`."""
    words = [re.sub(r"(_?(node|id|name))+$", "", key) for key in keys]
    for tails, heads in _USUAL_ENDS:
        ends = [[at for at, word in enumerate(words) if word in own.split()] for own in (tails, heads)]
        if [len(found) for found in ends] == [1, 1]:
            return ["src" if [at] == ends[0] else "dst" if [at] == ends[1] else key for at, key in enumerate(keys)]
    return keys


def meant_column(key: str, lacking: Sequence[str]) -> str | None:
    """The column that this unknown one probably is, among those that a table lacks and that decide its answers."""
    deciding = [column for column in lacking if column in _OTHER_WORDS]
    by_word = (column for column in deciding if re.fullmatch(_OTHER_WORDS[column], key))
    return NearMisses(deciding).of(key) or next(by_word, None)


def lacking_columns(keys: Sequence[str], schema: Schema) -> str:
    """The end of a message that says which required columns a header lacks, and what it has instead."""
    lacking = [column for column in schema.required if column not in keys]
    strangers = [key for key in keys if key and key not in schema.columns]
    hints = [f" (it has {key!r}{hint})" for key in strangers if (hint := did_you_mean(key, lacking))]
    return (
        f"lacks {', '.join(lacking)}{''.join(hints[:1])}. The {schema.name} table has the columns {schema.describe()}"
    )
