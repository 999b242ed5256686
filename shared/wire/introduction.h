// Who a worker is. It is the body of its heartbeats, so that a broker which has just started learns it too.
#pragma once

#include "shared/value/value.h"

typedef struct {
    char host[65];
    char version[32];
    int64_t pid;
    int64_t started_at; // by its own clock
} Introduction;

// As the fields of a document.
bson_t *introduction_to_bson(const Introduction *introduction);

// That of this process, which has just started.
GBytes *introduction_encode_own();

// Whatever the bytes are. What they lack is left empty.
Introduction introduction_decode(GBytes *body);
