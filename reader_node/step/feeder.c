#include "reader_node/step/feeder.h"

#include "reader_node/input/input.h"
#include "reader_node/step/bundle.h"
#include "shared/source/position.h"
#include "shared/source/scan.h"

struct Feeder {
    const Shift *shift;
    GPtrArray *ranges; // as chunks with no items; a copy, because the plan changes under us
    Input *input;      // the file that was read last, or nullptr
    const Partition *input_partition;
    int bell;
    pthread_t thread;
    int64_t all_file_bytes;
    _Atomic int64_t estimate;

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

// A chunk that is folded costs a commit of its own, and leaves little to write.
static size_t chunk_bytes(const Shift *shift, Value first) {
    return shift->run->step->chunk_size || shift->plan->duty == DUTY_FOLD
               ? LARGEST_COMMIT_BYTES
               : assignment_commit_bytes(&shift->assignment, first);
}

static bool put_with_ticket(Feeder *feeder, const Chunk *whole, Range range, GBytes *items, Error *error) {
    int64_t ticket = tickets_next(feeder->shift->tickets, error);
    if (!ticket) {
        return false;
    }
    Chunk *chunk = chunk_new(whole->partition, range, span_range(&whole->span));
    chunk->ticket = ticket;
    chunk->followers = whole->followers;
    chunk->items = items ? g_bytes_ref(items) : nullptr;
    chunk->bytes = items ? g_bytes_get_size(items) : 0;
    chunk->is_slab = items && step_reads_files(feeder->shift->run->step);
    chunk->step = whole->step ? g_bytes_ref(whole->step) : nullptr;
    return put(feeder, chunk);
}

static bool stream_range(Feeder *feeder, const StepDefinition *step, const Chunk *whole, Error *error) {
    Range range = span_range(&whole->span);
    g_autoptr(Source) scan = scan_open_step(step, &feeder->shift->assignment, range, error);
    Value item;
    if (!scan || !scan->next(scan, &item, error)) {
        return false;
    }
    if (value_missing(item)) {
        return put(feeder, chunk_new(whole->partition, range, range));
    }
    g_autoptr(bson_t) from = value_to_bson(range.from);
    while (!value_missing(item)) {
        g_autoptr(GBytes) items =
            source_take(scan, &item, chunk_bytes(feeder->shift, item), step->chunk_size, error);
        if (!items) {
            return false;
        }
        g_autoptr(bson_t) start = from;
        from = value_missing(item) ? value_to_bson(range.to) : position_of(scan_order_field(step), item);
        if (!put_with_ticket(feeder, whole, (Range){value_of_bson(start), value_of_bson(from)}, items,
                             error)) {
            return false;
        }
    }
    return true;
}

static int64_t file_size(const Partition *partition) {
    return value_integer(value_field(value_of_bson(partition->context), "size"));
}

// A resumed file may have many ranges, and to open a gzipped one means to unpack all that lies before.
static bool reach_range(Feeder *feeder, const StepDefinition *step, const Chunk *whole, Error *error) {
    Range range = span_range(&whole->span);
    if (feeder->input_partition == whole->partition) {
        return input_move_to(feeder->input, range, error);
    }
    g_clear_pointer(&feeder->input, input_destroy);
    feeder->input_partition = whole->partition;
    feeder->input = input_open(&step->input, job_folder(feeder->shift->run->survey->job),
                               value_of_bson(whole->partition->context), range, error);
    return feeder->input != nullptr;
}

static bool stream_file(Feeder *feeder, const StepDefinition *step, const Chunk *whole, Error *error) {
    Range range = span_range(&whole->span);
    if (!reach_range(feeder, step, whole, error)) {
        return false;
    }
    Input *input = feeder->input;
    g_autoptr(bson_t) from = value_to_bson(range.from);
    do {
        g_autoptr(bson_t) start = g_steal_pointer(&from);
        g_autoptr(GBytes) slab =
            input_take(input, chunk_bytes(feeder->shift, (Value){}), step->chunk_size, &from, error);
        if (!slab) {
            return false;
        }
        double bytes_read = input_progress(input) * (double)file_size(whole->partition);
        double records = (double)value_integer(value_field(value_of_bson(from), "record"));
        if (records > 0 && bytes_read > 0) {
            feeder->estimate = (int64_t)(records / bytes_read * (double)feeder->all_file_bytes);
        }
        Range cut = {value_of_bson(start), value_of_bson(from)};
        if (g_bytes_get_size(slab) == 0 ? !put(feeder, chunk_new(whole->partition, cut, range))
                                        : !put_with_ticket(feeder, whole, cut, slab, error)) {
            return false;
        }
    } while (!value_identical(value_of_bson(from), range.to));
    return true;
}

// False at a stop too, when nobody asks for the error any more.
static bool feed_range(Feeder *feeder, Chunk *whole, Error *error) {
    const Shift *shift = feeder->shift;
    const Survey *survey = shift->run->survey;
    g_autoptr(StepDefinition) bound = nullptr;
    if (survey->varies && duty_reads_source(shift->plan->duty)) {
        bound =
            job_bind_partition(survey->job, survey->index, value_of_bson(whole->partition->context), error);
        if (!bound) {
            return FAIL_WITHIN(error, "partition %s", whole->partition->name);
        }
        step_definition_fix_clock(bound, shift->assignment.now);
        whole->step = g_bytes_new(bson_get_data(bound->document), bound->document->len);
    }
    bool fed = shift_carries_items(shift)
                   ? (step_reads_files(survey->step) ? stream_file : stream_range)(
                         feeder, bound ? bound : survey->step, whole, error)
                   : put_with_ticket(feeder, whole, span_range(&whole->span), nullptr, error);
    g_clear_pointer(&whole->step, g_bytes_unref);
    return fed;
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

Feeder *feeder_new(const Shift *shift, int bell) {
    const Plan *plan = shift->plan;
    Feeder *feeder = g_new(Feeder, 1);
    *feeder = (Feeder){.shift = shift,
                       .ranges = g_ptr_array_new_with_free_func((GDestroyNotify)chunk_destroy),
                       .bell = bell,
                       .monitor = MONITOR_INIT};
    for (guint number = 0; number < plan->partitions->len; number++) {
        const Partition *partition = plan->partitions->pdata[number];
        feeder->all_file_bytes += step_reads_files(shift->run->step) ? file_size(partition) : 0;
    }
    bundle_ranges(shift, feeder->ranges);
    feeder->thread = thread_start(feed, feeder);
    return feeder;
}

void feeder_destroy(Feeder *feeder) {
    monitor_raise(&feeder->monitor, &feeder->stopping);
    pthread_join(feeder->thread, nullptr);
    g_clear_pointer(&feeder->ready, chunk_destroy);
    g_clear_pointer(&feeder->input, input_destroy);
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

int64_t feeder_estimate(const Feeder *feeder) {
    return feeder->estimate;
}
