/* Buffers whose size does not show where they are used. */
#include <arpa/inet.h>
#include <ctype.h>
struct table { size_t count; int *cells; };
struct text { char *bytes; size_t used, room; };
struct view { const unsigned char *bytes; size_t size; };
struct wire { uint16_t claimed, at; };
struct request { unsigned slot, checked; };
struct state { unsigned level; struct table *table; };
static char data[512];
static int sum;
static int number(void) { int n; read(0, &n, sizeof n); return n; }
static unsigned get16(const unsigned char *p) { return p[0] << 8 | p[1]; }

static struct table *new_table(void) {
  struct table *t = malloc(sizeof *t);
  t->count = (unsigned short)number();
  t->cells = calloc(t->count, sizeof(int));
  return t;
}
static void indices(struct table *t, const int *given) {
  int i = number(), n = number(); unsigned char byte = number();
  t->cells[i] = 1; /* FLOW */
  t->cells[byte] = 1; /* FLOW */
  sum += given[byte] + isalpha(i); /* CLEAN */
  if (i < (int)t->count) t->cells[i] = 1; /* FLOW */
  if (i >= 0) t->cells[i] = 1; /* FLOW */
  if (i < t->count) t->cells[i] = 1; /* CLEAN */
  if (i >= 0 && i < (int)t->count) t->cells[i] = 1; /* CLEAN */
  if (i >= 0 && i < n) t->cells[i] = 1; /* FLOW */
  if ((unsigned char)i < t->count) t->cells[i] = 1; /* FLOW */
  if (i < t->count) t->cells[i - 1] = 1; /* FLOW */
  if (i >= 1 && i <= t->count) t->cells[i - 1] = 1; /* CLEAN */
  t->cells[i % t->count] = t->cells[i & (t->count - 1)]; /* CLEAN */
  t->cells[t->count - 1] = 1; /* CLEAN */
  for (size_t k = 0; k < t->count; k++) t->cells[k] = 0; /* CLEAN */
  for (int k = 0; k < n; k++) t->cells[k] = 0; /* FLOW */
  for (int k = 0; k < n && k < t->count; k++) t->cells[k] = 0; /* CLEAN */
  if (n <= t->count) for (int k = 0; k < n; k++) t->cells[k] = 0; /* CLEAN */
  if (i < 0 || i >= t->count) i = 0;
  t->cells[i] = 1; /* CLEAN */
}
static void runs(struct table *t) {
  int first = (short)number(), n = (unsigned char)number();
  if (first + n > (int)t->count) return;
  for (int k = first; k < first + n; k++) t->cells[k] = 0; /* FLOW */
  if (first < 0) return;
  for (int k = first; k < first + n; k++) t->cells[k] = 0; /* CLEAN */
}
static void own_allocation(void) {
  unsigned short n = number(), i = number(); char *p = malloc(n), *q = malloc(n + 1);
  p[n] = 0; /* FLOW */
  q[n] = 0; /* CLEAN */
  if (i <= n) p[i] = 0; /* FLOW */
  if (i < n) p[i] = 0; /* CLEAN */
  for (int k = 0; k < n; k++) p[k] = 0; /* CLEAN */
}
static void reserve(struct text *t, size_t more) {
  if (t->used + more > t->room) t->bytes = realloc(t->bytes, t->room = t->used + more);
}
static void append(struct text *t) {
  unsigned char n = number();
  reserve(t, n);
  memcpy(t->bytes + t->used, data, n); /* CLEAN */
  t->used += n;
}
static void append_doubling(struct text *t) {
  unsigned short n = number();
  if (t->used + n > t->room) t->bytes = realloc(t->bytes, t->room *= 2);
  read(0, t->bytes + t->used, n); /* FLOW */
}
static void append_if_it_fits(struct text *t) {
  unsigned short n = number();
  if (n <= t->room - t->used) read(0, t->bytes + t->used, n); /* CLEAN */
  if (t->used + n <= t->room) read(0, t->bytes + t->used, n); /* CLEAN */
  read(0, t->bytes, n < t->room ? n : t->room); /* CLEAN */
}
static void reads(struct view *v, char *out) {
  const struct wire *w = (const struct wire *)v->bytes; unsigned n = get16(v->bytes), at = get16(v->bytes + 2);
  write(1, v->bytes + 2, n); /* FLOW */
  sum += memcmp(out, v->bytes, n); /* FLOW */
  fwrite(v->bytes, 1, v->size, stdout); /* CLEAN */
  if (n + 2 <= v->size) write(1, v->bytes + 2, n); /* CLEAN */
  if (n <= ntohs(w->claimed)) write(1, v->bytes, n); /* FLOW */
  if (n <= v->size) write(1, v->bytes + at, n); /* FLOW */
  if (at + n <= v->size) write(1, v->bytes + at, n); /* CLEAN */
  if (at <= v->size && n <= v->size - at) write(1, v->bytes + at, n); /* CLEAN */
  if (n <= v->size) write(1, v->bytes + 4, n - 4); /* FLOW */
  sum += get16(v->bytes + at); /* FLOW */
  printf("%s", v->bytes + at); /* FLOW */
  if (at + 2 <= v->size) sum += get16(v->bytes + at); /* CLEAN */
  const unsigned char *end = v->bytes + v->size;
  if (v->bytes + 2 + n <= end) write(1, v->bytes + 2, n); /* CLEAN */
  if (n <= end - v->bytes) write(1, v->bytes, n); /* CLEAN */
  if (v->bytes + at < end) sum += v->bytes[at]; /* CLEAN */
  if (v->bytes + at < end) write(1, v->bytes, n); /* FLOW */
  if (v->bytes + n < v->bytes + at) write(1, v->bytes, n); /* FLOW */
  if (n <= 600) write(1, data, n); /* FLOW */
  if (n <= sizeof data) write(1, data, n); /* CLEAN */
}
static void records(struct view *v) {
  for (size_t at = 0; at < v->size; at += v->bytes[at] + 1) sum++; /* CLEAN */
  for (size_t at = 0; v->bytes[at]; at += v->bytes[at] + 1) sum++; /* FLOW */
}
static void parse(struct request *r, struct table *t) {
  unsigned n = number();
  r->slot = number();
  r->checked = n < t->count ? n : 0;
}
static void serve(struct request *r, struct table *t) {
  t->cells[r->slot] = 1; /* FLOW */
  t->cells[r->checked] = 1; /* CLEAN */
}
void touch(struct state *s);
static void set_level(struct state *s, int is_asked) { s->level = is_asked ? number() : 1; }
static void derive_level(struct state *s) { s->level = s->table->cells[sum] / 2; }
static void use_level(struct state *s) {
  data[s->level] = 1; /* NOTE */
}
static void below_variable(void) {
  char small[16]; unsigned i = number(), most = getpid(), got = read(0, data, sizeof data);
  if (i < most) small[i] = 1; /* NOTE */
  if ((int)got > 0 && i < got) small[i] = 1; /* FLOW */
}
static void sufficient(void) {
  long items[32]; size_t n = number(), each = number(); int m = number(); struct request r;
  if (n <= sizeof items / sizeof *items) read(0, items, n * sizeof *items); /* CLEAN */
  if (each && n <= sizeof items / each) fread(items, each, n, stdin); /* CLEAN */
  if (each && n <= 2 * sizeof items / each) fread(items, each, n, stdin); /* FLOW */
  if (n / 8 < 32) items[n / 8] = 0; /* CLEAN */
  if (m < 0 || m > 31) m = 7;
  items[m] = 0; /* CLEAN */
  if (scanf("%u", &r.slot) != 1 || r.slot > 31) r.slot = 7;
  items[r.slot] = 0; /* CLEAN */
  if (scanf("%d", &m) != 1 || m < 0 || m > 32) m = 7;
  items[m] = 0; /* FLOW */
}
int main(void) {
  struct table *t = new_table(); struct text text = {malloc(16), 0, 16}; struct request r; struct state s = {0, t};
  struct view v; size_t size = getpid(); unsigned char *bytes = malloc(size);
  read(0, bytes, size);
  v.bytes = bytes, v.size = size;
  indices(t, sbrk(0)); runs(t); own_allocation(); append(&text); append_doubling(&text); append_if_it_fits(&text);
  reads(&v, sbrk(0)); records(&v); parse(&r, t); serve(&r, t);
  derive_level(&s); set_level(&s, sum); touch(&s); use_level(&s); below_variable(); sufficient();
}
