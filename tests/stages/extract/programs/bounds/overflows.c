/* Arithmetic on the way to an allocation. Each stands apart from its allocation, which has a rule of its own. */
struct picture { uint16_t width, height; unsigned bytes; };
static unsigned u32(void) { unsigned n; read(0, &n, sizeof n); return n; }
static size_t u64(void) { size_t n; read(0, &n, sizeof n); return n; }
static void *grab(size_t n) { return malloc(n); }
static int multiply(size_t a, size_t b, size_t *out) { if (b && a > SIZE_MAX / b) return 1; *out = a * b; return 0; }
static void *grab_many(size_t n, size_t each) { size_t all; if (multiply(n, each, &all)) abort(); return malloc(all); }
static void sums(void) {
  unsigned n = u32(), total; size_t wide = u64();
  grab(n + 1); /* FLOW */
  grab_many(n + 1, 8); /* FLOW */
  grab(wide + 16); /* FLOW */
  total = n + 8; /* CLEAN */
  if (total < n) return;
  malloc(total);
}
static void products(void) {
  unsigned n = u32(), each = u32(), total; size_t wide = u64(), size;
  total = n * 12; /* FLOW */
  malloc(total);
  size = (size_t)n * 12; /* CLEAN */
  malloc(size);
  size = wide << 3; /* FLOW */
  malloc(size);
  if (wide > SIZE_MAX / 24) return;
  size = wide * 24; /* CLEAN */
  malloc(size);
  if (!each || n > UINT32_MAX / each) return;
  total = n * each; /* CLEAN */
  malloc(total);
}
static void tested_afterwards(void) {
  unsigned n = u32(), m = u32(), k = u32();
  unsigned total = n * 16; /* FLOW */
  unsigned rounded = m + 3 & ~3u; /* CLEAN */
  unsigned undone = k * 16; /* CLEAN */
  if (total > 4096 || rounded > 4096 || undone / 16 != k) return;
  char *all = malloc(total), *more = malloc(rounded), *last = malloc(undone);
  printf("%u\n", m);
  for (unsigned i = 0; i < n + k; i++) puts(all);
}
static void casts(void) {
  size_t wide = u64(), other = u64();
  unsigned short cut = wide; /* FLOW */
  unsigned short all = u32(); /* CLEAN */
  read(0, malloc(cut), wide);
  malloc(all);
  if (other > 65535) return;
  cut = other; /* CLEAN */
  read(0, malloc(cut), other);
}
static void measure(struct picture *p) {
  p->bytes = 4u * p->width * p->height; /* FLOW */
}
static void measure_small(struct picture *p) {
  if (p->width > 8192 || p->height > 8192) abort();
  p->bytes = 4u * p->width * p->height; /* CLEAN */
}
static void on_the_stack(void) {
  unsigned n = u32();
  __builtin_alloca(n); /* FLOW */
  if (n < 64) __builtin_alloca(n * 8); /* CLEAN */
}
int main(void) {
  struct picture p;
  read(0, &p, 4);
  sums(); products(); tested_afterwards(); casts(); measure(&p); measure_small(&p); malloc(p.bytes); on_the_stack();
}
