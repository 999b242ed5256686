#include "reader_node/target/reducer.h"
#include "reader_node/script/listeners.h"

static void note_destination(StepRun *run, const Catalog *catalog) {
    bson_t *fields = BCON_NEW("destination", BCON_UTF8(catalog->collection.name));
    value_append_to(fields, "destination_uuid", catalog_uuid(catalog));
    step_run_note(run, fields);
}

bool reducer_create_destination(StepRun *run, Collection destination, Value options, Error *error) {
    g_auto(Catalog) catalog = {};
    if (!catalog_ensure(&catalog, destination, options, error)) {
        return false;
    }
    note_destination(run, &catalog);
    return true;
}

// Workers write straight into the target. It is made here, as transactions that each made it would collide.
static bool begin_live(StepRun *run, Error *error) {
    if (value_missing(step_run_field(run, "destination_uuid")) && catalog_exists(&run->survey->target)) {
        note_destination(run, &run->survey->target);
    }
    return !value_missing(step_run_field(run, "destination_uuid")) ||
           reducer_create_destination(run, run->survey->target.collection, (Value){}, error);
}

static const Reducer *reducer_for(const StepDefinition *step) {
    static const Reducer LIVE_REDUCER = {.begin = begin_live};
    if (step_writes_file(step)) {
        return &FILE_REDUCER;
    }
    if (step->mode != WRITE_REBUILD) {
        return &LIVE_REDUCER;
    }
    return value_missing(step->scope) ? &REBUILD_REDUCER : &SCOPED_REBUILD_REDUCER;
}

// `outcome` may be nullptr.
static void announce(const StepRun *run, const char *hook, const char *outcome, const char *message) {
    g_autofree char *event = g_strconcat("reducer.", hook, nullptr);
    log_event(run->step->partition.by != SPLIT_NONE ? log_level_of_detail() : LOG_LEVEL_DEBUG, event,
              &run->scope, outcome ? BCON_NEW("outcome", BCON_UTF8(outcome)) : nullptr, "%s", message);
}

static bool call_hook(const StepRun *run, const char *hook, const char *outcome, const char *message,
                      Error *error) {
    announce(run, hook, outcome, message);
    g_autoptr(bson_t) subject = outcome ? BCON_NEW("outcome", BCON_UTF8(outcome)) : bson_new();
    return listeners_call(run->turn->listeners, hook, value_field(value_of_bson(subject), "outcome"),
                          (Value){}, error) &&
           turn_save(run->turn, false, error);
}

static Status complete(StepRun *run, const Reducer *reducer, Error *error) {
    if (!call_hook(run, "before_completion", nullptr, "every partition has succeeded", error) ||
        (reducer->before_completion && !reducer->before_completion(run, error))) {
        return STATUS_FAILED;
    }
    announce(run, "commit", nullptr, reducer->commit ? "publishing the results" : "the results are in place");
    return reducer->commit ? reducer->commit(run, error) : STATUS_COMPLETED;
}

// The step's own failure is the one to tell.
static Status roll_back(const StepRun *run, Status status, Error *error) {
    static const char *const CALLS[][3] = {
        {"rollback", nullptr, "finished partitions are kept for the restart"},
        {"after_completion", "ROLLBACK", "rolled back"}};
    for (size_t index = 0; index < G_N_ELEMENTS(CALLS); index++) {
        Error failure = {};
        if (call_hook(run, CALLS[index][0], CALLS[index][1], CALLS[index][2], &failure)) {
            continue;
        }
        if (status == STATUS_FAILED) {
            LOG_ERROR_EVENT("listener.failed", &run->scope, nullptr, "%s", failure.message);
        } else {
            *error = failure;
        }
        status = STATUS_FAILED;
    }
    return status;
}

Status reducer_run(StepRun *run, Status (*work)(StepRun *run, Error *error), Error *error) {
    const Reducer *reducer = reducer_for(run->step);
    Status status =
        call_hook(run, "begin", nullptr, "preparing the destination", error) && reducer->begin(run, error)
            ? work(run, error)
            : STATUS_FAILED;
    if (status == STATUS_COMPLETED) {
        status = complete(run, reducer, error);
    }
    if (status != STATUS_COMPLETED) {
        return roll_back(run, status, error);
    }
    return call_hook(run, "after_completion", "COMMIT", "committed", error) &&
                   (!reducer->after_commit || reducer->after_commit(run, error))
               ? STATUS_COMPLETED
               : STATUS_FAILED;
}
