// A small HTTP server on a thread of its own, which answers GET and HEAD with text.
#pragma once

#include "shared/base/error.h"

#include <glib.h>

constexpr unsigned HTTP_MOST_CONNECTIONS = 64;
constexpr unsigned HTTP_MOST_PER_CLIENT = 16;
constexpr int64_t HTTP_CONNECTION_MS = 5000;

typedef struct {
    unsigned status;
    const char *content_type;
    char *text; // the server frees it
} HttpAnswer;

typedef HttpAnswer (*HttpHandler)(void *context, const char *path);

typedef struct HttpServer HttpServer;

// `address` is HOST:PORT, where HOST may be an IPv6 address in brackets, or `*` or empty for all of IPv4.
HttpServer *http_server_new(const char *address, HttpHandler handler, void *context, Error *error);
void http_server_destroy(HttpServer *server);
