/* A tiny CGI program that searches notes. It has one flaw, on purpose: do not deploy it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct search {
    const char *folder;
    char word[64];
};

/* Both the visitor's text and the program's own pass through here. */
static const char *skip_spaces(const char *text)
{
    while (*text == ' ')
        text++;
    return text;
}

static void parse(struct search *search, const char *query)
{
    search->folder = "notes";
    snprintf(search->word, sizeof search->word, "%s", skip_spaces(query));
}

/* rules.toml names this as a sanitizer for commands. */
static char *shell_quote(const char *text)
{
    char *quoted = malloc(4 * strlen(text) + 3), *end = quoted;
    if (!quoted)
        exit(1);
    *end++ = '\'';
    for (; *text; text++) {
        if (*text == '\'')
            end = stpcpy(end, "'\\''");
        else
            *end++ = *text;
    }
    strcpy(end, "'");
    return quoted;
}

/* The flaw: a search for "x; reboot" runs reboot. */
static void find(const struct search *search)
{
    char command[512];
    snprintf(command, sizeof command, "grep -r -e %s %s", search->word, search->folder);
    system(command);
}

/* Its twin quotes the word first, and is not reported. */
static void count(const struct search *search)
{
    char command[512];
    char *word = shell_quote(search->word);
    snprintf(command, sizeof command, "grep -rc -e %s %s", word, search->folder);
    system(command);
    free(word);
}

/* Input enters skip_spaces() in parse(), but never returns to this call. Only call matching can tell. */
static void footer(void)
{
    system(skip_spaces("  date"));
}

int main(void)
{
    struct search search;
    const char *query = getenv("QUERY_STRING");
    if (!query)
        return 1;
    parse(&search, query);
    puts("Content-Type: text/plain\n");
    fflush(stdout);
    find(&search);
    count(&search);
    footer();
    return 0;
}
