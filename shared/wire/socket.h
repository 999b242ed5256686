// Messages over ZeroMQ sockets. Nothing here blocks, and no frame is copied.
#pragma once

#include "shared/wire/message.h"

#include <czmq.h>

// A node's id is its routing id: eight bytes, most significant first, of a number below 2^63.
typedef uint64_t PeerId;
constexpr PeerId NO_PEER = 0;

typedef enum {
    SEND_QUEUED,
    SEND_FULL, // or, from a DEALER, not connected
    SEND_PEER_GONE,
} SendOutcome;

zsock_t *socket_new(int type, const char *endpoint);

PeerId peer_id_new();
void socket_identify(zsock_t *socket, PeerId self);

// `to` is NO_PEER on a DEALER.
SendOutcome socket_send(zsock_t *socket, PeerId to, const Message *message);

// False if no message waits. `from` is nullptr on a DEALER.
bool socket_receive(zsock_t *socket, PeerId *from, Message *message);

// A socket that tells of the other's `events`; close it with socket_close_watched.
zsock_t *socket_watch(zsock_t *socket, int events);

// The next ZMQ_EVENT_, or 0.
int socket_next_event(zsock_t *watcher);

void socket_close_watched(zsock_t **socket, zsock_t **watcher);
