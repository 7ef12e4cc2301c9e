/* A wrapper of vasprintf serves several callers. */
#define _GNU_SOURCE
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
static void print_to(char **text, const char *format, ...) {
    va_list list;
    va_start(list, format);
    vasprintf(text, format, list);
}
static struct { int id; char *note, *command; } job;
static void note(const char *name) { print_to(&job.note, "from %s", name); }
static void prepare(void) { print_to(&job.command, "sync %s", "/"); }
int main(void) {
    note(getenv("NAME"));
    prepare();
    system(job.command); /* CLEAN */
    system(job.note); /* FLOW */
}
