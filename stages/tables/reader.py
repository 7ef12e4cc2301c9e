"""Reads a table of any format into the same checked rows of text."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dyetrace.kernels.common import I64, by_slices, in_parallel, progress_part, require_memory
from dyetrace.stages.model import InputError, Node, ReadOptions, Table, as_numpy, column_key, did_you_mean

from .attributed import AttributedGraph
from .files import load_parquet, load_text, reading
from .header import FormFinder
from .python_tables import unnamed_columns
from .rows import Origin, Rows, blank_cells, filled, first, is_filled, tidy
from .schemas import (
    CALL_OR_RETURN,
    EDGES,
    RELATION,
    RULES,
    Schema,
    lacking_columns,
    match_columns,
    meant_column,
    read_aliases,
)
from .stray_lines import comments, has_comments, repeated_headers
from .text import SPACES, Form, split_cells, split_line
from .values import typed_columns

_SEPARATOR_NAMES = {"\t": "tabs", ",": "commas", ";": "semicolons", SPACES: "spaces"}
_SECOND_CELL = re.compile(rb"[\t ,;|]|->")  # a folder of relations may also hold sets of nodes
_KEPT_AS_WRITTEN = ("file", "text")  # a path must keep its bytes to be opened


class Reader:
    """Reads tables, and collects the warnings about them in `warnings`."""

    def __init__(self, options: ReadOptions) -> None:
        self.header = options.header
        self.aliases = read_aliases(options.columns)
        self.warnings: list[str] = []
        self.doubts: dict[str, str] = {}  # as `Ingested` has them

    def read(self, table: Table | None, schema: Schema) -> Rows:
        """Drops empty rows, and refuses a row that lacks a required cell. If `table` is None, there are no rows."""
        if not isinstance(table, Path):
            name = f"the {schema.name} table"
            return self._read_typed(pa.table({}) if table is None else table, schema, Origin(name, name, "row"))
        with reading(table, f"the {schema.name} table"):
            if table.suffix.lower() == ".parquet":
                with progress_part(0.6):
                    loaded = load_parquet(table)
                return self._read_typed(loaded, schema, Origin(str(table), table.name, "row"))
            return self._read_text(table, schema)

    def read_attributed(self, graph: AttributedGraph) -> Rows:
        """Attributes are matched as columns are. Most others say how to draw an edge, and get no warning."""
        origin, lines = Origin(str(graph.path), graph.path.name, "line"), [edge.line for edge in graph.edges]
        columns = [graph.column([edge.src for edge in graph.edges]), graph.column([edge.dst for edge in graph.edges])]
        attributes = {name: cells for name, cells in graph.attributes() if column_key(name) not in EDGES.required}
        if {"site", "index"} <= attributes.keys():  # calls may have the one, and loads the other
            index = attributes.pop("index")
            attributes["site"] = pc.if_else(is_filled(attributes["site"]), attributes["site"], index)
        keys = match_columns([*EDGES.required, *attributes], EDGES, [("index", "site"), *self.aliases])
        self.warnings += graph.warnings
        rows = self._assemble(origin, np.array(lines, np.int64), keys, [*columns, *attributes.values()], EDGES, False)
        return _checked(rows, EDGES, None)

    def read_list(self, nodes: Sequence[Node], parts: tuple[str, ...], where: str) -> Rows:
        """Nodes that a job lists in place, as rows with a column for each part of a name."""
        cells = [node if isinstance(node, list | tuple | np.ndarray) else [node] for node in nodes]
        for item, node in enumerate(cells):
            if len(node) != len(parts) or not all(map(_is_name, node)):
                form = 'a name, such as "17" or 17' if len(parts) == 1 else 'a list ["proc", "block", "fact"]'
                raise InputError(f"{where}, item {item + 1}: a node of this graph is {form}, not {nodes[item]!r}")
        columns = {
            part: tidy(pa.chunked_array([[str(node[i]) for node in cells]], pa.string()), compose=True)
            for i, part in enumerate(parts)
        }
        return Rows(Origin(where, where, "item"), range(1, len(cells) + 1), pa.table(columns))

    def values(self, rows: Rows) -> pa.Table:
        """The user's own columns of these rows, as numbers, booleans or text."""
        return typed_columns(rows)

    def _read_typed(self, table: pa.Table, schema: Schema, origin: Origin) -> Rows:
        keys = match_columns(table.column_names, schema, self.aliases)
        if is_unnamed := bool(keys) and table.column_names == unnamed_columns(len(keys)):
            if not len(schema.required) <= len(keys) <= len(schema.columns):
                raise InputError(f"{origin.path}: a row is {schema.describe()}, and these have {len(keys)} cells")
            keys = list(schema.columns[: len(keys)])
        if keys and not set(schema.required) <= set(keys):
            unnamed = self.header is False and not set(keys) & set(schema.columns)
            if not unnamed or not len(schema.required) <= len(keys) <= len(schema.columns):
                raise InputError(f"{origin.path}: {lacking_columns(keys, schema)}")
            keys = list(schema.columns[: len(keys)])
        as_cells = _as_names if schema.of_edges or schema in RULES else _as_text
        columns = [
            as_cells(column, f"{origin.path}, column {key!r}") if key in schema.columns else column
            for key, column in zip(keys, table.columns, strict=True)
        ]
        rows = self._assemble(origin, range(1, table.num_rows + 1), keys, columns, schema)
        return _checked(replace(rows, has_header=not is_unnamed), schema, None)

    def _read_text(self, path: Path, schema: Schema) -> Rows:
        with progress_part(0.15):
            data = load_text(path)
        if schema is RELATION and not _SECOND_CELL.search(data) and data.strip():
            self.warnings.append(f"{path}: has one column, and so no edges")
            data = b""
        finder = FormFinder(path, data, schema, self.header, self.aliases)
        form = finder.find()
        self.warnings += finder.warnings
        with progress_part(0.7):
            (*columns, excess), numbers = split_cells(path, data, form)
        rows = self._assemble(Origin(str(path), path.name, "line"), numbers, form.columns, columns, schema)
        kept = ~comments(rows, self.warnings) if schema.of_edges and has_comments(data) else np.ones(len(rows), bool)
        if (row := first(kept & filled(tidy(excess, compose=False)))) is not None:
            expected = ", ".join(form.columns) if form.header else f"{schema.describe()}, with no header"
            rows.fail(row, f"too many cells: the columns are {expected} (cells are split on {_name(form.separator)})")
        if form.header:
            _refuse_other_separator(rows, columns[0], kept, schema, form)
        rows = replace(rows, has_header=bool(form.header), decimal_comma_likely=form.separator == ";")
        if schema.of_edges and self.header is None and len(form.header) == 2 and finder.suffix not in (".csv", ".tsv"):
            rows = replace(rows, doubtful_header=(form.line - 1, form.header))
        return _checked(rows.keep(kept & ~repeated_headers(rows, form, schema, self.warnings)), schema, form)

    def _assemble(
        self,
        origin: Origin,
        numbers: range | I64,
        keys: Sequence[str],
        columns: Sequence[pa.ChunkedArray],
        schema: Schema,
        warns: bool = True,
    ) -> Rows:
        named = {key: column for key, column in zip(keys, columns, strict=True) if key and key != "__index_level_0__"}
        if twice := [key for key in named if keys.count(key) > 1]:
            raise InputError(f"{origin.path}: two columns are named {twice[0]!r}")
        cells = {
            key: tidy(named[key], compose=key not in _KEPT_AS_WRITTEN) if key in named else blank_cells(len(numbers))
            for key in schema.columns
        }
        others = {key: column for key, column in named.items() if key not in schema.columns}
        lacking = [column for column in schema.optional if column not in named]
        for key in () if schema.keeps_others else others:
            if schema is RELATION and meant_column(key, ["label"]):
                advice = "in a folder, a file's name is the label; give edge lists as a list of files"
                raise InputError(f"{origin.path}: has a column {key!r}, but {advice}")
            meant = meant_column(key, lacking) or _column_of_calls(others[key], schema, lacking)
            if schema is RELATION and lacking:  # a third column, whatever its name
                meant = "site"
            if meant:
                advice = f'under [graph.columns], {key} = "{meant}" says that it is, and {key} = "" that it is not'
                raise InputError(f"{origin.path}: the column {key!r} may be the {meant}; {advice}")
            if warns:
                self.warnings.append(f"{origin.path}: the column {key!r} is not used{did_you_mean(key, lacking)}")
        return Rows(origin, numbers, pa.table(cells), pa.table(others if schema.keeps_others else {}))


