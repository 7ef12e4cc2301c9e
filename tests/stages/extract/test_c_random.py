"""Random programs full of aliases are run for real. Each sink that input reaches in a run must be reported."""

import random
import subprocess

import pytest
from c_programs import PRELUDE, extracted, reported, tighten

FUNCTIONS = 3
HEAD = """\
#include <signal.h>
struct node { char buf[8]; char *text; struct node *next; struct { char *text; char buf[8]; } inner; };
char line[8], *kept = line; struct node root = {"", line, &root, {line}}, *last = &root;
struct view { char first[8]; char *second; };
union pair { struct { char *one, *two; } named; char *all[2]; uintptr_t address; } both = {{line, line}};
#define OWNER(p) ((struct node *)((char *)(p) - offsetof(struct node, inner)))
void *take(size_t size) { void *p = calloc(1, size); if (!p) abort(); return p; }
void *(*allocate)(size_t) = take;
char *new_text(void) { return take(8); }
char *rounded(char *p) { return (char *)(((uintptr_t)p + 1) / 1 - 1); }
void set(void *holder, char *text) { *(char **)holder = text; }
void renew(char **holder) { *holder = calloc(8, 1); }
struct node *init(struct node *n) { n->text = new_text(); n->inner.text = new_text(); n->next = n; return n; }
struct node *new_node(void) { return init(allocate(sizeof(struct node))); }
struct head { char *text; }; char *tail; size_t back = sizeof(struct head);
void make_tail(void) { struct head *h = take(sizeof *h + 8); h->text = new_text(); tail = (char *)(h + 1); }
void hold(void *, void *), *held(void *); size_t part = 8;
"""
SIGNATURE = "static char *f{}(struct node *a, struct node *b, char *p, char **pp, int depth)"
LOCALS = (
    "struct node x = {0}, y = {0}, *a = init(&x), *b = init(&y); char u[8] = {0}, *p = u, *q = new_text(), **pp = &q;"
)
# What only the run has: a library that keeps a struct, and the caller of a program that has no main
UNSEEN = """
void *held_node = &root;
void hold(void *handle, void *node) { held_node = node; }
void *held(void *handle) { return held_node; }
"""
OBSERVED = """
#define system(text) (strchr(text, 'T') && printf("%d ", __LINE__))
#line 1
"""


