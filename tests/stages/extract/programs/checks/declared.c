/* Validators from a rule file. */
int is_host(const char *), refuse(const char *), is_slot(int), is_sane(void *);
void strip(char *);
static int own_test(const char *s) { return s[0] != '-'; }
static int slots[8];
static void store(int i) {
  slots[i] = 1; /* CLEAN */
}
int main(void) {
  char host[64]; int i;
  fgets(host, sizeof host, stdin); scanf("%d", &i);
  if (is_host(host)) system(host); /* CLEAN */
  if (is_host(host) == 1) system(host); /* CLEAN */
  if (is_host(host) >= 0) system(host); /* FLOW */
  if (!is_host(host)) system(host); /* FLOW */
  if (is_host(host)) printf(host); /* FLOW */
  if (!refuse(host)) printf(host); /* CLEAN */
  if (refuse(host) < 1) printf(host); /* FLOW */
  if (own_test(host)) system(host); /* CLEAN */
  if (is_slot(i)) slots[i] = 1; /* CLEAN */
  if (is_slot(i)) store(i);
  if (is_slot(i)) malloc(i); /* FLOW */
  struct { int kind, slot; } header;
  read(0, &header, sizeof header);
  if (is_sane(&header)) slots[header.slot] = 1; /* CLEAN */
  char path[64];
  fgets(path, sizeof path, stdin);
  strip(path);
  unlink(path + (i & 7)); /* CLEAN */
  system(path + (i & 7)); /* FLOW */
  if (!is_host(host)) return 1;
  fgets(host, sizeof host, stdin);
  system(host); /* FLOW */
}
