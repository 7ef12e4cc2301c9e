"""C programs in which a library keeps a pointer, and gives it back later."""

JOB = "struct job { char *command, *title; char line[16]; };"
HANDLES = JOB + " void *open_one(void), keep(void *, void *), *kept(void *);"

KEPT = {
    "user's pointer in a handle": HANDLES
    + """
        void run(void *handle) {
            struct job *job = kept(handle);
            system(job->command); // FLAW
            system(job->line); // FLAW
            system(job->title);
        }
        int main(void) {
            struct job *job = calloc(1, sizeof *job); void *handle = open_one();
            keep(handle, job);
            job->command = in(); job->title = "ls"; fgets(job->line, 16, stdin);
            run(handle);
        }""",
    "written through what comes back": HANDLES
    + """
        int main(void) {
            struct job job = {"ls", "ls"}; void *handle = open_one();
            keep(handle, &job);
            system(job.command);
            ((struct job *)kept(handle))->command = in();
            system(job.command); // FLAW
            system(job.title);
        }""",
    "method of a kept struct": HANDLES
    + """
        struct view { void (*show)(char *); };
        void show(char *text) { system(text); } // FLAW
        int main(void) {
            struct view view = {show}; void *handle = open_one();
            keep(handle, &view);
            ((struct view *)kept(handle))->show(in());
        }""",
    "given back through an argument": HANDLES
    + """ int find(void *, struct job **);
        int main(void) {
            struct job job = {in(), "ls"}, *found; void *handle = open_one();
            keep(handle, &job); find(handle, &found);
            system(found->command); // FLAW
            system(found->title);
        }""",
    "given back to a callback": HANDLES
    + """ void for_each(void *, void (*)(struct job *));
        void run(struct job *job) { system(job->command); } // FLAW
        int main(void) {
            struct job job = {in()}; void *handle = open_one();
            keep(handle, &job); for_each(handle, run);
        }""",
    "in a library's list": JOB
    + """ struct list { void *data; struct list *next; } *append(struct list *, void *);
        int main(void) {
            struct job job = {in(), "ls"};
            for (struct list *each = append(0, &job); each; each = each->next) {
                system(((struct job *)each->data)->command); // FLAW
            }
        }""",
    "read whole into unknown memory": JOB
    + """ void *take_from(void *, size_t);
        int main(int n) {
            struct job *job = take_from(&n, sizeof *job);
            read(0, job, sizeof *job);
            system(job->line); // FLAW
        }""",
    "read whole before it is kept": HANDLES
    + """
        int main(void) {
            struct job job; void *handle = open_one();
            read(0, &job, sizeof job); job.title = "ls"; keep(handle, &job);
            system(((struct job *)kept(handle))->line); // FLAW
        }""",
    "struct that no library was given": HANDLES
    + """
        int main(void) {
            struct job given = {"ls"}, own = {in()}; void *handle = open_one();
            keep(handle, &given);
            system(((struct job *)kept(handle))->command);
            system(own.command); // FLAW
        }""",
    "unknown allocators": JOB
    + """ void *take(size_t), *take_from(void *, size_t);
        int main(int n, char **pool) {
            struct job *one = take(sizeof *one), *other = take(sizeof *other);
            char *first = take_from(&n, 16), *second = take_from(&n, 16);
            one->command = in(); other->command = "ls"; strcpy(first, in()); strcpy(second, "ls");
            system(one->command); // FLAW
            system(other->command);
            system(first); // FLAW
            system(second);
        }""",
    "result of a thread": """#include <pthread.h>
        void *work(void *unused) { char *line = malloc(16); fgets(line, 16, stdin); return line; }
        int main(void) {
            pthread_t thread; void *result;
            pthread_create(&thread, 0, work, 0); pthread_join(thread, &result);
            system(result); // FLAW
        }""",
    "thread that exits": """#include <pthread.h>
        void *work(void *unused) { pthread_exit(in()); }
        int main(void) {
            pthread_t thread; void *result;
            pthread_create(&thread, 0, work, 0); pthread_join(thread, &result);
            system(result); // FLAW
        }""",
    "thread-specific data": f"""#include <pthread.h>
        {JOB} pthread_key_t key;
        void run(void) {{
            struct job *job = pthread_getspecific(key);
            system(job->command); // FLAW
            system(job->title);
        }}
        int main(void) {{ struct job job = {{in(), "ls"}}; pthread_setspecific(key, &job); run(); }}""",
    "thread-specific text": """#include <threads.h>
        tss_t key;
        void run(void) { system(tss_get(key)); } // FLAW
        int main(void) { char line[16]; tss_set(key, line); fgets(line, 16, stdin); run(); }""",
    "connection of an epoll event": f"""#include <sys/epoll.h>
        {JOB}
        void watch(int queue, struct job *job) {{
            struct epoll_event event = {{EPOLLIN, {{.ptr = job}}}};
            epoll_ctl(queue, EPOLL_CTL_ADD, 0, &event);
        }}
        int main(void) {{
            struct job job = {{in(), "ls"}}; struct epoll_event events[8]; int queue = epoll_create1(0);
            watch(queue, &job);
            for (int count = epoll_wait(queue, events, 8, -1); count--;) {{
                struct job *ready = events[count].data.ptr;
                system(ready->command); // FLAW
                system(ready->title);
            }}
        }}""",
    "timer": """#include <signal.h>
        #include <time.h>
        void expire(union sigval value) { system(value.sival_ptr); } // FLAW
        int main(void) {
            struct sigevent event = {.sigev_notify_function = expire, .sigev_value.sival_ptr = in()}; timer_t timer;
            timer_create(CLOCK_REALTIME, &event, &timer);
        }""",
    "options for argp": f"""#include <argp.h>
        {JOB}
        error_t option(int key, char *value, struct argp_state *state) {{
            ((struct job *)state->input)->command = value;
            return 0;
        }}
        int main(int count, char **words) {{
            struct argp parser = {{0, option}}; struct job job = {{"ls", "ls"}};
            argp_parse(&parser, count, words, 0, 0, &job);
            system(job.command); // FLAW
            system(job.title);
        }}""",
    "obstack": """#include <obstack.h>
        #define obstack_chunk_alloc malloc
        #define obstack_chunk_free free
        int main(void) {
            struct obstack pool; char *word = in();
            obstack_init(&pool); obstack_grow0(&pool, word, strlen(word));
            system(obstack_finish(&pool)); // FLAW
        }""",
    "search tree": """#include <search.h>
        int order(const void *a, const void *b) { return strcmp(a, b); }
        int main(void) {
            void *names = 0, *fixed = 0;
            tsearch(in(), &names, order); tsearch("ls", &fixed, order);
            system(*(char **)tfind("a", &names, order)); // FLAW
            system(*(char **)tfind("a", &fixed, order));
        }""",
    "hash table": """#include <search.h>
        void add(void) { hsearch((ENTRY){"key", in()}, ENTER); }
        int main(void) { hcreate(8); add(); system(hsearch((ENTRY){"key"}, FIND)->data); } // FLAW""",
    "tokens that another function began": """
        char *next(void) { return strtok(0, " "); }
        int main(void) { char line[16]; fgets(line, 16, stdin); strtok(line, " "); system(next()); } // FLAW""",
    "tokens of two functions": """
        void fixed(void) { char words[] = "ls -l"; strtok(words, " "); system(strtok(0, " ")); }
        int main(void) {
            char line[16]; fgets(line, 16, stdin); strtok(line, " ");
            system(strtok(0, " ")); // FLAW
            fixed();
        }""",
}
