#include "reader_node/step/conveyor.h"

#include "reader_node/step/feeder.h"
#include "reader_node/step/meter.h"
#include "reader_node/step/scribe.h"
#include "shared/node/stop.h"
#include "shared/wire/link.h"

// The rest is for the cursor's batch, the chunk that is being filled, and encryption.
constexpr size_t MEMORY_PER_WINDOW = 6;
constexpr int64_t NOTICED_WAIT_MS = 1000;
constexpr int64_t REMINDER_MS = 30'000;

typedef struct {
    StepRun *run;
    Plan *plan;
    Link *link;
    Delivery *delivery;
    Scribe *scribe;
    Meter meter;
    Assignment assignment; // what all chunks share
    uint64_t worker_threads;
    int64_t without_workers_ms;
    int64_t stopping_ms;
} Conveyor;

static void send_to_broker(void *context, const Header *header, const Chunk *chunk) {
    const Conveyor *conveyor = context;
    g_auto(Message) message = {.header = *header};
    if (chunk) {
        Assignment assignment = conveyor->assignment;
        assignment.ticket = chunk->ticket;
        assignment.partition = chunk->partition->number;
        assignment.partition_name = chunk->partition->name;
        assignment.range = span_range(&chunk->span);
        assignment.range_end = span_range(&chunk->cut_from).to;
        assignment.losses = chunk->losses;
        message.body = assignment_encode(&assignment);
        message.items = g_bytes_ref(chunk->items);
    }
    link_send(conveyor->link, &message);
}

static void log_redelivery(void *context, const Chunk *chunk) {
    LogScope scope = ((const Conveyor *)context)->run->scope;
    scope.partition = chunk->partition->name;
    scope.chunk = ticket_unit(chunk->ticket);
    LOG_WARNING_EVENT("chunk.redelivered", &scope, nullptr,
                      "chunk %" PRId64 " goes out again, because %s was lost", scope.chunk,
                      chunk->was_lost ? "its worker" : "the broker's record of it");
}

static void notice_missing_workers(Conveyor *conveyor) {
    bool waiting = link_is_up(conveyor->link) && conveyor->worker_threads == 0;
    conveyor->without_workers_ms = waiting ? conveyor->without_workers_ms + HEARTBEAT_MS : 0;
    if (conveyor->without_workers_ms % REMINDER_MS == NOTICED_WAIT_MS) {
        LOG_WARNING_EVENT("worker.waiting", &conveyor->run->scope, nullptr,
                          "waiting for a worker; start chunkline-worker with CHUNKLINE_BROKER=%s",
                          link_endpoint(conveyor->link));
    }
}

static bool on_heartbeat(Conveyor *conveyor, Error *error) {
    link_send_heartbeat(conveyor->link, 0, 0);
    delivery_heartbeat(conveyor->delivery);
    notice_missing_workers(conveyor);
    Counts counts = plan_counts(conveyor->plan);
    meter_show(&conveyor->meter, &counts, scribe_estimate(conveyor->scribe));
    if (stop_requested() && conveyor->stopping_ms == 0) {
        LOG_EVENT("step.stopping", &conveyor->run->scope, nullptr, "finishing the chunks in hand");
        delivery_close(conveyor->delivery);
    }
    conveyor->stopping_ms += stop_requested() ? HEARTBEAT_MS : 0;
    return (!lease_is_lost(conveyor->run->execution->lease) || fail_taken_over(error)) &&
           scribe_check(conveyor->scribe, error);
}

static bool is_over(const Conveyor *conveyor) {
    // Chunks that take longer are cut off by voiding their tickets, which loses nothing either.
    bool stopped =
        conveyor->stopping_ms > 0 && (delivery_count(conveyor->delivery, CHUNK_SENT) == 0 ||
                                      conveyor->stopping_ms > conveyor->run->execution->settings->lease_ms);
    return stopped || plan_unfinished(conveyor->plan) == 0;
}

static bool convey(Conveyor *conveyor, TicketBook *tickets, int bell, Error *error) {
    g_autoptr(Feeder) feeder = feeder_new(conveyor->run, conveyor->plan, tickets, bell);
    while (!is_over(conveyor)) {
        g_auto(Message) message = {};
        LinkEvent event = link_wait(conveyor->link, bell, &message);
        if (message.header.type == MESSAGE_BROKER_ALIVE) {
            conveyor->worker_threads = message.header.threads;
        }
        if ((event == LINK_MESSAGE && !delivery_receive(conveyor->delivery, &message, error)) ||
            (event == LINK_HEARTBEAT_DUE && !on_heartbeat(conveyor, error)) ||
            !feeder_hand_over(feeder, conveyor->delivery, error)) {
            return false;
        }
    }
    return true;
}

bool conveyor_run(StepRun *run, Plan *plan, TicketBook *tickets, Error *error) {
    const Execution *execution = run->execution;
    g_autoptr(Link) link = link_new(execution->settings, MESSAGE_READER_ALIVE, run->scope.job, error);
    if (!link) {
        return false;
    }
    // An insert that is run `--again` repeats its ids, so that it clashes rather than doubles. An upsert must
    // not: an item whose key has changed would clash with its own earlier result.
    g_autofree char *id_seed =
        g_strjoin("/", run->step->mode == WRITE_UPSERT ? execution->instance : execution->key,
                  run->step->name, nullptr);
    Counts counts = plan_counts(plan);
    Conveyor conveyor = {
        .run = run,
        .plan = plan,
        .link = link,
        .meter = meter_new(&run->scope, &counts),
        .assignment = {.job = run->scope.job,
                       .instance = run->scope.instance,
                       .step = value_of_bson(run->step->document),
                       .repository = tickets->receipts.database,
                       .source_uuid = step_run_field(run, "source_uuid"),
                       .destination = step_run_destination(run).name,
                       .destination_uuid = step_run_field(run, "destination_uuid"),
                       .path = value_integer(step_run_field(run, "by_key")) ? PATH_BY_KEY : PATH_TRANSACTION,
                       .id_seed = id_seed,
                       .plan = plan->id}};
    DeliveryLimits limits = {execution->settings->memory_bytes / MEMORY_PER_WINDOW, run->survey->ordered};
    g_autoptr(Delivery) delivery =
        delivery_new(plan, limits, (DeliveryOutput){send_to_broker, log_redelivery, &conveyor});
    g_autoptr(Scribe) scribe = scribe_new(run, plan, tickets);
    conveyor.delivery = delivery;
    conveyor.scribe = scribe;
    int bell = bell_new();
    bool good = convey(&conveyor, tickets, bell, error);
    close(bell);
    return good;
}
