/* Bounds on an index, and on the size of an allocation. */
#include <ctype.h>
struct entry { int key; char flags[4]; };
struct settings { size_t checked, unchecked; };
static const int squares[4] = {0, 1, 4, 9};
static int counts[256], grid[4][8], sum;
static struct entry entries[10];
static size_t limit;
static int number(void) { int n; read(0, &n, sizeof n); return n; }
static int pick(int *table, int length, int i) {
  return i >= 0 && i < length ? table[i] : 0; /* CLEAN */
}
static int pick_any(int *table, int i) {
  return table[i]; /* FLOW */
}
static void indices(int *unknown) {
  int local[10], *heap = calloc(10, sizeof(int)), i = number(), j = number(); char c = number(), text[64];
  local[i] = 1; /* FLOW */
  sum += squares[i]; /* FLOW */
  sum += unknown[i]; /* FLOW */
  if (i < 10) local[i] = 1; /* FLOW */
  if (i >= 0) heap[i] = 1; /* FLOW */
  if (i >= 0 && i <= 10) heap[i] = 1; /* FLOW */
  if (i >= 0 && i < 10) heap[i] = local[i] + entries[i].key; /* CLEAN */
  if (i >= 1 && i <= 10) local[i - 1] = *(heap + i - 1); /* CLEAN */
  if ((unsigned)i < 10) entries[i].flags[j] = 1; /* FLOW */
  if ((unsigned)i < 4 && (unsigned)j < 8) grid[i][j] = 1; /* CLEAN */
  if ((unsigned)i < 8 && (unsigned)j < 4) grid[i][j] = 1; /* FLOW */
  switch (i) { case 1: case 3: sum += squares[i]; } /* CLEAN */
  sum += squares[i & 3] + "0123456789abcdef"[(unsigned char)c >> 4]; /* CLEAN */
  counts[(unsigned char)c]++; /* CLEAN */
  if (i >= 0 && i <= 0xFF) sum += squares[i >> 6]; /* CLEAN */
  if (i >= 0 && i <= 0x100) sum += squares[i >> 6]; /* FLOW */
  counts[c]++; /* FLOW */
  if (isdigit(c)) local[c - '0']++; /* CLEAN */
  for (int k = 0; k < i; k++) local[k] = 0; /* FLOW */
  for (int k = 0; k < i && k < 10; k++) local[k] = 0; /* CLEAN */
  if (i <= 10) for (int k = 0; k < i; k++) local[k] = 0; /* CLEAN */
  if (i < 10) for (int k = i; k >= 0; k--) local[k] = 0; /* CLEAN */
  text[read(0, text, 63)] = 0; /* CLEAN */
  text[strcspn(text, "\n")] = 0; /* CLEAN */
#define TEN(x) x x x x x x x x x x
  unsigned hash = j;
  TEN(TEN(hash += hash * 33 + i; sum += counts[hash % 256];)) /* CLEAN */
  pick(local, 10, i); pick(counts, 256, i); pick_any(local, i);
}
static void *take(size_t n) {
  return malloc(n + 8); /* CLEAN */
}
static void *take_any(size_t n) {
  return malloc(n); /* FLOW */
}
static void later(struct settings *settings) {
  malloc(settings->checked * 4); /* CLEAN */
  malloc(settings->unchecked); /* FLOW */
}
static void allocations(struct settings *settings) {
  int n = number(); unsigned u = number(); unsigned short small = number(); char *text = getenv("A");
  malloc(u); /* FLOW */
  calloc(u, 4); /* FLOW */
  malloc(small * 4 + 1); /* CLEAN */
  malloc(small - 4); /* FLOW */
  malloc(strlen(text) + 1); /* CLEAN */
  malloc(atoi(text)); /* NOTE */
  if (n < 4096) malloc(n); /* FLOW */
  if (n > 0) malloc(n); /* FLOW */
  if (n > 0 && n < 4096) realloc(text, n * sizeof(long)); /* CLEAN */
  if (u <= limit) malloc(u); /* CLEAN */
  if (u >= limit) malloc(u); /* FLOW */
  malloc(u < limit ? u : limit); /* CLEAN */
  int high = getchar(), low = getchar();
  if (high != EOF && low != EOF) malloc(high << 8 | low); /* CLEAN */
  take(small); take_any(small); take_any(u);
  settings->unchecked = u;
  if (u > 4096) return;
  take(u);
  settings->checked = u;
}
int main(int argc, char **argv) {
  struct settings settings;
  limit = getpid();
  indices(sbrk(0)); allocations(&settings); later(&settings);
}
