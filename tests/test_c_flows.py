"""What the front end follows, and what it keeps apart, with every clang that is installed."""

import pytest
from c_programs import CLANGS, check, extracted, marked, reported

from dyetrace.stages.extract import summary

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

LOCALS = {
    "one branch": """
        int main(int n) { char *p = "ls"; if (n) p = in(); system(p); } // FLAW""",
    "both branches overwrite": """
        int main(int n) { char *p = in(); if (n) p = "a"; else p = "b"; system(p); }""",
    "next round of a loop": """
        int main(void) { char buf[9] = "ls"; for (;;) { system(buf); fgets(buf, 9, stdin); } } // FLAW""",
    "switch and goto": """
        int main(int n) {
            char *p = "ls", *q = "ls";
            again: switch (n--) { case 1: q = p; goto again; case 2: p = in(); goto again; case 3: break; }
            system(q); // FLAW
        }""",
    "overwritten through an alias": """
        int main(void) { char *a = in(); char **c = &a; *c = "ls"; system(a); }""",
    "one of two is overwritten": """
        int main(int n) { char *a = in(), *b; *(n ? &a : &b) = "ls"; system(a); } // FLAW""",
    "strcpy overwrites, strcat does not": """
        int main(void) {
            char buf[64];
            fgets(buf, 9, stdin); strcat(buf, "ls"); strcpy(buf + 20, "ls");
            system(buf); // FLAW
            strcpy(buf, "ls");
            system(buf);
        }""",
    "memset of all, or of a part": """
        int main(void) {
            char buf[64];
            fgets(buf, 64, stdin); memset(buf, ' ', 4);
            system(buf); // FLAW
            memset(buf, 0, sizeof buf);
            system(buf);
        }""",
    "another element is set": """
        struct item { char *name; };
        int main(void) {
            char *list[2]; struct item items[2], *first = items; char rows[2][9];
            list[1] = in(); *list = "ls"; items[1].name = in(); first->name = "ls";
            fgets(rows[1], 9, stdin); strcpy(rows[0], "ls");
            system(list[1]); // FLAW
            system(items[1].name); // FLAW
            system(rows[1]); // FLAW
        }""",
    "character by character": """
        int main(void) {
            char buf[64], *to = buf; int c;
            while ((c = getchar()) != EOF) *to++ = c | 32;
            system(buf); // FLAW
        }""",
    "only the length": """
        int main(void) {
            char buf[64] = "", *p = in(), *end = strchr(p, 0);
            memset(buf, 'x', strlen(p)); buf[0] = end - p;
            system(buf);
        }""",
    "pointer kept as an integer": """
        int main(void) {
            char buf[64]; uintptr_t address = (uintptr_t)buf + 1;
            fgets((char *)address, 9, stdin);
            system(buf); // FLAW
        }""",
    "arrays of variable length": """
        int main(int n) {
            char buf[n], *more = __builtin_alloca(n);
            fgets(buf, n, stdin); strcpy(more, buf);
            system(more); // FLAW
        }""",
    "arguments of main": """
        int main(int argc, char **argv) { system(argv[1]); } // FLAW""",
}

