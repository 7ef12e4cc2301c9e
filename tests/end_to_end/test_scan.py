"""`dyetrace scan` as users run it: inputs, rule files, results, the cache and the demo."""

import json
import shutil
import subprocess
from pathlib import Path

import pandas
import pytest
from c_programs import tighten
from jobs import dyetrace, edit, ran, write
from scans import flows, refusal, scan

from dyetrace.stages.extract.clang.compiler import Clang

REPOSITORY = Path(__file__).parents[2]
FILES = {
    "main.c": '#include <stdlib.h>\n#include "run.h"\nint main(void) { run(INPUT); }\n',
    "run.c": "#include <stdlib.h>\nvoid run(char *command) { system(command); }\n",
    "include/run.h": 'void run(char *);\n#ifndef INPUT\n#define INPUT getenv("X")\n#endif\n',
}
SOURCES = ["main.c", "run.c", "-I", "include"]
FLOW = [("main.c:3", "run.c:2")]


@pytest.fixture(autouse=True)
def program(clang, tmp_path, monkeypatch):
    write(tmp_path, FILES)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def compiled(monkeypatch):
    """The files that clang is given to compile."""
    files, bitcode = [], Clang.bitcode
    monkeypatch.setattr(Clang, "bitcode", lambda self, unit: files.append(unit.file) or bitcode(self, unit))
    return files


def test_prints_each_finding_with_its_path_and_writes_one_report():
    ended = dyetrace("scan", *SOURCES, "--engine", "cpu", "--fail-on-findings")
    assert (ended.status, ended.err) == (1, "")
    heading, first, *_ = ended.out.splitlines()
    message = "Input from main.c:3 becomes part of a command (handed to run() at main.c:3)"
    assert heading == f"run.c:2: error: {message} [command-injection, CWE-78]"
    assert "input comes from getenv()" in first and "reaches system()" in ended.out
    rules = ["command-injection", "argument-injection", "format-string", "path-traversal", "sql-injection"]
    rules += ["unbounded-copy", "over-read", "unchecked-index", "unchecked-allocation", "size-overflow"]
    written = {path.name for path in Path("dyetrace-out/scan").iterdir()}
    assert written == {*rules, "findings.sarif", "report.html", "run.json"}
    assert flows() == FLOW


def test_a_macro_from_the_command_line():
    assert dyetrace("scan", *SOURCES, '-DINPUT="ls"', "--engine", "cpu", "--fail-on-findings").status == 0
    assert flows() == []


@pytest.mark.parametrize("text", ["", "int unused;", "int main(void) { return 0; }"])
def test_a_program_with_nothing_to_find(text):
    write(".", {"empty.c": text})
    assert scan("empty.c")["queries"]["command-injection"]["findings"] == 0


def test_only_what_a_change_touches_is_compiled_again(compiled):
    scan(*SOURCES)
    assert (sorted(compiled), ran(scan(*reversed(SOURCES[:2]), "-Iinclude"))) == (["main.c", "run.c"], [])
    edit("include/run.h", 'getenv("X")', '"ls"')
    reasons = [stage["reason"] for stage in scan(*SOURCES)["stages"]]
    assert "include/run.h changed" in reasons[0] and not any("is gone" in reason for reason in reasons)
    assert (compiled[2:], flows()) == (["main.c"], [])
    write(".", {"run.h": FILES["include/run.h"], "own.toml": '[[rule]]\nname = "sql-injection"\nenabled = false'})
    scan(*SOURCES)  # the new header hides the old one
    assert (compiled[3:], flows()) == (["main.c"], FLOW)
    assert "sql-injection" not in scan(*SOURCES, "--rules", "own.toml")["queries"]
    assert compiled[4:] == []


def test_a_moved_project_is_still_cached(tmp_path, monkeypatch):
    scan(*SOURCES)
    monkeypatch.chdir(shutil.copytree(tmp_path, tmp_path.with_name(f"{tmp_path.name} moved")))
    assert ran(scan(*SOURCES)) == []


def test_a_file_that_changes_while_it_is_compiled_is_not_cached(monkeypatch):
    bitcode = Clang.bitcode
    with monkeypatch.context() as patch:
        patch.setattr(Clang, "bitcode", lambda self, unit: write(".", {"run.c": "int x;"}) or bitcode(self, unit))
        assert "run.c changed while it was read" in refusal("run.c")
    write(".", FILES)
    assert scan("run.c")["queries"]["command-injection"]["sinks"] == 1


