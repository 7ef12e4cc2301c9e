"""Whole projects: folders, files that fail, several programs and libraries."""

import json
from pathlib import Path

import pytest
from jobs import dyetrace, edit, ran, write
from scans import flows, refusal, scan

from dyetrace.pipeline import run
from dyetrace.pipeline.steps import extract_cache

LIBC = "char *getenv(const char *); int system(const char *); "
FLAWED = LIBC + 'int main(void) { system(getenv("X")); }'
BROKEN = {"lacking.c": '\n#include "config.h"', "wrong.c": "int x = y;\nint z = w;", "wrong.ll": "define oops"}

SHARED = f"""{LIBC} static char *kept; void backend(char *);
void keep(char *text) {{ kept = text; }}
void run_kept(void) {{ system(kept); }}
void run(char *text) {{ system(text); }}
void common(void) {{ system(getenv("A")); }}
void unused(void) {{ system(getenv("B")); }}
void pass(char *text) {{ backend(text); }}
void (*const table[])(void) = {{ run_kept }};
void (*hook)(char *);
"""
DECLARED = (
    "void keep(char *), run(char *), common(void), pass(char *); extern void (*hook)(char *), (*table[])(void);\n"
)
PROGRAMS = {
    "shared.c": SHARED,
    "one.c": DECLARED + 'int main(int n, char **v) { keep(v[1]); run(v[1]); common(); pass("ls"); hook(v[1]); }',
    "two.c": DECLARED + 'int main(int n, char **v) { table[0](); run("ls"); common(); pass(v[1]); }',
    "posix.c": LIBC + "void backend(char *text) { system(text); }",
    "windows.c": LIBC + "void backend(char *text) { system(text); }",
    "registers.c": f"""{LIBC} extern void (*hook)(char *); static void own(char *text) {{ system(text); }}
        __attribute__((constructor)) static void start(void) {{ hook = own; }}""",
}
PROGRAM_FLOWS = [
    ("one.c:2", "registers.c:1"),
    ("one.c:2", "shared.c:4"),
    ("shared.c:5", "shared.c:5"),
    ("shared.c:6", "shared.c:6"),
    ("two.c:2", "posix.c:1"),
    ("two.c:2", "windows.c:1"),
]


