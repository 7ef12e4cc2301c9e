/* A number that a wrapper of printf prints takes a few characters, unless it is a width. */
#include <stdarg.h>
#include <stdio.h>
static void say(const char *format, ...) {
    char line[200];
    va_list list;
    va_start(list, format);
    vsprintf(line, format, list); /* CLEAN */
}
static void pad(const char *format, ...) {
    char line[200];
    va_list list;
    va_start(list, format);
    vsprintf(line, format, list); /* FLOW */
}
int main(void) {
    int size;
    fread(&size, sizeof size, 1, stdin);
    say("the size is %d", size);
    pad("%*d", size, 1);
}
