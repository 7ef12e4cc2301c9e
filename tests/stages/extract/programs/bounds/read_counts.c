/* The count that a read returns, as an index and as a length. */
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

void terminated(void) {
    char text[128];
    ssize_t count = recv(0, text, sizeof text, 0);
    if (count < 0) return;
    text[count] = 0; /* FLOW */
    int spared = read(0, text, sizeof text - 1);
    if (spared == -1 || spared == 0) return;
    text[spared] = 0; /* CLEAN */
    text[spared - 1] = 0; /* CLEAN */
    size_t items = fread(text, 1, sizeof text - 1, stdin);
    text[items] = 0; /* CLEAN */
    text[items - 1] = 0; /* FLOW */
}

void less_a_header(void) {
    char packet[64], body[64];
    ssize_t count = recv(0, packet, sizeof packet, 0);
    if (count <= 0) return;
    memcpy(body, packet, count); /* CLEAN */
    memcpy(body, packet + 4, count - 4); /* FLOW */
    if (count < 4) return;
    memcpy(body, packet + 4, count - 4); /* CLEAN */
}

void piece_by_piece(void) {
    char all[512];
    ssize_t count;
    for (size_t used = 0; (count = recv(0, all + used, sizeof all, 0)) > 0; used += count) {} /* FLOW */
    for (size_t used = 0; (count = recv(0, all + used, sizeof all - used, 0)) > 0; used += count) {} /* CLEAN */
    for (size_t used = 0; used + 64 <= sizeof all && (count = recv(0, all + used, 64, 0)) > 0; used += count) {} /* CLEAN */
}

void of_any_length(void) {
    char *line = NULL, kept[64];
    size_t room = 0;
    ssize_t count = getline(&line, &room, stdin);
    if (count <= 0) return;
    line[count - 1] = 0; /* CLEAN */
    memcpy(kept, line, count); /* FLOW */
    if (count <= 64) memcpy(kept, line, count); /* CLEAN */
}