def _column_of_calls(cells: pa.ChunkedArray, schema: Schema, lacking: Sequence[str]) -> str | None:
    """Whatever its name, a column that says `call` and `return` is probably the one that makes edges so."""
    column = "label" if schema is EDGES else "kind"
    if column not in lacking or cells.type != pa.string():
        return None
    return column if pc.any(pc.match_substring_regex(cells, CALL_OR_RETURN)).as_py() else None


def _is_name(value: object) -> bool:
    return isinstance(value, str | int | np.integer) and not isinstance(value, bool)


def _name(separator: str) -> str:
    return _SEPARATOR_NAMES.get(separator, repr(separator))


def _checked(rows: Rows, schema: Schema, form: Form | None) -> Rows:
    complete = reduce(np.logical_and, map(rows.filled, schema.required))
    if complete.all():
        return rows
    used = reduce(np.logical_or, map(rows.filled, schema.columns))
    for column in rows.others.columns:
        text = column.type == pa.string()
        used |= as_numpy(is_filled(tidy(column.fill_null(""), compose=False)) if text else column.is_valid())
    if (row := first(used & ~complete)) is not None:
        lacking = next(column for column in schema.required if not rows.cell(column, row))
        advice = f" (cells are split on {_name(form.separator)})" if form else ""
        if form and not complete[:row].any():
            advice += "; remove the line if it is a title"
        rows.fail(row, f"{lacking} is missing: a row of the {schema.name} table is {schema.describe()}{advice}")
    return rows.keep(complete)


