/* Lengths that are computed from a constant table, or by a shift. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const int sizes[4] = {1, 2, 4, 8};
static unsigned number(void) { unsigned it; fread(&it, sizeof it, 1, stdin); return it; }

void by_table(const char *from) {
    char to[64];
    unsigned type = number(), count = number();
    if (type >= 4) return;
    if (count <= 8) memcpy(to, from, count * sizes[type]); /* CLEAN */
    if (count <= 9) memcpy(to, from, count * sizes[type]); /* FLOW */
}

void by_shift(const char *from) {
    char palette[768];
    unsigned bits = number();
    if (bits <= 8) memcpy(palette, from, 3 * (1 << bits)); /* CLEAN */
    if (bits <= 9) memcpy(palette, from, 3 * (1 << bits)); /* FLOW */
    memcpy(palette, from, 3 << ((bits & 7) + 1)); /* CLEAN */
    if (bits <= 20) malloc(sizeof(long) << bits); /* CLEAN */
    malloc(1ul << bits); /* FLOW */
    if (1 << (*from & 7) > 4) memcpy(palette, from, bits); /* FLOW */
}
