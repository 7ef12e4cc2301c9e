/* Lengths on their way through fields and results, checked or not. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

struct connection { uint32_t unchecked, checked, too_small, ignored; char *body; size_t room; };
struct slice { char *start; size_t length; };

static uint32_t number(void) { uint32_t it; recv(0, &it, 4, 0); return it; }

static int read_head(struct connection *it) {
    it->unchecked = number();
    it->checked = number();
    if (it->checked > it->room) return -1;
    it->too_small = number();
    if (it->too_small < 8) return -1;
    return 0;
}

static int read_more(struct connection *it) {
    it->ignored = number();
    if (it->ignored > it->room) return -1;
    return 0;
}

static void read_body(struct connection *it) {
    recv(0, it->body, it->unchecked, 0); /* FLOW */
    recv(0, it->body, it->checked, 0); /* CLEAN */
    recv(0, it->body, it->too_small, 0); /* FLOW */
    recv(0, it->body, it->ignored, 0); /* FLOW */
}

static struct slice field(char *packet) { return (struct slice){packet + 1, (uint8_t)packet[0]}; }
static int *element(int **table, int index) { return &(*table)[index]; } /* FLOW */

static int word_at(uint8_t *image, size_t size) {
    uint8_t *word = image + *(uint32_t *)image, *other = image + *(uint32_t *)(image + 4), *end = image + size;
    if (word + 4 > end || end - other < 4) return 0;
    return word[3]; /* CLEAN */
}

static void *limited(size_t size) { if (size > 1 << 28) exit(1); return malloc(size); }

int main(void) {
    struct connection it = {0, 0, 0, 0, malloc(512), 512};
    char packet[300], name[64];
    if (read_head(&it) < 0) return 1;
    read_more(&it);
    read_body(&it);
    recv(0, packet, sizeof packet, 0);
    struct slice first = field(packet);
    memcpy(name, first.start, first.length); /* FLOW */
    int *table = calloc(64, sizeof *table);
    *element(&table, number()) = 1;
    uint8_t *image = malloc(4096);
    fread(image, 1, 4096, stdin);
    word_at(image, 4096);
    uint32_t width = number(), height = number(), count = number(), other = number();
    if ((height && width > UINT32_MAX / height) || count == UINT32_MAX || other == UINT32_MAX) return 1;
    limited(width * height); /* CLEAN */
    limited(count + 1); /* CLEAN */
    limited(other + 2); /* FLOW */
}
