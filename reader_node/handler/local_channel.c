// A crew of threads in the reader. This file plays the broker's part: it grants offers as threads come free.
#include "reader_node/handler/channel.h"

#include "shared/base/clock.h"
#include "shared/base/threads.h"
#include "shared/metrics/health.h"
#include "shared/work/crew.h"

#include <poll.h>

typedef struct {
    Channel base;
    Crew *crew;
    Vitals *vitals;
    int bell;
    size_t credit;
    GQueue inbox;   // of Message, for the reader
    GArray *offers; // of Header; the first `granted` of them have a thread
    guint granted;
    int64_t heartbeat_due;
} LocalChannel;

static void post(LocalChannel *channel, const Message *posted) {
    Message *message = g_new(Message, 1);
    *message = message_copy(posted);
    g_queue_push_tail(&channel->inbox, message);
}

static void discard(void *message) {
    message_release(message);
    g_free(message);
}

// A step's units all count the same against the credit.
static void grant_offers(LocalChannel *channel) {
    while (channel->granted < MIN(channel->offers->len, crew_capacity(channel->crew))) {
        const Header *offer = &g_array_index(channel->offers, Header, channel->granted);
        if (channel->granted > 0 && (channel->granted + 1) * offer->bytes > channel->credit) {
            break;
        }
        post(channel, &(Message){.header = header_about(offer, MESSAGE_GRANT)});
        channel->granted++;
    }
}

static guint find_offer(const LocalChannel *channel, const Header *header) {
    guint index = 0;
    while (index < channel->offers->len &&
           g_array_index(channel->offers, Header, index).unit != header->unit) {
        index++;
    }
    return index;
}

static void forget_offer(LocalChannel *channel, const Header *header) {
    guint index = find_offer(channel, header);
    if (index < channel->offers->len) {
        g_array_remove_index(channel->offers, index);
        channel->granted -= index < channel->granted;
    }
}

static void hear_crew(void *context, const Message *message) {
    LocalChannel *channel = context;
    post(channel, message);
    if (message->header.type != MESSAGE_HOLDING) {
        forget_offer(channel, &message->header);
    }
}

static void send_message(Channel *self, const Message *message) {
    LocalChannel *channel = (LocalChannel *)self;
    const Header *header = &message->header;
    if (header->type == MESSAGE_WITHDRAW) {
        forget_offer(channel, header);
    } else if (header->type != MESSAGE_OFFER) {
        crew_receive(channel->crew, message);
    } else if (find_offer(channel, header) == channel->offers->len) {
        g_array_append_vals(channel->offers, header, 1);
    }
}

static LinkEvent wait_for_event(Channel *self, Message *message) {
    LocalChannel *channel = (LocalChannel *)self;
    if (g_queue_is_empty(&channel->inbox)) {
        grant_offers(channel);
    }
    g_autofree Message *posted = g_queue_pop_head(&channel->inbox);
    if (posted) {
        *message = *posted;
        return LINK_MESSAGE;
    }
    int64_t now = clock_ms();
    if (now >= channel->heartbeat_due) {
        channel->heartbeat_due = now + HEARTBEAT_MS;
        return LINK_HEARTBEAT_DUE;
    }
    if (poll(&(struct pollfd){.fd = channel->bell, .events = POLLIN}, 1,
             (int)(channel->heartbeat_due - now)) > 0) {
        bell_silence(channel->bell);
        crew_collect(channel->crew);
    }
    return LINK_BELL;
}

static bool heartbeat(Channel *self, Error *error) {
    Crew *crew = ((LocalChannel *)self)->crew;
    vitals_beat(((LocalChannel *)self)->vitals, true);
    crew_heartbeat(crew);
    return crew_capacity(crew) > 0 ||
           FAIL(error, ERROR_PERMANENT, "every thread of the local handler is stuck");
}

static void destroy(Channel *self) {
    LocalChannel *channel = (LocalChannel *)self;
    vitals_destroy(channel->vitals);
    crew_close(channel->crew);
    crew_destroy(channel->crew);
    g_queue_clear_full(&channel->inbox, discard);
    g_array_unref(channel->offers);
    g_free(channel);
}

Channel *local_channel_open(const Settings *settings, const StepDefinition *step, size_t memory_bytes,
                            int bell) {
    constexpr int64_t MOST_THREADS = 1024;
    unsigned grid = (unsigned)MIN(step->partition.grid, MOST_THREADS);
    unsigned threads = settings->threads ? settings->threads : MAX(grid, available_cpus());
    LocalChannel *channel = g_new(LocalChannel, 1);
    *channel = (LocalChannel){.base = {wait_for_event, send_message, heartbeat, destroy},
                              .vitals = vitals_new(),
                              .bell = bell,
                              .credit = crew_credit(memory_bytes),
                              .offers = g_array_new(false, false, sizeof(Header))};
    channel->crew = crew_new(threads, settings->lease_ms, bell, hear_crew, channel);
    return &channel->base;
}
