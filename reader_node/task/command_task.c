// The tasklet `{database: NAME, command: {...}}`.
#include "reader_node/task/command_reply.h"
#include "reader_node/task/task.h"
#include "reader_node/task/tasklet.h"
#include "reader_node/task/untimed_connection.h"
#include "shared/mongo/retry.h"
#include "shared/step/keys.h"
#include "shared/step/namespace.h"

constexpr int SERVER_INVALID_OPTIONS = 72;

// Running one of these twice comes to the same as running it once.
static const char *const *const REPEATABLE =
    WORD_LIST("collMod", "collStats", "count", "create", "createIndexes", "dbStats", "distinct", "find",
              "hello", "listCollections", "listIndexes", "ping", "validate");

static const char *const *const DRIVERS_FIELDS =
    WORD_LIST("writeConcern", "lsid", "txnNumber", "startTransaction", "autocommit", "$db");

static const char *name_of(Value task) {
    Field first = {};
    return value_next_field(value_field(task, "command"), &first) ? first.name : "";
}

static const char *database_of(Value task) {
    return value_text(value_field(task, "database"));
}

static Connection *connection_of(Value task, Error *error) {
    Namespace name = {};
    Connection *connection =
        namespace_read_connection(task, &name, error) ? connection_named(name.connection, error) : nullptr;
    namespace_release(&name);
    return connection;
}

bool task_check_connection(Value task, Error *error) {
    return value_missing(value_field(task, "connection")) || connection_of(task, error);
}

bool command_task_check(Value task, Error *error) {
    const char *database = "";
    Value command = {};
    if (!key_require(task, "database", "bank", error) || !key_text(task, "database", &database, error) ||
        !key_typed(task, "command", BSON_TYPE_DOCUMENT, &command, error)) {
        return false;
    }
    if (!g_regex_match_simple("^[^/\\\\. \"$\\p{Cc}]{1,63}\\z", database, 0, 0)) {
        return FAIL_AT(
            error, value_field(task, "database").data,
            "`database` must be a database's name alone, as in `bank`: up to 63 characters, with no "
            "space, `.`, `/`, `\\`, `\"` or `$`");
    }
    if (value_empty(command)) {
        return FAIL_AT(error, command.data,
                       "`command` is empty; its first key names the command, as in {drop: scratch}");
    }
    FOR_EACH_FIELD (field, command) {
        if (g_strv_contains(DRIVERS_FIELDS, field.name)) {
            return FAIL_AT(error, field.name,
                           "drop `%s`; a command runs on `database`, in no transaction, and its writes are "
                           "acknowledged by a majority",
                           field.name);
        }
    }
    Namespace name = {};
    bool good = namespace_read_connection(task, &name, error);
    namespace_release(&name);
    return good;
}

char *command_task_describe(Value task) {
    const char *database = database_of(task);
    return g_strdup_printf("the command %s on %s", name_of(task), database ? database : "a database");
}

// The first batch shows that the query runs, and nobody reads the rest.
static void close_cursor(Client *client, const char *database, Value reply) {
    int64_t id = value_integer(value_at_path(reply, "cursor.id"));
    const char *place = value_text(value_at_path(reply, "cursor.ns"));
    const char *dot = place ? strchr(place, '.') : nullptr;
    if (id && dot) {
        g_autoptr(bson_t) kill =
            BCON_NEW("killCursors", BCON_UTF8(dot + 1), "cursors", "[", BCON_INT64(id), "]");
        // If this fails, the server times the cursor out.
        bson_destroy(client_read(client, database, kill, &(Error){}));
    }
}

static bool try_once(Connection *connection, Value task, Counts *counts, Error *error) {
    g_auto(Client) client = client_open(connection);
    g_autoptr(bson_t) command = value_to_bson(value_field(task, "command"));
    g_autoptr(bson_t) reply = client_write(&client, database_of(task), command, error);
    // Only the server knows which commands take a write concern. It refuses the others before it runs them.
    if (!reply && error->server_code == SERVER_INVALID_OPTIONS && strstr(error->message, "writeConcern")) {
        reply = client_read(&client, database_of(task), command, error);
    }
    if (!reply) {
        return false;
    }
    close_cursor(&client, database_of(task), value_of_bson(reply));
    Counts more = command_reply_counts(name_of(task), value_of_bson(reply));
    counts_add(counts, &more);
    return command_reply_check(name_of(task), reply, error);
}

static bool may_try_again(Value task, Error *error) {
    if (error->kind == ERROR_CONFLICT) {
        // The user's own `maxTimeMS` or `killOp`, as there is no transaction.
        error->kind = ERROR_PERMANENT;
    }
    return error->kind != ERROR_TRANSIENT || error->server_code == SERVER_UNREACHABLE ||
           g_strv_contains(REPEATABLE, name_of(task)) ||
           FAIL_WITHIN(error, "it may have taken effect, so look before you resume, which runs it again");
}

Status command_task_run(Turn *turn, Value task, int64_t retry_limit, Error *error) {
    Connection *named = connection_of(task, error);
    Connection *connection = named ? connection_untimed(named, error) : nullptr;
    if (!connection) {
        return STATUS_FAILED;
    }
    Retry retry = retry_with_limit(retry_limit);
    do {
        if (try_once(connection, task, &turn->counts, error)) {
            return STATUS_COMPLETED;
        }
    } while (may_try_again(task, error) && retry_after(&retry, named, error));
    g_autofree char *description = command_task_describe(task);
    error_prefix(error, "%s failed", description);
    return STATUS_FAILED;
}
