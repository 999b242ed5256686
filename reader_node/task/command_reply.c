#include "reader_node/task/command_reply.h"

#include "shared/mongo/client.h"

static int64_t number_at(Value reply, const char *path) {
    return value_integer(value_at_path(reply, path));
}

Counts command_reply_counts(const char *command, Value reply) {
    Counts counts = {};
    if (g_str_equal(command, "insert") || g_str_equal(command, "delete")) {
        counts.read = counts.written = number_at(reply, "n");
    } else if (g_str_equal(command, "update")) {
        counts.read = number_at(reply, "n");
        counts.written = number_at(reply, "nModified");
        FOR_EACH_FIELD (entry, value_field(reply, "upserted")) {
            counts.written++;
        }
    } else if (g_ascii_strcasecmp(command, "findAndModify") == 0) {
        counts.read = counts.written = number_at(reply, "lastErrorObject.n");
    } else if (g_str_equal(command, "bulkWrite")) {
        int64_t added_or_removed =
            number_at(reply, "nInserted") + number_at(reply, "nUpserted") + number_at(reply, "nDeleted");
        counts.read = added_or_removed + number_at(reply, "nMatched");
        counts.written = added_or_removed + number_at(reply, "nModified");
    }
    counts.unchanged = counts.read - counts.written;
    return counts;
}

static bool refuse_bulk(Value reply, Error *error) {
    failure_of_server(error, (Value){});
    FOR_EACH_FIELD (result, value_at_path(reply, "cursor.firstBatch")) {
        if (!number_at(result.value, "ok")) {
            failure_of_server(error, result.value);
            break;
        }
    }
    return FAIL_WITHIN(error, "%" PRId64 " of its operations failed", number_at(reply, "nErrors"));
}

bool command_reply_check(const char *command, const bson_t *reply, Error *error) {
    Value answer = value_of_bson(reply);
    if (g_str_equal(command, "bulkWrite") && number_at(answer, "nErrors") > 0) {
        return refuse_bulk(answer, error);
    }
    if (g_str_equal(command, "validate") && !number_at(answer, "valid")) {
        g_autofree char *findings = value_json(value_field(answer, "errors"));
        return FAIL(error, ERROR_PERMANENT, "the collection is not valid: %s", findings);
    }
    return reply_check_writes(reply, error);
}
