"""C programs whose input goes through calls, to its own functions and to the library. FLAW marks each finding."""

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
            extern char *program_invocation_name;
            system(program_invocation_name); // FLAW
        }""",
    "shared memory, with bytes swapped": """#include <sys/shm.h>
        int main(void) { char line[8]; swab(shmat(1, 0, 0), line, 8); system(line); } // FLAW""",
    "own function of a library's name": """
        static char *getpass_(const char *p) __asm__("readline");
        static char *getpass_(const char *p) { return "ls"; }
        int main(void) { system(getpass_("")); }""",
}
