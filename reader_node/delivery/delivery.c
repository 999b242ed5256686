#include "reader_node/delivery/delivery.h"

#include "shared/step/assignment.h"

// Enough offers that a worker never waits for the cursor, and so few that a killed reader has read little
// in vain.
constexpr size_t READ_AHEAD = 3;
// How far the work may run ahead of a chunk that is held up.
constexpr size_t WINDOW = 1024;
// From here on a chunk runs alone, so that one that kills workers takes no others with it.
constexpr int64_t SUSPECT_LOSSES = 2;
// About a second's work, so that under a high rate one range does not take what is enough for many.
constexpr int64_t LARGEST_ALLOWANCE = 100'000;

struct Delivery {
    Plan *plan;
    DeliveryLimits limits;
    DeliveryOutput output;
    GQueue chunks; // those that the checkpoint lacks, in source order
    size_t bytes;
    Ration ration;
    TimeUse time;
    int64_t last_cut_at;
    bool closed;
    bool refused; // a result could not be taken in
};

Delivery *delivery_new(Plan *plan, DeliveryLimits limits, DeliveryOutput output) {
    Delivery *delivery = g_new(Delivery, 1);
    *delivery = (Delivery){.plan = plan, .limits = limits, .output = output};
    return delivery;
}

void delivery_destroy(Delivery *delivery) {
    g_queue_clear_full(&delivery->chunks, (GDestroyNotify)chunk_destroy);
    g_free(delivery);
}

size_t delivery_count(const Delivery *delivery, ChunkState state) {
    size_t count = 0;
    for (const GList *entry = delivery->chunks.head; entry; entry = entry->next) {
        count += ((const Chunk *)entry->data)->state == state;
    }
    return count;
}

int64_t delivery_items_ahead(const Delivery *delivery) {
    int64_t items = 0;
    for (const GList *entry = delivery->chunks.head; entry; entry = entry->next) {
        items += ((const Chunk *)entry->data)->committed_items;
    }
    return items;
}

bool delivery_is_throttled(const Delivery *delivery) {
    return ration_is_spent(&delivery->ration) &&
           delivery_count(delivery, CHUNK_HELD) + delivery_count(delivery, CHUNK_OFFERED) > 0;
}

TimeUse delivery_time_use(const Delivery *delivery) {
    return delivery->time;
}

int64_t delivery_last_cut_at(const Delivery *delivery) {
    return delivery->last_cut_at;
}

bool delivery_has_room(const Delivery *delivery, size_t bytes) {
    return !delivery->closed && delivery->chunks.length < WINDOW &&
           (delivery->bytes == 0 || delivery->bytes + bytes <= delivery->limits.bytes) &&
           delivery_count(delivery, CHUNK_HELD) + delivery_count(delivery, CHUNK_OFFERED) < READ_AHEAD;
}

static void say(const Delivery *delivery, MessageType type, const Chunk *chunk) {
    Header header = {.type = type,
                     .unit = (uint64_t)chunk->ticket,
                     .attempt = chunk->attempt,
                     .bytes = chunk->items ? chunk->bytes : delivery->limits.range_credit,
                     .flags = (chunk->losses >= SUSPECT_LOSSES ? UNIT_ALONE : 0U) |
                              (chunk->items ? 0U : UNIT_NO_QUEUE)};
    delivery->output.send(delivery->output.context, &header, type == MESSAGE_WORK ? chunk : nullptr);
}

// Only the oldest unfinished work fills the grid, so what is out never leaves it.
static void offer_held(Delivery *delivery) {
    int64_t grid = delivery->limits.ordered ? 1 : delivery->limits.grid;
    int64_t filled = 0;
    const Partition *last = nullptr;
    for (GList *entry = delivery->chunks.head; entry && !delivery->closed; entry = entry->next) {
        Chunk *chunk = entry->data;
        if (chunk->state == CHUNK_DONE) {
            continue;
        }
        filled += delivery->limits.ordered || !chunk->items || chunk->partition != last;
        last = chunk->partition;
        if (grid > 0 && filled > grid) {
            break;
        }
        if (chunk->state == CHUNK_HELD && !ration_is_spent(&delivery->ration)) {
            chunk->state = CHUNK_OFFERED;
            say(delivery, MESSAGE_OFFER, chunk);
        }
    }
}

