"""What the front end follows, and what it keeps apart, with every clang that is installed."""

import pytest
from c_cases_calls import CALLS, LIBRARY
from c_cases_kept import KEPT
from c_cases_memory import LOCALS, SHARED, STRUCTS
from c_cases_outside import OUTSIDE
from c_programs import CLANGS, LIMITS, check, extracted, marked, reported, tighten

pytestmark = pytest.mark.usefixtures("clang")
every_clang = pytest.mark.parametrize("any_clang", CLANGS)

# Flows of the kinds that other analysers have missed, and false alarms that they have raised
OFTEN_WRONG = {
    "large struct returned": """
        struct big { char *command; char rest[192]; };
        struct big make(void) { struct big b; b.command = in(); return b; }
        int main(void) { system(make().command); } // FLAW""",
    "global to global": """
        char *g, *h;
        void copy(void) { g = h; }
        int main(void) { h = in(); copy(); system(g); } // FLAW""",
    "write through an alias": """
        int main(void) { char *a = "ls"; char **c = &a; *c = in(); system(a); } // FLAW""",
    "read into the middle": """
        int main(int n) { char buf[64]; read(0, buf + n, 8); system(buf); } // FLAW""",
    "later variadic argument": """
        int main(void) { char buf[64]; snprintf(buf, sizeof buf, "%d %s", 1, in()); system(buf); } // FLAW""",
    "function pointer": """
        void wrapper(char *p) { system(p); } // FLAW
        int main(void) { void (*run)(char *) = wrapper; run(in()); }""",
    "callee never returns": """
        void serve(char *p) { for (;;) system(p); } // FLAW
        int main(void) { serve(in()); }""",
    "calls are matched": """
        char *id(char *p) { return p; }
        int main(void) { id(in()); system(id("ls")); }""",
    "variable overwritten": """
        int main(void) { char *p = in(); p = "ls"; system(p); }""",
    "other field": """
        int main(void) { struct { char *a, *b; } s; s.a = in(); s.b = "ls"; system(s.b); }""",
    "read after use": """
        int main(void) { char buf[9] = "ls"; system(buf); fgets(buf, 9, stdin); }""",
}

PROGRAMS = OFTEN_WRONG | LOCALS | STRUCTS | CALLS | SHARED | LIBRARY | KEPT | OUTSIDE


@pytest.mark.parametrize("name", PROGRAMS)
@every_clang
def test_program(any_clang, name):
    check(any_clang, PROGRAMS[name])


@pytest.mark.parametrize("name", OFTEN_WRONG)
@pytest.mark.parametrize("flags", [("-O2", "-D_FORTIFY_SOURCE=2"), ("-O0", "-fexceptions", "-S")], ids=" ".join)
@every_clang
def test_ir_made_with_other_flags(any_clang, name, flags):
    check(any_clang, OFTEN_WRONG[name], flags=flags)


@pytest.mark.parametrize("name", CALLS | STRUCTS | SHARED | KEPT | OUTSIDE)
@pytest.mark.parametrize("limit", LIMITS)
def test_an_analysis_out_of_room_loses_no_flow(clang, monkeypatch, name, limit):
    tighten(monkeypatch, limit)
    assert reported(extracted(clang, PROGRAMS[name]).graph) >= marked(PROGRAMS[name])


def test_only_call_matching_rules_the_flow_out(clang):
    assert reported(extracted(clang, OFTEN_WRONG["calls are matched"]).graph, paths="any") == {("a.c", 3)}


@every_clang
def test_across_files(any_clang):
    header = "typedef struct { struct { char *a, *b; } pair; } box; extern box *current; void fill(void);"
    first = f"""{header}
        static char *get(void) {{ return "ls"; }}
        int main(void) {{
            fill();
            system(current->pair.a); // FLAW
            system(current->pair.b);
            system(get());
        }}"""
    second = f"""struct {{ int unrelated; }} first_unnamed; {header}
        box *current;
        static char *get(void) {{ return in(); }}
        void fill(void) {{ first_unnamed.unrelated = 1; current = malloc(sizeof(box)); current->pair.a = get(); }}"""
    check(any_clang, first, second)


def test_each_of_two_programs_calls_its_own_function(clang):
    first = "void run(char *p) { system(p); } // FLAW\nint main(void) { run(in()); }"
    check(clang, first, 'void run(char *p) { system(p); }\nint main(void) { run("ls"); }')