def test_a_damaged_parsed_file_is_compiled_again(compiled):
    scan("run.c", "-I", "include")
    next(
        path for path in Path(".dyetrace/artifacts/parsed").rglob("*") if path.is_file() and path.suffix != ".json"
    ).write_bytes(b"x")
    scan(*SOURCES)
    assert (sorted(compiled), flows()) == (["main.c", "run.c", "run.c"], FLOW)


def test_a_compilation_database(tmp_path):
    write(".", {"build/flags.rsp": "-I ../include"})
    unwanted = "-O2 -Werror -fconserve-stack -fplugin=missing.so -Xclang -load -MD -MF made.d -o made.o ; touch made"
    entries = [
        {
            "directory": str(tmp_path / "build"),
            "file": "../main.c",
            "command": f"cc @flags.rsp {unwanted} -c ../main.c",
        },
        {"directory": "..", "file": "run.c", "arguments": ["gcc", "-DUNUSED=$(touch made)", "-c", "run.c"]},
        {"directory": ".", "file": "other.S", "arguments": ["cc"]},
    ]
    write(".", {"build/compile_commands.json": json.dumps(entries)})
    assert scan("build/compile_commands.json")["warnings"] == [
        "compile_commands.json: left out 1 that are not C or C++, such as build/other.S"
    ]
    assert (flows(), list(tmp_path.rglob("made*"))) == (FLOW, [])


def test_odd_file_names():
    write(".", {"-o é $x.c": FILES["main.c"], "a #b/run.h": FILES["include/run.h"]})
    assert scan("./-o é $x.c", "run.c", "-I", "a #b")["queries"]["command-injection"]["findings"] == 1


def test_ir_needs_no_clang(clang, monkeypatch):
    subprocess.run([clang, "-g", "-S", "-emit-llvm", "-Iinclude", "main.c"], check=True)
    subprocess.run([clang, "-c", "-emit-llvm", "run.c"], check=True)
    monkeypatch.setenv("PATH", "")
    assert scan("main.ll", "run.bc")["warnings"] == ["files of IR with no line numbers (compile with -g): run.bc"]
    assert flows() == [("main.c:3", "run.bc:1")]
    assert "C files need clang, and there is no 'clang' on the PATH" in refusal(*SOURCES)


def test_what_is_not_followed_is_listed_also_when_cached():
    write(".", {"a.c": "void (*hook)(void); void mystery(void);\nint main(void) { mystery(); hook(); }"})
    for _ in range(2):
        summary = scan("a.c")
        assert (summary["unmodelled"], summary["unresolved"]) == (["mystery"], ["a.c:2:29"])
        assert "no model" in summary["warnings"][0] and "a.c:2:29" in summary["warnings"][1]


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_a_job_gives_the_same_from_the_program_and_from_its_emitted_tables(format):
    graph = scan(*SOURCES, "--emit-tables", "tables", "--format", format)["layout_hash"]
    query = '[[query]]\nsources = { tag = "source:command-injection" }\nsinks = { tag = "sink:command-injection" }'
    for origin in ['tables = "tables"', 'program = ["main.c", "run.c"]\ninclude = "include"']:
        write(".", {"job.toml": f"[graph]\n{origin}\n{query}"})
        summary = dyetrace("run", "job.toml", "--engine", "cpu", "--json").json["jobs"][0]
        assert (summary["layout_hash"], summary["queries"]["query"]["pairs"]) == (graph, 1)


def test_no_emitted_block_name_reads_as_a_number():
    scan(*SOURCES, "--emit-tables", "tables")
    blocks = pandas.read_csv("tables/locations.csv")["block"]
    assert len(blocks) and pandas.to_numeric(blocks, errors="coerce").isna().all()


def test_a_scan_that_can_find_nothing_says_so():
    rules = '[[rule]]\nname = "logged"\n[[function]]\nnames = ["audti", "au*", "puts"]\nsink = { logged = "arg1" }'
    rules += '\n[[rule]]\nname = "unused"'
    write(
        ".", {"own.toml": rules, "a.c": "int puts(char *); void audit(void) { puts(0); } int main(void) { audit(); }"}
    )
    no_source, no_sink, no_function = scan("a.c", "--rules", "own.toml")["warnings"]
    assert "reads no input" in no_source and "'unused' has no sink" in no_sink
    assert "'audti', which the program never mentions; did you mean 'audit'?" in no_function


