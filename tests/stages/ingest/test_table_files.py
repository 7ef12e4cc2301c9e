"""Files as users save them give the clean result, or a message that names the cause."""

import gzip
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from dyetrace.stages.model.errors import InputError
from dyetrace.stages.model.inputs import ReadOptions, find_tables
from dyetrace.stages.tables import text
from dyetrace.stages.tables.python_tables import as_table
from dyetrace.stages.tables.reader import Reader
from dyetrace.stages.tables.schemas import RULES

INTRA, KILL = RULES[:2]
CLEAN = "proc,block,fact\nmain,0,NA\ncafé,007,null\nmain,1,nan\n"
ROWS = [("main", "0", "NA"), ("café", "007", "null"), ("main", "1", "nan")]
BODY = CLEAN.partition("\n")[2]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(content, name="kill.csv", schema=KILL, **options):
    """The rows, their lines and the warnings."""
    if isinstance(content, str | bytes):
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        content = Path(name)
    reader = Reader(ReadOptions(**options))
    rows = reader.read(content, schema)
    columns = [rows[column].to_pylist() for column in rows.cells.column_names]
    return list(zip(*columns, strict=True)), list(rows.numbers), reader.warnings


def each_line(change, lines=CLEAN):
    return "".join(change(line) + "\n" for line in lines.splitlines())


QUOTED = each_line(lambda line: ",".join(f'"{cell}"' for cell in line.split(",")))
SAME = {
    "clean": CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "BOM": "\ufeff" + CLEAN,
    "BOM before a quote": "\ufeff" + QUOTED,
    "no last line end": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "Excel's separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "a separator that only that line tells": '"sep=|"\n' + CLEAN.replace(",", "|"),
    "header case": " Proc,BLOCK ,Fact\n" + BODY,
    "column order": each_line(lambda line: ",".join(line.split(",")[::-1])),
    "blank lines": "\n\n" + CLEAN.replace("\n", "\n\n"),
    "lines of spaces": CLEAN.replace("\n", "\n  \n"),
    "rows of separators": ",,\n" + CLEAN + ",,\n,,,,,\n",
    "trailing separator": each_line(lambda line: line + ","),
    "trailing separators in one row": CLEAN.replace("NA", "NA,,,"),
    "spaces around cells": CLEAN.replace(",", " , "),
    "no-break spaces": CLEAN.replace(",", ",\xa0"),
    "quotes": QUOTED,
    "quotes and blank lines": QUOTED.replace("\n", "\n\n"),
    "spaces before quotes": QUOTED.replace(",", ", "),
    "indented quotes": each_line(lambda line: " " + line, QUOTED),
    "accents as macOS writes them": CLEAN.replace("é", "e\u0301"),
    "pandas' index": ",proc,block,fact\n" + each_line(lambda line: "5," + line, BODY),
    "Soufflé's .csv": BODY.replace(",", "\t"),
    "Soufflé's .csv, all in quotes": QUOTED.partition("\n")[2].replace(",", "\t"),
}


@pytest.mark.parametrize("variant", SAME)
def test_variants_give_the_clean_rows(variant):
    rows, _, warnings = read(SAME[variant])
    assert (rows, warnings) == (ROWS, [])


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        ("Kill sets\n\n" + CLEAN, "kill.csv: skipped the title above the header on line 3"),
        ("Kill sets\n" + CLEAN.replace(",", "\t"), "skipped the title"),
        (CLEAN + "proc,block,fact\n", "kill.csv, line 5: skipped as a repeat of the header"),
        (each_line(lambda line: line + ",note"), "the column 'note' is not used"),
    ],
)
def test_what_is_skipped_is_told(content, warning):
    rows, _, (told,) = read(content)
    assert rows == ROWS
    assert warning in told


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (BODY, "line 1: 'main,0,NA' is no header. The kill table has the columns proc, block, fact.*header = false"),
        (CLEAN.replace(",", "|"), "is no header.*tabs, commas or semicolons"),
        (CLEAN.replace("block", "blok"), "line 1: the header lacks block .*'blok'; did you mean 'block'"),
        ("Kill sets, draft, May\n" + CLEAN, "line 1: the header is on line 2, and this may be a title"),
        ("Kill sets\n" + BODY.replace(",", "\t"), "is no header"),
        (CLEAN + "\nmain,2\n", "line 6: fact is missing"),
        (CLEAN + "main,,x\n", "line 5: block is missing"),
        (CLEAN + "main,2,f(a,b)\n", "line 5: too many cells"),
        (each_line(lambda line: line + ",") + "main,2,f(a,b)\n", "line 5: too many cells"),
        (QUOTED + '"main",2,x,y,z\n', "line 5: too many cells"),
        ("proc,block,fact\np,0,x,y\np,1,x,y\n", "line 2: too many cells"),
        (CLEAN.replace("NA", '"NA'), "line 2: bad quoting"),
        (CLEAN.replace("NA", '"two\nlines"') + "main,2\n", "line 6: fact is missing"),
        ("proc,block,fact,FACT\n", "two columns are named 'fact'"),
        (CLEAN.encode("latin-1"), "line 3: not UTF-8"),
        (CLEAN.encode("utf-16"), "line 1: not UTF-8"),
        (CLEAN.replace("é", "e").encode("utf-16-le"), "line 1: not UTF-8"),
    ],
)
def test_bad_files_name_the_line_and_the_cause(content, message):
    with pytest.raises(InputError, match=f"kill.csv.*{message}"):
        read(content)


