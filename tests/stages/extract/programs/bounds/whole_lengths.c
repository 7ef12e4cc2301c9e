/* Accesses that are tied to a whole length by more than one test, and computed sizes that do or do not suffice. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct item { int kind, size; char data[]; };
struct cursor { const unsigned char *bytes; size_t left; };
static int *table;
static size_t count;

static uint32_t number(void) { uint32_t it; fread(&it, sizeof it, 1, stdin); return it; }
static ssize_t take(void *into, size_t room) { return read(0, into, room); }
static unsigned get16(struct cursor *it) { return it->left < 2 ? 0 : it->bytes[0] << 8 | it->bytes[1]; }

void make(size_t given) { table = calloc(count = given, sizeof *table); }
int next(void) { uint32_t at = number(); return at < count ? table[at + 1] : 0; } /* FLOW */
int doubled(void) { uint32_t at = number(); return at < count ? table[2 * at] : 0; } /* FLOW */
int clamped(void) { uint32_t at = number(); if (at >= count) at = count; return table[at]; } /* FLOW */
int last(void) { uint32_t at = number(); if (at >= count) at = count - 1; return table[at]; } /* CLEAN */
void inclusive(void) { uint32_t n = number(); if (n <= count) for (uint32_t i = 0; i <= n; i++) table[i] = 0; } /* FLOW */
void exclusive(void) { uint32_t n = number(); if (n <= count) for (uint32_t i = 0; i < n; i++) table[i] = 0; } /* CLEAN */
void down(void) { int own[16]; uint32_t n = number(); if (n <= 16) while (n--) own[n] = 0; } /* CLEAN */
void too_far_down(void) { int own[16]; uint32_t n = number(); if (n <= 17) while (n--) own[n] = 0; } /* FLOW */
void from_the_end(void) { int n = number(); if (n >= 0 && n <= count) for (int i = n - 1; i >= 0; i--) table[i] = 0; } /* CLEAN */
void beside(void) { int own[16], i = 0; uint32_t n = number(); while (n--) own[i++] = 0; } /* FLOW */
void beside_checked(void) { int own[16], i = 0; uint32_t n = number(); if (n <= 16) while (n--) own[i++] = 0; } /* CLEAN */

void allocated(void) {
    uint16_t size = number();
    struct item *tight = malloc(size), *roomy = malloc(sizeof *roomy + size);
    fread(tight->data, 1, size, stdin); /* FLOW */
    fread(roomy->data, 1, size, stdin); /* CLEAN */
    char *up = malloc((size + 7) & ~7u), *down = malloc(size & ~7u);
    fread(up, 1, size, stdin); /* CLEAN */
    fread(down, 1, size, stdin); /* FLOW */
}

static void echo(const unsigned char *packet, size_t length) {
    size_t claimed = packet[0] << 8 | packet[1];
    if (claimed + 2 > length) return;
    write(1, packet + 2, claimed); /* CLEAN */
    write(1, packet + 4, claimed); /* FLOW */
}

void serve(void) {
    unsigned char packet[512];
    ssize_t got = read(0, packet, sizeof packet);
    if (got < 8) return;
    echo(packet, got);
    struct cursor cursor = {packet, got};
    malloc(get16(&cursor) + 1); /* CLEAN */
    if ((got = take(packet, sizeof packet - 1)) >= 0) packet[got] = 0; /* CLEAN */
    if ((got = take(packet, sizeof packet)) >= 0) packet[got] = 0; /* FLOW */
}

static unsigned get8(struct cursor *it) { return it->left ? it->left--, *it->bytes++ : 0; }
static unsigned two_bytes(struct cursor *it) { unsigned high = get8(it); return high << 8 | get8(it); }

struct text { char *bytes; size_t used, room; };
static void grow(struct text *it, size_t more) {
    while (it->room < it->used + more) it->room *= 2;
    it->bytes = realloc(it->bytes, it->room);
}

void gather(void) {
    static char large[65536];
    unsigned char packet[2];
    struct text *all = calloc(1, sizeof *all);
    all->bytes = malloc(all->room = 64);
    while (read(0, packet, 2) == 2) {
        struct cursor cursor = {packet, 2};
        unsigned length = two_bytes(&cursor);
        read(0, large, length); /* CLEAN */
        if (all->used + length > all->room) grow(all, length);
        read(0, all->bytes + all->used, length); /* CLEAN */
        all->used += length;
    }
}

static void append(struct text *all, size_t length) {
    grow(all, length);
    read(0, all->bytes + all->used, length); /* CLEAN */
    all->used += length;
}

void append_twice(struct text *all) {
    uint16_t length = number();
    append(all, length);
    read(0, all->bytes + all->used, length); /* FLOW */
}

void gather_too_little(struct text *all) {
    uint16_t length = number();
    if (all->used + length > all->room) all->bytes = realloc(all->bytes, all->room *= 2);
    read(0, all->bytes + all->used, length); /* FLOW */
}
