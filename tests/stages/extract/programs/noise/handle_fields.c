/* What one entry stores in a handle reaches another. A struct that the library does not make is input. */
#include <stdlib.h>
#include <string.h>
struct shell { char command[64]; const char *fixed; };
struct request { const char *command; };
int shell_open(struct shell **made) { return !(*made = calloc(1, sizeof **made)); }
void shell_set(struct shell *shell, const char *command) { strncpy(shell->command, command, 63); }
void shell_run(struct shell *shell, struct request *request) {
    system(shell->command); /* FLOW */
    system(shell->fixed); /* CLEAN */
    system(request->command); /* FLOW */
}
