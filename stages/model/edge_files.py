"""Which files hold a graph's edges, and in which format. This module is quick to import."""

import re
import unicodedata
from collections.abc import Collection
from pathlib import Path
from typing import Literal

from .errors import InputError
from .inputs import SET_ASIDE, TABLE_ENDINGS, EdgeFile, files_in

EdgeFormat = Literal["DOT", "GraphML", "Matrix Market"]
_FORMATS: dict[str, EdgeFormat] = {
    ".dot": "DOT",
    ".gv": "DOT",
    ".graphml": "GraphML",
    ".xml": "GraphML",  # as Joern names it
    ".mtx": "Matrix Market",
}
_LABEL_ENDINGS = (*TABLE_ENDINGS, ".txt", ".txt.gz", ".mtx", ".mtx.gz")
# What is kept beside the facts and holds none: notes, jobs, grammars, notebooks, and a spreadsheet's lock.
_NO_EDGES = re.compile(
    r"(?i)^((readme|license|makefile)(\.txt)?$|~\$)|\.(md|rst|toml|json|ya?ml|grammar|cfg|cnf|ipynb|log|pdf|png|svg)$"
)


def edge_format(path: Path) -> EdgeFormat | None:
    """None for a table."""
    return _FORMATS.get(Path(path.name.lower().removesuffix(".gz")).suffix)


def holds_rule_tables(folder: Path) -> bool:
    """Or else a file for each label. Beside `call` and `return`, `intra` is a label too."""
    stems = {path.name.lower().partition(".")[0] for path in files_in(folder)}
    has_calls = "call" in stems and not stems.isdisjoint(("ret", "return"))
    return not stems.isdisjoint(("inter", "gen", "kill")) or ("intra" in stems and not has_calls)


def find_label_files(folder: Path, known: Collection[Path]) -> list[EdgeFile]:
    """Each file of the folder holds the edges of the label that it is named after, unless it is a `known` one."""
    used = {path.resolve() for path in known}
    found: dict[str, Path] = {}
    for path in files_in(folder):
        if _NO_EDGES.search(path.name) or SET_ASIDE.search(path.name) or path.resolve() in used:
            continue
        if not (ending := next((it for it in _LABEL_ENDINGS if path.name.lower().endswith(it)), None)):
            cause = "the file of a label ends in .facts, .csv, .tsv, .txt, .parquet or .mtx"
            raise InputError(f"{path}: {cause}; rename it, move it out of the folder, or give a list of edge lists")
        label = unicodedata.normalize("NFC", path.name[: -len(ending)].strip())
        if found.setdefault(label, path) != path:
            raise InputError(f"{folder}: both {found[label].name} and {path.name} hold the label {label!r}; keep one")
    if not found:
        raise InputError(f"{folder}: the folder has no file of edges, such as assign.facts")
    return [EdgeFile(path, label) for label, path in found.items()]
