// The broker's socket, bound and guarded.
#pragma once

#include "shared/node/settings.h"
#include "shared/wire/socket.h"

typedef struct {
    char *endpoint;
    zsock_t *socket;
    zsock_t *refusals; // has an event for each failed handshake
    zactor_t *gate;
    bool bound;
} Listener;

Listener *listener_new(const Settings *settings, Error *error);
void listener_destroy(Listener *listener);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listener, listener_destroy)
