/* A scanset admits only its characters, however many. */
#include <stdio.h>
#include <stdlib.h>
int main(void) {
    char line[200], address[18], word[40], rest[40], quoted[40], odd[40], endless[8], direct[40];
    fgets(line, sizeof line, stdin);
    sscanf(line, "%*s %17[A-Fa-f0-9:] %39s %39[^\n] %39[^%] %39[ -~]", address, word, rest, quoted, odd);
    system(address); /* CLEAN */
    fopen(address, "r"); /* CLEAN */
    system(word); /* FLOW */
    system(rest); /* FLOW */
    printf(quoted); /* CLEAN */
    system(quoted); /* FLOW */
    system(odd); /* FLOW */
    sscanf(line, "%[a-z]", endless); /* FLOW */
    scanf("%[a-z]", endless); /* FLOW */
    scanf("%39[a-z./]", direct);
    system(direct); /* CLEAN */
    fopen(direct, "r"); /* FLOW */
    sscanf(line, "%39[a-z]", word); /* it may match nothing */
    system(word); /* FLOW */
}