STRUCTS = {
    "arrays as fields": """
        int main(void) {
            struct { char a[9], b[9]; int n; } s = {"", "ls"};
            fgets(s.a, 9, stdin);
            system(s.a); // FLAW
            system(s.b);
        }""",
    "nested twice": """
        struct inner { char *p; };
        int main(void) {
            struct { struct inner x, y; } s; s.x.p = in(); s.y.p = "ls";
            system(s.x.p); // FLAW
            system(s.y.p);
        }""",
    "assigned": """
        struct s { char *a, *b, *c; };
        void assign(struct s *to, struct s *from) { *to = *from; }
        int main(void) {
            struct s x = {in(), "ls"}, y = x, z;
            assign(&z, &y);
            system(z.a); // FLAW
            system(z.b);
        }""",
    "in registers": """
        struct two { char *a, *b; };
        struct two swap(struct two t) { return (struct two){t.b, t.a}; }
        int main(void) {
            struct two t = swap((struct two){in(), "ls"});
            system(t.a);
            system(t.b); // FLAW
        }""",
    "by value on the stack": """
        struct big { char *a, *b, *c; };
        void use(struct big s) {
            system(s.a); // FLAW
            system(s.b);
            s.a = "ls"; s.b = in();
        }
        int main(void) {
            struct big s = {in(), "ls"};
            use(s);
            system(s.a); // FLAW
            system(s.b);
        }""",
    "union": """
        int main(void) { union { char *a; const char *b; } u; u.a = in(); system(u.b); } // FLAW""",
    "read whole": """
        struct packet { int size; char command[9]; };
        struct packet *kept;
        void receive(void) { kept = malloc(sizeof *kept); read(0, kept, sizeof *kept); }
        int main(void) {
            struct packet local; char bytes[99];
            read(0, &local, sizeof local); read(0, bytes, 99); receive();
            system(local.command); // FLAW
            system(((struct packet *)(bytes + 4))->command); // FLAW
            system(kept->command); // FLAW
        }""",
    "container_of": """
        struct link { struct link *next; };
        struct job { char *command; struct link link; };
        void run(struct link *l) { system(((struct job *)((char *)l - offsetof(struct job, link)))->command); } // FLAW
        int main(void) { struct job job = {in()}; run(&job.link); }""",
    "cast down": """
        struct base { int kind; };
        struct derived { struct base base; char *command; };
        void run(struct base *b) { system(((struct derived *)b)->command); } // FLAW
        int main(void) { struct derived d = {{1}, in()}; run(&d.base); }""",
    "flexible member": """
        struct text { size_t size; char bytes[]; };
        int main(void) { struct text *t = malloc(99); strcpy(t->bytes, in()); system(t->bytes); } // FLAW""",
    "casts in a loop end": """
        struct a { long x; char rest[]; }; struct b { long y; struct a inner; };
        int main(int n) {
            struct b *p = malloc(999), *first = p;
            while (n--) p = (struct b *)&p->inner;
            strcpy(p->inner.rest, in());
            system(first->inner.rest); // FLAW
        }""",
}

