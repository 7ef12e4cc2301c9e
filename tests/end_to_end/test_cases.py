"""Small programs with known answers, from the outside test data, through files and the whole pipeline."""

import csv
import tomllib

from tables import COLUMNS

from dyetrace.pipeline import run


def load_cases(path):
    cases = tomllib.loads(path.read_text())["case"]
    assert cases
    return cases


def reached(graph, query, folder, engine):
    job = {"graph": graph, "query": [{"name": "q", "outputs": ["pairs"], **query}]}
    result = run(job, out=folder / "out", store=folder / "store", engine=engine)
    with (result.folder / "q" / "pairs.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def test_solver_cases(corpus, engine_name, tmp_path):
    for case in load_cases(corpus / "cases" / "solver.toml"):
        edges = tmp_path / "graph.edges"
        edges.write_text(case["edges"].replace("; ", "\n"))
        query = {key: case[key] for key in ("paths", "direction", "barriers") if key in case}
        pairs = reached({"edges": edges}, {"sources": [case["source"]], **query}, tmp_path, engine_name)
        assert sorted(pair["sink"] for pair in pairs) == sorted([case["source"], *case["reaches"]]), case["name"]


def test_table_cases(corpus, engine_name, tmp_path):
    for number, case in enumerate(load_cases(corpus / "cases" / "tables.toml")):
        folder = tmp_path / str(number)
        folder.mkdir()
        for role in COLUMNS.keys() & case.keys():
            (folder / f"{role}.facts").write_text(case[role].replace("; ", "\n").replace(" ", "\t"))
        pairs = reached({"tables": folder}, {"sources": [case["source"].split(":")]}, tmp_path, engine_name)
        others = [pair["sink"] for pair in pairs if pair["sink_fact"] != "0" and pair["sink"] != case["source"]]
        assert sorted(others) == sorted(case["reaches"]), case["name"]
