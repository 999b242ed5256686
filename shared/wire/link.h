// A reader's or a worker's connection to the broker. It reconnects by itself and says when it is waiting.
// What is sent while the broker is away is lost; heartbeats repeat all that matters.
#pragma once

#include "shared/node/settings.h"
#include "shared/wire/message.h"

typedef struct Link Link;

typedef enum {
    LINK_MESSAGE,
    LINK_HEARTBEAT_DUE,
    LINK_BELL,
} LinkEvent;

// `role` is MESSAGE_READER_ALIVE or MESSAGE_WORKER_ALIVE; `name` is what the broker's log calls this node.
Link *link_new(const Settings *settings, MessageType role, const char *name, Error *error);

// Says goodbye first.
void link_destroy(Link *link);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Link, link_destroy)

const char *link_endpoint(const Link *link);

// `message` is filled for LINK_MESSAGE. A bell that rang is silenced.
LinkEvent link_wait(Link *link, int bell, Message *message);

void link_send(Link *link, const Message *message);

// A worker states its capacity; a reader gives zeros.
void link_send_heartbeat(Link *link, uint64_t threads, uint64_t credit_bytes);

// Whether the broker was heard within the last heartbeats.
bool link_is_up(const Link *link);
