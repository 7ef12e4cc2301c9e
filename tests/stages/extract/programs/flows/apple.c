/* Apple's qsort_r takes the context first, and its NI_NUMERICHOST is 2. Its va_list is one word. */
#include <stdarg.h>
int system(const char *), recv(int, void *, long, int), vsprintf(char *, const char *, va_list);
void qsort_r(void *, long, long, void *, int (*)(void *, const void *, const void *));
int getnameinfo(void *, int, char *, int, char *, int, int);
static int order(void *context, const void *a, const void *b) {
    system(a); /* CLEAN */
    return system(context); /* FLOW */
}
static void run(const char *format, ...) {
    char command[64];
    va_list list;
    va_start(list, format);
    vsprintf(command, format, list);
    system(command); /* FLOW */
}
int main(void) {
    char in[64], items[2][8] = {"a", "b"}, name[64], digits[64];
    recv(3, in, 63, 0);
    qsort_r(items, 2, 8, in, order);
    run("ls %s", in);
    getnameinfo(0, 0, name, 64, 0, 0, 1);
    getnameinfo(0, 0, digits, 64, 0, 0, 2);
    system(name); /* FLOW */
    system(digits); /* CLEAN */
}
