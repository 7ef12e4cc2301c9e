/* The entries of a global list are one region, and stay apart from memory that other loads read. */
#include <stdlib.h>
#include <string.h>
struct entry { struct entry *next; char command[40], label[40]; };
static struct entry *jobs, *spare;
static void add_fixed(void) {
    struct entry *it = malloc(sizeof *it);
    strcpy(it->command, "ls");
    strcpy(it->label, "fixed");
    it->next = jobs;
    jobs = it;
}
static void add_given(void) {
    struct entry *it = malloc(sizeof *it);
    strcpy(it->command, getenv("COMMAND"));
    strcpy(it->label, "given");
    it->next = jobs;
    jobs = it;
}
static void add_spare(void) {
    spare = malloc(sizeof *spare);
    strcpy(spare->command, "true");
}
int main(int count, char **words) {
    add_fixed();
    system(jobs->command); /* CLEAN */
    while (count--) add_given(), add_fixed(), add_spare();
    system(spare->command); /* CLEAN */
    system(jobs->next->label); /* CLEAN */
    return system(jobs->next->command); /* FLOW */
}
