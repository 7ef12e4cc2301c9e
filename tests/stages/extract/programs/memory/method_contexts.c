/* A function that is called through a pointer keeps its callers apart. */
#include <stdlib.h>
struct slot { char *text; void (*set)(struct slot *, char *); };
static void set(struct slot *slot, char *text) { slot->text = text; }
static void set_once(struct slot *slot, char *text) { if (!slot->text) slot->text = text; }
int main(int argc, char **argv) {
    char input[8], fixed[8] = "ls";
    struct slot a = {0, argc ? set : set_once}, b = {0, argc ? set : set_once};
    a.set(&a, input);
    b.set(&b, fixed);
    a.text[0] = getenv("IN")[0];
    system(input); /* FLOW */
    system(b.text); /* CLEAN */
}
