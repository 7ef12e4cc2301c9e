"""What users write reaches the solver as they meant it, or is refused with its cause. A warning would not do."""

import csv
from pathlib import Path

import pytest
from jobs import write

from dyetrace.pipeline import InputError, prepare, run

pytestmark = pytest.mark.usefixtures("project")

JAVA = """
PointsTo -> (assign | load_i Alias store_i)* alloc
Alias -> PointsTo FlowsTo
FlowsTo -> ~alloc (~assign | ~store_i Alias ~load_i)*
"""


def pairs(graph, **query):
    found = prepare(graph, engine="cpu").solve(**{"sources": "all", "outputs": ["pairs"], **query})["pairs"]
    return " ".join(f"{row['source']}>{row['sink']}" for row in found.to_pylist())


def by_grammar(grammar, edges, **query):
    """A grammar with no arrow is in POCR's format."""
    name = "g.grammar" if "->" in grammar else "g.cfg"
    write(".", {name: grammar, "e.txt": edges.replace("; ", "\n")})
    return pairs({"edges": "e.txt", "grammar": name}, **query)


@pytest.mark.parametrize(
    ("grammar", "edges", "expected"),
    [
        ("S -> call_i (ret_i | load_i ret_i)", "0 1 call 1; 1 2 load 2; 2 3 ret 2; 1 4 ret 2", ""),
        ("S -> call_i load_j store_j ret_i", "0 1 call 1; 1 2 load 2; 2 3 store 2; 3 4 ret 1; 3 5 ret 2", "0>4"),
        *[
            ("S -> x_i y_i", f"0 1 x{form.format(1)}; 1 2 y{form.format(1)}; 1 3 y{form.format(2)}", "0>2")
            for form in ("_{}", "--{}", "{}", "[{}]", ":{}", "_f{}")
        ],
        ("S -> load_1 store_1", "0 1 load 1; 1 2 store 1; 1 3 store 2", "0>2"),
        ("S -> rdf#type a # rdf#about", "0 1 rdf#type; 1 2 a", "0>2"),
        ("S\ta\tE\nE\teps", "0 1 a", "0>1"),
        ("S\ta\tb  # two steps", "0 1 a; 1 2 b", "0>2"),
        ("S -> a (b | \u03b5)", "0 1 a", "0>1"),
        ("S -> a z;", "0 1 a; 1 2 z", "0>2"),
        ("S -> 'x' \u201cy\u201d", "0 1 x; 1 2 y", "0>2"),
        ('S -> "("_i ")"_i', "0 1 ( 1; 1 2 ) 1; 1 3 ) 2", "0>2"),
        ("S -> Call_i RET_i", "0 1 call_1; 1 2 ret 1", "0>2"),
        ("S -> x_i y_i", "0 1 x 1; 3 1 x_i 1; 1 2 y 1", "0>2 3>2"),
        ("S -> x_i y_i", "0 1 x 01; 1 2 y 1; 1 3 y 2", "0>2"),
        ("S -> a b", "0 a 1; 1 b 2", "0>2"),
        ("S -> a b", "a 0 1; b 1 2", "0>2"),
    ],
)
def test_grammars(grammar, edges, expected):
    assert by_grammar(grammar, edges) == expected


@pytest.mark.parametrize(
    ("grammar", "edges", "message"),
    [
        ("S -> store[f] load[f]", "0 1 store f; 1 2 load f", "line 1: 'store.f.' has no rule.*write store_i"),
        ("S -> A & B\nA -> a\nB -> a", "0 1 a", "line 1: '&' has no rule.*the only operators"),
        ("S -> a, b", "0 1 a; 1 2 b", "'a,' has no rule.*did you mean 'a'"),
        ("S -> (S)S | eps", "0 1 (; 1 2 )", r"line 1: edges have the label '\(', which is read here as part of"),
        ("S -> a * b", "0 1 a; 1 2 *; 2 3 b", r"the label '\*'.*\"\*\" is the label"),
        ("S -> a #type", "0 1 a; 1 2 #type", "the label '#type'"),
        ("S -> a M\nM -> b", "0 1 a; 1 2 M", "the label 'M', which is read here as a rule"),
        ("S -> load+", "0 1 load; 1 2 Load", "the label 'Load' too, which is 'load' in another letter case"),
        ("S -> asign+", "0 1 assign", "did you mean 'assign'"),
        ("S -> a Alais\nAlias -> a", "0 1 a", "did you mean 'Alias'"),
        ("S -> load+", "0 1 load_1", "did you mean 'load_i'"),
        ("S -> x_i y_i", "0 1 x 1; 1 2 y", "some edges of 'y' have no index"),
        ("S -> X_i y_i\nX_i -> x_i", "0 1 x; 1 2 y 1", "some edges of 'x' have no index"),
        ("S -> x_i y_i", "0 1 x Next; 1 2 y next", "'Next' is on one side and 'next' on the other"),
        ("S -> x_i y_i", "0 1 x 01; 3 1 x 1; 1 2 y 1", "both the indices"),
        ("S -> x_i", "0 1 x_1 2", "the label 'x_1' carries an index"),
        ("S -> a b", "p a q; q b r", "'a' is a node.*`src label dst`"),
    ],
)
def test_grammars_that_are_ambiguous(grammar, edges, message):
    with pytest.raises(InputError, match=message):
        by_grammar(grammar, edges)


