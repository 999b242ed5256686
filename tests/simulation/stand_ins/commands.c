#include "tests/simulation/stand_ins/commands.h"

#include "shared/mongo/store.h"
#include "shared/value/order.h"
#include "tests/simulation/invariants.h"
#include "tests/simulation/stand_ins/documents.h"
#include "tests/simulation/world/fibers.h"

constexpr int32_t TIME_LIMIT_EXPIRED = 50;
constexpr int32_t NO_SUCH_TRANSACTION = 251;

typedef struct {
    const Request *request;
    Transaction *transaction;
    Value command;
    const char *collection;
    int64_t deadline;
    bson_t *reply;
    bson_t *write_errors;
    int32_t count;
    int32_t failure;
} Call;

static void refuse_duplicate(Call *call, const char *index) {
    array_push(call->write_errors, bson_count_keys(call->write_errors),
               BCON_NEW("index", BCON_INT64(g_ascii_strtoll(index, nullptr, 10)), "code",
                        BCON_INT32(SERVER_DUPLICATE_KEY), "errmsg", "duplicate key"));
}

// A transaction fails where a plain write waits.
static bool lock(Call *call, Row *row) {
    Transaction *own = call->transaction;
    Transaction *holder = row_holder(row);
    if (own && holder != own && (holder || row->version > own->snapshot)) {
        call->failure = SERVER_WRITE_CONFLICT;
    }
    for (; !own && holder && !call->failure; holder = row_holder(row)) {
        TRACE("waits for a transaction");
        fiber_wait(holder, MIN(call->deadline, holder->expires_at));
        call->failure = world.now >= call->deadline ? TIME_LIMIT_EXPIRED : 0;
    }
    return !call->failure;
}

static bool row_matches(const Call *call, const Row *row, Value filter) {
    Value document = row_read(row, call->transaction);
    return !value_missing(document) && document_matches(document, filter);
}

// The next row from `*index` on that matches, and still does once it is locked.
static Row *lock_next(Call *call, Value filter, guint *index) {
    const GPtrArray *rows = storage_rows(call->collection);
    Value id = value_field(filter, "_id");
    Field first = {};
    bool is_exact = !value_missing(id) && !(value_next_field(id, &first) && first.name[0] == '$');
    while (!call->failure && *index < rows->len) {
        Row *row = rows->pdata[(*index)++];
        if ((!is_exact || value_identical(row->id, id)) && row_matches(call, row, filter)) {
            bool may_wait = row_holder(row);
            if (lock(call, row) && (!may_wait || row_matches(call, row, filter))) {
                return row;
            }
        }
    }
    return nullptr;
}

static void write_row(Call *call, Row *row, bson_t *document) {
    row_write(row, document, call->transaction, call->request->durable);
    call->count++;
}

// The target has no unique index on the transaction path, so that only the receipts prevent a second write.
static void insert_results(Call *call) {
    FOR_EACH_FIELD (document, value_field(call->command, "documents")) {
        int64_t id = value_integer(value_field(document.value, "_id"));
        if (call->transaction) {
            g_array_append_val(call->transaction->results, id);
            call->count++;
        } else if (world.scenario.path == PATH_BY_KEY && invariants_have_result(id)) {
            refuse_duplicate(call, document.name);
        } else {
            invariants_see_result(id);
        }
    }
}

static void insert(Call *call) {
    if (g_str_equal(call->collection, "target")) {
        insert_results(call);
        return;
    }
    FOR_EACH_FIELD (document, value_field(call->command, "documents")) {
        Row *row = storage_row(call->collection, value_field(document.value, "_id"));
        if (!lock(call, row)) {
            return;
        }
        if (value_missing(row_read(row, call->transaction))) {
            write_row(call, row, value_to_bson(document.value));
        } else {
            refuse_duplicate(call, document.name);
        }
    }
}

// Returns nullptr if the `_id` is taken.
static Row *upsert(Call *call, Value filter, Value change) {
    Row *row = storage_row(call->collection, value_field(filter, "_id"));
    if (row->document) {
        refuse_duplicate(call, "0");
        return nullptr;
    }
    write_row(call, row, document_updated(value_of_bson(row->key), change));
    return row;
}

static void update(Call *call) {
    // By key, a result that is there is replaced by its equal.
    if (g_str_equal(call->collection, "target")) {
        return;
    }
    FOR_EACH_FIELD (statement, value_field(call->command, "updates")) {
        Value filter = value_field(statement.value, "q");
        Value change = value_field(statement.value, "u");
        bool is_multiple = value_integer(value_field(statement.value, "multi"));
        bool matched = false;
        guint index = 0;
        for (Row *row; (is_multiple || !matched) && (row = lock_next(call, filter, &index)); matched = true) {
            write_row(call, row, document_updated(row_read(row, call->transaction), change));
        }
        if (!matched && !call->failure && value_integer(value_field(statement.value, "upsert"))) {
            upsert(call, filter, change);
        }
    }
}

