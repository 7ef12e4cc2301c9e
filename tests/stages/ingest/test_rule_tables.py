"""Each table's meaning, as the edges that it builds."""

import random

import pytest
from tables import edges_of, ingest_rules, names_of

from dyetrace.kernels.common import MemoryRefusal, limit_from_now, within_limit
from dyetrace.kernels.engine import open_engine
from dyetrace.stages.ingest.graph import ingest
from dyetrace.stages.model.errors import InputError
from dyetrace.stages.model.inputs import GraphInput
from dyetrace.stages.solver.build import build


def test_intra_carries_what_is_not_killed_and_gen_and_flow_follow_each_way_out():
    result = ingest_rules(intra="p 0 1; p 0 2", kill="p 0 x; p 0 y", gen="p 0 x", flow="p 0 y z")
    assert edges_of(result) == {f"p:0:{a} p:{block}:{b}" for block in "12" for a, b in ["00", "zz", "0x", "yz"]}
    assert result.warnings == ()


def test_inter_rows_ignore_kill_gen_and_flow():
    inter = "p 0 q 0 call s; p 0 r 0 CALL t x y; p 0 r 1 call u 0 0; r 1 p 1 jump - y x"
    edges = edges_of(ingest_rules(intra="p 0 1", kill="p 0 x", gen="p 0 x", flow="p 0 x x", inter=inter))
    assert {edge for edge in edges if "call" in edge or "jump" in edge} == {
        *("p:0:0 q:0:0 call s", "p:0:x q:0:x call s"),
        *("p:0:0 r:0:0 call t", "p:0:x r:0:y call t"),
        "p:0:0 r:1:0 call u",
        *("r:1:0 p:1:0 jump", "r:1:y p:1:x jump"),
    }


def test_an_edge_carries_the_labels_of_the_rules_that_made_it():
    result = ingest_rules(
        intra="p 0 1 Slow; p 0 1", kill="p 0 x", flow="p 0 x x alias", inter="p 1 q 0 jump - x y heap"
    )
    assert edges_of(result) == {
        *("p:0:0 p:1:0", "p:0:0 p:1:0 +slow"),
        *("p:0:x p:1:x +alias", "p:0:x p:1:x +alias +slow"),
        *("p:1:0 q:0:0 jump +heap", "p:1:x q:0:y jump +heap"),
    }


def test_the_zero_fact_need_not_come_first():
    result = ingest_rules(intra="p 0 1", gen="p 0 -1", kill="p 0 -1", inter="p 1 q 0 jump - -1 -2")
    assert edges_of(result) == {"p:0:0 p:1:0", "p:0:0 p:1:-1", "p:1:0 q:0:0 jump", "p:1:-1 q:0:-2 jump"}


def test_procedures_have_only_their_own_blocks_and_the_facts_of_those_joined_to_them():
    inter = "a 0 b 7 jump; c 007 b 7 jump; c 007 d 0 jump - 0 w"
    result = ingest_rules(intra="a 0 0", inter=inter, facts="c x", kill="a 0 y", tags="d 9 z t")
    joined = [f"{block}:{fact}" for block in ("a:0", "b:7", "c:007") for fact in "0xy"]
    assert names_of(result.catalog) == [*joined, "d:0:0", "d:0:w"]
    assert result.catalog.shape is None


def test_nodes_follow_the_real_sizes():
    """Padded to the largest procedure, this would be 10^12 nodes."""
    many = range(10_000)
    intra = [("long", str(i), str(i + 1)) for i in many] + [(f"p{i}", "0", "0") for i in many] + [("wide", "0", "0")]
    result = ingest_rules(intra=intra, facts=[("wide", f"v{i}") for i in many])
    assert result.catalog.nodes == 10_001 + 10_000 + 10_001


def test_with_a_shape_every_triple_is_a_node():
    result = ingest_rules((2, 3, 2), intra="1 0 02", gen="1 0 1", inter="0 1 1 2 call main@3 1 1")
    assert names_of(result.catalog) == [f"{p}:{b}:{f}" for p in range(2) for b in range(3) for f in range(2)]
    calls = {"0:1:0 1:2:0 call main@3", "0:1:1 1:2:1 call main@3"}
    assert edges_of(result) == {"1:0:0 1:2:0", "1:0:1 1:2:1", "1:0:0 1:2:1", *calls}
    assert result.catalog.shape == (2, 3, 2)