def test_ignore_names_labels_as_the_grammar_does():
    assert by_grammar("S -> (x_i | a)+", "0 1 x_1; 1 2 a; 2 3 x_2", ignore=["x"]) == "1>2"


def test_the_labels_of_cfpq_data(corpus):
    write(".", {"java.grammar": JAVA})
    graph = prepare({"edges": corpus / "alias" / "lusearch.csv.gz", "grammar": "java.grammar"}, engine="cpu")
    assert sum(graph.solve(sources="all")["counts"]["reached"].to_pylist()) == 9242


def from_a(edges, **graph):
    write(".", {"e.txt": edges.replace("; ", "\n")})
    return pairs({"edges": "e.txt", **graph}, sources=["a"], sinks=["x", "y"])


@pytest.mark.parametrize("form", ["{}", ":{}", "-{}", "({})", "[{}]", "_{}", "--{}", ":f{}", "_f{}"])
@pytest.mark.parametrize("words", [("call", "return"), ("CALL", "Ret"), ("op", "cp")])
def test_a_site_in_the_label(words, form):
    call, back = (word + form for word in words)
    edges = f"a f {call.format(1)}; b f {call.format(2)}; f x {back.format(1)}; f y {back.format(2)}"
    assert from_a(edges, labels={"call": "op", "return": "cp"}) == "a>x"


def test_a_word_after_return_is_a_site_only_if_a_call_has_it():
    assert from_a("a f call_main; f x return_main; f y return_value") == "a>x a>y"


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        ("a f invoke_1; f x leave_1; f y leave_2", "line 1: the label 'invoke_1' may be a call or a return"),
        ("a f call_1; f x retrun_1; f y retrun_2", "line 2: the label 'retrun_1' may be a call or a return"),
        ("a f call 1; f x ret 1; a y call_to_return", "line 3: 'call_to_return' may be a plain edge"),
        ("a f call 1; f x ret 01; f y ret 2", "line 2: no call has the site '01' of this return; did you mean '1'"),
        ("a call_1 f; f ret_1 x; f ret_2 y", "line 1: the third cells name nodes"),
        ("src,dst,type; a,f,call_1; f,x,ret_1; f,y,ret_2", "the column 'type' may be the label"),
        ("src,dst,how; a,f,call_1; f,x,ret_1; f,y,ret_2", "the column 'how' may be the label"),
        ("a 1; 1.0 x; 1 y", "line 2: '1' and '1.0' would be two different nodes"),
    ],
)
def test_edge_lists_that_are_ambiguous(edges, message):
    with pytest.raises(InputError, match=message):
        from_a(edges)


@pytest.mark.parametrize("text", ["from\tto\n1\t2\n", "to from\n2 1\n", "u v\n1 2\n", "source,target\n1,2\n"])
def test_the_headers_of_other_tools(text):
    write(".", {"e.txt": text})
    assert pairs({"edges": "e.txt"}) == "1>1 1>2 2>2"


TABLES = {
    "intra": "proc,src_block,dst_block,label\nmain,1,2\nmain,2,3,slow\nf,1,2\n",
    "gen": "proc,block,fact\nmain,1,x\n",
    "tags": "proc,block,fact,tag\nmain,2,x,clean\n",
}
KILL, INTER = "proc,block,fact\n", "src_proc,src_block,dst_proc,dst_block,kind,site,src_fact,dst_fact\n"