static void find_and_modify(Call *call) {
    Value filter = value_field(call->command, "query");
    Value change = value_field(call->command, "update");
    bool gives_new = value_integer(value_field(call->command, "new"));
    Row *row = lock_next(call, filter, &(guint){});
    if (row) {
        value_append_to(call->reply, "value", gives_new ? (Value){} : row_read(row, call->transaction));
        write_row(call, row, document_updated(row_read(row, call->transaction), change));
    } else if (!call->failure && value_integer(value_field(call->command, "upsert"))) {
        row = upsert(call, filter, change);
    }
    if (row && gives_new) {
        value_append_to(call->reply, "value", row_read(row, call->transaction));
    }
}

static void delete_rows(Call *call) {
    FOR_EACH_FIELD (statement, value_field(call->command, "deletes")) {
        guint index = 0;
        for (Row *row; (row = lock_next(call, value_field(statement.value, "q"), &index));) {
            write_row(call, row, nullptr);
        }
    }
}

static int by_sort_key(const void *left, const void *right, void *sort) {
    Field key = {};
    value_next_field(*(const Value *)sort, &key);
    return (int)value_integer(key.value) * value_compare(value_field(*(const Value *)left, key.name),
                                                         value_field(*(const Value *)right, key.name));
}

static void find(Call *call) {
    const GPtrArray *rows = storage_rows(call->collection);
    Value filter = value_field(call->command, "filter");
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(Value));
    for (guint index = 0; index < rows->len; index++) {
        Value document = row_read(rows->pdata[index], call->transaction);
        g_array_append_vals(found, &document, row_matches(call, rows->pdata[index], filter));
    }
    Value sort = value_field(call->command, "sort");
    if (!value_missing(sort)) {
        g_array_sort_with_data(found, by_sort_key, &sort);
    }
    int64_t limit = value_integer(value_field(call->command, "limit"));
    for (guint index = 0; index < found->len && (limit == 0 || index < limit); index++) {
        value_append_to(call->reply, "found", g_array_index(found, Value, index));
    }
}

static void kill_sessions(Call *call) {
    FOR_EACH_FIELD (session, value_field(call->command, "killSessions")) {
        storage_kill_session(value_integer(value_field(session.value, "id")));
    }
}

static void commit(Call *call) {
    transaction_commit(call->transaction);
}

static void abort_transaction(Call *call) {
    transaction_abort(call->transaction);
}

static void (*command_named(const char *name))(Call *call) {
    static const struct {
        const char *name;
        void (*run)(Call *call);
    } COMMANDS[] = {{"update", update},
                    {"find", find},
                    {"insert", insert},
                    {"findAndModify", find_and_modify},
                    {"delete", delete_rows},
                    {"killSessions", kill_sessions},
                    {"commitTransaction", commit},
                    {"abortTransaction", abort_transaction}};
    for (size_t index = 0; index < G_N_ELEMENTS(COMMANDS); index++) {
        if (g_str_equal(COMMANDS[index].name, name)) {
            return COMMANDS[index].run;
        }
    }
    g_error("the simulated database lacks the command %s", name);
}

bson_t *command_run(const Request *request) {
    Value command = value_of_bson(request->command);
    Field verb = {};
    value_next_field(command, &verb);
    int64_t time_limit = value_integer(value_field(command, "maxTimeMS"));
    g_autoptr(bson_t) write_errors = bson_new();
    Call call = {.request = request,
                 .transaction = request->transaction,
                 .command = command,
                 .collection = value_text(verb.value),
                 .deadline = time_limit ? world.now + (time_limit * MILLISECOND) : NEVER,
                 .reply = bson_new(),
                 .write_errors = write_errors};
    if (call.transaction && !transaction_enter(call.transaction)) {
        call.failure = NO_SUCH_TRANSACTION;
    } else {
        command_named(verb.name)(&call);
    }
    if (request->durable && !call.transaction && !call.failure) {
        storage_make_durable();
    }
    if (call.transaction && (call.failure || !bson_empty(write_errors))) {
        transaction_abort(call.transaction);
    }
    if (call.failure) {
        BSON_APPEND_INT32(call.reply, "code", call.failure);
    }
    if (!bson_empty(write_errors)) {
        BSON_APPEND_ARRAY(call.reply, "writeErrors", write_errors);
    }
    BSON_APPEND_INT32(call.reply, "n", call.count);
    return call.reply;
}
