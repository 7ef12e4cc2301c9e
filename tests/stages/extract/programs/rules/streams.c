/* A read is of the kind of what was opened. Commands heed only the network here, and formats only files. */
#include <fcntl.h>
#include <sys/socket.h>
struct client { int socket; FILE *stream; };
static void take(int descriptor, char *text) { read(descriptor, text, 8); }
static void serve(struct client *client) {
  char a[9], b[9];
  fgets(a, 9, client->stream);
  system(a); /* FLOW */
  printf(a); /* CLEAN */
  take(client->socket, b);
  system(b); /* FLOW */
}
int main(void) {
  char a[9], b[9], c[9];
  struct client *client = malloc(sizeof *client);
  client->socket = accept(3, 0, 0);
  client->stream = fdopen(dup(client->socket), "r");
  serve(client);
  read(open("a", O_RDONLY), a, 8);
  system(a); /* CLEAN */
  fgets(b, 9, stdin);
  system(b); /* CLEAN */
  printf(b); /* FLOW */
  take(open("a", O_RDONLY), c);
  printf(c); /* FLOW */
}
