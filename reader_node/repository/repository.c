#include "reader_node/repository/repository.h"

// `*version` is 0 if nothing has been written there.
static bool read_format(Collection format, int64_t *version, Error *error) {
    g_autoptr(bson_t) mark = store_find_one(format, BCON_NEW("_id", "format"), nullptr, error);
    if (!mark) {
        return FAIL_WITHIN(error, "cannot open the job repository");
    }
    *version = value_integer(value_field(value_of_bson(mark), "version"));
    return bson_empty(mark) || (*version >= 1 && *version <= REPOSITORY_FORMAT) ||
           FAIL(error, ERROR_USAGE,
                "the job repository `%s` at %s has format %" PRId64 ", and this release knows 1 to %" PRId64
                "; upgrade Chunkline, or set another CHUNKLINE_REPOSITORY",
                format.database, format.connection->label, *version, REPOSITORY_FORMAT);
}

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
    return read_format(repository->format, &repository->version, error);
}

bool repository_check_target(const Repository *repository, Connection *target, Error *error) {
    int64_t version = 0;
    return target == repository->format.connection ||
           read_format((Collection){target, repository->format.database, repository->format.name}, &version,
                       error);
}

// The records of each format are valid in the next, so the mark is the whole migration.
bool repository_mark_format(const Repository *repository, Error *error) {
    int64_t version = 0;
    return repository->version == REPOSITORY_FORMAT ||
           (store_update(repository->format, BCON_NEW("_id", "format"),
                         BCON_NEW("$max", "{", "version", BCON_INT64(REPOSITORY_FORMAT), "}"),
                         UPDATE_OR_INSERT, error) >= 0 &&
            read_format(repository->format, &version, error));
}

bool fail_taken_over(Error *error) {
    return FAIL(error, ERROR_SUPERSEDED,
                "this reader was silent for longer than its lease, and another has taken over");
}

int64_t repository_fence(bson_t *filter, int64_t term, int64_t after) {
    static _Atomic uint32_t writes;
    int64_t serial = (term << 32) + ++writes;
    serial = MAX(serial, after + 1);
    BCON_APPEND(filter, "term", "{", "$lte", BCON_INT64(term), "}");
    BCON_APPEND(filter, "serial", "{", "$not", "{", "$gt", BCON_INT64(serial), "}", "}");
    return serial;
}

static int64_t try_to_set(Collection collection, const bson_t *id, int64_t term, int64_t after,
                          const bson_t *fields, Error *error) {
    bson_t *filter = bson_copy(id);
    int64_t serial = repository_fence(filter, term, after);
    g_autoptr(bson_t) stamped = bson_copy(fields);
    BCON_APPEND(stamped, "term", BCON_INT64(term), "serial", BCON_INT64(serial));
    return store_update(
        collection, filter,
        BCON_NEW("$set", BCON_DOCUMENT(stamped), "$currentDate", "{", "updated_at", BCON_BOOL(true), "}"),
        UPDATE_OR_INSERT, error);
}

bool repository_set_fenced(Collection collection, bson_t *id, int64_t term, bson_t *fields, Error *error) {
    g_autoptr(bson_t) owned_id = id;
    g_autoptr(bson_t) owned_fields = fields;
    int64_t matched = try_to_set(collection, owned_id, term, 0, owned_fields, error);
    // What got there first is a later reader, or another thread of this one.
    while (matched == 0) {
        g_autoptr(bson_t) found = store_find_one(collection, bson_copy(owned_id), nullptr, error);
        if (!found) {
            return false;
        }
        Value stored = value_of_bson(found);
        if (value_integer(value_field(stored, "term")) > term || !bson_has_field(found, "serial")) {
            return fail_taken_over(error);
        }
        int64_t after = value_integer(value_field(stored, "serial"));
        matched = try_to_set(collection, owned_id, term, after, owned_fields, error);
    }
    return matched > 0;
}
