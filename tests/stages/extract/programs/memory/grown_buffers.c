/* Buffers that one loop grows keep their own text. */
#include <stdlib.h>
#include <string.h>
struct buffer { char *text; size_t size; };
int main(void) {
    struct buffer name = {calloc(1, 64), 64}, command = {calloc(1, 64), 64}, *all[] = {&name, &command};
    for (int i = 0; i < 2; i++) {
        struct buffer *b = all[i];
        b->text = realloc(b->text, b->size *= 2);
    }
    strcpy(name.text, getenv("IN"));
    strcpy(command.text, "ls");
    system(name.text); /* FLOW */
    system(command.text); /* CLEAN */
}
