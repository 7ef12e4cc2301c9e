/* Text behind a header does not overwrite the header, which is still found by stepping back. */
#include <stdlib.h>
#include <string.h>
struct buffer { char *data; char *command; size_t used; };
static struct buffer *make(char *command) {
    struct buffer *b = malloc(sizeof *b + 64);
    b->data = (char *)b + sizeof *b;
    b->command = command;
    b->used = 0;
    return b;
}
static void put(struct buffer *b, const char *text) { strcpy(&b->data[b->used], text); }
int main(int count, char **unused) {
    struct buffer *one = make("true"), *two = make(getenv("IN"));
    size_t header = sizeof *two;
    char *end = two->data + count;
    put(one, getenv("IN"));
    system(one->data); /* FLOW */
    system(one->command); /* CLEAN */
    system(((struct buffer *)two->data - 1)->command); /* FLOW */
    system(((struct buffer *)(two->data - header))->command); /* FLOW */
    system(((struct buffer *)(end - count - sizeof *two))->command); /* FLOW */
    while (count--) end--;
    system(((struct buffer *)end - 1)->command); /* FLOW */
}
