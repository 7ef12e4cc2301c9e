/* A response file and the keyboard are the operator's own. A pipe, or a file that a peer names, is not. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

static void from_list(const char *word)
{
    char name[64];
    if (word[0] == '@' && fgets(name, sizeof name, fopen(word + 1, "r")))
        remove(name); /* NOTE */
}

static void from_peer(const char *word)
{
    char name[64];
    if (word[0] == '@' && fgets(name, sizeof name, fopen(word + 1, "r")))
        remove(name); /* FLOW */
}

static void from_data(const char *word)
{
    char name[64];
    if (word[0] == '=' && fgets(name, sizeof name, fopen(word + 1, "r")))
        remove(name); /* FLOW */
}

static void ask(FILE *other)
{
    char typed[64], scanned[64], piped[64], stored[64];
    if (!isatty(fileno(stdin))) {
        remove(fgets(piped, sizeof piped, stdin)); /* FLOW */
        return;
    }
    remove(fgets(typed, sizeof typed, stdin)); /* NOTE */
    if (scanf("%63s", scanned) == 1)
        remove(scanned); /* NOTE */
    remove(fgets(stored, sizeof stored, other)); /* FLOW */
}

int main(int argc, char **argv)
{
    char peer[64], line[64];
    from_list(argv[1]);
    recv(3, peer, 63, 0);
    from_peer(peer);
    from_data(argv[2]);
    ask(fopen(argv[3], "r"));
    if (isatty(1))
        remove(fgets(line, sizeof line, stdin)); /* FLOW */
}
