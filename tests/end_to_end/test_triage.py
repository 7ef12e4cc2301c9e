"""Baselines, levels and ignore comments, as a team's CI meets them."""

import json
import shutil
from pathlib import Path

import jsonschema
import pytest
from jobs import dyetrace, edit, ran, run_job, write

from dyetrace.pipeline import Graph, InputError, Job, Query, run

FIXTURES = Path(__file__).parents[1] / "fixtures"
FILES = {
    "main.c": """\
char *getenv(const char *); int system(const char *), recv(int, void *, unsigned long, int);
void serve(char *text, int n);
static void launch(char *command) { /* é */ system(command); }
int main(int argc, char **argv) {
  char *given = argv[1];
  launch(argc ? getenv("X") : given);
  serve(argv[2], argc);
}
""",
    "serve.c": """\
int system(const char *);
void serve(char *text, int n) {
  if (n == 1) system(text);
  n += 2;
  if (n == 7) system(text);
}
""",
    "job.toml": """\
[graph]
program = ["main.c", "serve.c"]

[run]
engine = "cpu"

[[query]]
name = "command-injection"
sources = { tag = "source:command-injection" }
sinks = { tag = "sink:command-injection" }
outputs = "sarif"
group = "sink"
""",
}
# x reaches a sink on line 1 from the network, and y that one and another from the command line.
GRAPH = {
    "edges.txt": "x a\ny a\ny b\n",
    "tags.csv": "node,tag\nx,input:network\ny,input:command-line\n",
    "locations.csv": "node,file,line\na,a.py,1\nb,a.py,2\n",
    "a.py": "run(a)\nopen(b)\n",
    "job.toml": """\
graph = { edges = "edges.txt", tags = "tags.csv", locations = "locations.csv" }

[[query]]
name = "q"
sources = ["x", "y"]
sinks = ["a", "b"]
outputs = ["pairs", "sarif", "html"]
group = "sink"
levels = { command-line = "note" }

[run]
engine = "cpu"
""",
}


@pytest.fixture
def program(clang, tmp_path, monkeypatch):
    write(tmp_path / "checkout", FILES)
    monkeypatch.chdir(tmp_path / "checkout")


@pytest.fixture
def graph(tmp_path, monkeypatch):
    write(tmp_path, GRAPH)
    monkeypatch.chdir(tmp_path)


def results(folder="job"):
    return json.loads(Path("dyetrace-out", folder, "findings.sarif").read_text())["runs"][0]["results"]


def where(result):
    at = result["locations"][0]["physicalLocation"]
    return f"{at['artifactLocation']['uri']}:{at['region']['startLine']}"


def counts(summary):
    return [
        sum(it[state] for it in summary["queries"].values()) for state in ("new", "unchanged", "suppressed", "fixed")
    ]


def since_last_run():
    """Where the new findings are, and how many were fixed."""
    shutil.copy("dyetrace-out/job/findings.sarif", "base.sarif")
    fixed = counts(run_job("--baseline", "base.sarif"))[-1]
    return [where(result) for result in results() if result["baselineState"] == "new"], fixed


def test_a_finding_keeps_its_identity(program, monkeypatch):
    def fingerprints():
        return sorted(json.dumps(result["partialFingerprints"]) for result in results())

    run_job()
    first = fingerprints()
    assert len(set(first)) == 3
    for what, edits in {
        "lines": [("serve.c", "int system", "// A comment\n\nint system"), ("serve.c", "n += 2;", "n += 2;\n  n++;")],
        "layout": [("serve.c", "1) system(text);", "1)\r\n\t{\r\n\t\tsystem (\r\n/* the */ text\r\n);\r\n\t}")],
        "other functions": [
            (
                "serve.c",
                "void serve",
                'static void launch(void) { system("ls"); }\nvoid g(void) { launch(); }\nvoid serve',
            ),
            ("main.c", "argv[1];", "argv[3];"),
        ],
        "the order of files": [("job.toml", '"main.c", "serve.c"', '"serve.c", "main.c"')],
        "the checkout": [],
    }.items():
        for each in edits:
            edit(*each)
        if not edits:
            monkeypatch.chdir(shutil.copytree(".", "../moved", ignore=shutil.ignore_patterns(".dyetrace")))
        assert (since_last_run(), fingerprints()) == (([], 0), first), what
    Path("serve.c").rename("renamed.c")
    edit("job.toml", "serve.c", "renamed.c")
    assert since_last_run() == ([], 0)