static size_t piece_bytes(const Chunk *chunk) {
    return chunk->piece ? g_bytes_get_size(chunk->piece) : 0;
}

static void record(Delivery *delivery, const Progress *progress, Value shares) {
    g_autoptr(GArray) parts = plan_split(delivery->plan, progress, shares);
    for (guint index = 0; index < parts->len; index++) {
        const Progress *part = &g_array_index(parts, Progress, index);
        const Partition *partition =
            plan_record(delivery->plan, part) ? delivery->plan->partitions->pdata[part->partition] : nullptr;
        if (partition && partition->remaining->len == 0) {
            delivery->output.partition_finished(delivery->output.context, partition);
        }
    }
}

static bool take_in(Delivery *delivery, Chunk *chunk) {
    Report report = chunk->report ? report_decode(chunk->report) : (Report){};
    Progress progress = {.ticket = chunk->ticket,
                         .partition = chunk->partition->number,
                         .done = span_range(&chunk->span),
                         .range_end = span_range(&chunk->cut_from).to,
                         .counts = report.counts};
    progress.counts.redelivered += chunk->redelivered;
    if (chunk->report &&
        !delivery->output.take_in(delivery->output.context, chunk, &report, &progress.file_bytes)) {
        delivery->refused = delivery->closed = true;
        return false;
    }
    delivery->bytes -= piece_bytes(chunk);
    if (chunk->state == CHUNK_PARKED) {
        bson_destroy(chunk->resume);
        chunk->resume = report_resume(&report);
        g_clear_pointer(&chunk->report, g_bytes_unref);
        g_clear_pointer(&chunk->piece, g_bytes_unref);
        chunk->state = CHUNK_HELD;
        return false;
    }
    record(delivery, &progress, report.shares);
    return true;
}

// A partition's chunks are neighbours in the queue. An empty range waits until those before it have been
// sent, so that partitions start in order.
static void move_checkpoints(Delivery *delivery) {
    const Partition *blocked = nullptr;
    bool all_sent = true;
    for (GList *entry = delivery->chunks.head, *next = nullptr; entry && !delivery->refused; entry = next) {
        next = entry->next;
        Chunk *chunk = entry->data;
        all_sent = all_sent && (chunk->state == CHUNK_DONE || chunk->attempt > 0);
        bool is_due = (chunk->state == CHUNK_DONE || chunk->state == CHUNK_PARKED) &&
                      chunk->partition != blocked && (chunk->ticket || all_sent);
        if (is_due && take_in(delivery, chunk)) {
            g_queue_delete_link(&delivery->chunks, entry);
            chunk_destroy(chunk);
        } else if (delivery->limits.returns_pieces) {
            break;
        } else {
            blocked = chunk->partition;
        }
    }
}

void delivery_add(Delivery *delivery, Chunk *chunk) {
    chunk->state = chunk->ticket ? CHUNK_HELD : CHUNK_DONE;
    delivery->bytes += chunk->bytes;
    delivery->last_cut_at = chunk->cut_at;
    g_queue_push_tail(&delivery->chunks, chunk);
    move_checkpoints(delivery);
    offer_held(delivery);
}

static Chunk *find_unfinished(const Delivery *delivery, uint64_t ticket) {
    for (const GList *entry = delivery->chunks.head; entry; entry = entry->next) {
        Chunk *chunk = entry->data;
        if ((uint64_t)chunk->ticket == ticket && chunk->state != CHUNK_DONE) {
            return chunk;
        }
    }
    return nullptr;
}

static void start_attempt(Delivery *delivery, Chunk *chunk) {
    chunk->state = CHUNK_SENT;
    chunk->attempt++;
    chunk->allowance = delivery->ration.pace.rate > 0
                           ? ration_take(&delivery->ration, MIN(chunk_items_left(chunk), LARGEST_ALLOWANCE))
                           : 0;
    chunk->committed_before = chunk->committed_items;
    chunk->time = (TimeUse){};
    say(delivery, MESSAGE_WORK, chunk);
    chunk->was_lost = chunk->handed_back = chunk->recalled = false;
}