@pytest.mark.parametrize(
    ("rule", "body"),
    [
        ("format-string", 'printf(in()); // FLAW\n printf("%s", in());\n fprintf(stderr, in()); // FLAW'),
        ("path-traversal", 'fopen(in(), "r"); // FLAW\n fopen("a", in());\n unlink(basename(in())); // FLAW'),
        ("command-injection", "system(basename(in())); // FLAW"),
        ("sql-injection", 'sqlite3_exec(0, sqlite3_mprintf("%q %s", "a", in())); // FLAW'),
        ("sql-injection", """sqlite3_exec(0, sqlite3_mprintf("%s '%q'", "a", in()));"""),
        ("command-injection", 'system(sqlite3_mprintf("%q", in())); // FLAW'),
    ],
)
def test_shipped_rules(clang, rule, body):
    declarations = "int sqlite3_exec(void *, char *); char *sqlite3_mprintf(const char *, ...);"
    check(clang, f"{declarations} int main(void) {{ {body}\n}}", rule=rule, flags=["-D_FILE_OFFSET_BITS=64"])


@pytest.mark.parametrize(
    "definition",
    [
        "char *clean(char *p);",
        "char *clean(char *p) { return p; }",
        "char *clean(char *p) { return strcpy(malloc(9), p); }",
        "char *clean(char *p) { static char kept[9]; return strcpy(kept, p); }",
    ],
)
def test_a_sanitizer_cleans_its_result_for_its_rule_alone(clang, definition):
    rules = '[[function]]\nnames = "clean"\nsanitizer = { command-injection = "return" }'
    program = f"""{definition}
        int main(void) {{
            char buf[9]; fgets(buf, 9, stdin);
            system(clean(buf)); system(clean(in())); printf(clean(buf));
            system(buf);
        }}"""
    graph = extracted(clang, program, rules=rules).graph
    assert (reported(graph), reported(graph, "format-string")) == ({("a.c", 5)}, {("a.c", 4)})


def test_a_sanitizer_in_place_cleans_from_there_on(clang):
    rules = '[[function]]\nnames = "clean"\nsanitizer = { "*" = "*arg0" }'
    program = """void clean(char *p);
        int main(int n) {
            char buf[9], *p = in(), *q = in(); fgets(buf, 9, stdin);
            system(p); // FLAW
            clean(p); clean(buf); if (n) clean(q);
            system(p); system(buf);
            system(q); // FLAW
        }"""
    check(clang, program, rules=rules)


def test_a_model_stands_for_a_pool_allocator(clang):
    program = """
        void *take(size_t n) { static char pool[999], *next = pool; return (next += n) - n; }
        int main(void) { char *a = take(9), *b = take(9); fgets(a, 9, stdin); system(b); }"""
    assert reported(extracted(clang, program).graph) == {("a.c", 3)}
    check(clang, program, rules='[[function]]\nnames = "take"\nallocates = "return"')


def test_a_call_through_a_pointer_is_one_sink(clang):
    graph = extracted(clang, "int main(int n) { int (*drop)(const char *) = n ? rmdir : unlink; drop(in()); }").graph
    sinks = [text for text in graph.locations["text"].to_pylist() if text.startswith("reaches")]
    assert (sinks, reported(graph, "path-traversal")) == (["reaches rmdir() or unlink()"], {("a.c", 1)})


def test_ir_without_names_may_merge_values_from_its_first_block(clang):
    program = 'int main(int n) { system(n && in() ? in() : "ls"); } // FLAW'
    check(clang, program, flags=("-O0", "-fdiscard-value-names"))


def test_what_is_unknown_is_listed(clang):
    program = """char *decode(char *); extern char *(*hook)(char *);
        int main(void) { system(hook(decode(in()))); } // FLAW"""
    result = extracted(clang, program)
    assert (result.unmodelled, result.unresolved) == (("decode",), ("a.c:2:33",))
    assert reported(result.graph) == marked(program)


def test_the_graph_does_not_grow_with_the_blocks_that_a_value_passes(clang):
    def edges(branches):
        body = 'if (rand()) puts("a");' * branches
        program = f"int main(void) {{ char b[9], *p = in(); fgets(b, 9, stdin); {body} system(p); system(b); }}"
        return len(extracted(clang, program).graph.src)

    assert edges(300) == edges(0)


def test_a_rule_file_says_what_a_library_keeps(clang):
    rules = """
        [[function]]
        names = "defer"
        calls = ["arg0", "arg1"]
        stores = "reply -> *state:done"
        [[function]]
        names = "next_done"
        stores = "*State:Done -> return"
        [[function]]
        names = "next_failed"
        stores = "*state:failed -> return"
    """
    program = """void defer(char *(*)(char *), char *); char *next_done(void), *next_failed(void);
        char *copied(char *text) { return strdup(text); }
        void finish(void) {
            system(next_done()); // FLAW
            system(next_failed());
        }
        int main(void) { defer(copied, in()); finish(); }"""
    check(clang, program, rules=rules)
