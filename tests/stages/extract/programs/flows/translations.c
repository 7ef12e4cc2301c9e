/* Tables that decode, encode and merely choose, and a wrapper of a printf that escapes. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
char *sqlite3_vmprintf(const char *, va_list);
int sqlite3_exec(void *, const char *, void *, void *, void *);
static const int value_of[256] = {['A'] = 0, ['B'] = 1, ['/'] = 63};
static const unsigned char upper[256] = {['a'] = 'A'};
static const int sizes[256] = {8, 16};
static int folded(int c) { return upper[c]; }
static char *statement(const char *format, ...) {
    va_list list;
    va_start(list, format);
    return sqlite3_vmprintf(format, list);
}
int main(void) {
    unsigned char in[64];
    char decoded[64], hex[64], loud[64];
    fgets((char *)in, sizeof in, stdin);
    for (int i = 0; i < 32; i++) {
        decoded[i] = value_of[in[2 * i]] << 2 | value_of[in[2 * i + 1]] >> 4;
        hex[i] = "0123456789abcdef"[in[i] & 15];
        loud[i] = folded(in[i]);
    }
    system(decoded); /* FLOW */
    system(loud); /* FLOW */
    system(hex); /* CLEAN */
    free(malloc(sizes[in[0]])); /* CLEAN */
    sqlite3_exec(0, statement("select '%q'", in), 0, 0, 0); /* CLEAN */
    sqlite3_exec(0, statement("select %q", in), 0, 0, 0); /* FLOW */
    sqlite3_exec(0, statement("select '%Q'", in), 0, 0, 0); /* FLOW */
}
