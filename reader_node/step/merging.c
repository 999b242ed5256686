#include "reader_node/step/merging.h"

#include "reader_node/partition/partitioner.h"
#include "reader_node/replay/recipe.h"
#include "reader_node/step/merge_plan.h"
#include "shared/partials/spill.h"

// The name is stored first, so that no collection is ever unaccounted for. One that exists is empty, as only
// a stored plan fills it.
static bool create_partials(StepRun *run, Error *error) {
    g_autofree char *name = collection_new_name("partials_");
    if (!step_run_partials(run).name && !step_run_store(run, BCON_NEW("partials", BCON_UTF8(name)), error)) {
        return false;
    }
    Collection partials = step_run_partials(run);
    g_autoptr(bson_t) keys = pages_index();
    g_autoptr(bson_t) index = BCON_NEW("key", BCON_DOCUMENT(keys), "name", "pages");
    g_auto(Catalog) catalog = {};
    if (!store_run(
            partials,
            BCON_NEW("createIndexes", BCON_UTF8(partials.name), "indexes", "[", BCON_DOCUMENT(index), "]"), 0,
            error) ||
        !catalog_read(&catalog, partials, error)) {
        return FAIL_WITHIN(error, "cannot create %s.%s", partials.database, partials.name);
    }
    bson_t *fields = bson_new();
    value_append_to(fields, "partials_uuid", catalog_uuid(&catalog));
    return step_run_store(run, fields, error);
}

static bool plan_fold(StepRun *run, [[maybe_unused]] const Phase *phase, Plan *plan, Error *error) {
    plan->duty = DUTY_FOLD;
    return partitioner_plan(run->survey, &run->scope, plan, error) && create_partials(run, error);
}

Status merging_run(StepRun *run, Error *error) {
    Phase phase = {.name = "read", .planner = plan_fold};
    bool has_folded = !value_missing(step_run_field(run, "plans.merge_0"));
    Status status = has_folded || recipe_store_contexts(run, DUTY_FOLD, error) ? phase_run(run, &phase, error)
                                                                               : STATUS_FAILED;
    if (status == STATUS_COMPLETED && !recipe_store_contexts(run, DUTY_MERGE, error)) {
        return STATUS_FAILED;
    }
    for (int64_t level = 0; status == STATUS_COMPLETED && phase.duty != DUTY_MERGE; level++) {
        g_autofree char *name = g_strdup_printf("merge_%" PRId64, level);
        phase = (Phase){.name = name, .planner = merge_plan, .level = level};
        status = phase_run(run, &phase, error);
        if (status == STATUS_FAILED && error->kind == ERROR_PERMANENT) {
            error_prefix(error, "while merging the groups (the source has been read; if it is at fault, mend "
                                "it and start afresh with --again)");
        }
    }
    return status != STATUS_COMPLETED || collection_drop(step_run_partials(run), error) ? status
                                                                                        : STATUS_FAILED;
}
