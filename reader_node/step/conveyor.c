#include "reader_node/step/conveyor.h"

#include "reader_node/handler/channel.h"
#include "reader_node/step/bundle.h"
#include "reader_node/step/feeder.h"
#include "reader_node/step/meter.h"
#include "reader_node/step/scribe.h"
#include "reader_node/throttle/governor.h"
#include "shared/base/clock.h"
#include "shared/node/stop.h"

// The rest is for the cursor's batch, the chunk that is being filled, and encryption.
constexpr size_t MEMORY_PER_WINDOW = 6;
// A range counts as a chunk that would need as much memory. Other duties also hold groups, pages or a large
// batch.
constexpr size_t WRITING_RANGE_CREDIT = 2 << 20;
constexpr size_t OTHER_RANGE_CREDIT = 4 << 20;

typedef struct {
    const Shift *shift;
    const StepRun *run;
    Channel *channel;
    Delivery *delivery;
    Scribe *scribe;
    Feeder *feeder;
    Analyzer analyzer;
    Meter meter;
    Governor governor;
    int64_t stopping_ms;
    TimeUse time;        // the step's, but for what this phase's workers report
    int64_t timed_until; // in microseconds, like the next
    int64_t reading_since;
} Conveyor;

static void send_to_channel(void *context, const Header *header, const Chunk *chunk) {
    Conveyor *conveyor = context;
    g_auto(Message) message = {.header = *header};
    if (chunk) {
        const Plan *plan = conveyor->shift->plan;
        g_autoptr(bson_t) members = bundle_members(plan, chunk);
        g_autofree char *name = bundle_name(plan, chunk);
        Assignment assignment = conveyor->shift->assignment;
        assignment.step =
            chunk->step ? value_document(g_bytes_get_data(chunk->step, nullptr)) : assignment.step;
        assignment.ticket = chunk->ticket;
        assignment.partition = chunk->partition->number;
        assignment.partition_name = name;
        assignment.bundle = report_list(members);
        assignment.context = value_of_bson(chunk->partition->context);
        assignment.range = span_range(&chunk->span);
        assignment.range_end = span_range(&chunk->cut_from).to;
        assignment.losses = chunk->losses;
        assignment.allowance = chunk->allowance;
        assignment.handed_back = chunk->handed_back;
        assignment.resume = chunk->resume ? value_of_bson(chunk->resume) : (Value){};
        message.body = assignment_encode(&assignment);
        message.items = chunk->items ? g_bytes_ref(chunk->items) : nullptr;
        for (guint index = 0; index <= chunk->followers; index++) {
            analyzer_note_started(&conveyor->analyzer,
                                  plan->partitions->pdata[chunk->partition->number + index]);
        }
    }
    conveyor->channel->send(conveyor->channel, &message);
}

static void log_redelivery(void *context, const Chunk *chunk) {
    const Conveyor *conveyor = context;
    g_autofree char *name = bundle_name(conveyor->shift->plan, chunk);
    LogScope scope = conveyor->run->scope;
    scope.partition = name;
    scope.chunk = ticket_unit(chunk->ticket);
    LOG_WARNING_EVENT("chunk.redelivered", &scope, nullptr,
                      "chunk %" PRId64 " goes out again, because %s was lost", scope.chunk,
                      chunk->was_lost ? "its worker" : "the broker's record of it");
}

static void analyze(void *context, const Partition *partition) {
    Conveyor *conveyor = context;
    Analyzer *analyzer = &conveyor->analyzer;
    // An empty one may never have been sent.
    analyzer_note_started(analyzer, partition);
    analyzer_note_finished(analyzer, partition);
    intake_finish(conveyor->shift->intake, partition);
}

static bool take_in(void *context, const Chunk *chunk, const Report *report, int64_t *file_bytes) {
    const Shift *shift = ((Conveyor *)context)->shift;
    bool taken = intake_take(shift->intake, chunk->partition, report, chunk->piece);
    *file_bytes = shift->run->output ? output_file_size(shift->run->output) : 0;
    return taken;
}

static TimeUse time_use(const Conveyor *conveyor) {
    TimeUse use = delivery_time_use(conveyor->delivery);
    time_use_add(&use, &conveyor->time);
    return use;
}

// The delivery stood as it does now all through the wait that has just ended.
static void time_wait(Conveyor *conveyor) {
    int64_t now = g_get_monotonic_time();
    double seconds = (double)(now - conveyor->timed_until) / G_USEC_PER_SEC;
    conveyor->timed_until = now;
    if (delivery_is_throttled(conveyor->delivery)) {
        conveyor->time.seconds[TIME_HELD] += seconds;
    } else if (delivery_count(conveyor->delivery, CHUNK_OFFERED) > 0) {
        conveyor->time.seconds[TIME_WAITING] += seconds;
    }
}

// The feeder begins to read a chunk when the one before is taken from it.
static bool take_from_feeder(Conveyor *conveyor, Error *error) {
    int64_t last_cut_at = delivery_last_cut_at(conveyor->delivery);
    bool good = feeder_hand_over(conveyor->feeder, conveyor->delivery, error);
    int64_t cut_at = delivery_last_cut_at(conveyor->delivery);
    if (cut_at != last_cut_at) {
        conveyor->time.seconds[TIME_READING] +=
            (double)MAX(cut_at - conveyor->reading_since, 0) / G_USEC_PER_SEC;
        conveyor->reading_since = g_get_monotonic_time();
    }
    return good;
}

