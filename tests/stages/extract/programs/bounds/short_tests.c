/* Tests against the whole length of a buffer that forget an offset, a unit, or that an index counts from 0. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

struct vector { int *items; size_t count; };
struct text { char *bytes; size_t used, room; };
struct reader { char *bytes; size_t at, left; };

static void put(struct vector *into, uint32_t index) {
    if (index > into->count) return;
    into->items[index] = 1; /* FLOW */
    if (index < into->count) into->items[index] = 2; /* CLEAN */
}

static void append(struct text *to, const char *more, size_t length) {
    if (length > to->room) return;
    memcpy(to->bytes + to->used, more, length); /* FLOW */
    if (length > to->room - to->used) return;
    memcpy(to->bytes + to->used, more, length); /* CLEAN */
    to->used += length;
}

static void take(struct reader *from, size_t length) {
    if (length > from->left) return;
    fwrite(from->bytes + from->at, 1, length, stdout); /* CLEAN */
    from->at += length;
    from->left -= length;
}

void echo(void) {
    unsigned char packet[256];
    ssize_t got = recv(0, packet, sizeof packet, 0);
    if (got < 2) return;
    size_t length = packet[0] << 8 | packet[1];
    if (length > got) return;
    send(1, packet, length, 0); /* CLEAN */
    send(1, packet + 2, length, 0); /* FLOW */
    if (length + 2 <= got) send(1, packet + 2, length, 0); /* CLEAN */
}

void in_image(size_t size) {
    uint8_t *image = mmap(0, size, PROT_READ, MAP_PRIVATE, 0, 0);
    uint32_t at = *(uint32_t *)image, length = *(uint32_t *)(image + 4);
    if (at > size || length > size) return;
    fwrite(image + at, 1, length, stdout); /* FLOW */
    if (length <= size - at) fwrite(image + at, 1, length, stdout); /* CLEAN */
}

void made_to_measure(void) {
    char line[300];
    uint32_t count;
    if (!fgets(line, sizeof line, stdin) || fread(&count, 4, 1, stdin) != 1 || count > 1000) return;
    char *tight = malloc(strlen(line)), *roomy = malloc(strlen(line) + 1), *both = malloc(2 * strlen(line) + 2);
    strcpy(tight, line); /* FLOW */
    strcpy(roomy, line); /* CLEAN */
    sprintf(both, "%s/%s", line, line); /* CLEAN */
    int *bytes = malloc(count), *numbers = malloc(count * sizeof *numbers);
    for (uint32_t at = 0; at < count; at++) bytes[at] = 0; /* FLOW */
    for (uint32_t at = 0; at < count; at++) numbers[at] = 0; /* CLEAN */
}

int main(void) {
    static char more[65536];
    uint16_t number;
    struct vector vector = {calloc(64, sizeof(int)), 64};
    struct text text = {malloc(99), 0, 99};
    struct reader reader = {malloc(99), 0, 99};
    while (recv(0, &number, 2, 0) == 2 && recv(0, more, number, MSG_WAITALL) == number) {
        put(&vector, number);
        append(&text, more, number);
        take(&reader, number);
    }
}
