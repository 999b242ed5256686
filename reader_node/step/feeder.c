#include "reader_node/step/feeder.h"

#include "shared/source/scan.h"
#include "shared/value/buffer.h"

// Larger chunks are no faster, and larger transactions are slower.
constexpr size_t TRANSACTION_CHUNK_BYTES = 1 << 20;
constexpr size_t BY_KEY_CHUNK_BYTES = 2 << 20;
constexpr size_t LARGEST_CHUNK_BYTES = 4 << 20;

struct Feeder {
    const StepRun *run;
    TicketBook *tickets;
    GPtrArray *ranges; // as chunks with no items; a copy, because the plan changes under us
    int bell;
    pthread_t thread;

    Monitor monitor;
    Chunk *ready;
    bool stopping;
    bool failed;
    Error error;
};

// False if the feeder is to stop.
static bool put(Feeder *feeder, Chunk *chunk) {
    LOCKED(&feeder->monitor);
    feeder->ready = chunk;
    bell_ring(feeder->bell);
    while (feeder->ready && !feeder->stopping) {
        monitor_wait(&feeder->monitor);
    }
    return !feeder->stopping;
}

// `*item` is the chunk's first item, and afterwards the next chunk's.
static GBytes *fill(const StepRun *run, Scan *scan, Value *item, Error *error) {
    const StepDefinition *step = run->step;
    size_t adaptive_bytes = run->survey->path == PATH_BY_KEY ? BY_KEY_CHUNK_BYTES : TRANSACTION_CHUNK_BYTES;
    size_t most_bytes = step->chunk_size ? LARGEST_CHUNK_BYTES : adaptive_bytes;
    size_t expected_bytes = step->chunk_size ? (size_t)step->chunk_size * item->size : most_bytes;
    g_auto(Buffer) items = {};
    buffer_grow(&items, MIN(expected_bytes, most_bytes));
    int64_t count = 0;
    do {
        buffer_append(&items, item->data, item->size);
        if (!scan_next(scan, item, error)) {
            return nullptr;
        }
    } while (!value_missing(*item) && ++count != step->chunk_size && items.size + item->size <= most_bytes);
    return g_bytes_new_take(g_realloc(g_steal_pointer(&items.data), items.size), items.size);
}

// False at a stop too, when nobody asks for the error any more.
static bool feed_range(Feeder *feeder, const Chunk *whole, Error *error) {
    const StepRun *run = feeder->run;
    Range range = span_range(&whole->span);
    g_autoptr(Scan) scan = scan_new(run->step, step_run_field(run, "source_uuid"), range, error);
    Value item;
    if (!scan || !scan_next(scan, &item, error)) {
        return false;
    }
    if (value_missing(item)) {
        return put(feeder, chunk_new(whole->partition, range, range));
    }
    g_autoptr(bson_t) from = value_to_bson(range.from);
    while (!value_missing(item)) {
        g_autoptr(GBytes) items = fill(run, scan, &item, error);
        int64_t ticket = items ? tickets_next(feeder->tickets, error) : 0;
        if (!ticket) {
            return false;
        }
        bson_t *to = value_missing(item) ? value_to_bson(range.to) : scan_position_of(item);
        Chunk *chunk = chunk_new(whole->partition, (Range){value_of_bson(from), value_of_bson(to)}, range);
        chunk->ticket = ticket;
        chunk->bytes = g_bytes_get_size(items);
        chunk->items = g_steal_pointer(&items);
        bson_destroy(from);
        from = to;
        if (!put(feeder, chunk)) {
            return false;
        }
    }
    return true;
}

static void *feed(void *argument) {
    Feeder *feeder = argument;
    for (guint index = 0; index < feeder->ranges->len; index++) {
        if (!feed_range(feeder, feeder->ranges->pdata[index], &feeder->error)) {
            monitor_raise(&feeder->monitor, &feeder->failed);
            bell_ring(feeder->bell);
            break;
        }
    }
    return nullptr;
}

Feeder *feeder_new(const StepRun *run, const Plan *plan, TicketBook *tickets, int bell) {
    Feeder *feeder = g_new(Feeder, 1);
    *feeder = (Feeder){.run = run,
                       .tickets = tickets,
                       .ranges = g_ptr_array_new_with_free_func((GDestroyNotify)chunk_destroy),
                       .bell = bell,
                       .monitor = MONITOR_INIT};
    for (guint number = 0; number < plan->partitions->len; number++) {
        const Partition *partition = plan->partitions->pdata[number];
        for (guint index = 0; index < partition->remaining->len; index++) {
            Range range = span_range(&g_array_index(partition->remaining, Span, index));
            g_ptr_array_add(feeder->ranges, chunk_new(partition, range, range));
        }
    }
    feeder->thread = thread_start(feed, feeder);
    return feeder;
}

void feeder_destroy(Feeder *feeder) {
    monitor_raise(&feeder->monitor, &feeder->stopping);
    pthread_join(feeder->thread, nullptr);
    g_clear_pointer(&feeder->ready, chunk_destroy);
    g_ptr_array_unref(feeder->ranges);
    g_free(feeder);
}

bool feeder_hand_over(Feeder *feeder, Delivery *delivery, Error *error) {
    LOCKED(&feeder->monitor);
    if (feeder->failed) {
        *error = feeder->error;
        return false;
    }
    if (feeder->ready && delivery_has_room(delivery, feeder->ready->bytes)) {
        delivery_add(delivery, g_steal_pointer(&feeder->ready));
        monitor_notify(&feeder->monitor);
    }
    return true;
}