static void take_grant(Delivery *delivery, Chunk *chunk, const Header *grant) {
    // Other offers were granted first, or a hold has begun.
    if (chunk && chunk->state != CHUNK_PARKED && ration_is_spent(&delivery->ration)) {
        chunk->was_lost = chunk->was_lost || chunk->state == CHUNK_SENT;
        chunk->state = CHUNK_HELD;
    }
    if (!chunk || chunk->state == CHUNK_HELD || chunk->state == CHUNK_PARKED || delivery->closed) {
        Header withdrawal = header_about(grant, MESSAGE_WITHDRAW);
        delivery->output.send(delivery->output.context, &withdrawal, nullptr);
        return;
    }
    // A grant for a chunk that is out comes from a broker that has forgotten it.
    if (chunk->was_lost || chunk->state == CHUNK_SENT) {
        chunk->redelivered++;
        delivery->output.redelivered(delivery->output.context, chunk);
    }
    start_attempt(delivery, chunk);
    move_checkpoints(delivery);
}

static void finish(Delivery *delivery, Chunk *chunk, const Message *result, const Report *report) {
    double used = (double)report->counts.read - (double)chunk->committed_before;
    ration_refund(&delivery->ration, chunk->state == CHUNK_SENT ? (double)chunk->allowance - used : 0);
    chunk->state = value_missing(report->reached) ? CHUNK_DONE : CHUNK_PARKED;
    chunk->report = g_bytes_ref(result->body);
    chunk->piece = result->items ? g_bytes_ref(result->items) : nullptr;
    chunk->committed_items = report->counts.read;
    chunk->losses = 0;
    delivery->bytes += piece_bytes(chunk);
    if (chunk->state == CHUNK_DONE) {
        delivery->bytes -= chunk->bytes;
        g_clear_pointer(&chunk->items, g_bytes_unref);
    }
    move_checkpoints(delivery);
}

bool delivery_receive(Delivery *delivery, const Message *message, Error *error) {
    const Header *header = &message->header;
    Chunk *chunk = find_unfinished(delivery, header->unit);
    bool current = chunk && chunk->state == CHUNK_SENT && chunk->attempt == header->attempt;
    if (chunk && header->type != MESSAGE_GRANT) {
        chunk_note_progress(chunk, header, current, &delivery->time);
    }
    if (header->type == MESSAGE_GRANT) {
        take_grant(delivery, chunk, header);
    } else if (header->type == MESSAGE_RESULT && chunk) {
        // A success is the receipt's word, whoever brings it. A failure counts only from the latest attempt,
        // and so does a piece, which no receipt ties to its place.
        Report report = report_decode(message->body);
        if (!report.error && (current || !delivery->limits.returns_pieces)) {
            finish(delivery, chunk, message, &report);
        } else if (current) {
            plan_record(delivery->plan,
                        &(Progress){.partition = chunk->partition->number, .counts = report.counts});
            return FAIL(error, ERROR_PERMANENT, "%s", report.error);
        }
    } else if ((header->type == MESSAGE_LOST || header->type == MESSAGE_RETURNED) && current &&
               !chunk_take_back(chunk, header->type == MESSAGE_LOST, error)) {
        return false;
    }
    offer_held(delivery);
    return true;
}

void delivery_pace(Delivery *delivery, Pace pace, int64_t now) {
    bool is_new = ration_fill(&delivery->ration, pace, now);
    for (GList *entry = delivery->chunks.head; entry && is_new; entry = entry->next) {
        ((Chunk *)entry->data)->recalled = true;
    }
    offer_held(delivery);
}

void delivery_heartbeat(Delivery *delivery) {
    for (const GList *entry = delivery->chunks.head; entry && !delivery->closed; entry = entry->next) {
        const Chunk *chunk = entry->data;
        if (chunk->state == CHUNK_OFFERED || chunk->state == CHUNK_SENT) {
            say(delivery, MESSAGE_OFFER, chunk);
        }
        if (chunk->state == CHUNK_SENT && chunk->recalled) {
            say(delivery, MESSAGE_RECALL, chunk);
        }
    }
}

void delivery_close(Delivery *delivery) {
    delivery->closed = true;
    for (const GList *entry = delivery->chunks.head; entry; entry = entry->next) {
        const Chunk *chunk = entry->data;
        if (chunk->state == CHUNK_SENT && !chunk->items) {
            say(delivery, MESSAGE_RECALL, chunk);
        }
    }
}
