#include "shared/mongo/failure.h"

#include <mongoc/mongoc.h>

static ErrorKind kind_of_code(int64_t code) {
    switch (code) {
    case 24:    // LockTimeout
    case 50:    // MaxTimeMSExpired: we set it only on writes that may wait for a transaction
    case 112:   // WriteConflict
    case 251:   // NoSuchTransaction
    case 272:   // MigrationConflict: a range has moved to another shard since the transaction began
    case 11601: // Interrupted, as by killSessions
        return ERROR_CONFLICT;
    case 6:     // HostUnreachable
    case 7:     // HostNotFound
    case 43:    // CursorNotFound
    case 64:    // WriteConcernFailed
    case 89:    // NetworkTimeout
    case 91:    // ShutdownInProgress
    case 133:   // FailedToSatisfyReadPreference
    case 134:   // ReadConcernMajorityNotAvailableYet
    case 136:   // CappedPositionLost
    case 175:   // QueryPlanKilled
    case 189:   // PrimarySteppedDown
    case 237:   // CursorKilled
    case 262:   // ExceededTimeLimit
    case 365:   // TemporarilyUnavailable
    case 9001:  // SocketException
    case 10107: // NotWritablePrimary
    case 11600: // InterruptedAtShutdown
    case 11602: // InterruptedDueToReplStateChange
    case 13388: // StaleConfig: a range is moving to another shard
    case 13435: // NotPrimaryNoSecondaryOk
    case 13436: // NotPrimaryOrSecondary
        return ERROR_TRANSIENT;
    default:
        return ERROR_PERMANENT;
    }
}

bool failure_is_of_document(const Error *error) {
    switch (error->server_code) {
    case 2:     // BadValue
    case 14:    // TypeMismatch
    case 15:    // Overflow: it nests too deeply
    case 22:    // InvalidBSON
    case 28:    // PathNotViable
    case 52:    // DollarPrefixedFieldName
    case 53:    // InvalidIdField
    case 54:    // NotSingleValueField: an array in a shard key
    case 55:    // InvalidDBRef
    case 56:    // EmptyFieldName
    case 57:    // DottedFieldName
    case 61:    // ShardKeyNotFound
    case 66:    // ImmutableField
    case 121:   // DocumentValidationFailure
    case 171:   // CannotIndexParallelArrays
    case 201:   // CannotBuildIndexKeys
    case 10334: // BSONObjectTooLarge
    case 11000: // DuplicateKey
    case 13026: // The rest have no names. A 2d index: not numbers,
    case 13027: //   out of bounds,
    case 13068: //   or too few
    case 16746: // an array's element has a number for a field's name
    case 16755: // a 2dsphere index: not a shape,
    case 16756: //   or one that covers nothing
    case 16766: // a hashed index: an array
    case 16804: // a 2d index: not a location
    case 17261: // a text index: the language is no string,
    case 17262: //   or unknown
    case 17419: // too large after the update
        return error->kind == ERROR_PERMANENT;
    default:
        return false;
    }
}

// The server quotes the whole command, with the user's documents. Its name and collection say enough.
static char *explain_denial(const char *message) {
    const char *command = strstr(message, " { ");
    size_t kept = command ? (size_t)(command - message) + strcspn(command, ",") : strlen(message);
    return g_strdup_printf("%.*s%s; the URI needs a user with the privileges that docs/deployments.md lists",
                           (int)kept, message, message[kept] ? " }" : "");
}

static void set_from_code(Error *error, int64_t code, const char *message) {
    g_autofree char *denial = code == SERVER_UNAUTHORIZED && message ? explain_denial(message) : nullptr;
    message = denial ? denial : message;
    if (code == SERVER_COLLECTION_UUID_MISMATCH) {
        message = "the collection was dropped or replaced while the job ran, or the connection leads to "
                  "another cluster";
    }
    error_set(error, kind_of_code(code), nullptr, "%s", message ? message : "the server gave no reason");
    error->server_code = (int)code;
}

void failure_of_server(Error *error, Value details) {
    const char *message = value_text(value_field(details, "errmsg"));
    // A validator's message says only that the document failed.
    Value rule = value_at_path(details, "errInfo.details");
    g_autofree char *reason = value_missing(rule) ? nullptr : value_json(rule);
    g_autofree char *explained = message && reason ? g_strconcat(message, ": ", reason, nullptr) : nullptr;
    set_from_code(error, value_integer(value_field(details, "code")), explained ? explained : message);
}

void failure_of_driver(Error *error, const bson_error_t *cause, const bson_t *reply) {
    bool unreachable = cause->domain == MONGOC_ERROR_SERVER_SELECTION;
    if (cause->domain == MONGOC_ERROR_SERVER || cause->domain == MONGOC_ERROR_WRITE_CONCERN) {
        set_from_code(error, cause->code, cause->message);
    } else if (cause->domain == MONGOC_ERROR_CLIENT && cause->code == MONGOC_ERROR_CLIENT_AUTHENTICATE) {
        set_from_code(error, SERVER_AUTHENTICATION_FAILED, cause->message);
    } else {
        error_set(error,
                  unreachable || cause->domain == MONGOC_ERROR_STREAM ? ERROR_TRANSIENT : ERROR_PERMANENT,
                  nullptr, "%s", cause->message);
        error->server_code = unreachable ? SERVER_UNREACHABLE : 0;
    }
    bool labelled = reply && (mongoc_error_has_label(reply, "TransientTransactionError") ||
                              mongoc_error_has_label(reply, "RetryableWriteError"));
    if (error->kind == ERROR_PERMANENT && (labelled || cause->domain == MONGOC_ERROR_WRITE_CONCERN)) {
        error->kind = ERROR_TRANSIENT;
    }
}
