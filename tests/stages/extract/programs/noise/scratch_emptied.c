/* Users of a shared buffer that empty or pad it first, and ones that only patch it. */
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
static char *scratch;
static void greet(void) { recv(3, scratch, 63, 0); }
static void padded(const char *fixed) { strncpy(scratch, fixed, 511); system(scratch); } /* CLEAN */
static void emptied(void) { scratch[0] = 0; strcat(scratch, "sync"); system(scratch); } /* CLEAN */
static void padded_input(void) { strncpy(scratch, getenv("A"), 511); system(scratch); } /* FLOW */
static void emptied_input(void) { *scratch = 0; strcat(scratch, getenv("A")); system(scratch); } /* FLOW */
static void patched(void) { strncpy(scratch, "ls ", 3); system(scratch); } /* FLOW */
static void cut(void) { scratch[8] = 0; system(scratch); } /* FLOW */
static void refilled(void) { scratch[0] = 0; greet(); system(scratch); } /* FLOW */
static void restored(void) { char first = *scratch; *scratch = 0; *scratch = first; system(scratch); } /* FLOW */
static void reopened(void) { *scratch = 0; *scratch = '/'; system(scratch); } /* FLOW */
int main(void) {
    scratch = calloc(1, 512);
    for (;;) {
        greet(), padded("sync"), greet(), emptied(), padded_input(), emptied_input();
        greet(), patched(), greet(), cut(), refilled(), greet(), restored(), greet(), reopened();
    }
}
