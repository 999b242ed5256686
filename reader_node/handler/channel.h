// Who does a step's units. The reader speaks the same protocol to the broker and to threads of its own.
#pragma once

#include "shared/step/definition.h"
#include "shared/wire/link.h"

typedef struct Channel Channel;
struct Channel {
    // As link_wait, on the bell that it was opened with.
    LinkEvent (*wait)(Channel *self, Message *message);
    void (*send)(Channel *self, const Message *message);
    // When one is due. False if no unit can be done any more.
    bool (*heartbeat)(Channel *self, Error *error);
    void (*destroy)(Channel *self);
};

// The arguments outlive the channel.
Channel *broker_channel_open(const Settings *settings, const LogScope *scope, int bell, Error *error);
Channel *local_channel_open(const Settings *settings, const StepDefinition *step, size_t memory_bytes,
                            int bell);

static inline void channel_destroy(Channel *channel) {
    channel->destroy(channel);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Channel, channel_destroy)
