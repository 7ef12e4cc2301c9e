"""DOT, GraphML and Matrix Market, as their writers and their standards have them."""

import gzip
from pathlib import Path

import pytest
from tables import edges_of

from dyetrace.stages.ingest.graph import ingest
from dyetrace.stages.model import GraphInput, InputError, ReadOptions

pytestmark = pytest.mark.usefixtures("project")
MATRIX = "%%MatrixMarket matrix "
PATTERN = MATRIX + "coordinate pattern general\n"


def read(name, content, **columns):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return ingest(GraphInput(edges=Path(name), options=ReadOptions(columns=columns)))


def graphml(body, keys="", default="directed"):
    opening = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    return f'{opening}{keys}\n<graph edgedefault="{default}">\n{body}\n</graph></graphml>'


@pytest.mark.parametrize(
    ("name", "content", "edges"),
    [
        ("g.dot", "digraph { a -> b -> c [label=x]; d }", "a b +x, b c +x, d d"),
        ("g.gv", "GRAPH g { a -- b; b }", "a b, b a"),
        ("g.dot", '1->2[label="call--7"]\n2->-3.5', "1 2 call 7 +call, 2 -3.5"),
        ("g.dot", 'digraph { N0x1:s0:n -> N0x2; N0x1 [label="{a\\l|{<s0>\\"T\\\\"] }', "N0x1 N0x2"),
        ("g.dot", 'digraph { "1" [label = <(a,&lt;)<SUB>1</SUB>> ] "1" -> "2" [ label = "DDG: x"] }', "1 2 +ddg"),
        ("g.dot", 'digraph { "a" + "b" -> "c\\\nd" -> "\\"e\\"" /* f -> g */ // h\n# 1 "i"\n}', 'ab cd, cd "e"'),
        ("g.dot", "digraph { edge [label=x] { edge [label=y] a -> b } b -> c }", "a b +y, b c +x"),
        ("g.dot", 'digraph { a -> b; edge [label=x] b -> c [label=""] node [label=y] }', "a b, b c"),
        ("g.dot", "digraph { a, b -> {c {d}} }", "a c, a d, b c, b d"),
        ("g.dot", "digraph { subgraph s {a} b -> subgraph s {c} d -> {} }", "b a, b c, d d"),
        ("g.dot", "strict digraph { a -> b; a -> b [label=x] } digraph { rankdir=LR; b -> c }", "a b +x, b c"),
        ("g.dot", "a -> b [label=call, site=1]; b -> c [label=ret][index=1]", "a b call 1 +call, b c return 1 +return"),
        ("g.dot.gz", gzip.compress(b"\xef\xbb\xbfdigraph {\r\na -> b\r\n}", mtime=0), "a b"),
        ("g.graphml", graphml('<node id="c"/><edge source="a" target="b"/>', default="undirected"), "a b, b a, c c"),
        ("g.graphml", graphml('<edge source="a" target="b" directed="false" label="x"/>'), "a b +x, b a +x"),
        ("g.xml", graphml('<edge source="1" target="2"><data key="labelE">AST</data></edge>'), "1 2 +ast"),
        (
            "g.graphml",
            graphml(
                '<node id="a"><data key="n">x</data></node><edge source="a" target="b"><data key="s">1.0</data></edge>',
                '<key id="l" for="edge" attr.name="label"><default>call</default></key>'
                '<key id="n" for="node" attr.name="label"><default>y</default></key>'
                '<key id="s" for="edge" attr.name="site" attr.type="double"/>',
            ),
            "a b call 1 +call",
        ),
        (
            "g.graphml",
            graphml('<edge source="a" target="b"><data key="d"><y:L><y:EdgeLabel>x</y:EdgeLabel></y:L></data></edge>'),
            "a b +x",
        ),
        ("g.graphml", graphml('<edge source="&lt;é" target="b"/>').encode("utf-16"), "<é b"),
        ("g.mtx", PATTERN + "% note\n\n3 3 1\n 1\t2\n", "1 2, 3 3"),
        ("g.mtx", PATTERN + "%%GraphBLAS type bool\n3 3 1\n0 1\n", "0 1, 2 2"),
        ("g.mtx", PATTERN + "1 1 0\n", "1 1"),
        ("g.mtx", MATRIX + "coordinate real symmetric\n3 3 2\n2 1 -.5e1\n3 1 0.0\n", "1 2, 2 1, 3 3"),
        ("g.mtx", MATRIX + "array integer general\n2 2\n0\n7\n0\n0\n", "2 1"),
        ("g.mtx", MATRIX + "array real skew-symmetric\n3 3\n0\n1\n0\n", "1 3, 3 1, 2 2"),
    ],
)
def test_a_file_gives_its_edges(name, content, edges):
    result = read(name, content)
    assert (edges_of(result), result.warnings) == (set(edges.split(", ")), ())


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("g.dot", "digraph {\na -> b\n", "line 2: not DOT: expected '}', and found the end"),
        ("g.dot", "digraph {\na -> ;\n}", "line 2: not DOT: expected a name"),
        ("g.dot", 'digraph {\n\na -> "b\n}', 'line 3: this " is never closed'),
        ("g.dot", "digraph {\na -- b }", "line 2: the edges of a digraph are written ->"),
        ("g.dot", "digraph {\na-b -> c }", "line 2: .*'-' must be in straight double quotes"),
        ("g.dot", "", "line 1: not DOT: the file has no graph"),
        ("g.dot", "a b\nb c\n", "line 1: not DOT"),
        ("g.dot", "digraph {" + "{" * 1000, "line 1: .*limit of 100"),
        ("g.dot", 'digraph { a [label="1\n2"]\na -> b [label=call] }', "line 3: a call needs a site"),
        ("g.dot", "strict digraph { a -> b [label=x]\na -> b [label=y] }", "line 2: a strict graph has one edge"),
        ("g.dot", "a -> b [type=call]", "the column 'type' may be the label"),
        ("g.graphml", graphml("<edge>"), "line 3: this <edge> has no source"),
        ("g.graphml", graphml('<node id="a">'), "line 4: not well-formed XML"),
        ("g.graphml", graphml("<hyperedge/>"), "line 3: <hyperedge> is not read"),
        ("g.graphml", '<graphml><graph>\n<edge source="a" target="b"/>', "line 2: this edge may be directed or not"),
        ("g.graphml", '<!DOCTYPE a [<!ENTITY b SYSTEM "edges.txt">]>' + graphml("&b;"), "line 1: a DOCTYPE"),
        ("g.graphml", '<!DOCTYPE a SYSTEM "edges.txt">' + graphml("&b;"), "line 3: the entity &b; is not defined"),
        ("g.xml", "<html/>", "line 1: <html> is not read"),
        ("g.mtx", "1 2\n", "line 1: expected a line such as"),
        ("g.mtx", PATTERN + "2 3 0\n", "line 2: .*must be square"),
        ("g.mtx", PATTERN + "2 2 2\n1 2\n", "line 2: 2 entries are announced, and the file has 1"),
        ("g.mtx", PATTERN + "2 2 1\n1 2\n2 1\n", "line 4: .*this is one more"),
        ("g.mtx", PATTERN + "2 2 1\n\n0 1\n", "line 4: '0' is no row or column"),
        ("g.mtx", PATTERN + "2 2 1\n1 3\n", "line 3: '3' is no row or column"),
        ("g.mtx", PATTERN + "2 2 1\n1 2 1\n", "line 3: by the banner"),
        ("g.mtx", PATTERN + "9999999999 9999999999 0\n", "line 2: .*the limit is"),
        ("g.mtx", MATRIX + "coordinate real general\n2 2 1\n1 2 0,5\n", "line 3: '0,5' is no number"),
    ],
)
def test_a_mistake_is_named_with_its_line(name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(name, content)


def test_captions_can_be_left_out_and_another_attribute_be_the_label():
    content = "\n".join(f'a -> b [label="{weight}%", color=red]' for weight in range(40))
    with pytest.raises(InputError, match='only captions, label = ""'):
        read("g.dot", content)
    assert edges_of(read("g.dot", content, label="")) == {"a b"}
    assert edges_of(read("g.dot", content, label="", color="label")) == {"a b +red"}
