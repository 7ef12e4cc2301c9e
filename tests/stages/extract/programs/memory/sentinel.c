/* The head of a list is cast to an entry, but the entry's fields are never written over what follows the head. */
#include <stdlib.h>
#include <string.h>
struct link { struct link *next; };
struct entry { struct link link; char text[8]; };
struct queue { int length; struct link head; char *command; };
int main(void) {
    struct entry *added = calloc(1, sizeof *added);
    struct queue list;
    list.command = "true";
    list.head.next = &added->link;
    added->link.next = &list.head;
    for (struct link *each = list.head.next; each != &list.head; each = each->next)
        strcpy(((struct entry *)each)->text, getenv("IN"));
    system(added->text); /* FLOW */
    system(list.command); /* CLEAN */
}
