import gzip
import re

import pytest
from tables import edges_of, ingest_edges, names_of

from dyetrace.stages.ingest.graph import ingest
from dyetrace.stages.model.errors import InputError
from dyetrace.stages.model.inputs import GraphInput, ReadOptions

SPACED = "0 1 a\n1 2 call_i 7\n2 3\n3 10 ret_i 7\n"
EDGES = {"0 1 +a", "1 2 call 7 +call", "2 3", "3 10 return 7 +return"}


@pytest.fixture
def from_file(tmp_path):
    def read(content, name="graph.g", **options):
        (tmp_path / name).write_bytes(gzip.compress(content.encode()) if name.endswith(".gz") else content.encode())
        return ingest(GraphInput(edges=tmp_path / name, options=ReadOptions(**options)))

    return read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("graph.g", SPACED),
        ("graph.csv", SPACED),
        ("graph.g", "\ufeff\n" + SPACED.replace(" ", "   ").replace("\n", " \r\n\r\n ")),
        ("graph.vfg.gz", SPACED.replace(" ", "\t")),
        ("graph.facts", SPACED.replace(" ", "\t").replace("\n", "\t\n")),
        ("graph.txt", "src dst label site\n" + SPACED),
        ("graph.txt", "SRC,Dst,label,site\n" + SPACED.replace(" ", ", ")),
        ("graph.csv.gz", "site;label;dst;src\n;a;1;0\n7;call_i;2;1\n;;3;2\n7;ret_i;10;3\n"),
    ],
)
def test_forms_of_one_list(from_file, name, content):
    result = from_file(content, name)
    assert (edges_of(result), result.warnings) == (EDGES, ())
    assert names_of(result.catalog) == ["0", "1", "2", "3", "10"]


def test_names_may_hold_what_does_not_split_them(from_file):
    assert names_of(from_file('f(a, b)\t"x y"\n').catalog) == ['"x y"', "f(a, b)"]
    assert names_of(from_file('f(a,b) "x;y\n').catalog) == ['"x;y', "f(a,b)"]
    assert names_of(from_file('src,dst\n"f(a, b)",x y\n', "graph.csv").catalog) == ["f(a, b)", "x y"]


def test_commas_need_a_header_unless_the_first_row_is_integers(from_file):
    assert edges_of(from_file("1,2\n2,3,a\n", "graph.csv")) == {"1 2", "2 3 +a"}
    assert edges_of(from_file("x, y, a\n", header=False)) == {"x y +a"}
    for content in "1,2,a\n", "1, 2, a\n", "left,right\n1,2\n":
        with pytest.raises(InputError, match=r"line 1: .* is no header.*src, dst \[, label, site\]"):
            from_file(content)


def test_nodes_may_be_called_src_and_dst(from_file):
    assert edges_of(from_file("x src\nsrc dst\n")) == {"x src", "src dst"}
    assert edges_of(from_file("src dst a\n")) == {"src dst +a"}
    assert edges_of(from_file("src dst\n", header=False)) == {"src dst"}
    assert edges_of(from_file("src dst\nx y\n")) == {"x y"}


@pytest.mark.parametrize("separator", " \t")
def test_comments_and_titles(from_file, separator):
    edges = SPACED.replace(" ", separator)
    commented = from_file("# A graph of five nodes and four edges\n# from to\n" + edges)
    assert edges_of(commented) == EDGES
    assert "line 1 (and 1 more): skipped as a comment" in commented.warnings[0]
    assert "line 1: read as the edge 'Table' -> '1'" in from_file(f"Table{separator}1\n" + edges).warnings[0]
    with pytest.raises(InputError, match=r"line 1: dst is missing.*remove the line if it is a title"):
        from_file("Edges\n" + edges)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("0 1\n\n2\n", "line 3: dst is missing"),
        ("0 1\n2\t3\n", "line 1: dst is missing.*split on tabs"),
        ("0 1\n0 1 call 2 3\n", "line 2: too many cells"),
        ("0 1\n0 1 call_i\n", "line 2: a call needs a site"),
        ("0 1 return\n", "line 1: a return needs a site"),
        ("0 1 call_\n", "line 1: a call needs a site"),
        ("0 1 call_7 8\n", "line 1: the label 'call_7' carries a site, and '8' is another"),
        ("0\t1\t\t7\n", "line 1: the site '7' has no label"),
    ],
)
def test_bad_rows(from_file, content, message):
    with pytest.raises(InputError, match=f"graph.g, {message}"):
        from_file(content)


def test_every_spelling_of_a_kind():
    result = ingest_edges(
        "a b CALL s; a c Call_I s; a d call_S_1; a e call_7 7; b a RET s; c a ret_i s; d a Return s; e a RET_S_1"
    )
    calls = {f"a {dst} call {site} +call" for dst, site in zip("bcde", ["s", "s", "S_1", "7"], strict=True)}
    returns = {f"{src} a return {site} +return" for src, site in zip("bcde", ["s", "s", "s", "S_1"], strict=True)}
    assert edges_of(result) == calls | returns
    assert edges_of(ingest_edges("a b JUMP; a b Alias; a b ALIAS; a b")) == {"a b jump +jump", "a b +alias", "a b"}


def test_listed_labels():
    labels = {"call": ["Invoke"], "return": ["exit"], "plain": ["field", "call_graph", "call"]}
    result = ingest_edges("a b invoke 1; b c EXIT 1; c d field 9; d e call_graph; e f call; f g call_2", labels=labels)
    plain = {"c d +field", "d e +call_graph", "e f +call"}
    assert edges_of(result) == {"a b call 1 +invoke", "b c return 1 +exit", "f g call 2 +call", *plain}
    with pytest.raises(InputError, match="lists 'X' under two kinds"):
        ingest_edges("a b", labels={"call": ["x"], "plain": ["X"]})


@pytest.mark.parametrize(
    ("rows", "warning"),
    [
        ("a b call 1; b c ret 1; b d ret 3; b e ret 2", "row 3 (and 1 more): no call has the site '3'"),
        ("", "the graph is empty"),
    ],
)
def test_probable_mistakes(rows, warning):
    (told,) = ingest_edges(rows).warnings
    assert warning in told


def test_an_unknown_label_with_a_site_is_in_doubt(from_file):
    (message,) = from_file("0 1\n0 1 cal 7\n").doubts.values()
    assert re.search(r"line 2: the label 'cal' comes with the site '7'.*graph.labels.*did you mean 'call'", message)


def test_thirty_two_labels_and_no_more():
    rows = [("a", "b", f"l{'x' * i}") for i in range(33)]
    assert edges_of(ingest_edges(rows[:32])) == {f"a b +{label}" for *_, label in rows[:32]}
    with pytest.raises(InputError, match=r"33 different labels.*the limit is 32"):
        ingest_edges(rows)
