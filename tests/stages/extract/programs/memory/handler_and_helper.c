/* A signal handler shares a helper with the rest of the program, whose other calls of it stay apart. */
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
static char last[64], fixed[64] = "true", seen[64];
static void copy(char *to, char *from, ...) { strcpy(to, from); } /* with `...`, it is not cloned */
static void on_signal(int number) { copy(seen, last); }
int main(void) {
    char own[64], other[64];
    signal(SIGINT, on_signal);
    system(seen); /* FLOW */
    copy(other, getenv("IN"));
    copy(own, fixed);
    system(own); /* CLEAN */
    copy(last, other);
}