def _refuse_other_separator(rows: Rows, leading: pa.ChunkedArray, kept: np.ndarray, schema: Schema, form: Form) -> None:
    """A row that is written with another separator than the header lands whole in its `leading` cell."""
    last = max(schema.required, key=form.columns.index)
    if (row := first(kept & ~rows.filled(last) & filled(leading))) is None:
        return
    text = leading[row].as_py().partition("\n")[0]
    if any(rows.cell(column, row) for column in schema.columns if column != form.columns[0]):
        return
    for separator in _SEPARATOR_NAMES:
        cells = split_line(text, separator)
        if separator != form.separator and len(cells) > form.columns.index(last) > 0:
            cause = f"the header is split on {_name(form.separator)}, but this row on {_name(separator)}"
            rows.fail(row, f"{cause}; use one separator throughout, and remove what is no row")


def _as_names(column: pa.ChunkedArray, where: str) -> pa.ChunkedArray:
    """Integers stay integers if they can, since printing and parsing them would be most of the work."""
    if pa.types.is_integer(column.type) and not column.null_count:
        require_memory(4 * len(column), f"{where}: reading {len(column):,} numbers")
        with suppress(pa.ArrowInvalid):
            return pa.chunked_array([by_slices(lambda some: as_numpy(some.cast(pa.uint32())), np.uint32, column)])
    return _as_text(column, where)


def _as_text(column: pa.ChunkedArray, where: str) -> pa.ChunkedArray:
    """Names are text, so 17 is "17". pandas turns integers into floats once one is missing, so 17.0 is too."""

    def convert(chunk: pa.Array) -> pa.Array:
        if pa.types.is_floating(chunk.type):
            chunk = pc.if_else(pc.is_nan(chunk), None, chunk).cast(pa.int64())
        chunk = chunk.cast(pa.string()).fill_null("")
        chunk.validate(full=True)  # nothing else checks that Parquet's text is UTF-8
        return chunk

    if len(column):
        printed = 0 if column.type == pa.string() and not column.null_count else 2 * column.nbytes + 4 * len(column)
        require_memory(printed, f"{where}: turning {len(column):,} cells into text")
    try:
        return pa.chunked_array(in_parallel(convert, column.chunks), pa.string())
    except pa.ArrowException as error:
        raise InputError(f"{where}: expected text or whole numbers: {error}") from None
