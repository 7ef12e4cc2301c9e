/* Bounds on the length of a copy. */
#include <arpa/inet.h>
#include <regex.h>
#define MIN(a, b) ((a) < (b) ? (a) : (b))
struct header { uint16_t kind; uint32_t length; char name[16]; };
static char data[4096], line[256];
static int number(void) { int n; read(0, &n, sizeof n); return n; }
static size_t size(void) { size_t n; read(0, &n, sizeof n); return n; }
static int fits(int n) { return n >= 0 && n <= 16; }
static size_t clamp(size_t n, size_t most) { return n > most ? most : n; }
static int read_length(size_t *out) { size_t n = size(); if (n > 16) return -1; *out = n; return 0; }
static void comparisons(void) {
  char name[16]; int n = number(); size_t m = size(), k; unsigned u = number(); unsigned char c = number();
  if (n >= 0 && n <= 16) memcpy(name, data, n); /* CLEAN */
  if (n >= 0 && n <= 17) memcpy(name, data, n); /* FLOW */
  if (n <= sizeof name) memcpy(name, data, n); /* CLEAN */
  if (n <= (int)sizeof name) memcpy(name, data, n); /* FLOW */
  if (u < 16) memcpy(name, data, u + 1); /* CLEAN */
  if (u <= 16) memcpy(name, data, u + 1); /* FLOW */
  if (u + 4 <= 16) memcpy(name, data, u); /* FLOW */
  if (u <= 16) memcpy(name, data, u - 1); /* FLOW */
  if (u && u <= 16) memcpy(name, data, u - 1); /* CLEAN */
  if (c + 4 <= 16) memcpy(name + 4, data, c); /* CLEAN */
  if (c <= 16) memcpy(name + 4, data, c); /* FLOW */
  if ((unsigned char)m <= 16) memcpy(name, data, m); /* FLOW */
  if (m <= sizeof data) memcpy(name, data, m); /* FLOW */
  if (m == 4 || m == 16) memcpy(name, data, m); /* CLEAN */
  if (fits(n)) memcpy(name, data, n); /* CLEAN */
  if (!read_length(&k)) memcpy(name, data, k); /* CLEAN */
  memcpy(name, data, MIN(m, sizeof name)); /* CLEAN */
  memcpy(name, data, MIN(n, 16)); /* FLOW */
  memcpy(name, data, clamp(m, sizeof name)); /* CLEAN */
  memcpy(name, data, clamp(m, sizeof data)); /* FLOW */
  memcpy(name, data, m & 15); /* CLEAN */
  memcpy(name, data, m % 17); /* CLEAN */
  memcpy(name, data, n % 16); /* FLOW */
  memcpy(data, line, c); /* CLEAN */
  read(0, name, c); /* FLOW */
  fread(name, 4, c >> 6, stdin); /* CLEAN */
  fread(name, 8, c >> 6, stdin); /* FLOW */
  if (m > 16) return;
  m = size();
  memset(name, 0, m); /* FLOW */
}
static void in_memory(struct header *header) {
  read(0, header, 8);
  if (header->length <= sizeof header->name) memcpy(header->name, data, header->length); /* CLEAN */
  if (ntohl(header->length) <= 16) memcpy(header->name, data, ntohl(header->length)); /* CLEAN */
  if (header->length <= 16) memcpy(header->name, data, ntohl(header->length)); /* FLOW */
  if (header->length > 16) header->length = 16;
  memcpy(header->name, data, header->length); /* CLEAN */
  read(0, header, 8);
  memcpy(header->name, data, header->length); /* FLOW */
}
static void appending(void) {
  char all[64]; size_t used = 0, n;
  while ((n = size()) <= sizeof all - used) {
    memcpy(all + used, data, n); /* CLEAN */
    used += n;
  }
  for (used = 0; (n = size()) <= sizeof all; used += n)
    memcpy(all + used, data, n); /* FLOW */
}
static void with_size(char *to, size_t room, size_t n) {
  if (n >= room) n = room - 1;
  memcpy(to, data, n); /* CLEAN */
}
static void with_wrong_size(char *to, size_t room, size_t n) {
  if (n <= room) memcpy(to, data, n); /* FLOW */
}
static void checked_by_caller(size_t n) {
  char name[16];
  memcpy(name, data, n); /* CLEAN */
}
static void checked_by_one_caller(size_t n) {
  char name[16];
  memcpy(name, data, n); /* FLOW */
}
static void heap(void) {
  unsigned short n = number(), m = number(); char *fixed = malloc(16), *sized = malloc(n + 1);
  memcpy(fixed, data, n); /* FLOW */
  read(0, sized, n); /* CLEAN */
  read(0, sized, m); /* FLOW */
  if (m <= n) read(0, sized, m); /* CLEAN */
}
static void strings(void) {
  char name[16], same[256], *colon = strchr(line, ':'); regex_t pattern; regmatch_t match[2];
  strcpy(name, line); /* FLOW */
  strcpy(same, line); /* CLEAN */
  strcat(same, line); /* FLOW */
  sprintf(same, "ls %s", line); /* FLOW */
  sprintf(name, "ls %.8s", line); /* CLEAN */
  sprintf(name, "%d", number()); /* CLEAN */
  snprintf(name, sizeof name, "%s", line); /* CLEAN */
  if (strlen(line) < sizeof name) strcpy(name, line); /* CLEAN */
  if (strlen(line) <= sizeof name) strcpy(name, line); /* FLOW */
  if (strlen(name) + strlen(line) + 1 <= sizeof name) strcat(name, line); /* CLEAN */
  if (!strcmp(line, "yes")) strcpy(name, line); /* CLEAN */
  strcpy(malloc(strlen(line) + 1), line); /* CLEAN */
  memcpy(name, line, strlen(line)); /* FLOW */
  memcpy(name, line, colon - line); /* FLOW */
  if (colon - line < 16) memcpy(name, line, colon - line); /* CLEAN */
  sscanf(line, "%*d %s", name); /* FLOW */
  sscanf(line, "%15s", name); /* CLEAN */
  scanf("%16[^]x]", name); /* FLOW */
  scanf("%15s", name); /* CLEAN */
  scanf("%s", name); /* FLOW */
  regexec(&pattern, line, 2, match, 0);
  int length = match[1].rm_eo - match[1].rm_so;
  if (length < 16) strncpy(name, line, length); /* CLEAN */
}
struct address { char ip[46]; uint16_t port; };
static char *kept;
static volatile int is_ready;
static void *allocate(size_t n) { void *p = malloc(n); if (!p) exit(1); return p; }
static void *allocate_and_keep(size_t n) { return kept = malloc(n); }
static const char *or_line(const char *text) { return *text ? text : line; }
static const char *or_kept(const char *text) { return *text ? text : kept; }
static void held_in_arrays(void) {
  struct address one, other; char name[16], same[256], *cursor = line, *grown = malloc(8);
  read(0, &one, sizeof one);
  other = one;
  strcpy(other.ip, one.ip); /* CLEAN */
  strcpy(name, one.ip); /* FLOW */
  strcpy(same, or_line(one.ip)); /* CLEAN */
  strcpy(other.ip, or_line(one.ip)); /* FLOW */
  strcpy(same, or_kept(one.ip)); /* FLOW */
  while (*cursor == ' ') cursor++;
  strcpy(same, cursor); /* CLEAN */
  strcpy(name, cursor); /* FLOW */
  strcpy(same, number() ? line : one.ip); /* CLEAN */
  read(0, grown = realloc(grown, size()), 99);
  strcpy(name, grown); /* FLOW */
}
static void print_by_hand(unsigned n) {
  char digits[32], name[16], *at = digits + 31;
  do *--at = '0' + n % 10; while (n /= 10);
  strcpy(name, at); /* CLEAN */
}
static void join(struct header *first, size_t more) {
  char *own = allocate(first->length + more), *shared;
  memset(own, 0, first->length); /* CLEAN */
  memset(own + first->length, 0, more); /* CLEAN */
  memset(own + first->length + 1, 0, more); /* FLOW */
  fgets(shared = allocate_and_keep(64), 64, stdin);
  if (strlen(shared) >= sizeof first->name) return;
  strcpy(first->name, shared); /* CLEAN */
  fgets(kept, 64, stdin);
  strcpy(first->name, shared); /* FLOW */
}
static void describe(int what, char *to) {
  switch (what) {
  case 1: strcpy(to, line); /* CLEAN */
    break;
  case 2: strcpy(to, line); /* FLOW */
  }
  if (what > 3) strcpy(to, line); /* CLEAN */
  is_ready = 0;
  while (!is_ready) continue;
  strcpy(to, line); /* FLOW */
}
static void by_constants(void) {
  char name[16], same[256];
  describe(1, same); describe(2, name); describe(3, name); describe(number(), same);
}
int main(void) {
  char small[16], large[64]; size_t n = size();
  fgets(line, sizeof line, stdin);
  comparisons(); in_memory(malloc(sizeof(struct header))); appending(); heap(); strings();
  with_size(small, sizeof small, n); with_size(large, sizeof large, n);
  with_wrong_size(large, sizeof large, n); with_wrong_size(small, sizeof large, n);
  if (n <= 16) checked_by_caller(n), checked_by_one_caller(n);
  checked_by_one_caller(n);
  struct header header; read(0, &header, sizeof header);
  held_in_arrays(); print_by_hand(number()); join(&header, n); by_constants();
}
