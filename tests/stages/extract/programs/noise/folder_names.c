/* A name in a folder cannot lead out of it. It may still be a command, or too long, and a link may lead anywhere. */
#include <dirent.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(void)
{
    char path[512], small[16], target[512], pattern[64];
    glob_t found, chosen;
    struct dirent *entry = readdir(opendir("/var/spool/jobs"));
    snprintf(path, sizeof path, "/var/spool/jobs/%s", entry->d_name);
    readlink(path, target, sizeof target - 1);
    unlink(path); /* CLEAN */
    unlink(target); /* FLOW */
    system(path); /* FLOW */
    strcpy(small, entry->d_name); /* FLOW */
    glob("/var/spool/*.job", 0, NULL, &found);
    unlink(found.gl_pathv[0]); /* CLEAN */
    glob(fgets(pattern, sizeof pattern, stdin), 0, NULL, &chosen);
    unlink(chosen.gl_pathv[0]); /* FLOW */
}
