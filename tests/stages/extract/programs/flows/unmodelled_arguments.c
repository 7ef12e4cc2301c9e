/* What a function with no model may fill, and what it only reads. */
#include <stdio.h>
#include <stdlib.h>
struct options { char *command; int count; };
void parse(struct options *, const char *), unquote(const char *, char **), compare(const char *, const char *);
void report(int, const char *, ...), tidy(struct options *), text_scan(const char *, const char *, ...);
int main(void) {
    char line[64], own[64] = "sync", word[64], *made;
    const char *view = own;
    struct options options;
    fgets(line, sizeof line, stdin);
    parse(&options, line);
    system(options.command); /* FLOW */
    unquote(line, &made);
    system(made); /* FLOW */
    text_scan(line, "%s", word);
    system(word); /* FLOW */
    compare(view, line);
    report(1, "%s %s", own, line);
    system(own); /* CLEAN */
    struct options fixed = {own, getchar()};
    tidy(&fixed);
    system(fixed.command); /* CLEAN */
}