static void set_pace(Conveyor *conveyor) {
    int64_t now = clock_ms();
    delivery_pace(conveyor->delivery, governor_pace(&conveyor->governor, now), now);
}

static void show_progress(Conveyor *conveyor) {
    Plan *plan = conveyor->shift->plan;
    Counts counts = plan_counts(plan);
    // A later phase's ranges are about equal.
    int64_t all = plan->partitions->len;
    int64_t done = all - (int64_t)plan_unfinished(plan);
    int64_t total = done > 0 ? counts.read * all / done : 0;
    counts.read += delivery_items_ahead(conveyor->delivery);
    TimeUse time = time_use(conveyor);
    meter_show(&conveyor->meter, &counts, &time,
               duty_reads_source(plan->duty)
                   ? MAX(scribe_estimate(conveyor->scribe), feeder_estimate(conveyor->feeder))
                   : total);
}

static bool on_heartbeat(Conveyor *conveyor, Error *error) {
    const StepRun *run = conveyor->run;
    if (!conveyor->channel->heartbeat(conveyor->channel, error)) {
        return false;
    }
    set_pace(conveyor);
    delivery_heartbeat(conveyor->delivery);
    show_progress(conveyor);
    if (stop_requested() && conveyor->stopping_ms == 0) {
        LOG_EVENT("step.stopping", &run->scope, nullptr, "finishing the chunks in hand");
        delivery_close(conveyor->delivery);
    }
    conveyor->stopping_ms += stop_requested() ? HEARTBEAT_MS : 0;
    bool lost = lease_is_lost(run->execution->lease) ||
                (conveyor->shift->plan->duty == DUTY_PUBLISH && lease_is_lost(run->target_lease));
    return (!lost || fail_taken_over(error)) && scribe_check(conveyor->scribe, error);
}

static bool is_over(const Conveyor *conveyor) {
    // Chunks that take longer are cut off by voiding their tickets, which loses nothing either.
    bool stopped =
        conveyor->stopping_ms > 0 && (delivery_count(conveyor->delivery, CHUNK_SENT) == 0 ||
                                      conveyor->stopping_ms > conveyor->run->execution->settings->lease_ms);
    return stopped || plan_unfinished(conveyor->shift->plan) == 0;
}

static bool deliver(Conveyor *conveyor, const Message *message, Error *error) {
    Intake *intake = conveyor->shift->intake;
    LOCKED(&intake->monitor);
    return (!message || delivery_receive(conveyor->delivery, message, error)) &&
           take_from_feeder(conveyor, error) && intake_check(intake, error);
}

static bool convey(Conveyor *conveyor, int bell, Error *error) {
    set_pace(conveyor);
    conveyor->timed_until = conveyor->reading_since = g_get_monotonic_time();
    g_autoptr(Feeder) feeder = feeder_new(conveyor->shift, bell);
    conveyor->feeder = feeder;
    while (!is_over(conveyor)) {
        g_auto(Message) message = {};
        LinkEvent event = conveyor->channel->wait(conveyor->channel, &message);
        time_wait(conveyor);
        if ((event == LINK_HEARTBEAT_DUE && !on_heartbeat(conveyor, error)) ||
            !deliver(conveyor, event == LINK_MESSAGE ? &message : nullptr, error)) {
            return false;
        }
    }
    return true;
}

static bool run_with_bell(const Shift *shift, int bell, Error *error) {
    const StepRun *run = shift->run;
    const Settings *settings = run->execution->settings;
    const Partitioning *partition = &run->step->partition;
    g_autoptr(Channel) channel = partition->handler == HANDLER_LOCAL
                                     ? local_channel_open(settings, run->step, run->turn->memory_bytes, bell)
                                     : broker_channel_open(settings, &run->scope, bell, error);
    if (!channel) {
        return false;
    }
    Conveyor conveyor = {.shift = shift,
                         .run = run,
                         .channel = channel,
                         .governor = governor_new(shift),
                         .time = run->turn->time,
                         .analyzer = {&run->scope, shift->plan,
                                      partition->outer ? split_name(partition->outer) : nullptr,
                                      split_name(partition->by), -1}};
    Counts counts = plan_counts(shift->plan);
    conveyor.meter = meter_new(&conveyor.analyzer, shift->phase, &counts, &conveyor.time);
    Duty duty = shift->plan->duty;
    DeliveryLimits limits = {.bytes = run->turn->memory_bytes / MEMORY_PER_WINDOW,
                             .ordered = duty_gives_results(duty) && run->survey->ordered,
                             .grid = partition->grid,
                             .range_credit = duty == DUTY_WRITE
                                                 ? MAX(WRITING_RANGE_CREDIT, shift->assignment.commit_bytes)
                                                 : OTHER_RANGE_CREDIT,
                             .returns_pieces = shift->assignment.path == PATH_RETURN};
    g_autoptr(Delivery) delivery = delivery_new(
        shift->plan, limits, (DeliveryOutput){send_to_channel, log_redelivery, analyze, take_in, &conveyor});
    g_autoptr(Scribe) scribe = scribe_new(shift);
    conveyor.delivery = delivery;
    conveyor.scribe = scribe;
    bool good = convey(&conveyor, bell, error);
    run->turn->time = time_use(&conveyor);
    return good;
}

bool conveyor_run(const Shift *shift, Error *error) {
    int bell = bell_new();
    bool good = run_with_bell(shift, bell, error);
    close(bell);
    return good;
}