def test_a_second_call_and_a_worse_input_are_new(program):
    run_job()
    edit("serve.c", "  if (n == 1)", "  if (n < 0) system(text);\n  if (n == 1)")
    assert since_last_run() == (["serve.c:3"], 0)
    edit("main.c", "given = argv[1];", "given = argv[1], packet[9]; recv(0, given = packet, 8, 0);")
    assert since_last_run() == (["main.c:3"], 0)
    edit("main.c", "recv(0, given = packet, 8, 0);", "")
    edit("serve.c", "  if (n == 1) system(text);\n", "")
    assert since_last_run() == ([], 1)


def test_scan_takes_a_baseline_of_the_first_release_and_ignore_comments(program):
    scan = "scan", "main.c", "serve.c", "--engine", "cpu", "--fail-on", "error"
    ended = dyetrace(*scan, "--baseline", FIXTURES / "release-0.1.0.sarif")
    assert (ended.status, ended.err) == (0, "")
    assert ended.out.startswith("stage") and "Findings: 0 new, 3 unchanged, 0 suppressed, 0 fixed." in ended.out

    edit("main.c", "/* é */", "/* dyetrace: ignore[sql-injection, command-injection] ours alone */")
    edit(
        "serve.c",
        "  if (n == 1)",
        "  /* DyeTrace: ignore [command-injection]: checked\n   * by the caller */\n  if (n == 1)",
    )
    edit("serve.c", "n += 2;", 'n += sizeof "dyetrace: ignore[none]"; // dyetrace: ignore[command-injection]')
    write(".", {"other.h": "// dyetrace: ignore[comand-injection]\n// dyetrace: ignore\n"})
    edit("serve.c", "7) system(text);\n}", '7) system(text);\n}\n#include "other.h"')
    for _ in range(2):
        ended = dyetrace(*scan)
        assert ended.status == 1 and ended.out.startswith("serve.c:7: error") and ended.out.count(": error:") == 1
        assert [line.replace("this ignore comment ", "") for line in ended.err.splitlines()] == [
            "warning: main.c:3: suppresses nothing: line 3 has no finding of sql-injection",
            "warning: other.h:1: names no known rule 'comand-injection'; did you mean 'command-injection'?",
            "warning: other.h:2: names no rule; write dyetrace: ignore[RULE] and a reason",
            "warning: serve.c:6: suppresses nothing: line 6 has no finding of command-injection",
        ]
    reasons = [[(it["kind"], it["justification"]) for it in each.get("suppressions", [])] for each in results("scan")]
    assert reasons == [[("inSource", "ours alone")], [("inSource", "checked by the caller")], []]
    assert "other.h:2" in Path("dyetrace-out/scan/report.html").read_text()


def by_flags(**keys):
    flags = [f"--{key.replace('_', '-')}={it}" for key, value in keys.items() for it in listed(value)]
    ended = dyetrace("run", "job.toml", "--json", *flags)
    assert ended.status == ended.json["jobs"][0]["failed"]
    return ended.json["jobs"][0]


def by_job_file(**keys):
    write(".", {"job.toml": GRAPH["job.toml"] + "".join(f"{key} = {json.dumps(it)}\n" for key, it in keys.items())})
    return by_flags()


def by_python(**keys):
    ends = {"sources": ["x", "y"], "sinks": ["a", "b"], "outputs": ["pairs", "sarif", "html"]}
    query = Query(name="q", group="sink", levels={"command-line": "note"}, **ends)
    job = Job(graph=Graph(edges="edges.txt", tags="tags.csv", locations="locations.csv"), query=query)
    return run(job, engine="cpu", **keys).summary


def listed(value):
    return value if isinstance(value, list) else [value]


@pytest.mark.parametrize("asked", [by_flags, by_job_file, by_python])
def test_each_key_works_and_repeats_only_the_report(graph, asked):
    summary = asked(fail_on="error")
    assert (summary["failed"], [result["level"] for result in results("job/q")]) == (False, ["warning", "note"])
    assert [summary["queries"]["q"][key] for key in ("pairs", "findings")] == [3, 2]
    assert len(Path("dyetrace-out/job/q/pairs.csv").read_text().splitlines()) == 1 + 3
    shutil.copy("dyetrace-out/job/q/findings.sarif", "all.sarif")
    summary = asked(fail_on="Warning")
    assert (summary["failed"], ran(summary)) == (True, [])

    summary = asked(min_level="warning")
    assert (ran(summary), summary["queries"]["q"]["hidden"], len(results("job/q"))) == (["report"], 1, 1)
    assert "reaches b" not in Path("dyetrace-out/job/q/report.html").read_text()
    shutil.copy("dyetrace-out/job/q/findings.sarif", "worst.sarif")

    summary = asked(baseline="worst.sarif", fail_on="note")
    assert (summary["failed"], ran(summary), counts(summary)) == (True, ["report"], [1, 1, 0, 0])
    assert [result["baselineState"] for result in results("job/q")] == ["unchanged", "new"]
    assert not asked(baseline="worst.sarif", fail_on="warning")["failed"]
    summary = asked(baseline=["worst.sarif", "all.sarif"], fail_on="note")
    assert (summary["failed"], counts(summary)) == (False, [0, 2, 0, 0])


