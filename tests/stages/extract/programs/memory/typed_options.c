/* An option that is a string is not stored in one that is a flag, and a copy of a string carries no pointer. */
#include <stdlib.h>
#include <string.h>
static char *name, flag, line[64];
static struct { char *text; } given;
static void *options[] = { &name, &flag };
static void append(char *to, char *from) { memcpy(to, from, strlen(from) + 1); }
int main(int n, char **unused) {
    char input[64], safe[64] = "true", *other = safe;
    strcpy(input, getenv("IN"));
    *(char **)options[n] = input;
    system(name); /* FLOW */
    system(*(char **)(n ? (void *)&flag : &other)); /* CLEAN */
    given.text = input;
    append(line, n ? (char *)&given : safe);
    system(*(char **)line); /* CLEAN */
}
