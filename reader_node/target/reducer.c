#include "reader_node/target/reducer.h"

bool reducer_create_destination(StepRun *run, Collection destination, Value options, Error *error) {
    g_auto(Catalog) catalog = {};
    if (!catalog_ensure(&catalog, destination, options, error)) {
        return false;
    }
    bson_t *fields = BCON_NEW("destination", BCON_UTF8(destination.name));
    value_append_to(fields, "destination_uuid", catalog_uuid(&catalog));
    return step_run_store(run, fields, error);
}

// Workers write straight into the target. It is made here, as transactions that each made it would collide.
static bool begin_live(StepRun *run, Error *error) {
    return !value_missing(step_run_field(run, "destination_uuid")) ||
           reducer_create_destination(run, run->survey->target.collection, (Value){}, error);
}

static const Reducer *reducer_for(const StepDefinition *step) {
    static const Reducer LIVE_REDUCER = {.begin = begin_live};
    if (step->mode != WRITE_REBUILD) {
        return &LIVE_REDUCER;
    }
    return value_missing(step->scope) ? &REBUILD_REDUCER : &SCOPED_REBUILD_REDUCER;
}

// `outcome` may be nullptr.
static void announce(const StepRun *run, const char *event, const char *outcome, const char *message) {
    log_event(run->step->partition.field ? log_level_of_detail() : LOG_LEVEL_DEBUG, event, &run->scope,
              outcome ? BCON_NEW("outcome", BCON_UTF8(outcome)) : nullptr, "%s", message);
}

static Status complete(StepRun *run, const Reducer *reducer, Error *error) {
    announce(run, "reducer.before_completion", nullptr, "every partition has succeeded");
    if (reducer->before_completion && !reducer->before_completion(run, error)) {
        return STATUS_FAILED;
    }
    announce(run, "reducer.commit", nullptr,
             reducer->commit ? "publishing the results" : "the results are in place");
    return reducer->commit ? reducer->commit(run, error) : STATUS_COMPLETED;
}

Status reducer_run(StepRun *run, Status (*work)(StepRun *run, Error *error), Error *error) {
    const Reducer *reducer = reducer_for(run->step);
    announce(run, "reducer.begin", nullptr, "preparing the destination");
    Status status = reducer->begin(run, error) ? work(run, error) : STATUS_FAILED;
    if (status == STATUS_COMPLETED) {
        status = complete(run, reducer, error);
    }
    if (status != STATUS_COMPLETED) {
        announce(run, "reducer.rollback", nullptr, "finished partitions are kept for the restart");
        announce(run, "reducer.after_completion", "ROLLBACK", "rolled back");
        return status;
    }
    announce(run, "reducer.after_completion", "COMMIT", "committed");
    return !reducer->after_commit || reducer->after_commit(run, error) ? STATUS_COMPLETED : STATUS_FAILED;
}
