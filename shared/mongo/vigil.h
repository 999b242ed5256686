// Keeps a server that has gone silent from holding up the work. The driver's monitors notice a new primary or
// a dead host, but leave the commands that wait for the old one to TCP, which takes minutes.
#pragma once

#include <mongoc/mongoc.h>

// Unless the URI sets it: the driver may take a whole heartbeat to trust a server again after an error.
void vigil_set_heartbeat(mongoc_uri_t *uri, int64_t lease_ms);

// Before the pool's first use. From then on, this process's connections to a server are broken off when
// another takes its place as the primary, or when it leaves a heartbeat unanswered for `connectTimeoutMS`.
void vigil_keep(mongoc_client_pool_t *pool, const mongoc_uri_t *uri);
