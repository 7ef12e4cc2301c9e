"""What is no row never becomes one silently, and no small file fills memory."""

import gzip
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
from tables import edges_of, ingest_edges, table_of

from dyetrace.stages.ingest.graph import ingest
from dyetrace.stages.ingest.select import select_sinks, select_sources
from dyetrace.stages.model.errors import InputError
from dyetrace.stages.model.inputs import GraphInput, ReadOptions

CLEAN = {"a b", "b c"}
LFS = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(content, name):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(name)


def read(content, name="edges.txt", **options):
    return ingest(GraphInput(edges=saved(content, name), options=ReadOptions(**options)))


def select(selector, content, edges="a b; b c"):
    return selector(saved(content, "nodes.csv"), ingest_edges(edges).catalog, ReadOptions(), "error", "here")


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        ("\ufeffa b\n\ufeffb c\n", None),
        ("\ufeff\ufeffa b\nb \ufeffc\ufeff\n", None),
        ("sep=;\nsrc;dst\na;b\nb;c\n", None),
        ("src,dst\na,b\nsrc,dst\nb,c\n", "line 3: skipped as a repeat of the header"),
        ('\ufeff"Src","Dst"\r\na,b\r\n\ufeff"Src","Dst"\r\nb,c\r\n', "line 3: skipped as a repeat of the header"),
        ("src dst label site\na b\nsrc dst label site\nb c\n", "line 3: skipped as a repeat of the header"),
        ("from\tto\na\tb\nb\tc\n", None),
        ("Target Source\nb a\nc b\n", None),
        ("from to\na b\nfrom to\nb c\n", "line 3: skipped as a repeat of the header"),
        ("% asym unweighted\n% 2 3 3\na b\nb c\n", "line 1 (and 1 more): skipped as a comment"),
        ("#from to\na b\nb c\n", "line 1: skipped as a comment"),
        ("#FromNodeId\tToNodeId\na\tb\nb\tc\n", "line 1: skipped as a comment"),
    ],
)
def test_these_give_the_clean_graph(content, warning):
    result = read(content)
    assert edges_of(result) == CLEAN
    assert [warning in told for told in result.warnings] == [True] * bool(warning)


