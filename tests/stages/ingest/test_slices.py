"""Reading in slices, on any number of threads, gives what reading in one piece does."""

import gzip

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from tables import COLUMNS

from dyetrace.kernels.common import MemoryRefusal, limit_from_now, parallel, within_limit
from dyetrace.pipeline.store import digest
from dyetrace.stages.ingest import ingest
from dyetrace.stages.model import GraphInput, rank


def random_table(rng, role, names):
    columns = {column: rng.choice(names, 60) for column in COLUMNS[role].split()}
    words = {"kind": ["call", "return", "jump"], "label": ["call", "ret"] if role == "edges" else ["", "a", "B"]}
    if role == "inter":
        columns["site"] = columns["dst_proc"] = columns["src_proc"]  # so that each site has one caller
    return pa.table(columns | {column: rng.choice(words[column], 60) for column in words.keys() & columns.keys()})


@pytest.mark.parametrize(
    "names", [[0, 1, 2], [1, 5, 70, 200], [3, 10**6, 2**32 - 1], [0, 2**40], [-1, 0, 4], ["0", "x"]]
)
@pytest.mark.parametrize("roles", [["edges"], ["intra", "kill", "gen", "flow", "inter", "facts"]])
def test_integers_and_slices_give_what_text_in_one_piece_does(monkeypatch, roles, names):
    def read(tables):
        return digest(ingest(GraphInput(edges=tables["edges"]) if "edges" in tables else GraphInput(tables=tables)))

    tables = {role: random_table(np.random.default_rng(seed), role, names) for seed, role in enumerate(roles)}
    texts = {role: it.cast(pa.schema(dict.fromkeys(it.column_names, pa.string()))) for role, it in tables.items()}
    expected = read(texts)
    monkeypatch.setattr(parallel, "SLICE_ROWS", 17)
    monkeypatch.setattr(parallel, "usable_cores", lambda: 5)
    assert read(tables) == read(texts) == expected


@pytest.mark.parametrize(("rows", "group"), [(0, 1), (60, 1), (60, 7)])
def test_row_groups_give_what_the_table_in_memory_does(tmp_path, rows, group):
    table, path = random_table(np.random.default_rng(0), "edges", [3, 5, 8])[:rows], tmp_path / "edges.parquet"
    with pq.ParquetWriter(path, table.schema) as writer:
        for start in range(0, rows, group):
            writer.write_table(table[start : start + group])
    stored, given = (ingest(GraphInput(edges=edges)) for edges in (path, table))
    assert digest(stored.rules, stored.catalog) == digest(given.rules, given.catalog)


@pytest.mark.parametrize("span", [1, 30, 700, 2**50])
def test_rank_is_unique_with_its_inverse(monkeypatch, span):
    monkeypatch.setattr(parallel, "SLICE_ROWS", 50)
    columns = [np.random.default_rng(size).integers(0, span, size) for size in (0, 1, 333)]
    (distinct, positions), expected = rank(columns), np.unique(np.concatenate(columns), return_inverse=True)
    assert (distinct.tolist(), np.concatenate(positions).tolist()) == (expected[0].tolist(), expected[1].tolist())


def test_threads_raise_the_error_of_the_first_item(monkeypatch):
    monkeypatch.setattr(parallel, "usable_cores", lambda: 5)
    with pytest.raises(IndexError, match="index 20 "):
        parallel.in_parallel(lambda at: parallel.in_parallel(np.arange(20).__getitem__, [0, at]), range(99))


@pytest.mark.parametrize("name", ["edges.txt", "edges.txt.gz", "edges.parquet"])
def test_a_file_that_cannot_fit_in_memory_is_refused_with_the_numbers(tmp_path, name):
    path, ends = tmp_path / name, np.arange(50_000)
    text = "".join(f"{end} {end + 1}\n" for end in ends).encode()
    if name.endswith(".parquet"):
        pq.write_table(pa.table({"src": ends, "dst": ends + 1}), path)
    else:
        path.write_bytes(gzip.compress(text, 1) if name.endswith(".gz") else text)
    with within_limit(limit_from_now(500_000)), pytest.raises(MemoryRefusal, match=rf"{name}: .* needs about [\d,]+"):
        ingest(GraphInput(edges=path))