def test_a_flag_overrides_either_key_of_the_gate(graph):
    assert by_job_file(fail_on="note")["failed"]
    assert dyetrace("run", "job.toml", "--no-fail-on-findings").status == 0
    by_job_file(fail_on_findings=True)
    assert not by_flags(fail_on="error")["failed"]
    assert "also counts findings that --min-level error hides" in by_flags(min_level="error")["warnings"][0]


def test_pairs_are_judged_with_no_file_of_findings_and_a_change_of_level_makes_none_new(graph):
    edit("job.toml", 'group = "sink"', "")
    assert counts(run_job()) == [3, 0, 0, 0]
    shutil.copy("dyetrace-out/job/q/findings.sarif", "base.sarif")
    edit("job.toml", 'levels = { command-line = "note" }', 'level = "error"')
    assert ran(summary := by_flags(baseline="base.sarif")) == ["report"] and counts(summary) == [0, 3, 0, 0]
    edit("job.toml", ', "sarif", "html"', "")
    write(".", {"edges.txt": "x b\ny a\ny b\n"})
    assert counts(summary := by_flags(baseline="base.sarif", fail_on="error")) == [1, 2, 0, 1] and summary["failed"]
    edit("a.py", "open(b)", "open(b)  # dyetrace: ignore[q]")
    assert counts(summary := by_flags(baseline="base.sarif", fail_on="error")) == [0, 1, 2, 1] and not summary["failed"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "old.sarif: no such baseline"),
        ("", "old.sarif:1: a baseline is a SARIF file, but this is no JSON"),
        ('{"job": "scan"}', "has no list of runs"),
        ("[" * 100_000, "cannot be read as JSON"),
        ('{"runs": [{"results": [{}, 7]}]}', "result 2 of run 1 is not SARIF"),
        ('{"runs": [{"results": [{"properties": {"identity": {}}}]}]}', "result 1 of run 1 is not SARIF"),
    ],
    ids=["missing", "empty", "other JSON", "deep", "no result", "no identity"],
)
def test_a_bad_baseline_is_refused_before_any_work(graph, text, message):
    write(".", {} if text is None else {"old.sarif": text})
    ended = dyetrace("run", "job.toml", "--baseline", "old.sarif")
    assert ended.status == 2 and message in ended.err
    assert not Path(".dyetrace/artifacts/ingest").exists()
    with pytest.raises(InputError, match=message):
        run("job.toml", baseline=Path("old.sarif"))


def test_a_baseline_that_cannot_be_meant_gets_a_warning(graph):
    write(".", {"old.sarif": '{"runs": [{"results": [{"ruleId": "other"}]}]}'})
    assert "is of other rules" in by_flags(baseline="old.sarif")["warnings"][0]
    summary = by_flags(baseline="dyetrace-out/job/q/findings.sarif")
    assert counts(summary) == [0, 2, 0, 0] and "is replaced by this run" in summary["warnings"][0]


def test_the_sarif_has_what_github_asks_for_and_validates(graph, corpus, tmp_path):
    edit("job.toml", "group =", "cwe = 78\ngroup =")
    edit("locations.csv", "b,a.py", "b,../b.py")
    edit("a.py", "run(a)", "run(a)  # dyetrace: ignore[q] why")
    write(".", {"old.sarif": '{"runs": []}'})
    version = by_flags(baseline="old.sarif")["version"]
    log = json.loads(Path("dyetrace-out/job/q/findings.sarif").read_text())
    schema = json.loads((corpus / "sarif-schema-2.1.0.json").read_text())
    jsonschema.validate(log, schema, format_checker=jsonschema.FormatChecker())
    (only,) = log["runs"]
    driver = only["tool"]["driver"]
    assert (driver["version"], only["columnKind"]) == (version, "unicodeCodePoints")
    assert driver["rules"][0]["properties"]["security-severity"] == "5.0"
    assert [where(result) for result in only["results"]] == [f"{(tmp_path.parent / 'b.py').as_uri()}:2", "a.py:1"]
    assert len({result["partialFingerprints"]["identity/v1"] for result in only["results"]}) == 2
    assert [len(result["relatedLocations"]) for result in only["results"]] == [1, 2]
