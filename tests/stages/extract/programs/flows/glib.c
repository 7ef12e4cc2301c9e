/* GLib's strings, files and processes. Its headers need flags of their own, so they are left out. */
#include <stddef.h>
typedef struct { char *str; size_t len, allocated_len; } GString;
GString *g_string_new(const char *), *g_string_append(GString *, const char *);
char *g_string_free(GString *, int), *g_strdup_printf(const char *, ...), *g_shell_quote(const char *);
char *g_build_filename(const char *, ...);
int g_file_get_contents(const char *, char **, size_t *, void *), g_spawn_command_line_async(const char *, void *);
int main(void) {
    char *text, *other;
    g_file_get_contents("job", &text, NULL, NULL);
    GString *command = g_string_new("ls ");
    g_spawn_command_line_async(command->str, NULL); /* CLEAN */
    g_string_append(command, text);
    g_spawn_command_line_async(g_string_free(command, 0), NULL); /* FLOW */
    g_spawn_command_line_async(g_strdup_printf("ls %s", g_shell_quote(text)), NULL); /* CLEAN */
    g_file_get_contents(g_build_filename("/srv", text, NULL), &other, NULL, NULL); /* FLOW */
}
