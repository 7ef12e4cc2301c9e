/* Uses of a shared buffer that do read what others have left there, and vectors whose first word may be a shell. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
static struct { char *text; size_t room; } *state;
static void refill_and_run(const char *text) {
    fgets(state->text, 64, stdin);
    system(text); /* FLOW */
}
static void use(const char *name, const char *flag, int is_new) {
    if (is_new)
        strcpy(state->text, "sync");
    system(state->text); /* FLOW */
    strcpy(state->text, "ls ");
    strcat(state->text, flag);
    system(state->text); /* CLEAN */
    strcat(state->text, name);
    system(state->text); /* FLOW */
    strcpy(state->text, "ls");
    refill_and_run(state->text);
}
static void push(char **words, int *n, const char *word) { words[(*n)++] = strdup(word); }
int main(int argc) {
    char name[64], *shell[8], *again[8];
    int n = 0, m = 0;
    state = malloc(sizeof *state);
    state->text = malloc(state->room = 512);
    fgets(name, sizeof name, stdin);
    while (argc--)
        use(name, "-l", argc);
    push(shell, &n, "sh");
    push(shell, &n, name);
    execvp(shell[0], shell); /* FLOW */
    push(again, &m, "wc");
    m = 0;
    push(again, &m, name);
    execvp(again[0], again); /* FLOW */
}