def test_a_check_that_is_not_enough_is_a_step_of_the_path():
    source = """#include <stdlib.h>\n#include <string.h>
        int main(void) { char *text = getenv("X"), name[8]; int n = atoi(text);
        if (strchr(text, ';')) return 1;
        if (n > 8) return 1;
        memset(name, 0, n); system(text); }"""
    write(".", {"a.c": source})
    steps = [line.split() for line in dyetrace("scan", "a.c", "--engine", "cpu").out.splitlines() if "enough" in line]
    assert [(words[0], words[1:4]) for words in steps] == [
        ("a.c:4", ["checked", "by", "strchr(),"]),
        ("a.c:5", ["checked,", "which", "is"]),
    ]


def test_a_rule_of_ones_own():
    rules = """
        [[rule]]
        name = "log-injection"
        cwe = 117
        sources = "request"
        [[function]]
        names = "header"
        source = { request = "*arg1" }
        [[function]]
        names = "decode"
        flows = "*arg1 -> *arg0"
        [[function]]
        names = "audit"
        sink = { log-injection = "arg0" }"""
    source = """void header(char *, char *), decode(char *, char *), audit(char *); char *getenv(const char *);
        int main(void) { char raw[9], text[9]; header("Host", raw); decode(text, raw);
        audit(text);
        audit(getenv("X")); }"""
    write(".", {"own.toml": rules, "a.c": source})
    assert scan("a.c", "--rules", "own.toml")["warnings"] == []
    assert flows() == [("a.c:2", "a.c:3")]


def test_a_level_for_each_kind_of_input_repeats_only_the_report():
    source = """#include <stdio.h>\n#include <stdlib.h>\nint main(int argc, char **argv) { char name[9];
        fopen(getenv("HOME"), "r");
        fgets(name, 9, fopen(argv[1], "r"));
        fopen(argc > 2 ? argv[2] : name, "w"); }"""
    write(".", {"a.c": source})
    scan("a.c")
    for rules, levels in {
        "": ["note", "note", "warning"],
        'untrusted = "environment"': ["warning", "note", "warning"],
        '[[rule]]\nname = "path-traversal"\nlevels = { file = "Error" }': ["warning", "warning", "error"],
    }.items():
        write(".", {"own.toml": rules})
        assert set(ran(scan("a.c", "--rules", "own.toml"))) == ({"report"} if rules else set())
        log = json.loads(Path("dyetrace-out/scan/path-traversal/findings.sarif").read_text())
        assert [result["level"] for result in log["runs"][0]["results"]] == levels


def test_a_finding_is_a_level_lower_if_it_needs_memory_that_many_pointers_share(monkeypatch):
    source = """#include <stdio.h>\n#include <stdlib.h>\nint main(int n) { char a[9], b[9], c[9] = "ls", d[9] = "ps";
        fgets(a, 9, stdin); fgets(n ? a : b, 9, stdin);
        system(a);
        system(n ? c : d); }"""
    write(".", {"a.c": source, "own.toml": "lower_uncertain = false"})
    tighten(monkeypatch, "saturated sets")
    for flags, lowered in ([], "warning"), (["--rules", "own.toml"], "error"):
        scan("a.c", *flags)
        results = json.loads(Path("dyetrace-out/scan/findings.sarif").read_text())["runs"][0]["results"]
        told = [(it["level"], it["message"]["text"].endswith("(by an uncertain path)")) for it in results]
        assert told == [("error", False), (lowered, True)]


