#include "reader_node/verify/supply.h"

#include "reader_node/input/input.h"
#include "shared/source/scan.h"

constexpr size_t LOAD_BYTES = 1 << 20;

typedef struct {
    Monitor monitor;
    bool is_open;
    Load load; // the last one
    StepDefinition *step;
    Source *source;
    Value ahead;
    Input *input;
    bson_t *position; // in the file
} Lane;

struct Supply {
    const Subject *subject;
    Lane *lanes;
    unsigned lane_count;

    Monitor monitor;
    Source *groups; // until a lane has taken them
    guint partition;
    guint range; // the next of that partition
    uint64_t opened;
};

// A load as it leaves its lane. A slab is parsed afterwards, so that threads do that side by side.
typedef struct {
    GBytes *bytes;
    bson_t *from;
    bson_t *to;
} Cut;

static void cut_release(Cut *cut) {
    g_bytes_unref(cut->bytes);
    bson_destroy(cut->from);
    bson_destroy(cut->to);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Cut, cut_release)

static void close_lane(Lane *lane) {
    lane->is_open = false;
    g_clear_pointer(&lane->source, source_destroy);
    g_clear_pointer(&lane->input, input_destroy);
    g_clear_pointer(&lane->position, bson_destroy);
    g_clear_pointer(&lane->step, step_definition_destroy);
}

Supply *supply_new(const Subject *subject, Source *groups, unsigned threads) {
    Supply *supply = g_new(Supply, 1);
    *supply = (Supply){.subject = subject,
                       .lanes = g_new(Lane, threads),
                       .lane_count = threads,
                       .monitor = MONITOR_INIT,
                       .groups = groups,
                       .partition = groups ? subject->plan->partitions->len : 0};
    for (unsigned index = 0; index < threads; index++) {
        supply->lanes[index] = (Lane){.monitor = MONITOR_INIT};
    }
    return supply;
}

void supply_destroy(Supply *supply) {
    for (unsigned index = 0; index < supply->lane_count; index++) {
        close_lane(&supply->lanes[index]);
    }
    g_clear_pointer(&supply->groups, source_destroy);
    g_free(supply->lanes);
    g_free(supply);
}

static bool claim_range(Supply *supply, Lane *lane, Range *range) {
    LOCKED(&supply->monitor);
    const GPtrArray *partitions = supply->subject->plan->partitions;
    const Partition *partition =
        supply->partition < partitions->len ? partitions->pdata[supply->partition] : nullptr;
    lane->source = g_steal_pointer(&supply->groups);
    if (!partition && !lane->source) {
        return false;
    }
    lane->load = (Load){++supply->opened << 32, partition};
    if (partition) {
        *range = span_range(&g_array_index(partition->remaining, Span, supply->range));
        supply->range = (supply->range + 1) % partition->remaining->len;
        supply->partition += supply->range == 0;
    }
    return true;
}

static bool open_lane(const Subject *subject, Lane *lane, Range range, Error *error) {
    const Partition *partition = lane->load.partition;
    if (partition && step_reads_files(subject->step)) {
        lane->position = value_to_bson(range.from);
        lane->input = input_open(&subject->step->input, job_folder(subject->survey->job),
                                 value_of_bson(partition->context), range, error);
        lane->is_open = lane->input;
        return lane->input;
    }
    if (partition) {
        Assignment assignment = subject_assignment(subject, DUTY_WRITE, partition);
        assignment.projection = value_of_bson(subject->projection);
        lane->step = subject_bind(subject, partition, error);
        lane->source = lane->step ? scan_open_step(lane->step, &assignment, range, error) : nullptr;
    }
    bool opened = lane->source && lane->source->next(lane->source, &lane->ahead, error);
    lane->is_open = opened && !value_missing(lane->ahead);
    return opened;
}

static bool cut_load(Lane *lane, Cut *cut, Error *error) {
    if (lane->input) {
        cut->from = g_steal_pointer(&lane->position);
        cut->bytes = input_take(lane->input, LOAD_BYTES, 0, &cut->to, error);
        lane->is_open = cut->bytes && !bson_empty(cut->to);
        lane->position = lane->is_open ? bson_copy(cut->to) : nullptr;
    } else {
        cut->bytes = source_take(lane->source, &lane->ahead, LOAD_BYTES, 0, error);
        lane->is_open = cut->bytes && !value_missing(lane->ahead);
    }
    lane->load.number++;
    return cut->bytes;
}

// It cuts nothing once the lane has run dry.
static bool take_from(Supply *supply, Lane *lane, Load *load, Cut *cut, Error *error) {
    LOCKED(&lane->monitor);
    while (!lane->is_open) {
        Range range = {};
        close_lane(lane);
        if (!claim_range(supply, lane, &range)) {
            return true;
        }
        if (!open_lane(supply->subject, lane, range, error)) {
            return false;
        }
    }
    bool taken = cut_load(lane, cut, error);
    *load = lane->load;
    return taken;
}

bool supply_take(Supply *supply, unsigned thread, Load *load, Tray *tray, Error *error) {
    const Subject *subject = supply->subject;
    g_auto(Cut) cut = {};
    *load = (Load){};
    tray_release(tray);
    for (unsigned turn = 0; turn < supply->lane_count && !cut.bytes; turn++) {
        if (!take_from(supply, &supply->lanes[(thread + turn) % supply->lane_count], load, &cut, error)) {
            return false;
        }
    }
    if (!cut.bytes || !cut.from || !load->partition || g_bytes_get_size(cut.bytes) == 0) {
        return !cut.bytes || tray_fill(tray, g_bytes_ref(cut.bytes), error);
    }
    Records *records = records_parse(&subject->step->input, value_of_bson(load->partition->context),
                                     (Range){value_of_bson(cut.from), value_of_bson(cut.to)}, cut.bytes,
                                     subject->id_seed, error);
    return records && tray_fill_records(tray, records, error);
}
