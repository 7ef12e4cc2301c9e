/* Requests that come through libevent, libuv, FastCGI and libcurl. */
#include <curl/curl.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/http.h>
#include <fcgiapp.h>
#include <stdlib.h>
#include <uv.h>

struct job { const char *fixed; char text[64]; };

static void on_request(struct evhttp_request *request, void *job) {
    system(evhttp_request_get_uri(request)); /* FLOW */
    system(((struct job *)job)->fixed); /* CLEAN */
}
static void on_line(struct bufferevent *stream, void *job) {
    struct evbuffer *own = evbuffer_new();
    system(evbuffer_readln(bufferevent_get_input(stream), 0, EVBUFFER_EOL_LF)); /* FLOW */
    evbuffer_add_printf(own, "sleep %d", 1);
    system((char *)evbuffer_pullup(own, -1)); /* CLEAN */
}
static char slab[256];
static void on_alloc(uv_handle_t *handle, size_t size, uv_buf_t *buffer) { *buffer = uv_buf_init(slab, sizeof slab); }
static void on_read(uv_stream_t *stream, ssize_t count, const uv_buf_t *buffer) {
    system(buffer->base); /* FLOW */
    system(slab); /* FLOW */
    free(malloc(buffer->len)); /* CLEAN */
}
int main(void) {
    struct job job = {"sync"};
    uv_tcp_t socket;
    FCGX_Request request;
    char *type;
    evhttp_set_gencb(evhttp_new(0), on_request, &job);
    bufferevent_setcb(bufferevent_socket_new(0, 3, 0), on_line, 0, 0, &job);
    uv_read_start((uv_stream_t *)&socket, on_alloc, on_read);
    FCGX_Accept_r(&request);
    system(FCGX_GetParam("QUERY_STRING", request.envp)); /* FLOW */
    FCGX_GetLine(job.text, sizeof job.text, request.in);
    system(job.text); /* FLOW */
    curl_easy_getinfo(curl_easy_init(), CURLINFO_CONTENT_TYPE, &type);
    system(type); /* FLOW */
}
