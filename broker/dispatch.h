// Which worker gets which unit, as a pure state machine: headers and the time go in, headers come out.
//
// A reader offers a unit and keeps it. Only when a worker has room does the broker ask for it, and then it
// passes it straight on, so no chunk waits here. All state is rebuilt from heartbeats, which is why a broker
// may be killed and why a lost message costs only time.
#pragma once

#include "broker/pool.h"

typedef struct Dispatch Dispatch;

typedef enum {
    PEER_JOINED,
    PEER_LEFT,
    PEER_LOST,
} PeerChange;

// The callbacks must not call back into the Dispatch.
typedef struct {
    // A WORK or a RESULT goes with the frames of the message that is being received.
    void (*send)(void *context, PeerId to, const Header *header);
    void (*peer_changed)(void *context, PeerChange change, bool is_worker, const char *name);
    void *context;
} DispatchOutput;

Dispatch *dispatch_new(DispatchOutput output, int64_t lease_ms);
void dispatch_destroy(Dispatch *dispatch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dispatch, dispatch_destroy)

void dispatch_receive(Dispatch *dispatch, PeerId from, const Header *header, int64_t now);
void dispatch_disconnected(Dispatch *dispatch, PeerId id, int64_t now);

// After a WORKER_ALIVE, with its body.
void dispatch_introduce(Dispatch *dispatch, PeerId id, GBytes *body);

const Pool *dispatch_workers(const Dispatch *dispatch);
const GPtrArray *dispatch_readers(const Dispatch *dispatch); // of Peer

// Once a heartbeat.
void dispatch_tick(Dispatch *dispatch, int64_t now);