@pytest.fixture(autouse=True)
def folder(clang, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def database(*commands, directory="."):
    entries = [
        {"directory": directory, "file": command.split()[-1], "command": f"cc {command}"} for command in commands
    ]
    return json.dumps(entries)


def test_a_folder_without_a_database(tmp_path, monkeypatch):
    files = {
        "src/app/main.c": '#include <lib/api.h>\n#include "util/part.c"\nint main(void) { part(getenv("X")); }',
        "src/util/part.c": "static void part(text command) { system(command); }",
        "include/lib/api.h": LIBC + "typedef char *text;",
        "build/CMakeFiles/test.c": "oops",
        ".git/old.c": "oops",
    }
    write("project", files | {"../elsewhere/empty": ""})
    monkeypatch.chdir("elsewhere")
    (said,) = scan("../project")["warnings"]
    assert said == "../project: found no compile_commands.json, so scanning its 2 source files as they are"
    assert flows() == [("src/app/main.c:3", "src/util/part.c:1")]


def test_a_folder_with_databases():
    write(".", dict.fromkeys(["a.c", "extra/c.c"], f"#ifdef BUILT\n{FLAWED}\n#else\noops\n#endif") | {"b.c": ""})
    write("extra", {"compile_commands.json": database("-DBUILT c.c")})
    write("out/debug", {"compile_commands.json": database("-DBUILT a.c", "b.c", directory="../..")})
    assert scan(".")["warnings"] == [
        ".: scanning what out/debug/compile_commands.json lists, and so not 1 of the folder's 3 sources, such as "
        "extra/c.c. extra/compile_commands.json is not used"
    ]
    assert flows() == [("a.c:2", "a.c:2")]


def test_a_unity_build_leaves_out_nothing():
    write(".", {"all.c": '#include "part.c"', "part.c": FLAWED, "compile_commands.json": database("all.c")})
    assert scan(".")["warnings"] == [".: scanning what compile_commands.json lists"]
    assert flows() == [("part.c:1", "part.c:1")]


def test_an_analysis_that_cannot_fit_is_refused(monkeypatch):
    monkeypatch.setattr("dyetrace.stages.extract.analysis._LEAST_EXPANSION", 10**9)
    write(".", {"a.c": FLAWED})
    assert "extract: the analysis needs about" in refusal("a.c", "--memory", "1GB")


def test_all_failures_are_reported_at_once():
    write(".", BROKEN | {"good.c": FLAWED, "db.json": database("good.c", "lacking.c", "wrong.c", "generated.c")})
    title, generated, lacking, wrong, ir, hint, advice = refusal("db.json", "wrong.ll").splitlines()
    assert title == "error: 4 of 5 files cannot be compiled:" and "--keep-going" in advice
    assert "generated.c does not exist" in generated and "wrong.ll: cannot be read as LLVM IR" in ir
    assert lacking == "  lacking.c:2:10: fatal error: 'config.h' file not found"
    assert wrong == "  wrong.c:1:9: error: use of undeclared identifier 'y'"
    assert all(way in hint for way in ("-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", "meson setup", "bear -- make"))


def test_keep_going_says_everywhere_what_it_left_out():
    write(".", BROKEN | {"good.c": FLAWED})
    for _ in range(2):
        ended = dyetrace("scan", ".", "--keep-going", "--engine", "cpu")
        assert ended.status == 0 and "INCOMPLETE SCAN: 2 of 3 files" in ended.err and "INCOMPLETE: 2 files" in ended.out
    results = Path("dyetrace-out/scan")
    for text in ((results / name).read_text() for name in ("findings.sarif", "report.html")):
        assert "INCOMPLETE SCAN" in text and "left out wrong.c:1:9" in text
    left_out = json.loads((results / "run.json").read_text())["left_out"]
    assert ([each["file"] for each in left_out], flows()) == (["lacking.c", "wrong.c"], [("good.c:1", "good.c:1")])
    assert "2 of 3 files cannot be compiled" in refusal(".")
    assert "cannot be compiled" in refusal("lacking.c", "wrong.c", "--keep-going")
    write(".", {"config.h": ""})
    assert len(scan(".", "--keep-going")["left_out"]) == 1


def test_what_is_left_out_is_not_fixed():
    passed = LIBC + "char *input(void); int main(void) { system(input()); }\n"
    ignored = "void other(void) { system(input()); } // dyetrace: ignore[command-injection] trusted"
    source = LIBC + 'char *input(void) { return getenv("X"); } void own(void) { system(input()); }'
    write(".", {"main.c": passed + ignored, "input.c": source})
    scan(".")
    Path("dyetrace-out/scan/findings.sarif").rename("baseline.sarif")
    write(".", {"input.c": source + " oops"})
    summary = scan(".", "--keep-going", "--baseline", "baseline.sarif")
    assert (flows(), summary["queries"]["command-injection"]["fixed"]) == ([], 0)
    assert not any("suppresses nothing" in warning for warning in summary["warnings"])
    write(".", {"input.c": 'char *input(void) { return "ls"; }'})
    summary = scan(".", "--keep-going", "--baseline", "baseline.sarif")
    assert summary["queries"]["command-injection"]["fixed"] == 3
    assert any("suppresses nothing" in warning for warning in summary["warnings"])


def test_a_plug_in_joins_only_the_programs_that_can_load_it():
    library = """void *dlopen(const char *, int), *dlsym(void *, const char *); char *kept;
        void keep(char *text) { kept = text; }
        void load(void) { ((void (*)(void))dlsym(dlopen("plug.so", 1), "start"))(); }"""
    main = "void keep(char *), load(void); int main(int n, char **v) { keep(v[1]); %s }"
    plug = LIBC + "extern char *kept; void start(void) { system(kept); }"
    write(".", {"lib.c": library, "host.c": main % "load();", "plain.c": main % "", "plug.c": plug})
    assert scan(".")["programs"] == ["host.c", "plain.c"] and flows() == [("host.c:1", "plug.c:1")]


def test_programs_share_files_but_no_flows(monkeypatch):
    write(".", PROGRAMS)
    summary = scan(".", "--check", "100", "--emit-tables", "tables")
    assert sorted(flows()) == PROGRAM_FLOWS and summary["queries"]["command-injection"]["pairs"] == len(PROGRAM_FLOWS)
    assert summary["programs"] == ["one.c", "one.c", "two.c", "two.c", "the rest"]
    query = {"sources": {"tag": "source:command-injection"}, "sinks": {"tag": "sink:command-injection"}}
    again = run({"graph": {"tables": "tables"}, "query": [query]}, engine="cpu").summary
    assert again["layout_hash"] == summary["layout_hash"]

    analysed, put = [], extract_cache._put_part
    monkeypatch.setattr(extract_cache, "_put_part", lambda *given: analysed.append(given) or put(*given))
    edit("two.c", "table[0]();", "keep(v[1]); table[0]();")
    scan(".")
    assert (sorted(flows()), len(analysed)) == (sorted([*PROGRAM_FLOWS, ("two.c:2", "shared.c:3")]), 2)


def test_workers_give_the_same_graph():
    write(".", PROGRAMS)
    here = scan(".", "--until", "build")
    there = scan(".", "--until", "build", "--force", "extract", "--workers", "2")
    assert "extract" in ran(there) and there["layout_hash"] == here["layout_hash"]


def test_each_program_gets_the_file_as_it_was_compiled_for_it():
    run_c = LIBC + "void run(char *text) {\n#ifdef SHELL\nsystem(text);\n#endif\n}"
    main = "void run(char *); int main(int n, char **v) { run(v[1]); }"
    objects = ["-o a.dir/a.o a.c", "-o a.dir/run.o run.c", "-o b.dir/b.o b.c", "-DSHELL -o b.dir/run.o run.c"]
    write(".", {"run.c": run_c, "a.c": main, "b.c": main, "db.json": database(*objects, "-DPIC -o c/run.o run.c")})
    assert (scan("db.json")["programs"], flows()) == (["a.c", "b.c"], [("b.c:1", "run.c:3")])


def test_the_entries_of_a_library():
    library = f"""{LIBC} struct options {{ char *shell; }};
        char *lib_same(char *text) {{ return text; }}
        void lib_run(int n, struct options *given) {{ system(given->shell); }}
        void lib_list(void) {{ system(lib_same("ls")); }}
        void other(char *text) {{ system(text); }}"""
    write(".", {"lib.c": library})
    assert "--entry" in scan("lib.c")["warnings"][0] and flows() == []
    warnings = scan("lib.c", "--entry", "lib_*", "--entry", "others")["warnings"]
    assert (warnings, flows()) == (["--entry 'others' matches no function; did you mean 'other'?"], [("lib.c:3",) * 2])

    tests = dict.fromkeys(["test_a.c", "test_b.c"], "int main(void) { lib_run(0, 0); }")
    write(".", tests | {"bad.c": "oops"})
    query = {"sources": {"tag": "source:command-injection"}, "sinks": {"tag": "sink:command-injection"}}
    job = {"graph": {"program": ".", "entry": "lib_r?n", "keep_going": True}, "query": [query]}
    assert run(job, engine="cpu").summary["queries"]["query"]["pairs"] == 1


def test_globs_in_rule_files():
    rules = """[[function]]
        names = "db_exec[0-9]"
        sink = { command-injection = "*arg0" }
        [[variable]]
        names = "*_line"
        source = "network"
        """
    source = """extern char *request_line, *other; void db_exec2(char *), db_exec_safe(char *), next_line(void);
        int main(void) { db_exec2(request_line);
        db_exec_safe(request_line); db_exec2(other); db_exec2((char *)next_line); }"""
    write(".", {"own.toml": rules, "a.c": source})
    scan("a.c", "--rules", "own.toml")
    assert flows() == [("a.c:2", "a.c:2")]


def test_a_library_is_entered_apart_from_its_tests():
    library = LIBC + "static char *name; void lib_set(char *text) { name = text; } char *lib_get(void) { return name; }"
    test = LIBC + 'void lib_set(char *), *lib_get(void); int main(void) { lib_set("ls"); system(lib_get()); }'
    handler = "void serve(char *); void lib_ready(void) {} void lib_handle(char *text) { serve(text); }"
    server = LIBC + "void lib_ready(void); void serve(char *text) { system(text); } int main(void) { lib_ready(); }"
    write(".", {"lib.c": library, "a.c": test, "b.c": test, "handler.c": handler, "c.c": server, "d.c": server})
    scan(".", "--entry", "lib_*")
    assert sorted(flows()) == [("handler.c:1", "c.c:1"), ("handler.c:1", "d.c:1")]
