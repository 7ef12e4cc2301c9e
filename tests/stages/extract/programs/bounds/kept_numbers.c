/* Numbers that are right for reasons which their own function shows, next to some that are not. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct pass { int term, weight; };
struct coder { int count; struct pass passes[2]; int total; int *samples; };
static int ring[8];

/* A copy into one member does not make the others numbers from bytes. */
static void restore(struct coder *c, const int *saved, int *out)
{
    memcpy(c->passes, saved, sizeof c->passes);
    memcpy(out, c->samples, c->total * 4); /* NOTE */
    memcpy(out, c->samples, c->passes[1].weight * 4); /* FLOW */
}

static int rotate(int start, int mode, int rounds)
{
    int at = 0, wide = 0, sum = 0;
    if (mode == 1)
        at = start & 7, wide = start & 15;
    else if (mode == 2)
        for (int i = 0; i < rounds; i++)
            at = (at + start) & 7;
    for (int i = 0; i < rounds; i++)
        for (int j = 0; j < mode; j++)
            if (ring[j & 7])
                at = (at + 1) & 7;
    for (int i = 0; i < rounds; i++) {
        sum += ring[at]; /* CLEAN */
        sum += ring[wide]; /* FLOW */
        at = (at + 1) & 7;
        wide = (wide + 1) & 7;
    }
    return sum;
}

int main(int argc, char **argv)
{
    struct coder *c = calloc(1, sizeof *c);
    int saved[4];
    fread(saved, sizeof saved, 1, stdin);
    c->samples = malloc(argc * 4096);
    c->total = ring[argc & 7];
    if (argc > 2)
        c->total = getchar();
    restore(c, saved, malloc(argc * 4096));
    return rotate(saved[0], argc, argc * 3);
}
