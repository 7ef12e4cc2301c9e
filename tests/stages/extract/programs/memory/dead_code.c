/* Code that nothing calls is analysed with memory of its own. */
#include <stdlib.h>
struct job { char *command; struct job *next; };
void unused(struct job *job) {
    job->next->command = getenv("IN");
    system(job->next->command); /* FLOW */
}
void also_unused(struct job *job) {
    system(job->command); /* CLEAN */
}
int main(void) { return 0; }
