/* A pointer in a local variable is set again just before a call. The callee then cannot read its old target. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct job { char *text, *other; };
static char *remembered;

static void run_constant(struct job *job) { system(job->text); } /* CLEAN */
static void run_word(char **word) { system(*word); } /* CLEAN */
static void run_input(struct job *job) { system(job->text); } /* FLOW */
static void run_other(struct job *job) { system(job->other); } /* FLOW */
static void run_copy(struct job *job) { system(job->text); } /* FLOW */
static void run_either(struct job *job) { system(job->text); } /* FLOW */
static void run_restored(struct job *job) { system(job->text); } /* FLOW */
static void *run_later(void *job) { system(((struct job *)job)->text); return NULL; } /* FLOW */

static void run_remembered(struct job *job)
{
    job->text = remembered;
    system(job->text); /* FLOW */
}

static void fill(struct job *job)
{
    job->text = malloc(80);
    fgets(job->text, 80, stdin);
}

static void swap(struct job *job)
{
    job->text = job->other;
}

int main(int argc, char **argv)
{
    char line[80], kept[80], *word = line;
    struct job a, b = { 0 }, c, d, e, f, g, h;
    pthread_t thread;
    fgets(line, sizeof line, stdin);
    fgets(remembered = kept, sizeof kept, stdin);

    a.text = line;
    run_input(&a);
    a.text = "sync";
    run_constant(&a);
    word = "sync";
    run_word(&word);

    b.text = strdup(line);
    run_copy(&b);

    c.other = line;
    swap(&c);
    c.text = "sync";
    run_other(&c);

    d.text = line;
    if (argc > 1)
        d.text = "sync";
    run_either(&d);

    e.other = line;
    e.text = "sync";
    swap(&e);
    run_restored(&e);

    f.text = "sync";
    run_remembered(&f);

    g.text = NULL;
    fill(&g);
    system(g.text); /* FLOW */

    h.text = "sync";
    pthread_create(&thread, NULL, run_later, &h);
    h.text = line;
    return pthread_join(thread, NULL);
}