@pytest.mark.parametrize(("limit", "level"), [(None, "error"), ("saturated sets", "warning")])
def test_a_field_of_any_struct_is_uncertain_only_where_pointers_saturate(monkeypatch, limit, level):
    source = """#include <stdlib.h>\nstruct job { char *command; } one, other;
        void set(struct job *job) { job->command = getenv("X"); }
        void run(struct job *job) { system((job ? job : rand() ? &one : &other)->command); }"""
    write(".", {"a.c": source})
    if limit:
        tighten(monkeypatch, limit)
    scan("a.c")
    results = json.loads(Path("dyetrace-out/scan/findings.sarif").read_text())["runs"][0]["results"]
    assert [result["level"] for result in results] == [level]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[[function]]\nnames = "f"\nsinks = {}', "own.toml:3: unknown key 'sinks'"),
        ('[[function]]\nnames = "f"\nsink = { comand-injection = "*arg0" }', "did you mean 'command-injection'?"),
        ('[[function]]\nnames = "f"\nflows = "*arg0 to return"', "own.toml:3: function.flows: expected two operands"),
        ('[[function]]\nnames = "f"\nsource = { file = "arg0" }', 'write "*arg0"'),
        ('[[function]]\nnames = "f"\nsource = { file = 0 }', "expected an operand"),
        ('[[rule]]\nname = "r"\nsources = "files"', "own.toml:3: there is no kind of source 'files'"),
        ('untrusted = ["enviroment"]', "own.toml:1: there is no kind of source 'enviroment'"),
        ('[[rule]]\nname = "r"\nlevels = { files = "note" }', "own.toml:3: there is no kind of source 'files'"),
        ('[[function]]\nnames = "f, g"', "own.toml:2: function.names: expected a bare name"),
        ('[[function]]\nnames = "f"\nvalidator = { "*" = "return" }', "expected one argument"),
        ('[[function]]\nnames = "f"\nallocation = "arg0..."', "own.toml:3: function.allocation: expected one argument"),
        ('[[rule]]\nname = "log injection"', "own.toml:2: rule.name: expected letters, digits"),
        ('[[rule]]\nname = "r"\nlower_uncertain = false', "in [[rule]]; it belongs at the top of the file"),
        ("[[rule]", "own.toml: not valid TOML"),
        pytest.param("rule = " + "[" * 5000, "own.toml:1: lists, tables", id="deep lists"),
        pytest.param("rule" + ".a" * 1200 + " = 1", "may be nested at most", id="deep keys"),
    ],
)
def test_a_fault_in_a_rule_file(text, message):
    write(".", {"own.toml": text})
    assert message in refusal(*SOURCES, "--rules", "own.toml")


@pytest.mark.parametrize(
    ("files", "arguments", "message"),
    [
        ({}, ["mian.c"], "mian.c: no such file; did you mean 'main.c'?"),
        ({}, ["include"], "include: this folder has no compile_commands.json, and no C"),
        ({}, ["include/run.h"], "expected C (.c)"),
        ({}, ["main.c"], "Name the folders of headers with -I"),
        ({}, ["run.c", "-I", "headers"], "headers: no such folder"),
        ({}, ["run.c", "-D", "=1"], "expected NAME or NAME=VALUE"),
        ({}, ["run.c", "--rules", "none.toml"], "none.toml: No such file"),
        ({}, ["run.c", "--emit-tables", "main.c/tables"], "a file is in the way"),
        ({}, ["run.c", "--source-root", "nowhere"], "nowhere: the source root is no folder"),
        ({"bad.c": "int main(void) {\n oops }"}, ["bad.c"], "bad.c:2:2: error"),
        ({"bad.ll": "\ndefine oops"}, ["bad.ll"], "bad.ll: cannot be read as LLVM IR"),
        ({"db.json": "{"}, ["db.json"], "db.json: cannot be read as JSON"),
        ({"db.json": "[" * 100_000}, ["db.json"], "db.json: is nested too deeply"),
        ({"db.json": "[]"}, ["db.json"], "db.json: lists no C or C++ file"),
        ({"db.json": '[{"file": "run.c"}]'}, ["db.json"], 'db.json: entry 1: needs "arguments"'),
        ({"db.json": '[{"file": "gone.c", "command": "cc"}]'}, ["db.json"], "gone.c does not exist"),
    ],
)
def test_bad_input_leaves_no_results(files, arguments, message):
    write(".", files)
    assert message in refusal(*arguments)
    assert not Path("dyetrace-out/scan/run.json").exists()


def test_the_demos_tables_give_the_findings_of_its_source():
    demo = REPOSITORY / "data/demo"
    scan(demo / "notes.c", "--rules", demo / "rules.toml", "--source-root", demo)
    assert dyetrace("run", REPOSITORY / "configs/demo.toml", "--engine", "cpu").status == 0
    lines = (demo / "notes.c").read_text().splitlines()
    source, flaw, _, footer = (
        f"notes.c:{n}" for call in ("getenv(", "system(") for n, line in enumerate(lines, 1) if call in line
    )
    assert flows() == flows("dyetrace-out/demo/command-injection") == [(source, flaw)]
    assert flows("dyetrace-out/demo/without-call-matching") == [(source, flaw), (source, footer)]
