import json

import jsonschema
import pytest
from answers import program

from dyetrace.stages.report import Findings, findings_text, merge_reports
from dyetrace.stages.report.options import ReportOptions
from dyetrace.stages.report.sarif import log
from dyetrace.stages.report.sarif import results as sarif_results
from dyetrace.stages.report.source_text import source_digests
from dyetrace.stages.report.write import write_report

THROUGH_A_CALL = "x copy a; copy in call 1; in heap a; heap out a; out y ret 1"
LOCATIONS = [
    ("x", "src/main.c", 3, 5, "getenv() returns input"),
    ("copy", "src/main.c", 3, 9),
    ("in", "src/id.c", 1),
    ("out", "src/id.c", 2),
    ("y", "src/main.c", 4, 2),
]


def write(folder, results, query="taint", outputs=("sarif",), **options):
    (folder / query).mkdir(exist_ok=True)
    return write_report(folder / query, ReportOptions(query, outputs, **options), results, folder)


def run_of(folder):
    (run,) = json.loads((folder / "findings.sarif").read_text())["runs"]
    return run


def flow_of(result):
    return result["codeFlows"][0]["threadFlows"][0]["locations"]


def spot(location):
    physical = location["physicalLocation"]
    return physical["artifactLocation"]["uri"], *physical["region"].values()


def notices_of(run):
    return [notice["message"]["text"] for notice in run["invocations"][0]["toolExecutionNotifications"]]


def test_a_result_has_its_rule_its_sinks_location_and_a_flow_of_source_lines(tmp_path):
    message = "{source_text} at {source_location} reaches {sink} {other}"
    options = {"message": message, "level": "error", "description": "Injection", "help": "Quote it.", "cwe": 78}
    assert write(tmp_path, program(THROUGH_A_CALL, LOCATIONS).results(["x"], ["y"]), **options).notices == ()
    run = run_of(tmp_path / "taint")
    (rule,), (result,) = run["tool"]["driver"]["rules"], run["results"]
    assert (rule["id"], rule["fullDescription"]["text"], rule["help"]["text"]) == ("taint", "Injection", "Quote it.")
    assert "external/cwe/cwe-078" in rule["properties"]["tags"]
    assert (result["ruleId"], result["level"]) == ("taint", "error")
    assert result["message"]["text"] == "getenv() returns input at src/main.c:3 reaches y {{other}}"
    assert [spot(location) for location in result["locations"]] == [("src/main.c", 4, 2)]
    assert [(*spot(step["location"]), step["nestingLevel"]) for step in flow_of(result)] == [
        ("src/main.c", 3, 5, 0),
        ("src/id.c", 1, 1),
        ("src/id.c", 2, 1),
        ("src/main.c", 4, 2, 0),
    ]


def test_paths_are_relative_uris_and_no_line_or_column_is_below_one(tmp_path):
    locations = [("a", tmp_path / "my src" / "é#.c", 0, 0), ("b", ".\\win\\b.c", 7, 0), ("c", "c:d.c", 2, 3)]
    write(tmp_path, program("a b a; b c a; c d a; e f a", locations).results(["a", "e"], ["a", "b", "d", "f"]))
    spots = [spot(result["locations"][0]) for result in run_of(tmp_path / "taint")["results"]]
    assert spots == [("my%20src/%C3%A9%23.c", 1), ("win/b.c", 7), ("c%3Ad.c", 2, 3), ("job.toml", 1)]


def test_no_two_results_read_alike(tmp_path):
    locations = [("x1", "a.c", 1), ("x2", "a.c", 1), ("x3", "a.c", 2), ("y", "a.c", 9)]
    write(tmp_path, program("x1 y a; x2 y a; x3 y a", locations).results(["x1", "x2", "x3"], ["y"]), message="Bad")
    messages = [result["message"]["text"] for result in run_of(tmp_path / "taint")["results"]]
    assert messages == ["Bad (from x1 at a.c:1 to y)", "Bad (from x3 at a.c:2 to y)"]


def test_a_name_makes_no_link_or_placeholder(tmp_path):
    write(tmp_path, program("[a](1) {sink} a").results(["[a](1)"], ["{sink}"]))
    assert run_of(tmp_path / "taint")["results"][0]["message"]["text"] == r"\[a\](1) reaches {{sink}}."


def test_results_past_githubs_limit_are_cut_with_a_notice(tmp_path):
    results = program([("x", sink, "a") for sink in range(25_020)]).results(["x"], list(range(25_020)))
    notices = write(tmp_path, results, max_witnesses=25_005).notices
    run = run_of(tmp_path / "taint")
    assert len(run["results"]) == 25_000
    assert "15 were left out" in notices[0] and "5 were cut" in notices[1]
    assert notices_of(run) == [f"taint: {notices[0]}", f"taint: {notices[1]}", notices[2]]
    assert "shows only the worst 5,000" in notices[2]