def test_quotes_protect_separators_quotes_and_line_ends():
    content = 'proc,block,fact\n"f(a, b)",0,"say ""x"""\np,1,"two\nlines"\np,2,5" disk\n'
    assert read(content)[:2] == (
        [("f(a, b)", "0", 'say "x"'), ("p", "1", "two\nlines"), ("p", "2", '5" disk')],
        [2, 3, 5],
    )


@pytest.mark.parametrize("name", ["kill.facts", "kill.csv"])
def test_souffle_files_have_no_quoting(name):
    assert read('p\t0\t"x, y"\np\t1\t"\n', name)[0] == [("p", "0", '"x, y"'), ("p", "1", '"')]


def test_a_header_where_tools_write_none():
    assert read("proc\tblock\tfact\np\t0\tx\n", "kill.facts")[0] == [("p", "0", "x")]
    with pytest.raises(InputError, match="line 1: this may be a row, or a header that lacks block, fact"):
        read("proc\tbb\tvar\np\t0\tx\n")
    assert len(read("proc\tbb\tvar\np\t0\tx\n", header=False)[0]) == 2


def test_when_a_file_may_lack_a_header():
    assert read("0,1,2\np,q,r\n")[0] == read("0;1;2\np;q;r\n")[0] == [("0", "1", "2"), ("p", "q", "r")]
    assert read(BODY, header=False)[0] == read(CLEAN, header=False)[0] == ROWS
    assert read("p,0,1\np,1,2,alias\n", schema=INTRA, header=False)[0] == [
        ("p", "0", "1", ""),
        ("p", "1", "2", "alias"),
    ]
    for content, name, header in (BODY.replace(",", "\t"), "kill.tsv", None), ("0,1,2\n", "kill.csv", True):
        with pytest.raises(InputError, match="is no header"):
            read(content, name, header=header)


def test_other_names_for_columns():
    columns = {"Function": "proc", "block": "src_block", "dst_block": "next", "var": "fact"}
    assert read("function,block,var\n" + BODY, columns=columns)[0] == ROWS
    assert read("function,block,next\np,0,1\n", schema=INTRA, columns=columns)[0] == [("p", "0", "1", "")]
    assert read("proc,Src Block,dst-block\np,0,1\n", schema=INTRA)[0] == [("p", "0", "1", "")]
    with pytest.raises(InputError, match=r"maps 'function' to 'prok'.*did you mean 'proc'"):
        read(CLEAN, columns={"function": "prok"})


def test_a_column_that_may_be_an_optional_one_has_to_be_mapped():
    content = "proc,src_block,dst_block,lable,cost\np,0,1,a,7\n"
    with pytest.raises(InputError, match="the column 'lable' may be the label"):
        read(content, schema=INTRA)
    for meant, label in ("label", "a"), ("", ""):
        rows, _, warnings = read(content, schema=INTRA, columns={"lable": meant})
        assert (rows, warnings) == ([("p", "0", "1", label)], ["kill.csv: the column 'cost' is not used"])


@pytest.mark.parametrize("name", ["kill.csv", "kill.tsv", "kill.facts", "kill.parquet"])
def test_an_empty_file_is_an_empty_table(name):
    assert read("", name) == ([], [], [])


@pytest.mark.parametrize("content", ["\ufeff", "\r\n \n", "proc,block,fact", "proc,block,fact\n\n"])
def test_so_is_one_with_no_rows(content):
    assert read(content) == ([], [], [])


def test_gzip():
    packed = gzip.compress(CLEAN.encode())
    assert read(packed, "kill.csv.gz")[0] == ROWS
    assert read(gzip.compress(BODY.replace(",", "\t").encode()), "kill.facts.gz")[0] == ROWS
    for broken in packed[:-9], CLEAN.encode():
        with pytest.raises(InputError, match=r"kill\.csv\.gz: not a whole gzip file"):
            read(broken, "kill.csv.gz")


