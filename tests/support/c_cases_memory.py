"""C programs whose input goes through locals, structs and shared memory. FLAW marks each finding."""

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
    "elements moved within an array": """
        struct entry { char *command, *title, line[8]; };
        int main(int n) {
            struct entry *all = calloc(9, sizeof *all); char line[8];
            all[1].command = line; all[1].title = "ls"; fgets(line, 8, stdin); fgets(all[2].line, 8, stdin);
            memmove(&all[0], &all[1], n * sizeof *all);
            system(all[0].command); // FLAW
            system(all[1].line); // FLAW
            system(all[0].title);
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
