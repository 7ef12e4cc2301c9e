/* A helper writes only where it is told to, though a function that it calls names another caller's buffer. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static char lock[64];
static void die(void) { remove(lock); exit(1); } /* CLEAN */
static char *own_lock(void) { return lock; }
static void format(char *to, char *from, ...) { if (!from) die(); strcpy(to, from); }
static void append(char *from, ...) { strcat(own_lock(), from); }
int main(void) {
    char message[64];
    format(lock, "/run/lock");
    format(message, getenv("IN"));
    system(lock); /* CLEAN */
    append(message);
    system(lock); /* FLOW */
}
