import numpy as np
import pyarrow as pa
import pytest
from tables import ingest_edges, ingest_rules, names_of, table_of

from dyetrace.stages.ingest.select import select_cut, select_sinks, select_sources
from dyetrace.stages.model.errors import InputError
from dyetrace.stages.model.inputs import ReadOptions, Tag
from dyetrace.stages.tables.values import NOT_A_NUMBER

TAGS = table_of("node tag", "x in; 10 in; x in; 9 Out; 2 bad; gone bad")
EDGES = ingest_edges("2 9 Alias; 9 10 call 1; 10 x ret 1; x node", tags=TAGS).catalog
RULES = ingest_rules(intra="main 0 1; help 0 2", gen="main 0 user; help 0 arg", tags="main 1 user in").catalog


def context(catalog=EDGES, missing="error", **options):
    return catalog, ReadOptions(**options), missing, "here"


@pytest.fixture
def file(tmp_path):
    def write(content, name="nodes.csv"):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return tmp_path / name

    return write


def test_every_form_gives_distinct_nodes_in_node_order(file):
    forms = (
        ["x", 10, "10"],
        Tag("in"),
        file("Node\nx\n10\nx\n"),
        file("x\n10\n", "n.facts"),
        pa.table({"node": ["x", "10"]}),
    )
    for selector in forms:
        sources, sinks = select_sources(selector, *context()), select_sinks(selector, *context())
        cut, warnings = select_cut(selector, [], *context())
        for nodes in sources.seeds.nodes, sinks.nodes, cut.barriers:
            assert (names_of(EDGES, nodes), nodes.dtype) == (["10", "x"], np.uint32)
        assert (len(sources.seeds), sources.names, sources.warnings + sinks.warnings + warnings) == (2, None, ())


def test_all():
    assert select_sources("all", *context()).seeds.nodes.tolist() == [0, 1, 2, 3, 4]
    assert select_sinks("all", *context()).nodes is None


def test_nodes_of_rule_tables(file):
    for selector in [["main", 1, "user"]], Tag("in"), file("fact,block,proc\nuser,1,main\n"):
        assert names_of(RULES, select_sinks(selector, *context(RULES)).nodes) == ["main:1:user"]


@pytest.mark.parametrize(("catalog", "node"), [(RULES, "main:1"), (RULES, ["main", 1]), (EDGES, 2.0), (EDGES, True)])
def test_a_list_item_of_the_wrong_form(catalog, node):
    with pytest.raises(InputError, match="here, item 1: a node of this graph is"):
        select_sources([node], *context(catalog))


@pytest.mark.parametrize(
    ("catalog", "node", "cause"),
    [
        (EDGES, "02", "'02' is no node of the graph"),
        (EDGES, "nod", "did you mean 'node'"),
        (RULES, ["mian", 0, 0], "no rule names the procedure 'mian'; did you mean 'main'"),
        (RULES, ["main", 2, 0], "no rule names a block '2' in 'main'"),
        (RULES, ["main", 0, "usr"], "'main' has no fact 'usr'; did you mean 'user'"),
        (RULES, ["main", 0, "arg"], "'main' has no fact 'arg'; the facts table can declare it"),
        (
            ingest_rules((2, 3, 4), intra="").catalog,
            [0, 3, 0],
            "block '3' is outside the shape, which has blocks 0 to 2",
        ),
        (ingest_rules(intra="").catalog, [0, 0, 0], "no rule names the procedure"),
    ],
)
def test_an_unknown_node_says_which_part_is_unknown(catalog, node, cause):
    with pytest.raises(InputError, match=f"here, item 1: .*{cause}"):
        select_sinks([node], *context(catalog))


def test_missing_nodes_name_their_line_or_are_skipped(file):
    listed = file("node,size\n\n2,1\ngone,2\nlost,3\n")
    for selector, where in (listed, "nodes.csv, line 4 (and 1 more)"), (Tag("bad"), "the tags table, row 6"):
        with pytest.raises(InputError) as error:
            select_cut(selector, [], *context())
        sinks = select_sinks(selector, *context(missing="skip"))
        assert names_of(EDGES, sinks.nodes) == ["2"]
        for message in str(error.value), *sinks.warnings:
            assert f"{where}: 'gone' is no node" in message
    assert select_sinks(listed, *context(missing="skip")).columns.to_pydict() == {"size": [1]}


