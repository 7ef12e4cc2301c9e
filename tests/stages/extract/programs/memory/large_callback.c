/* Two lists stay apart, though the function that fills them may call a callback that is too large to clone with it. */
#include <stdlib.h>
struct list { char *item; void (*added)(struct list *); int sum; };
#define TWICE(statement) statement statement
#define OFTEN(statement) TWICE(TWICE(TWICE(TWICE(TWICE(TWICE(TWICE(statement)))))))
static void one(struct list *l) { OFTEN(l->sum++; l->sum++; l->sum++;) }
static void two(struct list *l) { OFTEN(l->sum--; l->sum--; l->sum--;) }
static void three(struct list *l) { OFTEN(l->sum *= 2; l->sum *= 2; l->sum *= 2;) }
static void add(struct list *l, char *item) {
    l->item = item;
    if (l->added) l->added(l);
}
int main(int n, char **unused) {
    char given[8], fixed[8] = "true";
    struct list first = { 0, n ? one : n > 1 ? two : three }, second = { 0 };
    add(&first, given);
    add(&second, fixed);
    given[0] = *getenv("IN");
    system(first.item); /* FLOW */
    system(second.item); /* CLEAN */
}