def by_tables(tables, **query):
    write("t", {name if "." in name else f"{name}.csv": text for name, text in (TABLES | tables).items()})
    return pairs({"tables": "t"}, **{"sources": ["main:1:0"], "sinks": ["main:3:x"], **query})


@pytest.mark.parametrize(
    ("tables", "query", "message"),
    [
        (
            {"kill": KILL + "MAIN,2,x"},
            {},
            "kill.csv, line 2: nothing defines the procedure 'MAIN'; did you mean 'main'",
        ),
        ({"kill": KILL + "mian,2,x"}, {}, "the procedure 'mian'; did you mean 'main'"),
        ({"kill": KILL + "main,02,x"}, {}, "the block '02'; did you mean '2'"),
        ({"kill": KILL + "main,2,X"}, {}, "the fact 'X'; did you mean 'x'"),
        ({"flow": "proc,block,src_fact,dst_fact\nmain,2,X,y"}, {}, "flow.csv, line 2: nothing defines the fact 'X'"),
        ({"inter": INTER + "main,2,F,1,call,s"}, {}, "inter.csv, line 2: nothing defines the procedure 'F'"),
        ({"inter": INTER + "main,2,f,1,,s"}, {}, "line 2: the site 's' has no kind"),
        ({"inter": INTER + "f,2,main,3,jump,,y,x", "gen": KILL + "f,2,y\nmain,1,x"}, {}, "would not pass 'y' on"),
        ({"kills.csv": KILL + "main,2,x"}, {}, "kills.csv is not named as a table is; did you mean 'kill.csv'"),
        ({}, {"barriers": {"tag": "Clean"}}, "the tag 'Clean' selects nothing; did you mean 'clean'"),
        ({}, {"barriers": {"tag": "claen"}}, "did you mean 'clean'"),
        ({"tags": TABLES["tags"] + "f,1,0,Clean"}, {"barriers": {"tag": "Clean"}}, "and the tag 'clean'"),
        ({}, {"ignore": ["solw"]}, "the ignored label 'solw'; did you mean 'slow'"),
    ],
)
def test_near_misses_in_rule_tables(tables, query, message):
    with pytest.raises(InputError, match=message):
        by_tables(tables, **query)


@pytest.mark.parametrize(
    "tables",
    [
        {"kill": KILL + "main,2,X", "facts": "proc,fact\nmain,X"},
        {"kill": KILL + "main,2,X", "tags": "proc,block,fact,tag\nmain,1,X,input"},
        {"kill": KILL + "f,1,X"},
        {"inter": INTER + "main,2,mail,1,call,s"},
    ],
)
def test_names_that_are_alike_on_purpose(tables):
    assert by_tables(tables) == "main:1:0>main:3:x"


def test_a_site_counts_within_its_caller():
    calls = "main,2,f,1,call,7,x,x\nf,2,main,3,return,7,x,y\ng,1,f,1,call,7,x,x\nf,2,g,2,return,7,x,y\n"
    assert by_tables({"inter": INTER + calls}, sinks=["main:3:y", "g:2:y"]) == "main:1:0>main:3:y"


@pytest.mark.parametrize("flags", [{}, {"spreadsheet_safe": False}, {"format": "parquet"}])
def test_no_name_in_csv_is_a_formula_unless_that_is_asked_for(flags):
    formulas = ["=HYPERLINK(A1)", "+cmd|' /C calc'!A0", "-2+3", "@SUM(A1)", "\uff1dA1"]
    exact = ["@main", "-1", "-1:0:x", "007", "a=b", "Lcom/Text;->trim()V", "="]
    edges = [(name, "a;=b()") for name in formulas + exact]
    result = run({"graph": {"edges": edges}, "query": {"sources": "all"}}, engine="cpu", **flags)
    assert set(result.tables()["counts"]["source"].to_pylist()) == {*formulas, *exact, "a;=b()"}
    if "format" not in flags:
        with Path("dyetrace-out/job/query/counts.csv").open(encoding="utf-8") as file:
            written = {row["source"] for row in csv.DictReader(file)}
        mark = "" if flags else "'"
        assert written == {*(mark + name for name in formulas), *exact, f"a;{mark}=b()"}
