/* To check two strings in one function is not to copy one into the other. */
#include <stdlib.h>
#include <string.h>
static char given[64], fixed[64] = "true";
static int count(char *text) {
    if (text[strspn(text, "0123456789")]) return 0;
    return atoi(text);
}
int main(int n, char **unused) {
    strcpy(given, getenv("IN"));
    count(n ? given : fixed);
    system(given); /* FLOW */
    system(fixed); /* CLEAN */
}
