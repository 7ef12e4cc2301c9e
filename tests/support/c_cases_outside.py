"""C programs whose structs come from unseen code, and are read or written whole."""

JOB = "struct job { char *command; char line[16]; int count; struct job *next; };\n"

OUTSIDE = {
    name: JOB + text
    for name, text in {
        "caller's struct is read whole": """
            struct other { char text[16]; };
            void run(struct job *job, struct other *other) {
                fread(job, sizeof *job, 1, stdin);
                system(job->line); // FLAW
                system(other->text);
            }""",
        "filled by a helper": """
            static void fill(void *to, size_t size) { read(0, to, size); }
            void run(struct job *job) { fill(job, sizeof *job); system(job->line); } // FLAW""",
        "filled by another function of the library": """
            int load(struct job *job) { read(0, job, sizeof *job); return job->count > 0; }
            void run(struct job *job) { system(job->line); } // FLAW""",
        "behind the caller's struct": """
            void run(struct job *job) { read(0, job->next, sizeof *job); system(job->next->line); } // FLAW""",
        "within the caller's struct": """
            struct queue { char name[8]; struct { int size; struct job job; } first; };
            void run(struct queue *queue) {
                read(0, &queue->first, sizeof queue->first);
                system(queue->first.job.line); // FLAW
                system(queue->name);
            }""",
        "around the caller's struct": """
            struct queue { char name[8]; struct job first; };
            void run(struct queue *queue) { read(0, queue, sizeof *queue); system(queue->first.line); } // FLAW""",
        "laid over the caller's buffer": """
            struct link { char received[99]; };
            void run(struct link *link) {
                read(0, link->received, 99);
                system(((struct job *)(link->received + 8))->line); // FLAW
            }""",
        "caller's array of structs": """
            void run(struct job *jobs, int n) { read(0, &jobs[n], sizeof *jobs); system(jobs[1].line); } // FLAW""",
        "caller's struct is copied whole": """
            void run(struct job *job, int size) {
                char bytes[99];
                read(0, job->line, 16); memcpy(bytes, job, size);
                system(bytes + 8); // FLAW
            }""",
        "declared variable": """
            extern struct job job;
            int main(void) { read(0, &job, sizeof job); system(job.line); } // FLAW""",
        "first field of a kept variable": """
            struct named { char name[16], *text; } one = {"", one.name};
            void keep(void *, void *), *kept(void *);
            int main(void) {
                keep(stdin, &one); puts(((struct named *)kept(stdin))->text);
                fgets(((struct named *)kept(stdin))->name, 16, stdin);
                system(one.name); // FLAW
            }""",
    }.items()
}