class Writer:
    """Every pointer is valid at all times: only main has locals whose address is taken, and nothing is freed."""

    def __init__(self, seed):
        """Globals, lists, casts and signals join much memory, which hides faults, so half do without each."""
        self.pick = random.Random(seed).choice
        self.nodes = ["a", "b"] * 2 + ["last", "(&root)"] * (seed & 1) + ["a->next", "b->next->next"] * (seed >> 1 & 1)
        self.texts = ["p", "*pp"] + ["kept"] * (seed & 1)
        if seed >> 2 & 1:
            self.nodes += ["OWNER(&a->inner)"]
            self.texts += ["((struct view *)b)->second", "((char **)a)[1]", "both.named.two", "both.all[rand() & 1]"]
            self.texts += ["(*(char **)&both.address)", "((struct head *)tail)[-1].text"]
            self.texts += ["((struct head *)(tail - back))->text"]
        self.buffers = ["(tail + (rand() & 0))"] * (seed >> 2 & 1)
        self.has_handler = seed >> 3 & 1
        self.is_library = seed % 3 == 1
        self.is_held = seed % 5 == 2

    def node(self):
        return self.pick(self.nodes + ["((struct node *)held(stdin))"] * self.is_held)

    def bytes_of_node(self):
        """What a library gives back is followed only by the names of its fields."""
        return f"(char *){self.pick(self.nodes)}"

    def holder(self):
        return self.pick([*self.texts, f"{self.node()}->text", f"{self.node()}->inner.text"])

    def text(self):
        return self.pick(
            [
                self.holder(),
                self.pick([self.holder(), f"rounded({self.holder()})"]),
                f"{self.node()}->buf",
                f"{self.node()}->inner.buf",
                *self.buffers,
            ]
        )

    def call(self):
        arguments = self.node(), self.node(), self.text(), self.pick(["pp", f"&{self.node()}->text"])
        number = self.pick(range(FUNCTIONS))
        callee = self.pick([f"f{number}", f"f{number}", f"table[{number}]", f"table[rand() % {FUNCTIONS}]"])
        return f"if (depth) {self.holder()} = {callee}({', '.join(arguments)}, depth - 1);"

    def statement(self):
        node_holder = self.pick(self.nodes).replace("(&root)", "root.next").replace("OWNER(&a->inner)", "a")
        whole, text = self.bytes_of_node(), self.text()
        return self.pick(["", "", "", "if (rand() & 1) ", "while (rand() & 1) "]) + self.pick(
            [
                f"{self.holder()} = {self.pick([self.text(), 'new_text()'])};",
                f"{node_holder} = {self.pick([self.node(), 'new_node()'])};",
                f"strcpy({self.text()}, {self.pick(['in()', chr(34) * 2])});",
                f"memmove({self.text()}, {self.text()}, 8);",
                self.pick([f"*{self.node()} = *{self.node()};", f"({self.text()})[0] = ({self.text()})[0];"]),
                f"system({self.text()});",
                f"system({self.text()});",
                self.pick([f"set(&{self.holder()}, {self.text()});", f"renew(&{self.holder()});"]),
                self.call(),
                self.pick([f"memcpy({whole}, {text}, part);", f"memcpy({text}, {whole}, part);"]),
                *[f"hold(stdin, {self.node()});"] * self.is_held,
                *["if (depth) { last = b; kept = p; raise(SIGUSR1); }"] * self.has_handler,
            ]
        )

    def body(self, length):
        return "\n".join(self.statement() for _ in range(length))

    def program(self):
        signatures = [SIGNATURE.format(number) for number in range(FUNCTIONS)]
        functions = [f"{signature} {{\n{self.body(5)}\nreturn {self.text()}; }}" for signature in signatures]
        setup = "make_tail(); " + "signal(SIGUSR1, handler); " * self.has_handler
        functions += ["void handler(int n) { f0(last, &root, kept, &kept, 0); }"] * self.has_handler
        setup += "hold(stdin, &root); " * self.is_held
        main = f"int main(int n, char **v) {{ srand(atoi(v[1])); {LOCALS}"
        start = "void start(struct node *a, struct node *b, char *p, char **pp) {" if self.is_library else main
        first = self.pick([f"strcpy({self.text()}, in());", f"strncpy({self.bytes_of_node()}, in(), part);"])
        start += f" int depth = 3; {setup}\n{first}"
        table = f"__typeof__(f0) *table[] = {{{', '.join(f'f{number}' for number in range(FUNCTIONS))}}};"
        seen = [HEAD, ";".join(signatures) + ";", table, *functions, start, self.body(8), self.call(), "}"]
        return "\n".join(seen), UNSEEN + f"{main} start(a, b, p, pp); }}" * self.is_library


def observed(clang, program, folder):
    command = [clang, "-w", "-x", "c", "-", "-o", folder / "program"]
    subprocess.run(command, input=PRELUDE + OBSERVED + program, text=True, check=True)
    runs = (subprocess.check_output([folder / "program", str(seed)], env={"X": "T"}) for seed in range(8))
    return {("a.c", int(line)) for output in runs for line in output.split()}


@pytest.mark.parametrize("first", range(0, 40, 10))
def test_no_observed_flow_is_missed(clang, tmp_path, monkeypatch, first):
    seen = 0
    for seed in range(first, first + 10):
        program, unseen = Writer(seed).program()
        flows = observed(clang, program + unseen, tmp_path)
        assert flows <= reported(extracted(clang, program).graph), f"seed {seed}"
        limit = ("no clones", "no order", "order only in helpers")[seed % 3]
        with monkeypatch.context() as patch:
            tighten(patch, limit)
            assert flows <= reported(extracted(clang, program).graph), f"seed {seed}, {limit}"
        seen += len(flows)
    assert seen
