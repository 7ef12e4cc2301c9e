/* What libraries read, and what they hand to callbacks. */
typedef struct { unsigned char *next_in; unsigned avail_in; unsigned long total_in; char *next_out; } z_stream;
int gnutls_record_recv(void *, void *, size_t), mbedtls_ssl_read(void *, void *, size_t), inflate(z_stream *, int);
int pcap_loop(void *, int, void (*)(char *, const void *, const char *), char *), pcap_next_ex(void *, void *, char **);
int curl_easy_setopt(void *, int, ...), curl_easy_perform(void *), gzread(void *, void *, unsigned);
int uncompress(char *, size_t *, const char *, size_t);
void *curl_easy_init(void), *mmap(void *, size_t, int, int, int, long);
void tls(void *session) {
  char a[9], b[9];
  gnutls_record_recv(session, a, 8); mbedtls_ssl_read(session, b, 8);
  system(a); /* FLOW */
  system(b); /* FLOW */
}
static void on_packet(char *user, const void *header, const char *bytes) {
  system(user); /* CLEAN */
  system(bytes + 14); /* FLOW */
}
void capture(void *handle) {
  char *bytes, *header;
  pcap_loop(handle, -1, on_packet, "true");
  pcap_next_ex(handle, &header, &bytes);
  system(bytes); /* FLOW */
}
struct reply { char *text; };
static size_t on_body(char *part, size_t size, size_t count, struct reply *reply) {
  strncat(reply->text, part, size * count);
  return count;
}
static size_t on_upload(char *room, size_t size, size_t count, void *user) {
  return system(room); /* CLEAN */
}
void download(void) {
  struct reply reply = {calloc(1, getpid())};
  char url[] = "https://example.org";
  void *curl = curl_easy_init();
  curl_easy_setopt(curl, 10002, url);
  curl_easy_setopt(curl, 20011, on_body);
  curl_easy_setopt(curl, 20012, on_upload);
  curl_easy_setopt(curl, 10001, &reply);
  curl_easy_perform(curl);
  system(reply.text); /* FLOW */
  system(url); /* CLEAN */
}
void compressed(void *file) {
  char packed[9], once[9], streamed[9];
  size_t size = 9;
  z_stream stream;
  gzread(file, packed, 9);
  uncompress(once, &size, packed, 9);
  system(once); /* FLOW */
  stream.next_in = packed, stream.next_out = streamed;
  inflate(&stream, 0);
  system(streamed); /* FLOW */
}
int mysql_real_escape_string(void *, char *, const char *, size_t), mysql_query(void *, const char *);
void escaped(void *database, char *query) {
  mysql_real_escape_string(database, query + strlen(query), getenv("A"), 9);
  mysql_query(database, query); /* CLEAN */
}
void mapped(int file) {
  system(mmap(0, 9, 1, 2, file, 0)); /* FLOW */
  system(mmap(0, 9, 3, 34, -1, 0)); /* CLEAN */
}
