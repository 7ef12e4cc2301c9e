"""Resolves a query's selectors to CSR rows: seeds, sinks, and what is cut out of the graph."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dyetrace.kernels.common import I64, U32, require_memory
from dyetrace.stages.model import (
    ABSENT,
    Catalog,
    Cut,
    InputError,
    Missing,
    Node,
    ReadOptions,
    Seeds,
    Selector,
    Table,
    Tag,
    clean_name,
    number,
    unknown_name,
)
from dyetrace.stages.tables import Reader, Rows, Schema, first, require_room_to_number

from .edge_labels import known_label
from .node_tables import differ, group_nodes

_SKIP_ADVICE = ' (missing = "skip" leaves such nodes out)'


@dataclass(frozen=True)
class Sources:
    seeds: Seeds
    names: pa.Array | None  # None when each source is one node, and has that node's name
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Sinks:
    nodes: U32 | None  # ascending; None for all
    columns: pa.Table  # the table's other columns, a row for each of `nodes`
    warnings: tuple[str, ...] = ()


def select_sources(selector: Selector, catalog: Catalog, options: ReadOptions, missing: Missing, where: str) -> Sources:
    """Sources are in node order, or by name if the table names seed sets. `where` names the selector in messages."""
    selection = _Selection(catalog, options, missing, where)
    nodes, rows = selection.resolve(selector, "sources", ("name",))
    if rows is None or "name" not in rows.cells.column_names or not rows.filled("name").any():
        return Sources(Seeds.single(selection.distinct(nodes, rows)[0]), None, selection.warnings)
    names, (source,) = number(_set_names(rows, catalog.text(nodes)))
    return Sources(Seeds(*group_nodes(source, nodes, names.size)), names.all(), selection.warnings)


def select_sinks(selector: Selector, catalog: Catalog, options: ReadOptions, missing: Missing, where: str) -> Sinks:
    if _is_all(selector):
        return Sinks(None, pa.table({}))
    selection = _Selection(catalog, options, missing, where)
    return Sinks(*selection.distinct(*selection.resolve(selector, "sinks")), selection.warnings)


def select_cut(
    barriers: Selector | None,
    ignore: Sequence[str],
    catalog: Catalog,
    options: ReadOptions,
    missing: Missing,
    where: str,
) -> tuple[Cut, tuple[str, ...]]:
    mask, warnings = 0, []
    for label in ignore:
        key = known_label(label, catalog)
        if key in catalog.labels:
            mask |= 1 << catalog.labels.index(key)
        elif (stem := re.sub(r"(_|--?)?[0-9]+$", "", key)) != key and known_label(stem, catalog) in catalog.labels:
            raise InputError(f"{where}: no edge has the ignored label {label!r}; a label's number is no part of it")
        else:
            warnings.append(unknown_name(f"{where}: no edge has the ignored label {label!r}", key, catalog.labels))
    if barriers is None or (isinstance(barriers, Sequence) and not barriers):
        return Cut(mask), tuple(warnings)
    selection = _Selection(catalog, options, missing, where)
    nodes, _ = selection.resolve(barriers, "barriers")
    return Cut(mask, np.unique(nodes).astype(np.uint32)), (*warnings, *selection.warnings)


class _Selection:
    def __init__(self, catalog: Catalog, options: ReadOptions, missing: Missing, where: str) -> None:
        self.catalog, self.missing, self.where = catalog, missing, where
        self.reader = Reader(options)

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(self.reader.warnings)

    def resolve(self, selector: Selector, role: str, optional: tuple[str, ...] = ()) -> tuple[np.ndarray, Rows | None]:
        """Returns the nodes and the rows that listed them. Without rows, the nodes ascend and are distinct."""
        if _is_all(selector):
            require_memory(8 * self.catalog.nodes, f"{self.where}: selecting all {self.catalog.nodes:,} nodes")
            return np.arange(self.catalog.nodes, dtype=np.uint32), None
        if isinstance(selector, Tag):
            return self._tagged(clean_name(selector.name), selector.optional), None
        if isinstance(selector, Path | pa.Table):
            rows = self.reader.read(selector, self._schema(selector, role, optional))
        else:
            rows = self.reader.read_list(self._with_parts(selector), self.catalog.parts, self.where)
        if not len(rows):
            self.reader.warnings.append(f"{self.where}: there are no {role}")
        require_room_to_number(rows)
        nodes = self.catalog.numbering.find_rows([rows[part] for part in self.catalog.parts])
        if (row := first(nodes == ABSENT)) is not None:
            node = [rows.cell(part, row) for part in self.catalog.parts]
            self._report_absent(rows.where(row), node, int(np.count_nonzero(nodes == ABSENT)))
        return nodes[nodes != ABSENT], rows.keep(nodes != ABSENT)

    def distinct(self, nodes: I64, rows: Rows | None) -> tuple[U32, pa.Table]:
        """Returns each node once, in order, with its values. Refuses a node that is repeated with other values."""
        if rows is None:
            return nodes.astype(np.uint32, copy=False), pa.table({})
        distinct, leaders, inverse = np.unique(nodes, return_index=True, return_inverse=True)
        values = self.reader.values(rows)
        if not values.num_columns:
            return distinct.astype(np.uint32), values
        earlier = leaders[inverse]
        repeats = np.flatnonzero(earlier != np.arange(len(nodes)))
        for name in values.column_names if len(repeats) else ():
            column = values.select([name])
            if (at := first(differ(column.take(repeats), column.take(earlier[repeats])))) is not None:
                row, other = repeats[at], earlier[repeats[at]]
                conflict = f"{name} {values[name][row].as_py()!r} here, and {values[name][other].as_py()!r} there"
                earlier_row = f"{rows.origin.unit} {rows.numbers[other]}"
                rows.fail(row, f"this node is on {earlier_row} too, with conflicting values: {conflict}")
        return distinct.astype(np.uint32), values.take(leaders).combine_chunks()

    def _with_parts(self, nodes: Sequence[Node]) -> Sequence[Node]:
        """Splits nodes that are written as one text, proc:block:fact, as in a result file."""
        texts = [node for node in nodes if isinstance(node, str) and 0 < len(self.catalog.parts) - 1 <= node.count(":")]
        if not texts:
            return nodes
        try:
            parts = dict(zip(texts, self.catalog.split_texts(texts), strict=True))
        except InputError as error:
            raise InputError(f"{self.where}: {error}") from None
        return [parts.get(node, node) if isinstance(node, str) else node for node in nodes]

    def _schema(self, table: Table, role: str, optional: tuple[str, ...]) -> Schema:
        schema = Schema(role, self.catalog.parts, optional, keeps_others=True)
        if not isinstance(table, Path):
            return schema
        header_as_node = self.catalog.numbering.find_rows([pa.array([part]) for part in self.catalog.parts])
        return replace(schema, header_may_be_data=bool(header_as_node[0] != ABSENT))

    def _tagged(self, name: str, optional: bool) -> U32:
        tags = self.catalog.tags
        tag, known = tags.names.find(pa.array([name]))[0], tags.names.all().to_pylist()
        if tag == ABSENT:
            if not optional:
                cause = f"{self.where}: the tag {name!r} selects nothing{'' if known else ': the graph has no tags'}"
                self.reader.warnings.append(unknown_name(cause, name, known))
            return np.empty(0, np.uint32)
        if not optional and (twin := next((it for it in known if it != name and it.lower() == name.lower()), None)):
            raise InputError(f"{self.where}: nodes have the tag {name!r} and the tag {twin!r}; write each in one way")
        strays = tags.strays.filter(pc.equal(tags.strays["tag"], name))
        if len(strays):
            stray = strays.slice(0, 1).to_pylist()[0]
            self._report_absent(stray["where"], [stray[part] for part in self.catalog.parts], len(strays))
        return tags.nodes[tags.ptr[tag] : tags.ptr[tag + 1]]

    def _report_absent(self, where: str, node: list[str], count: int) -> None:
        message = f"{where}{f' (and {count - 1:,} more)' if count > 1 else ''}: {self.catalog.why_absent(node)}"
        if self.missing != "skip":
            raise InputError(message + _SKIP_ADVICE)
        self.reader.warnings.append(f"{message} (skipped)")


def _is_all(selector: Selector) -> bool:
    return isinstance(selector, str) and selector == "all"


def _set_names(rows: Rows, texts: pa.Array) -> pa.ChunkedArray:
    """A row with no name is a source by itself, and is named after its node."""
    named = rows.filled("name")
    taken = ~named & pc.is_in(texts, pc.unique(rows["name"])).to_numpy(zero_copy_only=False)
    if (row := first(taken)) is not None:
        rows.fail(row, f"this source has no name, and another is named {texts[row].as_py()!r} like its node")
    return pc.if_else(named, rows["name"], texts)
