"""What fails scan's gate, and what a finding says of itself: its handing call, cause, assumptions and path."""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import jsonschema
import pytest
from c_programs import tighten
from jobs import dyetrace, edit, write

FIXTURES = Path(__file__).parents[1] / "fixtures"
WRAPPERS = """\
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#define TWICE(x) do { system(x); } while (0)
#define BOTH(x) do { run(x); } while (0)
struct job { char *command; };
static char shared[99];
static void *xmalloc(size_t size) { return malloc(size); }
static void run(const char *command) { system(command); }
static void outer(const char *command) { run(command); /* inner */ }
static void vrunf(const char *format, va_list list) { char line[99]; vsnprintf(line, 99, format, list); outer(line); }
static void runf(const char *format, ...) { va_list list; va_start(list, format); vrunf(format, list); }
static void start(struct job *job) { popen(job->command, "r"); }
int main(int argc, char **argv) {
  char line[99], *text = getenv("X");
  struct job job = { text }, other = { argv[1] }, fixed = { "ls" };
  fgets(line, 99, stdin);
  fgets(shared, 99, stdin);
  outer(text);
  runf("ls %s", line);
  xmalloc(atoi(line));
  start(&job);
  TWICE(text);
  BOTH(text);
  /* more */
}
"""


@pytest.fixture(autouse=True)
def folder(clang, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(".", {"head.h": "#include <signal.h>\n#include <stdio.h>\n#include <stdlib.h>\n"})


def scan(*flags):
    ended = dyetrace("scan", "a.c", "--engine", "cpu", *flags)
    assert ended.status in (0, 1), ended.err
    log = json.loads(Path("dyetrace-out/scan/findings.sarif").read_text())
    return SimpleNamespace(status=ended.status, out=ended.out, results=log["runs"][0]["results"])


def calls(ended, state="new"):
    """The handing call of each finding in this state."""
    states = ((it, "suppressed" if it.get("suppressions") else it["baselineState"]) for it in ended.results)
    return [it["properties"].get("handingCall") for it, own in states if own == state]


def steps(result):
    flow = (step["location"] for step in result["codeFlows"][0]["threadFlows"][0]["locations"])
    return [(it["physicalLocation"]["region"]["startLine"], it["message"]["text"]) for it in flow]


def test_each_new_way_to_an_accepted_sink_fails_the_gate():
    write(".", {"a.c": WRAPPERS})
    assert len(scan().results) == 6
    shutil.copy("dyetrace-out/scan/findings.sarif", "base.sarif")
    for old, new, expected in [
        ("/* more */", 'run("ls"); runf("ls %d", argc); xmalloc(9); start(&fixed);\n', []),
        (
            "/* more */",
            'outer(text);\nrun(shared);\nrunf("%d %s", 1, argv[2]);\nxmalloc(line[0] << 24);',
            ["a.c:25", "a.c:26", "a.c:27", "a.c:28"],
        ),
        ("system(x);", "system(x); system(x);", [None]),
        ("run(x);", "run(x); run(x);", ["a.c:24"]),
        ("/* inner */", "run(command + 1);", ["a.c:19", "a.c:20"]),
        ("/* more */", "start(&other);", [None]),
    ]:
        write(".", {"a.c": WRAPPERS.replace(old, new)})
        ended = scan("--baseline", "base.sarif", "--fail-on", "warning")
        assert (calls(ended), ended.status) == (expected, bool(expected)), new
        assert " 0 fixed" in ended.out
    assert "(now also through start() at a.c:25)" in ended.out


def test_a_finding_that_is_lowered_as_uncertain_fails_at_the_level_of_its_rule(monkeypatch):
    body = (
        'int main(int n) { char a[9], b[9], c[9] = "ls", d[9] = "ps"; fgets(n ? a : b, 9, stdin); system(n ? c : d); }'
    )
    write(".", {"a.c": '#include "head.h"\n' + body})
    tighten(monkeypatch, "saturated sets")
    ended = scan("--fail-on", "error", "--min-level", "error")
    (result,) = ended.results
    assert (ended.status, result["level"]) == (1, "warning") and "merged-memory" in result["properties"]["assumes"]
    shutil.copy("dyetrace-out/scan/findings.sarif", "base.sarif")
    assert scan("--fail-on", "error", "--baseline", "base.sarif").status == 0


def test_a_baseline_or_marks_from_before_handing_calls_cover_those_that_they_show():
    """They have one result for the sink, with a path from each source. So the second call with `twice` is not shown."""
    shutil.copy(FIXTURES / "wrappers.c", "a.c")
    baseline, marks = (("--baseline", FIXTURES / f"wrappers-by-sink-{name}.sarif") for name in ("findings", "marks"))
    assert calls(scan(*baseline)) == ["a.c:11"]
    assert calls(scan(*marks), "suppressed") == ["a.c:6"]
    edit("a.c", "static void run(", "\n\nstatic void run(")
    edit("a.c", "  run(twice);", '  char *planted = getenv("C"); run(planted);\n  run(twice);')
    assert calls(ended := scan(*baseline)) == ["a.c:12", "a.c:14"] and " 0 fixed" in ended.out
    assert calls(scan(*marks), "suppressed") == ["a.c:8"]


CAUSES = """\
#include "head.h"
struct header { unsigned length, count; }; static int table[9];
static int get16(const unsigned char *bytes) { int value = bytes[0] << 8 | bytes[1]; return value; }
static void fill(void *to, size_t size) { fread(to, 1, size, stdin); }
static void use(struct header *header, char *to) { table[header->length] = 1; }
int main(int argc, char **argv) {
  struct header header; unsigned char packet[9]; char to[9];
  fill(&header, sizeof header); /* header.length */
  malloc(header.length);
  use(&header, to);
  malloc(header.count);
  fill(packet, sizeof packet);
  int width = get16(packet); /* width */
  int height = get16(packet + 2);
  table[width] = table[width + 1];
  table[height] = 0;
  system(argv[1]);
  fopen(argv[1], "r");
  system(argv[2]);
}
"""


def test_one_check_ends_the_findings_of_a_cause_and_no_other():
    def by_cause(ended):
        found = {}
        for result in ended.results:
            told = result["properties"]
            found.setdefault((told["cause"], told["causeName"], told["causeAt"]), []).append(steps(result)[-1][0])
        return sorted((*key[1:], sorted(lines)) for key, lines in found.items())

    write(".", {"a.c": CAUSES})
    before = by_cause(ended := scan())
    assert before == [
        ("argv[1]", "a.c:6", [17, 18]),
        ("argv[2]", "a.c:6", [19]),
        ("header.count", "a.c:8", [11]),
        ("header.length", "a.c:8", [5, 9]),
        ("height", "a.c:14", [16]),
        ("width", "a.c:13", [15, 15]),
    ]
    printed = [line.split(":")[1] for line in ended.out.splitlines() if line.startswith("a.c:")]
    assert abs(printed.index("5") - printed.index("9")) == 1
    assert "cause: header.length at a.c:8, where one check would end 2 findings" in ended.out
    for name in ("header.length", "width"):
        edit("a.c", f"/* {name} */", f"if ({name} < 0 || {name} > 7) return 1;")
    assert by_cause(scan()) == [each for each in before if each[0] not in ("header.length", "width")]


PATHS = """\
#include "head.h"
char *decode(const char *);
static char kept[9], late[9];
static void use(void) { system(kept); }
static void c(void) { use(); }
static void b(void) { c(); }
static void a(void) { b(); }
static void handler(int number) { system(late); }

int main(void) {
  signal(SIGINT, handler);
  fgets(late, 9, stdin);
  system(decode(getenv("X")));
  fgets(kept, 9, stdin);
  a();
  int n = atoi(kept);
  if (n > 99) return 1;
  int size = n / 2;
  malloc(size); // dyetrace: ignore[unchecked-allocation]
}
"""


def test_a_path_says_what_it_assumes_in_words_and_sure_ones_come_first(corpus):
    write(".", {"a.c": PATHS})
    ended = scan()
    sure, unordered, unmodelled, checked = ended.results
    assert [it["properties"]["assumes"] for it in ended.results] == [[], ["unordered"], ["unmodelled"], []]
    assert steps(sure) == [
        (14, "input comes from fgets()"),
        (5, "carried in kept through a(), b(), c(), use()"),
        (4, "reaches system()"),
    ]
    assert [line for line, _ in steps(checked)] == [14, 16, 17, 18, 19]
    assert ended.out.startswith("a.c:4: error") and "assumes: unordered" in ended.out
    shown = ended.out + json.dumps([it["codeFlows"] for it in ended.results])
    assert not any(internal in shown for internal in (":L1", "join.", "site "))

    assert [len(it["suppressions"]) for it in (sure, unordered, unmodelled, checked)] == [0, 0, 0, 1]
    log = json.loads(Path("dyetrace-out/scan/findings.sarif").read_text())
    assert "primaryLocationLineHash" not in json.dumps(log)
    jsonschema.validate(log, json.loads((corpus / "sarif-schema-2.1.0.json").read_text()))


def test_a_crowd_of_guessed_callers_shares_a_finding_and_is_still_watched():
    head = '#include "head.h"\nvoid decode(char *, char *);\nstatic void run(char *it) { system(it); }\n'
    callers = [f'void f{at}(void) {{ char b[9]; decode(b, getenv("A"));\n run(b); }}\n' for at in range(41)]
    sure = 'void sure(void) { run(getenv("B")); }\n'
    write(".", {"a.c": head + sure + "".join(callers[:40])})
    assert sorted("handingCall" in it["properties"] for it in scan().results) == [False, True]
    shutil.copy("dyetrace-out/scan/findings.sarif", "base.sarif")
    assert scan("--baseline", "base.sarif", "--fail-on", "warning").status == 0
    write(".", {"a.c": head + sure + "".join(callers)})
    ended = scan("--baseline", "base.sarif", "--fail-on", "warning")
    assert (ended.status, calls(ended)) == (1, [None]) and "now also through run() at a.c:86" in ended.out


def test_a_new_call_within_a_wrapper_is_watched_under_a_crowd_of_sure_callers():
    head = '#include "head.h"\nstatic void run(char *it) { system(it); }\n'
    wrapper = "static void outer(char *it) {\n run(it);\n /* more */\n}\n"
    callers = "".join(f'void f{at}(void) {{ outer(getenv("A")); }}\n' for at in range(20))
    write(".", {"a.c": head + wrapper + callers})
    assert len(scan().results) == 20
    shutil.copy("dyetrace-out/scan/findings.sarif", "base.sarif")
    edit("a.c", "/* more */", "run(it + 1);")
    assert scan("--baseline", "base.sarif", "--fail-on", "warning").status == 1


def test_guessed_callers_are_watched_where_their_source_also_has_a_sure_path():
    head = '#include "head.h"\nstatic char *saved;\nstatic void run(char *it) { system(it); }\n'
    handler = "static void later(int number) {\n" + " run(saved);\n" * 20 + " /* more */\n}\n"
    main = 'int main(void) { char *it = getenv("A");\n run(it);\n saved = it; signal(2, later); }\n'
    write(".", {"a.c": head + handler + main})
    scan()
    shutil.copy("dyetrace-out/scan/findings.sarif", "base.sarif")
    assert scan("--baseline", "base.sarif", "--fail-on", "warning").status == 0
    edit("a.c", "/* more */", "run(saved + 1);")
    assert scan("--baseline", "base.sarif", "--fail-on", "warning").status == 1


@pytest.mark.parametrize("worse", ["fgets(line, 99, stdin);", "recv(3, line, 98, 0);"])
def test_outside_input_is_new_at_a_sink_that_was_accepted_for_the_configuration(worse):
    body = 'char line[99];\n fgets(line, 99, fopen("/etc/a.conf", "r"));\n if (argc) { /* more */ }\n system(line);'
    write(".", {"a.c": f'#include "head.h"\n#include <sys/socket.h>\nint main(int argc, char **argv) {{ {body} }}\n'})
    scan()
    shutil.copy("dyetrace-out/scan/findings.sarif", "base.sarif")
    edit("a.c", "/* more */", worse)
    assert scan("--baseline", "base.sarif", "--fail-on", "error").status == 1


def test_a_new_caller_of_a_wrapper_with_a_static_buffer_is_new():
    wrapper = "static char line[99];\nstatic void flush(void) { system(line); }\n"
    wrapper += 'static void run(const char *name) { snprintf(line, 99, "ls %s", name); flush(); }\n'
    write(".", {"a.c": '#include "head.h"\n' + wrapper + 'int main(void) {\n run(getenv("A"));\n /* more */\n}\n'})
    scan()
    shutil.copy("dyetrace-out/scan/findings.sarif", "base.sarif")
    edit("a.c", "/* more */", 'run("fixed");')
    assert scan("--baseline", "base.sarif", "--fail-on", "warning").status == 0
    edit("a.c", '"fixed"', 'getenv("B")')
    assert scan("--baseline", "base.sarif", "--fail-on", "warning").status == 1


def test_each_value_that_is_taken_from_a_buffer_is_a_cause_of_its_own():
    lines = [
        '#include "head.h"',
        "static int table[9];",
        "static unsigned get(unsigned char *bytes) { return bytes[0] << 24 | bytes[1]; }",
        "static void *wrapped(size_t size) { size_t own[1] = {size}; return malloc(*own); }",
        "int main(void) { unsigned char packet[9];",
        "  fread(packet, 1, 9, stdin);",
        "  table[packet[0]] = 1;",
        "  table[packet[1]] = 1;",
        "  size_t count = get(packet + 2);",
        "  wrapped(count);",
        "  table[count] = 1;",
        "}",
    ]
    write(".", {"a.c": "\n".join(lines)})
    told = [it["properties"] for it in scan().results]
    assert len(told) == 4 and len({it["cause"] for it in told}) == 3
    causes = {(it["causeName"], it["causeAt"]) for it in told}
    assert causes == {("packet[0]", "a.c:7"), ("packet[1]", "a.c:8"), ("count", "a.c:9")}
