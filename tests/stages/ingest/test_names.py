import random
import re

import numpy as np
import pyarrow as pa
import pytest
from tables import ingest_edges, ingest_rules, names_of, table_of

from dyetrace.kernels.common import parallel
from dyetrace.stages.model import string_sort
from dyetrace.stages.model.errors import InputError
from dyetrace.stages.model.vocabulary import ABSENT, number

POOLS = {
    "dense integers": [str(i) for i in range(12)],
    "sparse integers": ["0", "9", "10", "4294967296", "999999999999999999"],
    "anything": [
        "0",
        "00",
        "7",
        "007",
        "10",
        "-3",
        "-03",
        "-20",
        "9" * 25,
        "1" + "0" * 25,
        "-",
        "+1",
        "1.5",
        "0x1",
        "B",
        "a",
        "é",
        "²",
    ],
}


def node_order(name):
    return (0, int(name), name) if re.fullmatch("-?[0-9]+", name) else (1, 0, name)


@pytest.mark.parametrize("pool", POOLS)
@pytest.mark.parametrize("seed", range(5))
def test_names_are_numbered_in_node_order(pool, seed):
    rng = random.Random(seed)
    columns = [rng.choices(POOLS[pool], k=count) for count in (14, 0, 5)]
    vocabulary, ids = number(*(pa.chunked_array([cells[:3], cells[3:]], pa.string()) for cells in columns))
    names = sorted({name for cells in columns for name in cells}, key=node_order)
    assert vocabulary.all().to_pylist() == names
    assert [vocabulary.names(each).to_pylist() for each in ids] == columns
    asked = [name for pool in POOLS.values() for name in pool]
    assert vocabulary.find(pa.array(asked)).tolist() == [names.index(n) if n in names else ABSENT for n in asked]


@pytest.mark.parametrize("prefix", ["", "f", "long::" * 30])
def test_many_names_are_sorted_in_ranges(prefix, monkeypatch):
    monkeypatch.setattr(parallel, "SLICE_ROWS", 700)
    monkeypatch.setattr(string_sort, "_SAMPLE_CELLS", 50)
    rng = random.Random(prefix)
    cells = [prefix + "".join(rng.choices("019-aé\0😀", k=rng.randint(4, 7))) for _ in range(2000)]
    cells = [*cells, prefix, "0", *rng.sample(cells, 300)]
    vocabulary, (ids,) = number(pa.chunked_array([cells[:900], cells[900:]]))
    assert vocabulary.all().to_pylist() == sorted(set(cells), key=node_order)
    assert vocabulary.names(ids).to_pylist() == cells


@pytest.mark.parametrize("shape", [None, (11, 3, 2)])
def test_rows_and_names_are_inverses(shape):
    catalog = ingest_rules(shape, intra="10 0 1; 9 2 2; 2 0 2", facts="9 1; 3 1").catalog
    rows = np.arange(catalog.nodes)
    columns = catalog.columns(rows)
    triples = list(zip(*(map(int, columns[part].to_pylist()) for part in catalog.parts), strict=True))
    assert triples == sorted(set(triples))
    assert catalog.numbering.find_rows(list(columns.values())).tolist() == rows.tolist()
    assert [catalog.find_text(text) for text in names_of(catalog)] == rows.tolist()
    assert names_of(catalog, []) == []


def test_text_is_never_split_blindly():
    catalog = ingest_rules(intra="std::f 0 0; a:b c c; a b:c b:c", facts="std::f x:y").catalog
    assert names_of(catalog, [catalog.find_text("std::f:0:x:y")]) == ["std::f:0:x:y"]
    with pytest.raises(InputError, match=re.escape('fits 2 nodes: write ["a", "b:c", "0"] or ["a:b", "c", "0"]')):
        catalog.find_text("a:b:c:0")
    assert catalog.columns([catalog.find_text('["a:b", "c", 0]')])["proc"].to_pylist() == ["a:b"]
    for text, message in ("a", "write it as proc:block:fact"), ("a:1:0", "no rule names a block '1' in 'a'"):
        with pytest.raises(InputError, match=message):
            catalog.find_text(text)
    assert ingest_edges("a:b:c z").catalog.find_text("a:b:c") == 0


@pytest.mark.parametrize("shape", [None, (1, 3, 2)])
def test_every_fact_of_a_block_has_its_location(shape):
    result = ingest_rules(
        shape, intra="0 0 1; 0 1 2", facts="0 1", locations="0 2 b.c 0 -1; 0 0 a.c 3 9 x=1; 0 0 a.c 3 9 x=1"
    )
    found = [tuple(row.values()) for row in result.catalog.locate(np.arange(6)).to_pylist()]
    assert found == [("a.c", 3, 9, "x=1")] * 2 + [(None,) * 4] * 2 + [("b.c", None, None, None)] * 2
    assert result.warnings == ()


def test_locations_of_an_edge_list():
    result = ingest_edges("a b", locations=table_of("node file line", "b x.c 10; b x.c 9"))
    assert result.catalog.locate([0, 1])["line"].to_pylist() == [None, 9]
    assert "row 1: this node has several locations" in result.warnings[0]
    with pytest.raises(InputError, match="row 1: line must be a whole number, not '3-5'"):
        ingest_edges("a b", locations=table_of("node file line", "b x.c 3-5"))