CALLS = {
    "one helper, two buffers": """
        void copy(char *to, const char *from) { while ((*to++ = *from++)); }
        int main(void) {
            char a[64], b[64];
            copy(a, in()); copy(b, "ls");
            system(a); // FLAW
            system(b);
        }""",
    "filled by a callee, after use": """
        void fill(char *buf) { fgets(buf, 9, stdin); }
        void outer(char *buf) { fill(buf); }
        int main(void) {
            char buf[9] = "ls";
            system(buf);
            outer(buf);
            system(buf); // FLAW
        }""",
    "a callee overwrites, always or sometimes": """
        void reset(char **p) { *p = "ls"; }
        void may_reset(char **p, int n) { if (n) reset(p); }
        int main(int n) {
            char *p = in();
            may_reset(&p, n);
            system(p); // FLAW
            reset(&p);
            system(p);
        }""",
    "allocation wrappers": """
        void *xmalloc(size_t n) { void *p = malloc(n); if (!p) abort(); return p; }
        char *duplicate(const char *s) { return strcpy(xmalloc(strlen(s) + 1), s); }
        int main(void) {
            char *a = duplicate(in()), *b = duplicate("ls");
            system(a); // FLAW
            system(b);
        }""",
    "string builders": """
        struct builder { char *text; size_t size; };
        struct builder *create(void) { struct builder *b = calloc(1, sizeof *b); b->text = malloc(1); return b; }
        void append(struct builder *b, const char *s) {
            b->text = realloc(b->text, b->size + strlen(s) + 1);
            memcpy(b->text + b->size, s, strlen(s) + 1); b->size += strlen(s);
        }
        int main(void) {
            struct builder *a = create(), *b = create();
            append(a, in()); append(b, "ls");
            system(a->text); // FLAW
            system(b->text);
        }""",
    "two arguments are one buffer": """
        void relay(char *to, char *from) { fgets(to, 9, stdin); system(from); } // FLAW
        int main(void) { char buf[9]; relay(buf, buf); }""",
    "refilled through the other argument": """
        void relay(char *to, char *from) {
            strcpy(from, "ls");
            system(from);
            fgets(to, 9, stdin);
            system(from); // FLAW
            strcpy(to, "");
        }
        void apart(char *to, char *from) { strcpy(from, "ls"); fgets(to, 9, stdin); system(from); }
        int main(void) { char a[9], b[9]; relay(a, a); fgets(b, 9, stdin); apart(a, b); }""",
    "recursion": """
        char *odd(char *p, char *q, int n);
        char *even(char *p, char *q, int n) { return n ? odd(q, p, n - 1) : p; }
        char *odd(char *p, char *q, int n) { return even(q, p, n); }
        int main(int n) {
            system(even(in(), "ls", n)); // FLAW
            system(even("ls", in(), n));
        }""",
    "va_arg": """
        void run(int n, ...) {
            va_list list; va_start(list, n);
            while (n--) system(va_arg(list, char *)); // FLAW
            va_end(list);
        }
        int main(void) { char buf[9]; fgets(buf, 9, stdin); run(2, "ls", buf); }""",
    "va_list passed on": """
        void vformat(char *to, const char *f, va_list list) { va_list own; va_copy(own, list); vsprintf(to, f, own); }
        void format(char *to, const char *f, ...) { va_list list; va_start(list, f); vformat(to, f, list); }
        int main(void) {
            char line[9], a[64], b[64];
            fgets(line, 9, stdin);
            format(a, "%d %s", 1, line); format(b, "%s", "ls");
            system(a); // FLAW
            system(b);
        }""",
    "table of methods": """
        void run(char *p) { system(p); } // FLAW
        void other(char *p) { system(p); }
        struct methods { void (*first)(char *), (*second)(char *); };
        static const struct methods table[] = {{run, other}, {0, other}};
        void call(const struct methods *m) { m->first(in()); m->second("ls"); }
        int main(int n) { call(&table[n]); }""",
    "pointers to library functions": """
        char *(*get)(const char *) = getenv; int (*run)(const char *) = system;
        int main(void) { run(get("X")); } // FLAW""",
    "callback with fewer parameters": """
        void run(char *p) { system(p); } // FLAW
        void each(void (*f)(char *, int)) { f(in(), 1); }
        int main(void) { each((void (*)(char *, int))run); }""",
    "thread": """
        #include <pthread.h>
        struct work { char *command; };
        void *start(void *w) { system(((struct work *)w)->command); return 0; } // FLAW
        int main(void) { pthread_t t; struct work w = {in()}; pthread_create(&t, 0, start, &w); }""",
    "set after setjmp, used after longjmp": """
        #include <setjmp.h>
        sigjmp_buf retry;
        void check(int n) { if (n) siglongjmp(retry, 1); }
        int main(int n) {
            char *volatile early = "ls", *volatile late = "ls";
            if (sigsetjmp(retry, 1)) {
                system(early); // FLAW
                system(late);
                exit(1);
            }
            early = in(); check(n); early = "ls"; late = in();
        }""",
    "filled by a callee that leaves by longjmp": """
        #include <setjmp.h>
        jmp_buf failed;
        void parse(char *error, int n) { if (n) { strcpy(error, in()); longjmp(failed, 1); } }
        int main(int n) { char error[64] = ""; if (setjmp(failed)) system(error); else parse(error, n); } // FLAW""",
    "old-style definition": """
        void run();
        int main(void) { run(in()); }
        void run(p) char *p; { system(p); } // FLAW""",
    "cleanup attribute and assembly": """
        void done(char **p) { system(*p); } // FLAW
        int main(void) { __attribute__((cleanup(done))) char *p; __asm__("" : "=r"(p) : "0"(in())); }""",
}