def test_selecting_nothing_is_told(file):
    assert select_sinks(Tag("clean"), *context()).warnings == ("here: the tag 'clean' selects nothing",)
    assert select_sinks(Tag("out", optional=True), *context()).warnings == ()
    sources = select_sources(file(""), *context())
    assert (len(sources.seeds), sources.warnings) == (0, ("here: there are no sources",))


def test_a_node_called_node(file):
    assert names_of(EDGES, select_sinks(file("node\nx\n"), *context()).nodes) == ["x"]
    assert names_of(EDGES, select_sinks(file("node\nx\n"), *context(header=False)).nodes) == ["node", "x"]
    other = ingest_edges("x y").catalog
    assert names_of(other, select_sinks(file("node\nx\n"), *context(other, header=False)).nodes) == ["x"]


def test_rows_that_share_a_name_are_one_source(file):
    sources = select_sources(file("name,node\nweb,x\n10,x\nweb,2\n,9\nweb,x\n"), *context())
    assert sources.names.to_pylist() == ["9", "10", "web"]
    assert [names_of(EDGES, nodes) for nodes in np.split(sources.seeds.nodes, sources.seeds.ptr[1:-1])] == [
        ["9"],
        ["x"],
        ["2", "x"],
    ]
    with pytest.raises(InputError, match="line 3: this source has no name, and another is named '9'"):
        select_sources(file("name,node\n9,x\n,9\n"), *context())


def test_ignored_labels():
    cut, warnings = select_cut(None, ["ALIAS", "ret_i", "heap"], *context())
    assert [label for bit, label in enumerate(EDGES.labels) if cut.ignored_labels >> bit & 1] == ["alias", "return"]
    assert warnings == ("here: no edge has the ignored label 'heap'",)
    unused = ingest_rules(intra="p 0 1", flow="p 1 x y alias").catalog
    assert "no edge has the ignored label" in select_cut(None, ["alias"], *context(unused))[1][0]


def test_columns_of_the_sinks_are_typed_and_follow_node_order(file):
    content = "node,Severity,size,In Use,file\nx,+3,1e3,TRUE,007\n"
    content += "2,-9007199254740993,.5,false,NA\n9,,2,,\nx,3,1000,true,007\n"
    expected = {
        "severity": [-9007199254740993, None, 3],
        "size": [0.5, 2.0, 1000.0],
        "in_use": [False, None, True],
        "file": ["NA", None, "007"],
    }
    assert select_sinks(file(content), *context()).columns.equals(pa.table(expected))
    typed = pa.table(
        {"node": [9, 2, 9], "n": pa.array([1, 2, 1], pa.int8()), "x": [np.nan, 1.0, np.nan], "y": [[1]] * 3}
    )
    columns = select_sinks(typed, *context()).columns
    assert (columns.schema.types, columns["n"].to_pylist()) == ([pa.int64(), pa.float64()], [2, 1])


@pytest.mark.parametrize("cell", ["1,5", "1.234,5", "1,234.5", "1 234", "1.234", "12%", "nan", "0x10", "007", "9" * 19])
def test_a_doubtful_number_stays_text_and_says_why(file, cell):
    columns = select_sinks(file(f"node;size\n2;4\n9;{cell}\n"), *context()).columns
    assert columns["size"].to_pylist() == ["4", cell]
    assert columns.field("size").metadata[NOT_A_NUMBER].decode().startswith(f"nodes.csv, line 3: {cell!r}")


def test_a_point_is_decimal_where_it_cannot_mean_thousands(file):
    for content in "node,size\n2,1.234\n9,0.5\n", "node;size\n2;1.234\n9;0.5\n":
        assert select_sinks(file(content), *context()).columns["size"].to_pylist() == [1.234, 0.5]


@pytest.mark.parametrize("select", [select_sources, select_sinks])
@pytest.mark.parametrize("other", ["2", ""])
def test_a_node_listed_twice_with_conflicting_values(file, select, other):
    with pytest.raises(InputError, match=r"line 4: this node is on line 2 too, with conflicting values: size"):
        select(file(f"node,size\nx,1\n2,5\nx,{other}\n"), *context())
