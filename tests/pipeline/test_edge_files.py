"""A graph as a folder with a file for each label, or as a list of files."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet
import pytest
from jobs import COUNTS, EDGES, JOB, edit, ran, run_job, write

from dyetrace.pipeline import InputError, prepare

pytestmark = pytest.mark.usefixtures("project")
FACTS = {
    "call.facts": "x1\tin\t1\nx2\tin\t2\n",
    "ret.csv": "src,dst,index\nout,r1,1\nout,r2,2\n",
    "copy.txt": "in out\nr1 y\n",
    "alias.tsv": "x1\tz\n",
    "unused.facts": "",
    "README.md": "Two calls of one function\n",
    "rules.dl": ".decl copy(x: symbol, y: symbol)\n",
}
MATRIX = "%%MatrixMarket matrix coordinate {} general\n%%GraphBLAS type bool\n"


def pairs(graph):
    table = prepare(graph).solve(sources="all", outputs="pairs")["pairs"]
    return {f"{row['source']}>{row['sink']}" for row in table.to_pylist()}


def test_one_graph_has_one_layout_in_every_form():
    rows = [[*line.split(), ""][:4] for line in EDGES.splitlines()]
    dot = [f'{src} -> {dst} [label={label}, site="{site}"]\n' for src, dst, label, site in rows]
    xml = '<edge source="{}" target="{}"><data key="label">{}</data><data key="site">{}</data></edge>'
    elements = "".join(xml.format(*row) for row in rows)
    write("facts", FACTS)
    files = {
        "g.dot": f"digraph {{{''.join(dot)}}}",
        "g.graphml": f'<graphml><graph edgedefault="directed">{elements}</graph></graphml>',
        "first.txt": "".join(EDGES.splitlines(keepends=True)[:3]),
        "rest.dot": "x1; " + "".join(dot[3:6]),
    }
    write(".", files)
    pyarrow.parquet.write_table(pa.table({"src": ["x1"], "dst": ["z"], "label": ["alias"]}), "last.parquet")
    forms = ["edges.txt", "facts", "g.dot", "g.graphml", ["first.txt", "rest.dot", Path("last.parquet")]]
    assert len({prepare(form).layout_hash for form in forms}) == 1
    assert prepare(["edges.txt"]).id == prepare("edges.txt").id


def test_a_job_reads_a_folder_again_when_a_file_is_renamed():
    write("facts", FACTS | {"sources.csv": "node\nx1\nx2\n"})
    write(".", {"job.toml": JOB.replace("edges.txt", "facts/").replace("sources.csv", "facts/sources.csv")})
    assert run_job()["warnings"] == []
    assert Path("dyetrace-out/job/q/counts.csv").read_text() == COUNTS
    assert ran(run_job()) == []
    Path("facts/alias.tsv").rename("facts/another.tsv")
    assert "ingest" in ran(run_job())
    edit("job.toml", '"facts/"', '["facts/", "edges.txt"]')
    assert run_job()["queries"]["q"]["pairs"] == 10


def test_prepare_tells_labels_from_rule_tables():
    write("rules", {"intra.csv": "proc,src_block,dst_block\np,0,1\n"})
    write("facts", {"intra.facts": "b\tc\n", "call.facts": "a\tb\t1\n", "ret.facts": "c\td\t2\n"})
    assert "p:0:0>p:1:0" in pairs("rules")
    assert {"a>c", "a>d", "b>d"} - pairs("facts") == {"a>d"}


@pytest.mark.parametrize(
    "files",
    [
        {"x_1.mtx": "4 4 1\n0 1\n", "y_1.mtx": "4 4 1\n1 2\n", "y_2.mtx": "4 4 1\n1 1\n"},
        {"x.mtx": "4 4 1\n0 1 5\n", "y.mtx": "4 4 2\n1 2 5\n1 1 0\n"},
    ],
)
def test_matrices_have_an_index_in_their_name_or_their_values(files):
    banner = MATRIX.format("integer" if "x.mtx" in files else "pattern")
    write("facts", {name: banner + text for name, text in files.items()} | {"g.grammar": "S -> x_i y_i | eps"})
    assert pairs({"edges": "facts", "grammar": "facts/g.grammar"}) == {"0>2", "0>0", "1>1", "2>2", "3>3"}


def test_a_set_of_nodes_is_no_label(caplog):
    write("facts", FACTS | {"source.facts": "x1\nx2\n"})
    assert prepare("facts").layout_hash == prepare("edges.txt").layout_hash
    assert "source.facts: has one column" in caplog.text


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"ret.csv": "src,dst,index\nout,r1,1\n\nout,r2\n"}, r"ret.csv, line 4: a return needs a site"),
        ({"copy.txt": "in out\nr1 y 1 2\n"}, "copy.txt, line 2: too many cells"),
        ({"more.facts": "in out\n"}, "more.facts, line 1: dst is missing"),
        ({"more.facts": '"in"\t"q"\n'}, "more.facts, line 1: .*in quotes"),
        ({"copy.facts": "a\tb\n"}, "both copy.facts and copy.txt"),
        ({"more.xlsx": "a"}, "more.xlsx: the file of a label ends in"),
        ({"part.csv": "src,dst,label\na,b,c\n"}, "part.csv: has a column 'label'"),
        ({"load.csv": "src,dst,f\na,b,c\n"}, "load.csv: the column 'f' may be the site"),
        ({"load.facts": "x1\tnext\ty\n"}, "load.facts, line 1: .*'next' may be an index"),
        ({"a.facts": "src\tdst\nx1\ty\n", "b.facts": "y\tsrc\n"}, "a.facts, line 1: .*may be a header or an edge"),
    ],
)
def test_a_mistake_is_named_with_its_own_file(files, message):
    write("facts", FACTS | files)
    with pytest.raises(InputError, match=message):
        prepare("facts")
