// A rebuild loads a staging collection, and publishes it once the whole step has succeeded: by a rename, or
// by replacing the rows in its scope.
#include "reader_node/repository/plan_store.h"
#include "reader_node/target/publishing.h"
#include "reader_node/target/reducer.h"
#include "reader_node/target/staging.h"
#include "shared/receipt/reject.h"

static bool lock_target(StepRun *run, Error *error) {
    const Execution *execution = run->execution;
    Collection target = run->survey->target.collection;
    Collection locks = {target.connection, execution->settings->repository, "rebuilds"};
    g_autofree char *name = g_strjoin(".", target.database, target.name, nullptr);
    g_autofree char *owner =
        g_strdup_printf("%s (job %s, instance %s)", execution->owner, run->scope.job, run->scope.instance);
    run->target_lease = lease_take(locks, name, owner, execution->settings->lease_ms, error);
    if (!run->target_lease && error->kind == ERROR_SUPERSEDED) {
        return FAIL(error, ERROR_PERMANENT, "%s is being rebuilt by %s; run this again when that has ended",
                    name, error->message);
    }
    return run->target_lease;
}

// The rename keeps the staging collection's UUID.
static bool is_published(const StepRun *run, const Catalog *target) {
    return catalog_exists(target) &&
           value_identical(catalog_uuid(target), step_run_field(run, "destination_uuid"));
}

static bool mirror_target(const StepRun *run, const Catalog *target, Mirror mirror, Error *error) {
    g_auto(Catalog) staging = {};
    if (!catalog_read(&staging, step_run_destination(run), error)) {
        return false;
    }
    if (!value_identical(catalog_uuid(&staging), step_run_field(run, "destination_uuid"))) {
        return FAIL(error, ERROR_PERMANENT, "the staging collection %s.%s is gone; start afresh with --again",
                    staging.collection.database, staging.collection.name);
    }
    return staging_mirror(&staging, target, run->step->scope, mirror, error);
}

static bool create_staging(StepRun *run, Error *error) {
    // The name is stored first, so that no staging collection is ever unaccounted for.
    g_autofree char *name = collection_new_name("chunkline_staging_");
    if (!step_run_destination(run).name &&
        !step_run_store(run, BCON_NEW("destination", BCON_UTF8(name), "staged", BCON_BOOL(true)), error)) {
        return false;
    }
    g_autoptr(bson_t) options = staging_options(&run->survey->target, run->step->scope);
    return reducer_create_destination(run, step_run_destination(run), value_of_bson(options), error);
}

static bool begin(StepRun *run, Error *error) {
    Catalog *target = &run->survey->target;
    if (!lock_target(run, error) || !catalog_read(target, target->collection, error) ||
        (value_missing(step_run_field(run, "destination_uuid")) && !create_staging(run, error))) {
        return false;
    }
    // Once loaded, it may have indexes that took long to build.
    if (value_integer(step_run_field(run, "loaded"))) {
        return true;
    }
    return mirror_target(
        run, target, value_integer(step_run_field(run, "by_key")) ? MIRROR_NO_INDEXES : MIRROR_UNIQUE_INDEXES,
        error);
}

// The plan is dropped, so that the same command reads the source again once it has been filled.
static bool refuse_empty(StepRun *run, Error *error) {
    g_autoptr(bson_t) plans = value_to_bson(step_run_field(run, "plans"));
    Collection rejects =
        rejects_in(run->survey->target.collection.connection, run->execution->settings->repository);
    if (!step_run_store(run, BCON_NEW("plans", "{", "}"), error) ||
        !store_delete(rejects, rejects_of_step(run->scope.instance, run->scope.step), error)) {
        return false;
    }
    FOR_EACH_FIELD (plan, value_of_bson(plans)) {
        if (!plan_store_delete(run->execution, value_text(value_field(plan.value, "id")), error)) {
            return false;
        }
    }
    if (counts_skipped(&run->counts) > 0) {
        return FAIL(error, ERROR_PERMANENT,
                    "the rebuild has no results but %" PRId64
                    " bad items, so the target was left as it is; run it with `skip_limit: 0` to see why",
                    counts_skipped(&run->counts));
    }
    return FAIL(error, ERROR_PERMANENT,
                "the rebuild has no results, so the target was left as it is; to empty it, add `allow_empty: "
                "true` under `write`");
}

static bool rename_over(const StepRun *run, const Catalog *target, Error *error) {
    Collection staging = step_run_destination(run);
    g_autofree char *from = g_strjoin(".", staging.database, staging.name, nullptr);
    g_autofree char *to = g_strjoin(".", staging.database, target->collection.name, nullptr);
    bson_t *command =
        BCON_NEW("renameCollection", BCON_UTF8(from), "to", BCON_UTF8(to), "dropTarget", BCON_BOOL(true));
    value_append_to(command, "collectionUUID", step_run_field(run, "destination_uuid"));
    if (store_run((Collection){staging.connection, "admin", nullptr}, command, 0, error)) {
        return true;
    }
    // A try whose reply was lost may have done it.
    g_auto(Catalog) now = {};
    return error->kind == ERROR_PERMANENT && catalog_read(&now, target->collection, &(Error){}) &&
           is_published(run, &now);
}

// By now the source has been read, so mending it does nothing for this instance.
static bool finish_staging(const StepRun *run, const Catalog *target, Error *error) {
    if (mirror_target(run, target, MIRROR_ALL_INDEXES, error)) {
        return true;
    }
    return error->kind == ERROR_PERMANENT && error->server_code > 0 &&
           FAIL_WITHIN(error, "the results are loaded but not published (if they are at fault, mend the "
                              "source and start afresh with --again)");
}

static bool check_loaded(StepRun *run, Error *error) {
    if (value_integer(step_run_field(run, "loaded"))) {
        return true;
    }
    if (run->counts.written == 0 && !run->step->allow_empty) {
        return refuse_empty(run, error);
    }
    return step_run_store(run, BCON_NEW("loaded", BCON_BOOL(true)), error);
}

static bool build_indexes(StepRun *run, Error *error) {
    Catalog *target = &run->survey->target;
    if (!check_loaded(run, error) || !catalog_read(target, target->collection, error)) {
        return false;
    }
    if (is_published(run, target)) {
        return true;
    }
    if (target->indexes->len > 0) {
        LOG_EVENT("rebuild.indexing", &run->scope, nullptr, "building %u indexes", target->indexes->len);
    }
    return finish_staging(run, target, error);
}

static Status publish_all(StepRun *run, Error *error) {
    const Catalog *target = &run->survey->target;
    return is_published(run, target) ||
                   (lease_confirm(run->target_lease, error) && rename_over(run, target, error))
               ? STATUS_COMPLETED
               : STATUS_FAILED;
}

static bool drop_staging(StepRun *run, Error *error) {
    return collection_drop(step_run_destination(run), error);
}

const Reducer REBUILD_REDUCER = {begin, build_indexes, publish_all, nullptr};
const Reducer SCOPED_REBUILD_REDUCER = {begin, check_loaded, publishing_run, drop_staging};
