#include "reader_node/handler/channel.h"

#include "shared/metrics/health.h"
#include "shared/metrics/registry.h"

constexpr int64_t NOTICED_WAIT_MS = 1000;
constexpr int64_t REMINDER_MS = 30'000;

typedef struct {
    Channel base;
    Link *link;
    Vitals *vitals;
    const LogScope *scope;
    int bell;
    uint64_t worker_threads;
    int64_t without_workers_ms;
} BrokerChannel;

static LinkEvent wait_for_event(Channel *self, Message *message) {
    BrokerChannel *channel = (BrokerChannel *)self;
    LinkEvent event = link_wait(channel->link, channel->bell, message);
    if (message->header.type == MESSAGE_BROKER_ALIVE) {
        channel->worker_threads = message->header.threads;
    }
    return event;
}

static void send_message(Channel *self, const Message *message) {
    link_send(((BrokerChannel *)self)->link, message);
}

static bool heartbeat(Channel *self, [[maybe_unused]] Error *error) {
    BrokerChannel *channel = (BrokerChannel *)self;
    link_send_heartbeat(channel->link, 0, 0);
    vitals_beat(channel->vitals, link_is_up(channel->link));
    metric_set(METRIC_READER_THREADS, LABELS(),
               link_is_up(channel->link) ? (double)channel->worker_threads : 0);
    bool waiting = link_is_up(channel->link) && channel->worker_threads == 0;
    channel->without_workers_ms = waiting ? channel->without_workers_ms + HEARTBEAT_MS : 0;
    if (channel->without_workers_ms % REMINDER_MS == NOTICED_WAIT_MS) {
        LOG_WARNING_EVENT("worker.waiting", channel->scope, nullptr,
                          "waiting for a worker; start chunkline-worker with CHUNKLINE_BROKER=%s",
                          link_endpoint(channel->link));
    }
    return true;
}

static void destroy(Channel *self) {
    vitals_destroy(((BrokerChannel *)self)->vitals);
    link_destroy(((BrokerChannel *)self)->link);
    g_free(self);
}

Channel *broker_channel_open(const Settings *settings, const LogScope *scope, int bell, Error *error) {
    Link *link = link_new(settings, MESSAGE_READER_ALIVE, scope->job, error);
    if (!link) {
        return nullptr;
    }
    BrokerChannel *channel = g_new(BrokerChannel, 1);
    *channel = (BrokerChannel){.base = {wait_for_event, send_message, heartbeat, destroy},
                               .link = link,
                               .vitals = vitals_new(),
                               .scope = scope,
                               .bell = bell};
    return &channel->base;
}
