"""The user's input: the files of a graph, and the ways to select nodes. This module is quick to import."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias, Union

from .errors import InputError

if TYPE_CHECKING:
    import pyarrow as pa

ROLES = ("intra", "inter", "gen", "kill", "flow", "facts", "tags", "locations")
TABLE_ENDINGS = (".csv", ".tsv", ".facts", ".parquet", ".csv.gz", ".tsv.gz", ".facts.gz")
_NEVER_TABLES = (".toml", ".md")  # a job file or a README beside the tables gets no warning
SET_ASIDE = re.compile(r"(~|\.(bak|old|orig|off|disabled|py|sh|dl))$")  # a backup, or what wrote the tables
_SLIP = 0.75  # difflib's likeness of `kill` and `kil`, `kills` or `klil`


@dataclass(frozen=True)
class Tag:
    """Selects the nodes that the tags table gives this tag."""

    name: str
    optional: bool = False  # if so, selecting nothing gets no warning, as for a rule that most programs never meet


Table: TypeAlias = Union[Path, "pa.Table"]
Node: TypeAlias = str | int | Sequence[str | int]
Selector: TypeAlias = Literal["all"] | Tag | Table | Sequence[Node]
Missing: TypeAlias = Literal["error", "skip"]


class EdgeFile(NamedTuple):
    table: Table
    label: str | None = None  # that of all its edges, if it is one of a folder


@dataclass(frozen=True)
class ReadOptions:
    header: bool | None = None  # False: any file may lack one. True: none but a .facts file may.
    columns: Mapping[str, str] = field(default_factory=dict)  # from a name in a header to the column it stands for


@dataclass(frozen=True)
class GraphInput:
    """Edges, or rule tables by role. `tags` and `locations` override the tables of those roles."""

    edges: Table | list[EdgeFile] | None = None
    tables: Mapping[str, Table] = field(default_factory=dict)
    tags: Table | None = None
    locations: Table | None = None
    shape: tuple[int, int, int] | None = None
    labels: Mapping[str, Sequence[str]] = field(default_factory=dict)  # under "call", "return" and "plain"
    options: ReadOptions = field(default_factory=ReadOptions)


def column_key(name: str) -> str:
    """The normal form of a column's name: "Src Block" is src_block."""
    return re.sub(r"[\s-]+", "_", name.strip().lower())


def files_in(folder: Path) -> list[Path]:
    """In order, and without the hidden ones."""
    try:
        return sorted(path for path in folder.iterdir() if not path.is_dir() and not path.name.startswith("."))
    except OSError as error:
        raise InputError(f"{folder}: cannot list the folder of tables: {error.strerror}") from None


def find_tables(folder: Path, known: Collection[Path] = ()) -> tuple[dict[str, Path], list[str]]:
    """Returns a folder's tables by role, and a warning for each other file that is not among the `known` ones."""
    roles = {role + suffix: role for role in ROLES for suffix in TABLE_ENDINGS}
    used = {path.resolve() for path in known}
    tables: dict[str, Path] = {}
    others = []
    for path in files_in(folder):
        role = roles.get(path.name.lower())
        if role in tables:
            raise InputError(f"{folder}: both {tables[role].name} and {path.name} hold the {role} table; keep one")
        if role:
            tables[role] = path
        elif path.suffix.lower() not in _NEVER_TABLES and path.resolve() not in used:
            others.append(path)
    warnings = [f"{path.name} in {folder} is no table, and was not read{_nearest_file(path, ROLES)}" for path in others]
    if "intra" not in tables:
        expected = "intra.csv, intra.tsv, intra.facts or intra.parquet"
        raise InputError("\n".join([f"{folder}: the intra table is missing: expected {expected}", *warnings]))
    for path in others:
        if not SET_ASIDE.search(path.name) and (hint := _nearest_file(path, set(ROLES) - set(tables), _SLIP)):
            raise InputError(f"{path} is not named as a table is{hint} If it is none, move it out of the folder")
    return tables, warnings


def _nearest_file(path: Path, roles: Collection[str], likeness: float = 0.65) -> str:
    stem, dot, rest = path.name.lower().partition(".")
    suffix = dot + rest if dot + rest in TABLE_ENDINGS else ".csv"
    nearest = get_close_matches(stem, roles, n=1, cutoff=likeness)  # by stem, as a shared suffix makes any names alike
    return f"; did you mean {nearest[0] + suffix!r}?" if nearest else ""
