/* What keeps a path in its folder, and what only seems to. */
static const char *root;
static int is_inside(const char *path) { return strncmp(path, root, strlen(root)) == 0; }
static char *resolve(const char *name) {
  char *full = realpath(name, NULL);
  if (!full || strncmp(full, "/srv/", 5)) return NULL;
  return full;
}
int main(void) {
  char in[256], full[4096], *last;
  root = "/srv/";
  fgets(in, sizeof in, stdin);
  unlink(resolve(in)); /* CLEAN */
  if (!realpath(in, full)) return 1;
  unlink(full); /* FLOW */
  if (is_inside(full)) unlink(full); /* CLEAN */
  if (is_inside(in)) unlink(full); /* FLOW */
  if (is_inside(full)) unlink(in); /* FLOW */
  if (is_inside(full)) fopen(in, "w"); /* CLEAN */
  if (is_inside(full)) system(full); /* FLOW */
  if (strstr(full, "/srv/") == full) unlink(full); /* CLEAN */
  if (strstr(full, "/srv/")) unlink(full); /* FLOW */
  if (!strncmp(full, "/srv/", strlen("/srv/"))) unlink(full); /* CLEAN */
  if (!strncmp(full, "/srv", 4)) unlink(full); /* FLOW */
  if (!strncmp(full, "/srv", 4) && full[4] == '/') unlink(full); /* CLEAN */
  if (!strncmp(full, "/srv/pub/", 3)) unlink(full); /* FLOW */
  if (is_inside(full)) { strncat(full, in, 9); unlink(full); } /* FLOW */
  if (!strstr(in, "..")) unlink(in); /* FLOW */
  if (!strstr(in, "..") && in[0] != '/') unlink(in); /* CLEAN */
  if (!strchr(in, '/')) unlink(in); /* FLOW */
  if (!strchr(in, '/') && strcmp(in, "..")) unlink(in); /* CLEAN */
  if (!in[strspn(in, "abc./")]) unlink(in); /* FLOW */
  if (!in[strspn(in, "abc_")]) unlink(in); /* CLEAN */
  last = basename(in);
  if (*last != '.') unlink(last); /* CLEAN */
  last = strrchr(in, '/');
  last = last ? last + 1 : in;
  unlink(last); /* FLOW */
  if (strcmp(last, "..")) unlink(last); /* CLEAN */
}
