#include "reader_node/target/publishing.h"

#include "reader_node/target/publisher.h"
#include "reader_node/target/vetting.h"
#include "shared/source/estimate.h"
#include "shared/source/position.h"
#include "shared/source/stream.h"
#include "shared/value/buffer.h"
#include "shared/value/order.h"

// A scope may have no index, and a transaction has a minute. In a larger target, the outer ranges therefore
// end at the rows that are there now.
constexpr int64_t SEARCHED_ROWS = 2'000'000;

// Gives {_id, size} for each new and each old row, in `_id` order.
static bson_t *rows_in_order(const StepRun *run) {
    g_autoptr(bson_t) scope = value_to_bson(run->step->scope);
    g_autoptr(bson_t) sizes = BCON_NEW("$project", "{", "size", "{", "$bsonSize", "$$ROOT", "}", "}");
    g_autoptr(bson_t) old =
        BCON_NEW("0", "{", "$match", BCON_DOCUMENT(scope), "}", "1", BCON_DOCUMENT(sizes));
    bson_t *stages = BCON_NEW("0", BCON_DOCUMENT(sizes));
    array_push(stages, 1,
               BCON_NEW("$unionWith", "{", "coll", BCON_UTF8(run->step->target.collection), "pipeline",
                        BCON_ARRAY(old), "}"));
    array_push(stages, 2, BCON_NEW("$sort", "{", "_id", BCON_INT32(1), "}"));
    return stages;
}

// The position of the target's first row past that id, or the open one.
static bson_t *position_past(Stream *stream, const Catalog *target, Value id, Error *error) {
    stream_find(stream, catalog_place(target), filter_between(nullptr, (Edge){id, false}, (Edge){}),
                BCON_NEW("sort", "{", "_id", BCON_INT32(1), "}", "limit", BCON_INT32(1)), READ_PRIMARY);
    Value row;
    if (!stream_next(stream, &row, error)) {
        return nullptr;
    }
    return value_missing(row) ? bson_new() : position_of(nullptr, row);
}

// The ends of the ranges, in order.
static bool find_cuts(const StepRun *run, GPtrArray *cuts, Error *error) {
    const Catalog *target = &run->survey->target;
    Collection staging = step_run_destination(run);
    bool open_ended = estimate_items(target->collection, (Value){}) <= SEARCHED_ROWS;
    g_auto(Stream) stream = {.client = client_open(staging.connection)};
    stream_aggregate(&stream,
                     (Place){staging.database, staging.name, step_run_field(run, "destination_uuid")},
                     rows_in_order(run), READ_PRIMARY);
    g_auto(Buffer) last_bytes = {};
    Value last = {};
    int64_t rows = 0;
    int64_t bytes = 0;
    int64_t last_size = 0;
    for (Value row; stream_next(&stream, &row, error); rows++) {
        if (value_missing(row)) {
            bson_t *end =
                open_ended || cuts->len == 0 ? bson_new() : position_past(&stream, target, last, error);
            g_ptr_array_add(cuts, end);
            return end;
        }
        Value id = value_field(row, "_id");
        int64_t size = value_integer(value_field(row, "size"));
        // The old and the new row of one `_id` come together, and share a batch.
        int64_t paired = !value_missing(last) && value_compare(id, last) == 0;
        if (cuts->len == 0) {
            g_ptr_array_add(cuts, open_ended ? bson_new() : position_at(nullptr, id));
        } else if ((rows >= PUBLISHED_ROWS || bytes + size > PUBLISHED_BYTES) && rows > paired) {
            g_ptr_array_add(cuts, position_at(nullptr, id));
            rows = paired;
            bytes = paired ? last_size : 0;
        }
        bytes += size;
        last_size = size;
        last = buffer_hold(&last_bytes, id);
    }
    return false;
}

static bool plan_ranges(StepRun *run, [[maybe_unused]] const Phase *phase, Plan *plan, Error *error) {
    Catalog *target = &run->survey->target;
    g_autoptr(GPtrArray) cuts = document_list_new();
    if (!catalog_ensure(target, target->collection, (Value){}, error) || !find_cuts(run, cuts, error)) {
        return FAIL_WITHIN(error, "cannot plan the batches");
    }
    plan->duty = DUTY_PUBLISH;
    plan_add_cuts(plan, cuts);
    if (plan->partitions->len > 1) {
        if (!vetting_run(run, cuts, error)) {
            return FAIL_WITHIN(error, "a check of the batches failed before the first was written");
        }
        LOG_WARNING_EVENT("rebuild.batched", &run->scope,
                          BCON_NEW("batches", BCON_INT64(plan->partitions->len)),
                          "the scope is too large for one transaction, and is published in %u; until the "
                          "last, each row is the old or the new one",
                          plan->partitions->len);
    }
    bson_t *fields = bson_new();
    value_append_to(fields, "target_uuid", catalog_uuid(target));
    return step_run_store(run, fields, error) && publisher_record_plan(run, plan->id, error);
}

// Batches that were done count only if nobody has published into the target, or replaced it, since.
static bool take_over(StepRun *run, Error *error) {
    Catalog *target = &run->survey->target;
    if (!catalog_read(target, target->collection, error)) {
        return false;
    }
    const char *plan = value_text(step_run_field(run, "plans.publish.id"));
    bool same_target = value_identical(catalog_uuid(target), step_run_field(run, "target_uuid"));
    bool resumable = false;
    if (!publisher_take_over(run, same_target ? plan : nullptr, &resumable, error)) {
        return false;
    }
    return !plan || resumable ||
           step_run_store(run, BCON_NEW("plans.publish.complete", BCON_BOOL(false)), error);
}

Status publishing_run(StepRun *run, Error *error) {
    // Once this is recorded, the staging collection may be gone.
    bool published = value_integer(step_run_field(run, "published"));
    Status status = published || take_over(run, error)
                        ? phase_run(run, &(Phase){.name = "publish", .planner = plan_ranges}, error)
                        : STATUS_FAILED;
    if (status == STATUS_FAILED && error->kind != ERROR_SUPERSEDED) {
        g_autofree char *target = namespace_describe(&run->step->target);
        error_prefix(error, "cannot publish the results to %s", target);
    }
    return status != STATUS_COMPLETED || step_run_store(run, BCON_NEW("published", BCON_BOOL(true)), error)
               ? status
               : STATUS_FAILED;
}
