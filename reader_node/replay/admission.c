// Whether a step's rejects can still be added to what the step wrote.
#include "reader_node/replay/recipe.h"
#include "reader_node/replay/step_replay.h"
#include "shared/pipeline/pipeline.h"

static const char AFRESH[] = "mend the source or the job, and run it with --again";

static bool check_definition(const StepDefinition *step, Error *error) {
    if (step_writes_file(step)) {
        return FAIL(error, ERROR_USAGE,
                    "it has written a file in source order, which cannot take more items; %s", AFRESH);
    }
    g_autoptr(Pipeline) pipeline = pipeline_new(step->process, error);
    if (pipeline && pipeline_grouping(pipeline)) {
        return FAIL(error, ERROR_USAGE, "it has a `$group`, and finished groups cannot take more items; %s",
                    AFRESH);
    }
    return pipeline &&
           (value_missing(step->scope) ||
            FAIL(error, ERROR_USAGE, "only a rebuild itself holds its results to `write.scope`; %s", AFRESH));
}

// A rebuild of a scope keeps the target's UUID, but leaves its term among the publishers.
static bool lock_rebuilt(StepReplay *replay, const Namespace *target, Error *error) {
    const Execution *execution = replay->execution;
    Collection receipts = replay->tickets.receipts;
    g_autofree char *name = g_strjoin(".", target->database, target->collection, nullptr);
    replay->tickets.target_lease =
        lease_take((Collection){receipts.connection, receipts.database, "rebuilds"}, name, execution->owner,
                   execution->settings->lease_ms, error);
    if (!replay->tickets.target_lease) {
        return error->kind == ERROR_SUPERSEDED &&
               FAIL(error, ERROR_USAGE, "%s is being rebuilt by %s; see what that leaves", name,
                    error->message);
    }
    g_autoptr(bson_t) publisher =
        store_find_one((Collection){receipts.connection, receipts.database, "publishers"},
                       BCON_NEW("_id", BCON_UTF8(name)), nullptr, error);
    return publisher && (value_integer(value_field(value_of_bson(publisher), "term")) <=
                             value_integer(recipe_field(replay->record, "target_term")) ||
                         FAIL(error, ERROR_USAGE, "a scope of %s has been rebuilt since; %s", name, AFRESH));
}

static bool check_target(const StepReplay *replay, const Namespace *name, Error *error) {
    g_auto(Catalog) target = {};
    g_autofree char *described = namespace_describe(name);
    return catalog_read(&target,
                        (Collection){replay->tickets.receipts.connection, name->database, name->collection},
                        error) &&
           (value_identical(catalog_uuid(&target),
                            value_field(value_of_bson(replay->record), "destination_uuid")) ||
            FAIL(error, ERROR_USAGE, "%s has been %s since; %s", described,
                 catalog_exists(&target) ? "rebuilt or replaced" : "dropped", AFRESH));
}

bool step_replay_admit(StepReplay *replay, Error *error) {
    if (!has_status(replay->record, STATUS_COMPLETED)) {
        bool abandoned = has_status(replay->execution->newest, STATUS_ABANDONED);
        return FAIL(error, ERROR_USAGE, "it has not completed; %s",
                    abandoned ? "the instance is abandoned, and the next one reads these items anew"
                              : "finish it with `chunkline run`, and replay then");
    }
    g_autoptr(StepDefinition) step = recipe_step(replay->execution, replay->record, (Value){}, error);
    return step && check_definition(step, error) &&
           (step->mode != WRITE_REBUILD || lock_rebuilt(replay, &step->target, error)) &&
           check_target(replay, &step->target, error);
}