def test_a_repeated_header_may_have_the_users_own_names():
    result = read("from,to\na,b\nfrom,to\nb,c\n", columns={"from": "src", "to": "dst"})
    assert edges_of(result) == CLEAN


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("#my graph\na b\n", "line 1: this may be the edge '#my' -> 'graph', or a title"),
        ("my graph\n1 2\n", "line 1: this may be the edge 'my' -> 'graph', or a title"),
        ("a b\nsrc dst\nb c\n", "line 2: this may be the edge 'src' -> 'dst'"),
        ("source sink\na b\n", "line 1: 'source sink' may be a header or an edge"),
        ("src dst\ndst b\n", "line 1: 'src dst' may be a header or an edge"),
    ],
)
def test_what_may_be_an_edge_is_one_only_with_no_header(content, message):
    with pytest.raises(InputError, match=message):
        read(content)
    assert edges_of(read(content, header=False)) == set(content.splitlines())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1 2\n\uff12 3\n", r"line 2: '2' and '\\uff12' would be two different nodes"),
        ("a b\nb\u200b c\n", r"line 2: 'b' and 'b\\u200b'"),
        ("a é1\né\uff11 c\n", "line 2: .* would be two different nodes"),
        ("1 -2\n-2.0 3\n", "line 2: '-2' and '-2.0'"),
        ("1 100000\n1e+05 3\n", "line 2: '100000' and '1e.05'"),
        ("a #\n# b\n", "line 2: this may be a comment or an edge"),
    ],
)
def test_names_that_would_cut_the_graph_are_refused(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_repeat_of_the_header_is_a_row_where_nodes_have_its_names():
    result = read("src,dst\nx,src\nsrc,dst\n")
    assert edges_of(result) == {"x src", "src dst"}
    assert "line 3: looks like a repeat of the header, but is read as a row" in result.warnings[0]


@pytest.mark.parametrize(
    "content",
    [
        "1 1.0\n1.0 1.1\n",
        "%1 %2\n%3 %4\n",
        "#1 a\na b\n",
        "source sink\nsource a\n",
        "graph node\n",
        "é è\n\uff12 3\n",
        "[a] {b}\n",
    ],
)
def test_odd_names_are_edges_like_any_other(content):
    result = read(content)
    assert (edges_of(result), result.warnings) == (set(content.splitlines()), ())


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        *[(name, LFS, "Git LFS pointer") for name in ("g.txt", "g.facts", "g.vfg.gz", "g.parquet")],
        ("g.csv", "digraph G {\n  a -> b;\n}\n", "DOT file"),
        ("g.txt", '// made by opt\nstrict digraph "Call graph"\n{ a -> b }\n', "DOT file"),
        ("g.txt", "a -> b\nb -> c\n", "line 1: write an edge as `src dst`, with no '->'"),
        ("g.txt", '<?xml version="1.0"?>\n<graphml a="b">\n', "XML or HTML"),
        ("g.txt", '{"src": "a", "dst": "b"}\n', "JSON"),
        ("g.txt", "%%MatrixMarket matrix coordinate pattern general\n2 2 1\n1 2\n", "Matrix Market"),
        ("g.txt", gzip.compress(b"a b\n", mtime=0), "gzipped"),
        ("g.txt", "\ufeffa b\ufeffb c\n", "line 1: a byte-order mark.*lacks its last line end"),
        ("g.csv", "src,dst\na,b\ndst,src\nc,b\n", "line 3: a second header, with the columns in another order"),
        ("g.csv", "src\tdst\na,b\n", "line 2: the header is split on tabs, but this row on commas"),
        ("g.csv", "id,src,dst\n1;a;b\n", "line 2: the header is split on commas, but this row on semicolons"),
    ],
)
def test_the_real_cause_is_named(name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(content, name)


def test_selectors_as_excel_and_cat_leave_them():
    assert len(select(select_sources, "sep=;\nnode\na\nb\n").seeds) == 2
    sinks = select(select_sinks, "\ufeffnode,cost\na,1\n\ufeffnode,cost\nb,2\n")
    assert sinks.columns["cost"].to_pylist() == [1, 2]
    assert len(select(select_sinks, "node\na\nnode\n", edges="a node").nodes) == 2
    for spelled in "2.0", "\uff12":
        with pytest.raises(InputError, match="names are text, so did you mean '2'"):
            select(select_sinks, f"node\n{spelled}\n", edges="1 2")


def test_line_numbers_as_pandas_writes_them():
    locations = saved("node,file,line,column\na,a.c,2.0,\nb,a.c,10.0,-1.0\n", "locations.csv")
    found = ingest(GraphInput(edges=table_of("edges", "a b"), locations=locations)).catalog.locations.table
    assert (found["line"].to_pylist(), found["column"].to_pylist()) == ([2, 10], [None, None])
    with pytest.raises(InputError, match=r"line must be a whole number, not '2\.5'"):
        ingest(GraphInput(edges=table_of("edges", "a b"), locations=saved("node,file,line\na,a.c,2.5\n", "l.csv")))


def test_a_gzip_bomb_is_refused_before_its_end():
    with pytest.raises(InputError, match=r"g\.gz: .* bytes unpack to .* the limit is 200 times"):
        read(gzip.compress(b"a b\n" * (1 << 18)) * 9 + b"never read", "g.gz")


def test_a_line_has_a_limit():
    with pytest.raises(InputError, match="line 2: the line is longer than the limit of 16,777,216 bytes"):
        read(b"a b\nb " + b"c" * ((16 << 20) - 1) + b"\n")


def test_parquet_bombs_of_many_rows_and_of_long_names():
    zeros = pa.chunked_array([np.zeros(1 << 20, np.int8)] * 9)
    long = pa.DictionaryArray.from_arrays(np.zeros(100, np.int32), ["a" * (1 << 20)])
    for column in zeros, long:
        table = pa.table({"src": column, "dst": column})
        pyarrow.parquet.write_table(table, "g.parquet", compression="zstd", store_schema=False, write_statistics=False)
        with pytest.raises(InputError, match=r"g\.parquet: .* the limit is 1,000 times"):
            ingest(GraphInput(edges=Path("g.parquet")))


@pytest.mark.parametrize("encoding", [None, "PLAIN", "DELTA_BYTE_ARRAY"])
def test_parquet_text_in_any_encoding(encoding):
    table = pa.table({"src": ["a", None, "b"], "dst": pa.array(["b", None, "c"], pa.large_string())})
    pyarrow.parquet.write_table(table, "g.parquet", 2, use_dictionary=not encoding, column_encoding=encoding)
    assert edges_of(ingest(GraphInput(edges=Path("g.parquet")))) == CLEAN
