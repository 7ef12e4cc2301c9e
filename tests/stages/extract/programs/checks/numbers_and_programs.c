/* Numbers that become text or stay numbers, programs that are no shell, and buffers that are written anew. */
#include <ctype.h>
#include <spawn.h>
static char line[64];
static void run(const char *format, ...) {
  char command[256]; va_list rest;
  va_start(rest, format); vsnprintf(command, sizeof command, format, rest); va_end(rest);
  system(command); /* FLOW */
}
static int from_hex(const char *digits) { return strtol(digits, 0, 16); }
static void put(char *to, int c) { *to = c; }
static int digit(int c) { return c <= '9' ? c - '0' : c - 'a' + 10; }
static void numbers(void) {
  char decoded[9];
  for (char *p = line; isxdigit(p[0]) && isxdigit(p[1]); p += 2) *decoded = digit(p[0]) << 4 | digit(p[1]);
  system(decoded); /* FLOW */
  char a[9], b[9], c[9], d[9];
  put(a, from_hex(line));
  system(a); /* FLOW */
  snprintf(b, 9, "%c", atoi(line));
  system(b); /* FLOW */
  c[0] = '0' + atoi(line) % 10;
  system(c); /* CLEAN */
  d[0] = _toupper((unsigned char)line[0]);
  system(d); /* FLOW */
  run("echo %d %c", 1, line[0]);
}
static void programs(char *unknown) {
  char *text = line, *listed[] = {"grep", "--", text, 0}, *shell[] = {"bash", "-c", text, 0}, path[99];
  execvp(listed[0], listed); /* NOTE */
  execvp(shell[0], shell); /* FLOW */
  execlp("python3", "python3", "-c", line, NULL); /* FLOW */
  execl("/usr/bin/env", "env", line, NULL); /* FLOW */
  execl((char *)L"/bin/sh", "sh", "-c", line, NULL); /* FLOW */
  execl(line, "wc", NULL); /* FLOW */
  execl(unknown, "wc", line, NULL); /* FLOW */
  posix_spawn(0, "/bin/ls", 0, 0, listed, 0); /* NOTE */
  snprintf(path, sizeof path, "/usr/lib/tool/%s", getenv("PLUGIN"));
  execv(path, listed); /* NOTE */
  snprintf(path, sizeof path, "/usr/lib/tool/%s", line);
  execl(path, "plugin", NULL); /* FLOW */
  snprintf(path, sizeof path, "/usr/bin/%s", getenv("PLUGIN"));
  execl(path, "plugin", NULL); /* FLOW */
}
static void written_anew(void) {
  char a[64], b[64], c[64], d[64], e[64];
  fgets(a, 64, stdin); fgets(b, 64, stdin); fgets(c, 64, stdin); fgets(d, 64, stdin); fgets(e, 64, stdin);
  strncpy(a, "true", sizeof a - 1); memcpy(b, "true", 5); bzero(c, sizeof c); memcpy(d, "true", 4); e[4] = 0;
  system(a); /* CLEAN */
  system(b); /* CLEAN */
  system(c); /* CLEAN */
  system(d); /* FLOW */
  system(e); /* FLOW */
  *e = 0;
  system(e + 1); /* FLOW */
}
int main(void) { fgets(line, sizeof line, stdin); numbers(); programs(sbrk(0)); written_anew(); }