SHARED = {
    "global buffer and struct": """
        char line[9]; struct { int n; char *a, *b; } one, two;
        void fill(void) { fgets(line, 9, stdin); one.a = in(); }
        int main(void) {
            fill();
            system(line); // FLAW
            system(one.a); // FLAW
            system(one.b);
            system(two.a);
        }""",
    "first field of a global": """
        struct config { char *command, *other; } config, *current = &config;
        int main(void) {
            config.command = in();
            system(current->command); // FLAW
            system(current->other);
        }""",
    "array at the start of a global": """
        struct config { char command[9]; int n; } config, *current = &config;
        int main(void) { fgets(current->command, 9, stdin); system(config.command); } // FLAW""",
    "filled after its address is kept": """
        char *kept;
        void keep(char *p) { kept = p; }
        void run(void) { system(kept); } // FLAW
        int main(void) {
            char buf[9] = "ls";
            keep(buf);
            system(buf);
            fgets(buf, 9, stdin); run();
        }""",
    "a local filled through a global": """
        char *kept;
        void fill(void) { fgets(kept, 9, stdin); }
        int main(void) { char buf[9]; kept = buf; fill(); system(buf); } // FLAW""",
    "filled by a callee that never returns": """
        char *kept;
        void run(void) { system(kept); } // FLAW
        void serve(char *buf) { for (;;) { fgets(buf, 9, stdin); run(); } }
        int main(void) { char buf[9]; kept = buf; serve(buf); }""",
    "set only while a callee runs": """
        struct connection { char *request; } *current;
        void handle(void) { system(current->request); } // FLAW
        void serve(struct connection *c) { c->request = in(); handle(); c->request = 0; }
        void accept_one(struct connection *c) { serve(c); }
        int main(void) { accept_one(current = malloc(sizeof *current)); }""",
    "reset, and then set through a global": """
        struct connection { char *request; } *current;
        void receive(void) { current->request = in(); }
        void serve(struct connection *c) { c->request = 0; receive(); system(c->request); } // FLAW
        void accept_one(struct connection *c) { serve(c); }
        int main(void) { accept_one(current = malloc(sizeof *current)); }""",
    "two global pointers": """
        char *a, *b;
        void setup(void) { a = malloc(9); b = calloc(9, 1); }
        int main(void) {
            setup(); fgets(a, 9, stdin);
            system(a); // FLAW
            system(b);
        }""",
    "linked list": """
        struct node { struct node *next; char *name, *label; };
        struct node *push(struct node *next, char *name) {
            struct node *n = malloc(sizeof *n); n->next = next; n->name = name; n->label = "ls"; return n;
        }
        void run_last(struct node *n) {
            while (n->next) n = n->next;
            system(n->name); // FLAW
            system(n->label);
        }
        int main(void) { run_last(push(push(push(push(push(0, in()), "a"), "b"), "c"), "d")); }""",
    "deep pointers": """
        void fill(char *****p) { fgets(****p, 9, stdin); }
        int main(void) { char buf[9], *a = buf, **b = &a, ***c = &b, ****d = &c; fill(&d); system(buf); } // FLAW""",
    "struct copied into a global array": """
        struct job { char *command, *label; long n; } queue[9];
        void add(struct job *job, int n) { queue[n] = *job; }
        void run(struct job *job) {
            system(job->command); // FLAW
            system(job->label);
        }
        int main(int n) { char b[9]; struct job j = {b, "ls"}; fgets(b, 9, stdin); add(&j, n); run(queue + n); }""",
    "struct copied as bytes into a global container": """
        struct job { long n; char *command; }; char *items;
        void add(const void *item, size_t size) { items = malloc(size); memcpy(items, item, size); }
        int main(void) {
            char buf[9]; struct job job = {1, buf}; fgets(buf, 9, stdin); add(&job, sizeof job);
            system(((struct job *)items)->command); // FLAW
        }""",
    "context of a callback that a library keeps": """
        struct job { char *command; }; void later(void (*)(void *), void *);
        static void run(void *job) { system(((struct job *)job)->command); } // FLAW
        int main(void) { struct job job = {in()}; later(run, &job); }""",
    "static local, thread-local and atomic": """
        _Thread_local char *mine; char *_Atomic shared;
        char *line(void) { static char buf[9]; return fgets(buf, 9, stdin); }
        int main(void) { mine = line(); shared = mine; system(__c11_atomic_exchange(&shared, "ls", 5)); } // FLAW""",
    "a library with no main": """
        struct session { char *command; char *label; };
        void configure(struct session *s) { fgets(s->command, 9, stdin); }
        void run(struct session *s) {
            system(s->command); // FLAW
            system(s->label);
        }""",
}

