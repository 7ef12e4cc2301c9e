/* A fixed program whose vector is filled by a counter, or run by a wrapper. */
#include <arpa/inet.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>
static void run_tool(char *const words[]) { if (!fork()) execvp(words[0], words); } /* NOTE */
static void run_any(char *const words[]) { if (!fork()) execvp(words[0], words); } /* FLOW */
int main(void) {
    char name[64] = "", *counted[8];
    int count = 0;
    struct in_addr address;
    recv(3, name, 63, 0);
    run_tool((char *[]){"wc", "--", name, NULL});
    run_any((char *[]){"wc", "--", name, NULL});
    run_any((char *[]){"sh", "-c", name, NULL});
    counted[count++] = "wc";
    counted[count++] = name;
    counted[count] = NULL;
    execvp(counted[0], counted); /* NOTE */
    if (inet_aton(name, &address)) system(name); /* FLOW */
    if (inet_pton(AF_INET, name, &address) == 1) system(name); /* CLEAN */
}