@pytest.mark.parametrize("name", ["3", "-1", "x", "1.0", "0x1", "4294967296", "9" * 30])
def test_an_id_outside_the_shape(name):
    with pytest.raises(InputError, match=f"the inter table, row 2: dst_block '{name}' is outside the shape.*0 to 2"):
        ingest_rules((2, 3, 2), intra="", inter=f"0 0 0 0; 0 0 1 {name} - - 1 1")


@pytest.mark.parametrize(
    ("inter", "message"),
    [
        ("p 0 q 0 call s x", "src_fact without dst_fact"),
        ("p 0 q 0 call s - x", "dst_fact without src_fact"),
        ("p 0 q 0 retrun s", "kind is call, return, jump, plain or empty, not 'retrun'; did you mean 'return'"),
        ("p 0 q 0 call", "a call needs a site"),
    ],
)
def test_bad_inter_rows(inter, message):
    with pytest.raises(InputError, match=f"row 2: {message}"):
        ingest_rules(intra="", inter=f"p 0 q 0 jump; {inter}")


@pytest.mark.parametrize(
    ("tables", "warning"),
    [
        ({"kill": "p 0 x; p 0 0"}, "the kill table, row 2: kills the zero fact"),
        ({"gen": "p 0 x; p 1 x"}, "the gen table, row 2: block '1' of 'p' has no way out"),
        ({"flow": "p 1 x y", "inter": "p 1 q 0 jump - x x"}, "the flow table, row 1: block '1' of 'p' has no way out"),
        ({"inter": "p 0 q 0 call s; q 0 p 1 return t"}, "row 2: no call has the site 't'"),
        (
            {"inter": "p 0 q 0; q 0 p 1; q 0 p 0 plain"},
            "row 1 (and 1 more): with no kind, an inter row is a plain edge",
        ),
        ({"facts": "q x"}, "the facts table, row 1: no rule names the procedure 'q'"),
        ({"locations": "p 2 a.c 1"}, "row 1: locates a block that the graph does not have"),
    ],
)
def test_probable_mistakes(tables, warning):
    (told,) = ingest_rules(intra="p 0 1", **tables).warnings
    assert warning in told


def test_killing_zero_is_honoured():
    assert edges_of(ingest_rules(intra="p 0 1", kill="p 0 0", gen="p 0 x")) == {"p:0:0 p:1:x", "p:0:x p:1:x"}


def test_a_site_may_call_several_procedures():
    assert not ingest_rules(intra="", inter="p 0 q 0 call s; p 0 r 0 call s; r 0 p 1 return s").warnings


def test_a_shape_that_is_too_large_is_refused_before_any_file_is_read(tmp_path):
    tables = {"intra": tmp_path / "gone.csv"}
    with pytest.raises(InputError, match=r"1,073,741,824 nodes \(1,024 procs x .* the limit is 1,073,741,823"):
        ingest(GraphInput(tables=tables, shape=(1024, 1024, 1024)))
    refusal = r"1,000,000 nodes .* needs about 4,000,004 bytes.* allows 1,000 bytes"
    with within_limit(limit_from_now(1000)), pytest.raises(MemoryRefusal, match=refusal):
        ingest(GraphInput(tables=tables, shape=(100, 100, 100)))


def test_names_that_span_too_many_nodes():
    many = [str(i) for i in range(70_000)]  # more nodes than 32 bits can count
    with pytest.raises(InputError, match=r"4,900,000,000 nodes .*'p', has 70,000 blocks x 70,000 facts"):
        ingest_rules(intra=[("p", i, i) for i in many], facts=[("p", i) for i in many])


def test_the_order_of_rows_changes_no_byte():
    tables = {
        "intra": "p 0 1 b; p 1 2 a; q 0 1; r 0 1",
        "flow": "p 0 x y c; q 0 y z",
        "inter": "p 1 q 0 call s2 y y; p 0 r 0 call s1; q 1 p 2 return s2 z x",
        "locations": "p 0 b.c 1; p 0 a.c 9; p 0 a.c 10; q 1 a.c 3",
    }
    outcomes = set()
    for seed in range(6):
        rng = random.Random(seed)
        shuffled = {role: ";".join(rng.sample(rows.split(";"), rows.count(";") + 1)) for role, rows in tables.items()}
        result = ingest_rules(**shuffled)
        located = str(result.catalog.locations.table.to_pylist())
        outcomes.add((build(open_engine("cpu"), result.rules, None).layout_hash, located))
    assert len(outcomes) == 1
