#include "reader_node/target/vetting.h"

#include "reader_node/target/publisher.h"
#include "reader_node/target/staging.h"
#include "shared/mongo/retry.h"
#include "shared/source/scan.h"
#include "shared/work/sink.h"

// Fails with the `_id` of the first row that the stages give, if any. Consumes them.
static bool expect_no_row(const Catalog *staging, bson_t *stages, const char *complaint, Error *error) {
    array_push(stages, bson_count_keys(stages), BCON_NEW("$limit", BCON_INT32(1)));
    g_auto(Stream) stream = {.client = client_open(staging->collection.connection)};
    stream_aggregate(&stream, catalog_place(staging), stages, READ_PRIMARY);
    Value row;
    if (!stream_next(&stream, &row, error)) {
        return false;
    }
    g_autofree char *id = value_missing(row) ? nullptr : value_excerpt(value_field(row, "_id"));
    return !id || FAIL(error, ERROR_PERMANENT, "the result with _id %s %s", id, complaint);
}

static bson_t *match_others(Value filter) {
    g_autoptr(bson_t) wanted = value_to_bson(filter);
    return BCON_NEW("$match", "{", "$nor", "[", BCON_DOCUMENT(wanted), "]", "}");
}

// It may have changed since the rows were loaded.
static bool check_validator(const Catalog *staging, const Catalog *target, Error *error) {
    Value validator = staging_enforced_validator(target);
    if (value_empty(validator)) {
        return true;
    }
    bson_t *stages = bson_new();
    array_push(stages, 0, match_others(validator));
    return expect_no_row(staging, stages, "fails the target's validator", error);
}

static bool check_ids(const Catalog *staging, const StepDefinition *step, Error *error) {
    bson_t *stages = BCON_NEW("0", "{", "$project", "{", "_id", BCON_INT32(1), "}", "}");
    array_push(stages, 1,
               BCON_NEW("$lookup", "{", "from", BCON_UTF8(step->target.collection), "localField", "_id",
                        "foreignField", "_id", "as", "old", "}"));
    array_push(stages, 2, BCON_NEW("$match", "{", "old.0", "{", "$exists", BCON_BOOL(true), "}", "}"));
    array_push(stages, 3, BCON_NEW("$replaceWith", "{", "$first", "$old", "}"));
    array_push(stages, 4, match_others(step->scope));
    return expect_no_row(staging, stages, "has the _id of a row of the target outside the scope", error);
}

static bool read_rows(const StepRun *run, const Catalog *staging, Range range, Batch *batch, Error *error) {
    g_autoptr(Source) rows = scan_open(&(ScanSpec){.connection = staging->collection.connection,
                                                   .place = catalog_place(staging),
                                                   .from = READ_PRIMARY,
                                                   .retry_limit = run->step->retry_limit},
                                       range);
    for (Value row; rows->next(rows, &row, error);) {
        if (value_missing(row) || !batch_add(batch, row, 0, (Value){}, 0, error)) {
            return value_missing(row);
        }
    }
    return false;
}

// Publishes a batch in a transaction that is never committed.
static bool try_batch(const StepRun *run, Range range, Batch *batch, Error *error) {
    const Catalog *target = &run->survey->target;
    g_auto(Client) client = client_open(target->collection.connection);
    Assignment assignment = {.path = PATH_TRANSACTION, .range = range};
    Sink sink = {{&client, catalog_place(target), {}}, run->step, &assignment, nullptr};
    return client_start_session(&client, error) && publisher_record_session(run, &client, error) &&
           client_begin(&client, error) && sink_publish(&sink, batch, &(int64_t){0}, error);
}

// Only a unique index itself knows which keys are equal, what with arrays, missing fields and collations.
static bool rehearse(const StepRun *run, const Catalog *staging, Range range, Error *error) {
    g_auto(Batch) batch = batch_new(run->id_seed);
    if (!read_rows(run, staging, range, &batch, error)) {
        return false;
    }
    Retry retry = retry_with_limit(run->step->retry_limit);
    while (batch_count(&batch) > 0 && !try_batch(run, range, &batch, error)) {
        batch_name_culprit(&batch, error);
        // Even an old row within the scope is in the way, if it belongs to another batch.
        if (error->server_code == SERVER_DUPLICATE_KEY) {
            return FAIL_WITHIN(error,
                               "another row of the target has a result's unique key (remove that row, or "
                               "rebuild a smaller scope, or give each key the same _id in every run)");
        }
        if (!retry_after(&retry, staging->collection.connection, error)) {
            return false;
        }
    }
    return true;
}

bool vetting_run(const StepRun *run, const GPtrArray *cuts, Error *error) {
    const Catalog *target = &run->survey->target;
    g_auto(Catalog) staging = {};
    bool sound = catalog_read(&staging, step_run_destination(run), error) &&
                 staging_mirror(&staging, target, run->step->scope, MIRROR_PICKY_INDEXES, error) &&
                 check_validator(&staging, target, error) && check_ids(&staging, run->step, error);
    for (guint end = 1; sound && catalog_has_unique_index(target) && end < cuts->len; end++) {
        Range range = {value_of_bson(cuts->pdata[end - 1]), value_of_bson(cuts->pdata[end])};
        sound = rehearse(run, &staging, range, error);
    }
    return sound;
}
