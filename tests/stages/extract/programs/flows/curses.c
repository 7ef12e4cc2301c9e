/* What curses shows is not read back, and the keyboard is the operator's. */
#include <stdio.h>
#include <stdlib.h>
void *new_panel(void *), *panel_userptr(void *), *initscr(void);
int set_panel_userptr(void *, void *), wprintw(void *, const char *, ...), wgetnstr(void *, char *, int);
struct view { const char *fixed, *given; };
int main(void) {
    char line[64], typed[64];
    struct view view = {"sync", fgets(line, sizeof line, stdin)};
    void *window = initscr();
    wprintw(window, line); /* FLOW */
    void *panel = new_panel(window);
    set_panel_userptr(panel, &view);
    system(((struct view *)panel_userptr(panel))->fixed); /* CLEAN */
    system(((struct view *)panel_userptr(panel))->given); /* FLOW */
    wgetnstr(window, typed, 63);
    remove(typed); /* NOTE */
}
