/* Allow-lists and deny-lists, in the forms that people write. */
#include <ctype.h>
#include <stdbool.h>
#define SAFE "abcdefghijklmnopqrstuvwxyz0123456789_-."
#define SHELL ";&|`$()<>\\'\"\n *?"
struct request { char name[32], other[32], *path; int kind; };
static void run(const char *format, ...) {
  char command[256]; va_list rest;
  va_start(rest, format); vsnprintf(command, sizeof command, format, rest); va_end(rest);
  system(command); /* CLEAN */
}
static bool by_cursor(const char *s) {
  if (!s || !*s) return false;
  for (; *s; s++) if (!isalnum((unsigned char)*s) && *s != '_') return false;
  return true;
}
static int by_index(const char *s) {
  size_t length = strlen(s);
  for (size_t i = 0; i < length; i++) if (!((s[i] >= 'a' && s[i] <= 'z') || s[i] == '-')) return -1;
  return 0;
}
static int is_plain(int c) { return isalpha(c) || strchr("._-", c); }
static int by_helper(const char *s) { int c; while ((c = *s++)) if (!is_plain(c)) return 0; return 1; }
static int by_switch(const char *s) {
  for (int i = 0; s[i]; i++) switch (s[i]) { case 'a': case 'b': case 'c': break; default: return 0; }
  return 1;
}
static int by_skipping(const char *s) { while (isdigit((unsigned char)*s)) s++; return *s == 0; }
static int by_span(const char *s) { return strspn(s, SAFE) == strlen(s); }
static int is_bad(const char *s) { return !by_span(s); }
static int printable(const char *s) { for (; *s; s++) if (!isprint(*s)) return 0; return 1; }
static int every_other(const char *s) { for (; *s; s += 2) if (!isalnum(*s)) return 0; return 1; }
static int first_eight(const char *s) { for (int i = 0; i < 8 && s[i]; i++) if (!isalnum(s[i])) return 0; return 1; }
static int from_second(const char *s) { for (int i = 1; s[i]; i++) if (!isalnum(s[i])) return 0; return 1; }
static int any_letter(const char *s) { for (; *s; s++) if (isalpha(*s)) return 1; return 0; }
static int up_to_blank(const char *s) { for (; *s && *s != ' '; s++) if (!isalnum(*s)) return 0; return 1; }
static int last_counts(const char *s) { int ok = 1; for (; *s; s++) ok = isalnum(*s); return ok; }
static int by_flag(const char *s) { int ok = 1; for (; *s; s++) if (!isalnum(*s)) ok = 0; return ok; }
static void helpers(char *s) {
  if (by_cursor(s)) system(s); /* CLEAN */
  if (!by_cursor(s)) system(s); /* FLOW */
  if (by_index(s) == 0) system(s); /* CLEAN */
  if (by_index(s) >= 0) system(s); /* CLEAN */
  if (by_index(s)) system(s); /* FLOW */
  if (by_helper(s)) system(s); /* CLEAN */
  if (by_switch(s)) system(s); /* CLEAN */
  if (by_skipping(s)) system(s); /* CLEAN */
  if (!is_bad(s)) system(s); /* CLEAN */
  if (by_flag(s)) system(s); /* CLEAN */
  if (by_span(s)) run("ls %s", s);
  if (printable(s)) system(s); /* FLOW */
  if (every_other(s)) system(s); /* FLOW */
  if (first_eight(s)) system(s); /* FLOW */
  if (from_second(s)) system(s); /* FLOW */
  if (any_letter(s)) system(s); /* FLOW */
  if (up_to_blank(s)) system(s); /* FLOW */
  if (last_counts(s)) system(s); /* FLOW */
  by_span(s);
  system(s); /* FLOW */
}
static void lists(char *s, int n) {
  if (!strpbrk(s, SHELL)) system(s); /* CLEAN */
  if (strcspn(s, SHELL) == strlen(s)) system(s); /* CLEAN */
  if (!s[strcspn(s, SHELL)]) printf(s); /* FLOW */
  if (!strchr(s, '%')) printf(s); /* CLEAN */
  if (!strpbrk(s, ";&|`$()<>\\'\"")) system(s); /* FLOW */
  if (!strpbrk(s, ";&|`$()") && !strpbrk(s, "<>\\'\"\n")) system(s); /* CLEAN */
  if (!strpbrk(s, ";&|`$()") || !strpbrk(s, "<>\\'\"\n")) system(s); /* FLOW */
  if (!s[strspn(s, SAFE ";")]) system(s); /* FLOW */
  if (strspn(s, SAFE) > 0) system(s); /* FLOW */
  if (by_span(s + 1)) system(s); /* FLOW */
  if (n || by_span(s)) system(s); /* FLOW */
  if (n && by_span(s)) system(s); /* CLEAN */
  bool ok = by_span(s);
  puts("checked");
  if (ok) system(s); /* CLEAN */
  system(ok ? s : "true"); /* CLEAN */
}
static const char *allowed[] = {"start", "stop", 0};
static char *learned[2];
static int is_listed(const char *s) { for (int i = 0; allowed[i]; i++) if (!strcmp(allowed[i], s)) return 1; return 0; }
static void run_rest(const char *packet) {
  system(packet + 1); /* FLOW */
}
static void constants(char *s) {
  learned[0] = getenv("A");
  if (!strcmp(s, "start") || !strcmp(s, "stop")) system(s); /* CLEAN */
  if (strcmp(s, "start")) system(s); /* FLOW */
  if (!strncmp(s, "start", 5)) system(s); /* FLOW */
  if (!strcmp(s, "run")) system(s + 4); /* FLOW */
  if (!s[0]) run_rest(s);
  if (is_listed(s)) system(s); /* CLEAN */
  if (!strcmp(s, learned[0])) system(s); /* FLOW */
  if (!by_span(s)) s = "true";
  system(s); /* CLEAN */
}
static void copies(const char *s) {
  char kept[64], mixed[64], replaced[64], *to = kept;
  for (const char *p = s; *p; p++) if (isalnum(*p) || *p == '_') *to++ = *p;
  system(kept); /* CLEAN */
  for (int i = 0, j = 0; s[i]; i++) if (s[i] != ';') mixed[j++] = s[i];
  system(mixed); /* FLOW */
  snprintf(replaced, sizeof replaced, "%s", s);
  for (char *p = replaced; *p; p++) if (!isalnum(*p)) *p = '_';
  system(replaced); /* CLEAN */
}
static void execute(const char *s) {
  system(s); /* CLEAN */
}
static void handle(struct request *request) {
  system(request->name); /* CLEAN */
  system(request->path); /* CLEAN */
  system(request->other); /* FLOW */
}
static void refill(struct request *request) { fgets(request->name, 32, stdin); }
static void fields(struct request *request) {
  if (!by_span(request->name) || !by_span(request->path)) return;
  request->kind = 1;
  execute(request->name);
  handle(request);
  refill(request);
  system(request->name); /* FLOW */
}
static void written_again(void) {
  char line[64], *alias = line, rows[2][64];
  fgets(line, 64, stdin);
  if (!by_span(line)) return;
  line[strcspn(line, "\n")] = 0;
  for (int i = 0; i < 2; i++) {
    system(line); /* FLOW */
    fgets(alias, 64, stdin);
  }
  for (int i = 0; i < 2; i++) fgets(rows[i], 64, stdin);
  if (by_span(rows[0])) system(rows[1]); /* FLOW */
}
static int read_name(char *name) { return fgets(name, 32, stdin) && by_span(name); }
int main(int argc, char **argv) {
  char line[64], name[32];
  struct request request;
  fgets(line, sizeof line, stdin);
  helpers(line); lists(line, argc); constants(line); copies(line); written_again();
  fgets(request.name, 32, stdin); fgets(request.other, 32, stdin); request.path = getenv("B");
  fields(&request);
  if (read_name(name)) system(name); /* CLEAN */
  if (!by_span(argv[1])) exit(1);
  system(argv[1]); /* CLEAN */
  char copied[64] = "ls ";
  memcpy(copied + 3, argv[1], strlen(argv[1]));
  system(copied); /* CLEAN */
  system(argv[2]); /* FLOW */
}
/* Tests of literals, as macros leave them, say nothing of the input. */
void of_literals(void) {
  char line[64], *word = "ls -l";
  fgets(line, sizeof line, stdin);
  if (!strchr(word, ';') && !strpbrk(word, SHELL) && !strstr(word, "..") && strspn(word, SAFE) == strlen(word))
    system(line); /* FLOW */
  if (!strcmp(word, "ls") || !strncmp(word, "/srv/", 5) || by_span(word) || by_cursor(word)) system(line); /* FLOW */
}