@pytest.mark.parametrize("seed", range(30))
def test_rows_keep_their_lines_across_pieces(seed, monkeypatch):
    """Even, ragged and quoted files are split by different code."""
    monkeypatch.setattr(text, "_PIECE_BYTES", 64)
    rng = random.Random(seed)
    ragged, quote = seed % 2, '"' * (seed % 3 == 0)
    lines, rows, numbers = ["proc,src_block,dst_block,label"], [], []
    for i in range(60):
        lines += [""] * (rng.random() < 0.3)
        row = (f"p{i}", str(rng.randrange(99)), rng.choice(["é", "x y"]), rng.choice(["", "a"]))
        lines.append(",".join(quote + cell + quote for cell in row if cell or not ragged))
        rows.append(row)
        numbers.append(len(lines))
    assert read("\n".join(lines) + "\n" * rng.randrange(3), schema=INTRA) == (rows, numbers, [])


@pytest.mark.parametrize("piece_bytes", range(1, 30, 4))
def test_a_piece_may_end_within_quotes(piece_bytes, monkeypatch):
    monkeypatch.setattr(text, "_PIECE_BYTES", piece_bytes)
    rows, lines, _ = read('proc,block,fact\np,0,1\np,1,"a\nq,2,b\nq,3,c"\np,4,5\n')
    assert (rows, lines) == ([("p", "0", "1"), ("p", "1", "a\nq,2,b\nq,3,c"), ("p", "4", "5")], [2, 3, 6])


def test_arrows_threads_are_given_no_memory_of_pythons():
    data = bytearray(b"a,b")
    stream = pa.BufferReader(text.arrow_copy(memoryview(data)))
    data.clear()  # a BufferError while anything holds it
    assert stream.read() == b"a,b"


def test_parquet_and_tables_in_memory():
    expected = [("p", "0", "0"), ("q", "17", "x")]
    arrow = pa.table({"Fact": ["0", "x"], "proc": pa.array(["p", "q"]).dictionary_encode(), "block": [0, 17]})
    pyarrow.parquet.write_table(arrow, "kill.parquet")
    numpy = {"proc": np.array(["p", "q"]), "block": np.array([0, 17], np.uint8), "fact": np.array([b"0", b"x"])}
    frame = pd.DataFrame({"proc": ["p", None, "q"], "block": [0, None, 17], "fact": [0, None, "x"]})
    records = np.rec.fromarrays(list(numpy.values()), names=list(numpy))
    for table in Path("kill.parquet"), *map(as_table, (arrow, numpy, frame, records)):
        rows, _, warnings = read(table)
        assert (rows, warnings) == (expected, [])
    assert read(pa.table({"a": ["p"], "b": [0], "c": ["0"]}), header=False)[0] == expected[:1]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"proc": ["p", "p"], "block": [0, None], "fact": ["x", "y"]}, "the kill table, row 2: block is missing"),
        ({"proc": ["p"], "block": [0.5], "fact": ["x"]}, "column 'block': expected text or whole numbers"),
        ({"proc": ["p"], "block": [[0]], "fact": ["x"]}, "column 'block': expected text or whole numbers"),
        ({"proc": ["p"], "fact": ["x"]}, "lacks block"),
        ({"proc": ["p"], "block": [0, 1]}, "named columns of one length"),
        (17, "expected a table"),
    ],
)
def test_bad_tables_in_memory(columns, message):
    with pytest.raises(InputError, match=message):
        read(as_table(columns))


def test_files_that_cannot_be_read():
    with pytest.raises(InputError, match=r"kill\.parquet: not a readable Parquet file"):
        read(CLEAN, "kill.parquet")
    with pytest.raises(InputError, match=r"gone\.csv: cannot read the kill table: No such file"):
        read(Path("gone.csv"))


def test_a_folder_of_tables(tmp_path):
    for name in (
        "Intra.CSV",
        "gen.facts.gz",
        "kill.csv.bak",
        "gen.txt",
        "notes.csv",
        "sources.csv",
        "job.toml",
        ".hidden",
    ):
        (tmp_path / name).touch()
    tables, warnings = find_tables(tmp_path, known=[Path("sources.csv")])
    assert tables == {"intra": tmp_path / "Intra.CSV", "gen": tmp_path / "gen.facts.gz"}
    assert [warning.replace(f" in {tmp_path} is no table, and was not read", "") for warning in warnings] == [
        "gen.txt; did you mean 'gen.csv'?",
        "kill.csv.bak; did you mean 'kill.csv'?",
        "notes.csv",
    ]
    (tmp_path / "gen.parquet").touch()
    with pytest.raises(InputError, match=r"both gen\.facts\.gz and gen\.parquet"):
        find_tables(tmp_path)


def test_a_folder_without_intra(tmp_path):
    (tmp_path / "intar.csv").touch()
    with pytest.raises(InputError, match=r"(?s)the intra table is missing.*did you mean 'intra\.csv'"):
        find_tables(tmp_path)
    with pytest.raises(InputError, match="cannot list the folder"):
        find_tables(tmp_path / "gone")
