#include "reader_node/repository/repository.h"

bool repository_open(Repository *repository, const Settings *settings, Error *error) {
    Connection *connection = connection_named(nullptr, error);
    if (!connection) {
        return false;
    }
    const char *database = settings->repository;
    *repository = (Repository){.format = {connection, database, "format"},
                               .leases = {connection, database, "leases"},
                               .instances = {connection, database, "instances"},
                               .executions = {connection, database, "executions"},
                               .steps = {connection, database, "steps"},
                               .step_executions = {connection, database, "step_executions"},
                               .partitions = {connection, database, "partitions"},
                               .bindings = {connection, database, "bindings"}};
    g_autoptr(bson_t) format = store_find_one(repository->format, BCON_NEW("_id", "format"), nullptr, error);
    if (!format) {
        return FAIL_WITHIN(error, "cannot open the job repository");
    }
    repository->is_new = bson_empty(format);
    int64_t version = value_integer(value_field(value_of_bson(format), "version"));
    return repository->is_new || version == REPOSITORY_FORMAT ||
           FAIL(error, ERROR_USAGE,
                "the job repository `%s` has format %" PRId64 ", and this release knows format %" PRId64
                "; upgrade Chunkline, or set another CHUNKLINE_REPOSITORY",
                database, version, REPOSITORY_FORMAT);
}

bool repository_mark_format(const Repository *repository, Error *error) {
    return !repository->is_new ||
           store_insert(repository->format,
                        BCON_NEW("0", "{", "_id", "format", "version", BCON_INT64(REPOSITORY_FORMAT), "}"),
                        error);
}

bool fail_taken_over(Error *error) {
    return FAIL(error, ERROR_SUPERSEDED,
                "this reader was silent for longer than its lease, and another has taken over");
}

bool repository_set_fenced(Collection collection, bson_t *id, int64_t term, bson_t *fields, Error *error) {
    g_autoptr(bson_t) owned = fields;
    BSON_APPEND_INT64(owned, "term", term);
    BCON_APPEND(id, "term", "{", "$lte", BCON_INT64(term), "}");
    int64_t matched = store_update(
        collection, id,
        BCON_NEW("$set", BCON_DOCUMENT(owned), "$currentDate", "{", "updated_at", BCON_BOOL(true), "}"),
        UPDATE_OR_INSERT, error);
    return matched > 0 || (matched == 0 && fail_taken_over(error));
}