def test_a_long_flow_loses_its_middle_with_a_notice(tmp_path):
    write(tmp_path, program([(node, node + 1, "a") for node in range(1500)]).results([0], [1500]))
    run = run_of(tmp_path / "taint")
    steps = [step["location"]["message"]["text"] for step in flow_of(run["results"][0])]
    assert (len(steps), steps[0], steps[-1]) == (1000, "start 0", "flow 1500")
    assert "1,000 steps" in notices_of(run)[0]


def test_a_file_too_large_to_upload_gets_a_notice(tmp_path, monkeypatch):
    monkeypatch.setattr(log, "MAX_GZIPPED_BYTES", 900)
    graph = program(THROUGH_A_CALL, LOCATIONS)
    assert write(tmp_path, graph.results(["x"], ["y"])).notices == ()
    assert "lower max_witnesses" in write(tmp_path, graph.results()).notices[0]


def merged(folder):
    graph = program(THROUGH_A_CALL, LOCATIONS)
    queries = {"noisy": ("all", "all"), "none": (["y"], ["x"]), "one": (["x"], ["y"])}
    found = [
        write(folder, graph.results(*ends), name, ("sarif", "html"), cwe=78, max_witnesses=20).findings
        for name, ends in queries.items()
    ]
    return found, merge_reports(folder, "scan", found)


def test_findings_that_were_stored_give_the_same_files(tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src" / "id.c").write_text("é\n" * 12)
    found, _ = merged(tmp_path)
    (tmp_path / "again").mkdir()
    merge_reports(tmp_path / "again", "scan", [Findings.from_json(each.to_json(), each.options) for each in found])
    for name in ("findings.sarif", "report.html"):
        assert (tmp_path / "again" / name).read_bytes() == (tmp_path / name).read_bytes()


def test_merging_gives_one_run_in_which_no_rule_crowds_out_another(tmp_path, monkeypatch):
    monkeypatch.setattr(log, "MAX_RESULTS", 5)
    _, (notice,) = merged(tmp_path)
    run = run_of(tmp_path)
    assert [rule["id"] for rule in run["tool"]["driver"]["rules"]] == ["noisy", "none", "one"]
    assert run["results"] == run_of(tmp_path / "noisy")["results"][:4] + run_of(tmp_path / "one")["results"]
    assert notices_of(run) == [*notices_of(run_of(tmp_path / "noisy")), notice] and "16 were cut" in notice


def test_merging_writes_only_the_kinds_of_file_that_a_query_has(tmp_path):
    found = write(tmp_path, program("x y a").results(), "paths", ("sarif",)).findings
    merge_reports(tmp_path, "job", [found])
    assert run_of(tmp_path) == run_of(tmp_path / "paths") and not (tmp_path / "report.html").exists()


def test_it_validates_against_the_schema(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(log, "MAX_RESULTS", 15)
    monkeypatch.setattr(sarif_results, "MAX_RESULTS", 15)
    merged(tmp_path)
    write(tmp_path, program("<script> [b] call 1; [b] c jump").results(), "unlocated")
    schema = json.loads((corpus / "sarif-schema-2.1.0.json").read_text())
    logs = sorted(tmp_path.rglob("findings.sarif"))
    assert len(logs) == 5
    for file in logs:
        jsonschema.validate(json.loads(file.read_text()), schema, format_checker=jsonschema.FormatChecker())


def test_findings_print_with_their_paths(tmp_path):
    (noisy, _, one), _ = merged(tmp_path)
    assert [text.plain.splitlines() for text in findings_text([one])] == [
        [
            "src/main.c:4: warning: x reaches y. [one, CWE-78]",
            "  src/main.c:3  start x  getenv() returns input",
            "  src/id.c:1      call in (site 1)",
            "  src/id.c:2      flow out",
            "  src/main.c:4  return y (site 1)",
        ]
    ]
    assert [text.plain for text in findings_text([noisy], 3)][3:] == ["noisy: 17 more are in the report."]


@pytest.mark.parametrize("before", [None, "old\n"])
def test_a_source_file_that_changes_or_appears_changes_its_digest(before, tmp_path):
    (tmp_path / "src").mkdir()
    if before:
        (tmp_path / "src" / "id.c").write_text(before)
    digests = write(tmp_path, program(THROUGH_A_CALL, LOCATIONS).results(), outputs=("html",)).findings.source_digests
    assert source_digests(tmp_path, digests) == digests
    (tmp_path / "src" / "id.c").write_text("new\n")
    assert [name for name, now in source_digests(tmp_path, digests).items() if now != digests[name]] == ["src/id.c"]
