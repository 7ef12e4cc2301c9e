/* Which files are the operator's own, and which only seem to be. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>
static char default_path[64] = "/etc/relay/main";
static char *next(FILE *file) { return fgets(malloc(64), 64, file); }
static void either(const char *path) { remove(next(fopen(path, "r"))); } /* FLOW */
static void only(const char *path) { remove(next(fopen(path, "r"))); } /* NOTE */
void read_settings(const char *path) { remove(next(fopen(path, "r"))); } /* NOTE */
static void read_job(const char *path) { remove(next(fopen(path, "r"))); } /* FLOW */
int main(int argc, char **argv) {
    char peer[64], path[99], home[99];
    only(default_path);
    either("/etc/relay.conf");
    either(argv[1]);
    read_settings(argv[2]);
    read_job(argv[3]);
    snprintf(home, sizeof home, "%s/.relayrc", getenv("HOME"));
    remove(next(fopen(home, "r"))); /* NOTE */
    recv(3, peer, 63, 0);
    snprintf(path, sizeof path, "/srv/%s.conf", peer);
    FILE *chosen = fopen(path, "r");
    remove(next(chosen)); /* FLOW */
    remove(next(argc > 4 ? stdin : fopen("/etc/list", "r"))); /* FLOW */
    remove(next(fopen("/tmp/spool", "r"))); /* FLOW */
    remove(next(fopen("/dev/tty", "r"))); /* NOTE */
    remove(getpass("name: ")); /* NOTE */
    system(next(fopen("/etc/hook", "r"))); /* FLOW */
}