LIBRARY = {
    "tokens": """
        int main(void) {
            char buf[64], *rest, *cursor = buf; fgets(buf, 64, stdin);
            strtok(buf, " "); strtok_r(buf, " ", &rest);
            system(strtok(0, " ")); // FLAW
            system(strtok_r(0, " ", &rest)); // FLAW
            system(strsep(&cursor, " ")); // FLAW
        }""",
    "allocating readers": """
        int main(void) {
            char *line = 0, *command; size_t size;
            getline(&line, &size, stdin); asprintf(&command, "ls %s", line);
            system(command); // FLAW
        }""",
    "numbers are no text": """
        int main(void) {
            char word[9], a[64], b[64]; int n;
            sscanf(in(), "%d %s", &n, word);
            sprintf(a, "sleep %*d %% %s", n, atoi(in()), "1"); sprintf(b, "%2$s %1$d", n, word);
            system(a);
            system(b); // FLAW
        }""",
    "argument vector": """
        int main(void) {
            char buf[9], *arguments[] = {"sh", "-c", buf, 0}, *fixed[] = {"ls", 0};
            fgets(buf, 9, stdin);
            execv("/bin/sh", arguments); // FLAW
            execl("/bin/sh", "sh", "-c", buf, 0); // FLAW
            execv("/bin/ls", fixed);
        }""",
    "options and environment": """
        int main(int argc, char **argv) {
            getopt(argc, argv, "c:");
            system(optarg); // FLAW
            system(environ[0]); // FLAW
        }""",
    "own function of a library's name": """
        static char *getpass_(const char *p) __asm__("readline");
        static char *getpass_(const char *p) { return "ls"; }
        int main(void) { system(getpass_("")); }""",
}

PROGRAMS = OFTEN_WRONG | LOCALS | STRUCTS | CALLS | SHARED | LIBRARY


@pytest.mark.parametrize("name", PROGRAMS)
@every_clang
def test_program(any_clang, name):
    check(any_clang, PROGRAMS[name])


@pytest.mark.parametrize("name", OFTEN_WRONG)
@pytest.mark.parametrize("flags", [("-O2", "-D_FORTIFY_SOURCE=2"), ("-O0", "-fexceptions", "-S")], ids=" ".join)
@every_clang
def test_ir_made_with_other_flags(any_clang, name, flags):
    check(any_clang, OFTEN_WRONG[name], flags=flags)


@pytest.mark.parametrize("name", CALLS | STRUCTS | SHARED)
@pytest.mark.parametrize("limit", ["MAX_PLACES", "MAX_VISITS"])
def test_a_summary_out_of_room_loses_no_flow(clang, monkeypatch, name, limit):
    monkeypatch.setattr(summary, limit, 0)
    assert reported(extracted(clang, PROGRAMS[name]).tables) >= marked(PROGRAMS[name])


def test_only_call_matching_rules_the_flow_out(clang):
    assert reported(extracted(clang, OFTEN_WRONG["calls are matched"]).tables, paths="any") == {("a.c", 3)}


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
        ("path-traversal", 'fopen(in(), "r"); // FLAW\n fopen("a", in());\n unlink(basename(in()));'),
        ("command-injection", "system(basename(in())); // FLAW"),
        ("sql-injection", 'sqlite3_exec(0, sqlite3_mprintf("%q %s", "a", in())); // FLAW'),
        ("sql-injection", 'sqlite3_exec(0, sqlite3_mprintf("%s %q", "a", in()));'),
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
    tables = extracted(clang, program, rules=rules).tables
    assert (reported(tables), reported(tables, "format-string")) == ({("a.c", 5)}, {("a.c", 4)})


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
    assert reported(extracted(clang, program).tables) == {("a.c", 3)}
    check(clang, program, rules='[[function]]\nnames = "take"\nallocates = "return"')


def test_a_call_through_a_pointer_is_one_sink(clang):
    tables = extracted(clang, "int main(int n) { int (*drop)(const char *) = n ? rmdir : unlink; drop(in()); }").tables
    sinks = [text for text in tables["locations"]["text"].to_pylist() if text.startswith("reaches")]
    assert (sinks, reported(tables, "path-traversal")) == (["reaches rmdir() or unlink()"], {("a.c", 1)})


def test_what_is_unknown_is_listed(clang):
    program = """char *decode(char *); extern char *(*hook)(char *);
        int main(void) { system(hook(decode(in()))); } // FLAW"""
    result = extracted(clang, program)
    assert (result.unmodelled, result.unresolved) == (("decode",), ("a.c:2:33",))
    assert reported(result.tables) == marked(program)


def test_the_graph_does_not_grow_with_the_blocks_that_a_value_passes(clang):
    def edges(branches):
        body = 'if (rand()) puts("a");' * branches
        program = f"int main(void) {{ char b[9], *p = in(); fgets(b, 9, stdin); {body} system(p); system(b); }}"
        return len(extracted(clang, program).tables["intra"])

    assert edges(300) == edges(0)
