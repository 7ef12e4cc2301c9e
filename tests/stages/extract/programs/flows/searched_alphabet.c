/* Decoders that find a character's value by its place in an alphabet, and digests that read too far. */
#include <openssl/sha.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
static const char digits[] = "0123456789abcdef";
static int place_in(const char *alphabet, char it) { return strchr(alphabet, it) - alphabet; }
int main(void) {
    unsigned char text[64] = "", digest[32];
    char first[32] = "", second[32] = "";
    recv(3, text, 63, 0);
    for (int at = 0; at < 31; at++) {
        first[at] = (strchr(digits, text[2 * at]) - digits) << 4;
        second[at] = place_in(digits, text[2 * at]) << 4;
    }
    system(first); /* FLOW */
    system(second); /* FLOW */
    SHA256(text + 1, text[0], digest); /* FLOW */
    return !memchr(text + 1, 0, text[0]); /* FLOW */
}
