/* Loops that run as often as input says, and move an index or a pointer. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

struct image { unsigned char *pixels; int size; };

static int number(void) { int it; fread(&it, sizeof it, 1, stdin); return it; }

static void by_index(struct image *into) {
    int count = number();
    for (int at = 0; at < count; at++) into->pixels[at] = 0; /* FLOW */
    if (count > into->size) return;
    for (int at = 0; at < count; at++) into->pixels[at] = 0; /* CLEAN */
}

static void by_pointer(struct image *into) {
    unsigned char *next, *end = into->pixels + into->size;
    int count = number(), left;
    next = into->pixels;
    for (int at = 0; at < count; at++) *next++ = 0; /* FLOW */
    next = into->pixels;
    for (int at = 0; at < count && next < end; at++) *next++ = 0; /* CLEAN */
    for (next = into->pixels, left = count; left--;) *next++ = 0; /* FLOW */
    if (count > into->size) return;
    next = into->pixels;
    for (int at = 0; at < count; at++) *next++ = 0; /* CLEAN */
    for (next = into->pixels, left = count; left > 0; left--) *next++ = 0; /* CLEAN */
    for (next = into->pixels, left = count; left--;) *next++ = 0; /* FLOW */
}

static void in_own_buffers(void) {
    unsigned count = number();
    int fixed[64], *made = calloc(count, sizeof *made), *next = made;
    for (unsigned at = 0; at < count; at++) *next++ = 0; /* CLEAN */
    next = fixed;
    for (unsigned at = 0; at < count; at++) *next++ = 0; /* FLOW */
    if (count > 65) return;
    next = fixed;
    for (unsigned at = 0; at < count; at++) *next++ = 0; /* FLOW */
    if (count > 64) return;
    next = fixed;
    for (unsigned at = 0; at < count; at++) *next++ = 0; /* CLEAN */
}

int main(int size, char **words) {
    struct image image = {malloc(size), size};
    by_index(&image);
    by_pointer(&image);
    in_own_buffers();
}

void after_a_loop(struct image *from) {
    unsigned count = number();
    for (unsigned at = 0; at < count; at++) putchar(' ');
    fwrite(from->pixels, 1, count, stdout); /* FLOW */
}

void in_pieces(struct image *into, FILE *from, size_t wanted) {
    for (size_t filled = 0, piece; filled < wanted; filled += piece) {
        piece = number();
        if (wanted - filled < piece) piece = wanted - filled;
        fread(into->pixels + filled, 1, piece, from); /* CLEAN */
    }
}
