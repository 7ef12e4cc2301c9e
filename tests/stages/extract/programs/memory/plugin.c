/* A function that dlsym finds fills in hooks, which the program then calls. */
#include <dlfcn.h>
#include <stdlib.h>
struct plugin { void (*handle)(char *); };
static void handle(char *text) {
    system(text); /* FLOW */
}
void shell_init(struct plugin *plugin) { plugin->handle = handle; }
int main(void) {
    struct plugin *plugin = calloc(1, sizeof *plugin);
    void (*init)(struct plugin *) = dlsym(NULL, "shell_init");
    init(plugin);
    plugin->handle(getenv("IN"));
}
