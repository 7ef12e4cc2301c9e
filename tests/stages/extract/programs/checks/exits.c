/* Checks that end the program, and other ways to leave. */
#include <assert.h>
#include <ctype.h>
#define SAFE "abcdefghijklmnopqrstuvwxyz"
static char line[256], name[16];
static void die(const char *why) { puts(why); exit(1); }
static void usage(void) { die("usage"); }
static void complain(int is_fatal) { if (is_fatal) exit(1); }
static void require_letters(const char *s) { for (size_t i = 0; i < strlen(s); i++) if (!isalpha(s[i])) die("bad"); }
static void require_small(unsigned n) { if (n > sizeof name) abort(); }
static void undeclared(char *s, unsigned n) {
  if (s[strspn(s, SAFE)] || n > 16) usage();
  system(s); /* CLEAN */
  memcpy(name, s, n); /* CLEAN */
}
static void sometimes(char *s, unsigned n) {
  if (s[strspn(s, SAFE)]) complain(n);
  system(s); /* FLOW */
}
static void required(char *s, unsigned n) {
  system(s); /* FLOW */
  require_letters(s);
  system(s); /* CLEAN */
  memcpy(name, s, n); /* FLOW */
  require_small(n);
  memcpy(name, s, n); /* CLEAN */
}
static void asserted(char *s, unsigned n) {
  assert(n < 16);
  name[n] = 0; /* CLEAN */
  if (strlen(s) != strspn(s, SAFE)) goto out;
  char command[300];
  sprintf(command, "ls %s", s); /* CLEAN */
  system(command); /* CLEAN */
out:
  system(s); /* FLOW */
}
int main(int argc, char **argv) {
  unsigned n;
  fgets(line, sizeof line, stdin); scanf("%u", &n);
  if (argc == 1) undeclared(line, n); else if (argc == 2) sometimes(line, n); else if (argc == 3) required(line, n);
  else asserted(line, n);
  for (int i = 1; i < argc; i++) {
    if (argv[i][strspn(argv[i], SAFE)]) continue;
    system(argv[i]); /* CLEAN */
  }
}
