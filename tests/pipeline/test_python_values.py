"""Nodes and edges in the forms that Python programs hold them in."""

from collections import namedtuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse

from dyetrace.pipeline import InputError, prepare

EDGES = [(0, 1), (1, 2), (3, 2)]
REACHED = {"0": 3, "1": 2, "2": 1, "3": 2}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def reached(graph, sources="all"):
    counts = prepare(graph, engine="cpu").solve(sources=sources)["counts"]
    return dict(zip(counts["source"].to_pylist(), counts["reached"].to_pylist(), strict=True))


@pytest.mark.parametrize(
    "form",
    [
        set,
        iter,
        lambda nodes: range(2),
        lambda nodes: dict.fromkeys(nodes).keys(),
        lambda nodes: np.array(nodes, float),
        pa.array,
        lambda nodes: list(pa.array(nodes)),
        lambda nodes: pa.chunked_array([nodes]),
        lambda nodes: pd.Series(nodes, dtype="category"),
    ],
)
def test_nodes(form):
    assert reached({"edges": {"src": [0, 1, 3], "dst": [1, 2, 2]}}, form([1, 0])) == {"0": 3, "1": 2}


def test_a_column_of_an_earlier_result_names_nodes_whose_parts_hold_colons():
    intra = [("A::f", 0, 1), ("A::f", 1, 2), ("p:q", "r", "s"), ("p", "q:r", "s")]
    graph = prepare({"tables": {"intra": intra}}, engine="cpu")
    sinks = graph.solve(sources=np.array([["A::f", "1", "0"]]), outputs="pairs")["pairs"]["sink"]
    assert graph.solve(sources=sinks)["counts"]["reached"].to_pylist() == [2, 1]
    with pytest.raises(InputError, match="'p:q:r:0' fits 2 nodes"):
        graph.solve(sources=["p:q:r:0"])
    with pytest.raises(InputError, match="item 1: 'p:t:0' is no node"):
        graph.solve(sources=["p:t:0"])


@pytest.mark.parametrize(
    "form",
    [
        list,
        set,
        iter,
        np.array,
        lambda edges: np.array(edges).astype(str),
        lambda edges: [[str(src), dst] if src else [src, dst, "alias"] for src, dst in edges],
        lambda edges: [{"dst": dst, "src": src} for src, dst in edges],
        lambda edges: [namedtuple("Edge", "dst src")(dst, src) for src, dst in edges],
    ],
)
def test_edges(form):
    assert reached({"edges": form(EDGES)}) == REACHED


@pytest.mark.parametrize("form", [scipy.sparse.csr_matrix, scipy.sparse.csc_array, scipy.sparse.dok_array])
def test_a_sparse_matrix_keeps_its_isolated_nodes(form):
    matrix = scipy.sparse.coo_array(([1, 0.5, -1, 0], ([0, 1, 3, 2], [1, 2, 2, 0])), shape=(5, 5))
    assert reached(form(matrix)) == REACHED | {"4": 1}


def test_a_networkx_graph():
    nx = pytest.importorskip("networkx")
    assert reached({"edges": nx.Graph(EDGES)}) == dict.fromkeys("0123", 4)
    graph = nx.MultiDiGraph([("a", "f", {"label": "call", "site": 1}), ("f", "b", {"label": "ret", "site": 2})])
    graph.add_node(7)
    assert reached(graph) == {"7": 1, "a": 2, "b": 1, "f": 2}
    assert reached(nx.DiGraph(EDGES).edges, nx.DiGraph(EDGES).nodes) == REACHED


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        (np.array(EDGES).T, "N x 2, not 2 x 3"),
        (np.eye(3), "adjacency matrix as scipy.sparse"),
        (scipy.sparse.csr_array((2, 3)), "must be square"),
        (["ab", "bc"], "ab: no such file"),
        ([("a", "b"), "bc"], "each row must be a tuple"),
        ([(0, 1), (2,)], "row 2: dst is missing"),
        ([(0, 1, 2, 3, 4)], "a row is src, dst .*these have 5 cells"),
    ],
)
def test_edges_that_could_be_misread_are_refused(edges, message):
    with pytest.raises(InputError, match=message):
        prepare({"edges": edges}, engine="cpu")
