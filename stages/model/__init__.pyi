from .edge_files import edge_format, find_label_files, holds_rule_tables
from .errors import InputError, advising_reached, did_you_mean
from .front_end import Dependencies, Extraction, FileCache, FrontEnd, Kept, Part
from .inputs import (
    ROLES,
    EdgeFile,
    GraphInput,
    Missing,
    Node,
    ReadOptions,
    Selector,
    Table,
    Tag,
    column_key,
    find_tables,
)
from .names import Catalog, Locations, Tags, clean_name
from .near_misses import NearMisses, find_respelled, respelled, unknown_name
from .numbered import NumberedGraph
from .numbering import Layout, Numbering, owned, unowned
from .question import Between, Cut, Direction, LiteralCut, Paths, Seeds
from .ranks import rank
from .string_sort import encode
from .vocabulary import ABSENT, Cells, Vocabulary, as_numpy, as_text, is_numbers, number, search, whole_numbers

__all__ = [
    "ABSENT",
    "ROLES",
    "Between",
    "Catalog",
    "Cells",
    "Cut",
    "Dependencies",
    "Direction",
    "EdgeFile",
    "Extraction",
    "FileCache",
    "FrontEnd",
    "GraphInput",
    "InputError",
    "Kept",
    "Layout",
    "LiteralCut",
    "Locations",
    "Missing",
    "NearMisses",
    "Node",
    "NumberedGraph",
    "Numbering",
    "Part",
    "Paths",
    "ReadOptions",
    "Seeds",
    "Selector",
    "Table",
    "Tag",
    "Tags",
    "Vocabulary",
    "advising_reached",
    "as_numpy",
    "as_text",
    "clean_name",
    "column_key",
    "did_you_mean",
    "edge_format",
    "encode",
    "find_label_files",
    "find_respelled",
    "find_tables",
    "holds_rule_tables",
    "is_numbers",
    "number",
    "owned",
    "rank",
    "respelled",
    "search",
    "unknown_name",
    "unowned",
    "whole_numbers",
]
