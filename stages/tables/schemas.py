"""The columns of each table, and how the names in a header are matched to them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from dyetrace.stages.model import InputError, column_key, did_you_mean


@dataclass(frozen=True)
class Schema:
    name: str
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    keeps_others: bool = False  # whether further columns are kept as the user's values, and not warned of
    header_may_be_data: bool = False  # whether the required columns' names could also be names of nodes

    @property
    def columns(self) -> tuple[str, ...]:
        return self.required + self.optional

    def describe(self) -> str:
        return ", ".join(self.required) + (f" [, {', '.join(self.optional)}]" if self.optional else "")


EDGES = Schema("edges", ("src", "dst"), ("label", "site"), header_may_be_data=True)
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


def tags_schema(parts: tuple[str, ...]) -> Schema:
    return Schema("tags", (*parts, "tag"))


def locations_schema(parts: tuple[str, ...]) -> Schema:
    return Schema("locations", (*parts[:2], "file", "line"), ("column", "text"))


_ALL_COLUMNS = sorted(
    {"name"}.union(*(schema.columns for schema in (EDGES, *RULES, tags_schema(("node",)), locations_schema(()))))
)


def read_aliases(columns: Mapping[str, str]) -> list[tuple[str, str]]:
    """Returns [graph.columns] as (name in a header, column). An entry that is clearly reversed is swapped."""
    aliases = []
    for theirs, ours in columns.items():
        pair = column_key(theirs), column_key(ours)
        if pair[0] not in _ALL_COLUMNS and pair[1] not in _ALL_COLUMNS:
            hint = did_you_mean(pair[1], _ALL_COLUMNS)
            raise InputError(f"[graph.columns] maps {theirs!r} to {ours!r}, which is no column of any table{hint}")
        aliases.append(pair if pair[1] in _ALL_COLUMNS else pair[::-1])
    return aliases


def match_columns(header: Sequence[str], schema: Schema, aliases: Sequence[tuple[str, str]]) -> list[str]:
    """The column that each name in a header stands for. An alias counts only where the table lacks its column."""
    keys = [column_key(name) for name in header]
    renamed = {theirs for theirs, ours in aliases if ours in schema.columns}
    present = set(keys) - renamed
    usable = {theirs: ours for theirs, ours in aliases if ours in schema.columns and ours not in present}
    return [usable.get(key, key) for key in keys]


def lacking_columns(keys: Sequence[str], schema: Schema) -> str:
    """The end of a message that says which required columns a header lacks, and what it has instead."""
    lacking = [column for column in schema.required if column not in keys]
    strangers = [key for key in keys if key and key not in schema.columns]
    hints = [f" (it has {key!r}{hint})" for key in strangers if (hint := did_you_mean(key, lacking))]
    return (
        f"lacks {', '.join(lacking)}{''.join(hints[:1])}. The {schema.name} table has the columns {schema.describe()}"
    )
