/* Functions of the C library that are easily modelled wrongly. */
#include <dirent.h>
#include <error.h>
#include <ftw.h>
#include <glob.h>
#include <libintl.h>
#include <sys/socket.h>
#include <wordexp.h>
int __asprintf_chk(char **, int, const char *, ...);
static char line[64];
static int visit(const char *path, const struct stat *status, int kind, struct FTW *where) {
  return system(path); /* FLOW */
}
static int compare(const void *a, const void *b, void *command) {
  return system(command); /* FLOW */
}
static void folders(void) {
  struct dirent **names; glob_t found;
  scandir(".", &names, 0, 0);
  system(names[1]->d_name); /* FLOW */
  glob("*", 0, 0, &found);
  system(found.gl_pathv[0]); /* FLOW */
  nftw(".", visit, 9, 0);
}
static void paths(void) {
  mkstemp(line); /* FLOW */
  mkdtemp(line); /* FLOW */
  symlinkat("a", 3, line); /* FLOW */
  renameat2(3, "a", 3, line, 0); /* FLOW */
  unlink(basename(line)); /* FLOW */
}
static void commands(void) {
  char *arguments[] = {"sh", "-c", line, 0}, *options = line, *value, *tokens[] = {"run", 0}, *printed;
  wordexp_t words;
  execle("/bin/sh", "sh", "-c", "true", NULL, environ); /* CLEAN */
  execle("/bin/sh", "sh", "-c", line, NULL, environ); /* FLOW */
  execveat(3, "sh", arguments, 0, 0); /* FLOW */
  wordexp(line, &words, WRDE_NOCMD);
  system(words.we_wordv[0]); /* FLOW */
  getsubopt(&options, tokens, &value);
  system(value); /* FLOW */
  qsort_r(tokens, 1, 8, compare, line);
  __asprintf_chk(&printed, 1, "ls %s", line);
  system(printed); /* FLOW */
}
static void formats(void) {
  printf(ngettext("%d file", "%d files", line[0]), 1); /* CLEAN */
  printf(ngettext("a file", line, 2)); /* FLOW */
  error_at_line(0, 0, line, 1, "bad"); /* CLEAN */
  error_at_line(0, 0, "file", 1, line); /* FLOW */
}
static void messages(void) {
  char text[9]; struct iovec part = {text, 9}; struct mmsghdr batch[2];
  batch[0].msg_hdr.msg_iov = &part;
  recvmmsg(3, batch, 1, 0, 0);
  system(text); /* FLOW */
}
int main(void) { fgets(line, sizeof line, stdin); folders(); paths(); commands(); formats(); messages(); }
