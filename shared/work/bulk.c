#include "shared/work/bulk.h"

#include "shared/step/shard_key.h"
#include "shared/work/changes.h"

// It holds the largest chunk whole, since that is the one which goes far. A larger document goes alone.
constexpr size_t COMMAND_BYTES = 5 << 20;
constexpr uint32_t COMMAND_STATEMENTS = 100'000;

typedef struct {
    const char *command;
    const char *statements;
    void (*append_statement)(Buffer *command, Value result, const BulkEntry *entry);
} Verb;

static void append_document(Buffer *command, Value result, Value id) {
    if (value_missing(id)) {
        buffer_append(command, result.data, result.size);
    } else {
        buffer_append_with_id(command, result, id);
    }
}

static void append_insert(Buffer *command, Value result, const BulkEntry *entry) {
    append_document(command, result, entry->other);
}

static bool has_dollar_field(Value document) {
    FOR_EACH_FIELD (field, document) {
        if (field.name[0] == '$') {
            return true;
        }
    }
    return false;
}

// [{$replaceWith: {$literal: ...}}]: slower, but a plain replacement refuses names that look like operators.
static void append_literal_update(Buffer *command, Value result, Value id) {
    static const char *const NAMES[] = {"u", "0", "$replaceWith"};
    size_t starts[G_N_ELEMENTS(NAMES)];
    for (size_t level = 0; level < G_N_ELEMENTS(NAMES); level++) {
        buffer_append_name(command, level ? BSON_TYPE_DOCUMENT : BSON_TYPE_ARRAY, NAMES[level],
                           strlen(NAMES[level]));
        starts[level] = buffer_open_document(command);
    }
    buffer_append_name(command, BSON_TYPE_DOCUMENT, "$literal", strlen("$literal"));
    append_document(command, result, id);
    for (size_t level = G_N_ELEMENTS(NAMES); level-- > 0;) {
        buffer_close_document(command, starts[level]);
    }
}

// Returns the statement's start.
static size_t open_statement(Buffer *command, Value id, const bson_t *address) {
    size_t statement = buffer_open_document(command);
    buffer_append_name(command, BSON_TYPE_DOCUMENT, "q", 1);
    size_t query = buffer_open_document(command);
    if (id.type == BSON_TYPE_DOCUMENT) {
        // Under $eq, an id that looks like an operator stays data.
        buffer_append_name(command, BSON_TYPE_DOCUMENT, "_id", 3);
        size_t condition = buffer_open_document(command);
        buffer_append_field(command, "$eq", 3, id);
        buffer_close_document(command, condition);
    } else {
        buffer_append_field(command, "_id", 3, id);
    }
    FOR_EACH_FIELD (field, address ? value_of_bson(address) : (Value){}) {
        buffer_append_field(command, field.name, field.name_length, field.value);
    }
    buffer_close_document(command, query);
    return statement;
}

// Of a literal too, the server logs and replicates only the fields that differ.
static void append_update(Buffer *command, Value result, const BulkEntry *entry) {
    Value stored = entry->other;
    size_t statement = open_statement(command, value_field(result, "_id"), entry->address);
    bool ambiguous = repeats_a_name(stored) || repeats_a_name(result);
    if (ambiguous && !has_dollar_field(result)) {
        buffer_append_field(command, "u", 1, result);
    } else if (ambiguous || !changes_append(command, "u", stored, result)) {
        append_literal_update(command, result, (Value){});
    }
    buffer_close_document(command, statement);
}

static void append_replacement(Buffer *command, Value result, const BulkEntry *entry) {
    Value id = entry->other;
    size_t statement =
        open_statement(command, value_missing(id) ? value_field(result, "_id") : id, entry->address);
    if (has_dollar_field(result)) {
        append_literal_update(command, result, id);
    } else {
        buffer_append_name(command, BSON_TYPE_DOCUMENT, "u", 1);
        append_document(command, result, id);
    }
    buffer_close_document(command, statement);
}

static void append_removal(Buffer *command, [[maybe_unused]] Value result, const BulkEntry *entry) {
    static const uint8_t ONE[] = {1, 0, 0, 0};
    size_t statement = open_statement(command, entry->other, entry->address);
    buffer_append_field(command, "limit", strlen("limit"), (Value){ONE, sizeof ONE, BSON_TYPE_INT32});
    buffer_close_document(command, statement);
}

static const Verb REMOVE = {"delete", "deletes", append_removal};
static const Verb INSERT = {"insert", "documents", append_insert};
static const Verb UPDATE = {"update", "updates", append_update};
static const Verb REPLACE = {"update", "updates", append_replacement};

// Returns how many of the entries it took.
static uint32_t build_command(Buffer *command, const Verb *verb, const Destination *destination,
                              const Batch *batch, const BulkEntry *entries, size_t count) {
    // To keep the order, a router would make a round trip for each change of shard.
    bool ordered = client_in_transaction(destination->client) && value_empty(destination->shard_key);
    g_autoptr(bson_t) options =
        BCON_NEW(verb->command, BCON_UTF8(destination->place.collection), "ordered", BCON_BOOL(ordered));
    if (verb != &REMOVE) {
        // Else the server would replace a Timestamp(0, 0) with the time.
        BSON_APPEND_BOOL(options, "bypassEmptyTsReplacement", true);
    }
    value_append_to(options, "collectionUUID", destination->place.uuid);
    buffer_grow(command, MIN(batch->results.size, COMMAND_BYTES) + (count * 8));
    buffer_append(command, bson_get_data(options), options->len - 1);
    buffer_append_name(command, BSON_TYPE_ARRAY, verb->statements, strlen(verb->statements));
    size_t array = buffer_open_document(command);
    uint32_t taken = 0;
    for (; taken < count && taken < COMMAND_STATEMENTS; taken++) {
        Value result = batch_result(batch, entries[taken].index);
        if (taken > 0 && command->size + result.size > COMMAND_BYTES) {
            break;
        }
        buffer_append_index(command, BSON_TYPE_DOCUMENT, taken);
        verb->append_statement(command, result, &entries[taken]);
    }
    buffer_close_document(command, array);
    buffer_close_document(command, 0);
    return taken;
}

static bool check_reply(const bson_t *reply, Batch *batch, const BulkEntry *entries, GArray *duplicates,
                        Error *error) {
    FOR_EACH_FIELD (failure, value_field(value_of_bson(reply), "writeErrors")) {
        BulkEntry entry = entries[value_integer(value_field(failure.value, "index"))];
        if (duplicates && value_integer(value_field(failure.value, "code")) == SERVER_DUPLICATE_KEY) {
            g_array_append_val(duplicates, entry);
            continue;
        }
        failure_of_server(error, failure.value);
        if (error->server_code != SERVER_COLLECTION_UUID_MISMATCH) {
            batch->culprit = entry.index;
        }
        return false;
    }
    return true;
}

static bool send_all(const Verb *verb, const Destination *destination, Batch *batch, const GArray *entries,
                     GArray *duplicates, Error *error) {
    for (size_t sent = 0; sent < entries->len;) {
        const BulkEntry *next = &g_array_index(entries, BulkEntry, sent);
        g_auto(Buffer) bytes = {};
        uint32_t taken = build_command(&bytes, verb, destination, batch, next, entries->len - sent);
        sent += taken;
        bson_t command;
        bson_init_static(&command, bytes.data, bytes.size);
        g_autoptr(bson_t) reply =
            client_write(destination->client, destination->place.database, &command, error);
        if (!reply || !check_reply(reply, batch, next, duplicates, error)) {
            return false;
        }
        int64_t met = value_integer(value_field(value_of_bson(reply), "n"));
        if (client_in_transaction(destination->client) && met != taken) {
            return FAIL(error, ERROR_PERMANENT,
                        "%u writes met %" PRId64
                        " documents; if the target was sharded while the step ran, run the job again",
                        taken, met);
        }
    }
    return true;
}

// A document whose shard key changes is deleted and inserted. The server would do the same to move it, but
// only one in a command, and it would replace a Timestamp(0, 0).
static bool overwrite(const Verb *verb, const Destination *destination, Batch *batch, const GArray *entries,
                      Error *error) {
    g_autoptr(GArray) staying = g_array_new(false, false, sizeof(BulkEntry));
    g_autoptr(GArray) moving = g_array_new(false, false, sizeof(BulkEntry));
    for (guint index = 0; index < entries->len; index++) {
        BulkEntry entry = g_array_index(entries, BulkEntry, index);
        if (entry.moves && verb == &UPDATE) {
            entry.other = value_field(entry.other, "_id");
        }
        g_array_append_val(entry.moves ? moving : staying, entry);
    }
    return send_all(&REMOVE, destination, batch, moving, nullptr, error) &&
           send_all(verb, destination, batch, staying, nullptr, error) &&
           send_all(&INSERT, destination, batch, moving, nullptr, error);
}

bool bulk_insert(const Destination *destination, Batch *batch, const GArray *entries, GArray *duplicates,
                 Error *error) {
    return send_all(&INSERT, destination, batch, entries, duplicates, error);
}

bool bulk_replace(const Destination *destination, Batch *batch, const GArray *entries, Error *error) {
    return overwrite(&REPLACE, destination, batch, entries, error);
}

void bulk_entry_aim(BulkEntry *entry, const Destination *destination, const Batch *batch, Value stored) {
    entry->address = shard_key_address(destination->shard_key, stored);
    entry->moves = shard_key_changes(destination->shard_key, stored, batch_result(batch, entry->index));
}

static void release_entry(void *entry) {
    bson_destroy(((BulkEntry *)entry)->address);
}

GArray *bulk_entries_new() {
    GArray *entries = g_array_new(false, false, sizeof(BulkEntry));
    g_array_set_clear_func(entries, release_entry);
    return entries;
}

GArray *bulk_entries_of(const Batch *batch) {
    GArray *entries = g_array_set_size(bulk_entries_new(), (guint)batch_count(batch));
    for (size_t index = 0; index < entries->len; index++) {
        g_array_index(entries, BulkEntry, index) = (BulkEntry){.index = index};
    }
    return entries;
}

bool bulk_update(const Destination *destination, Batch *batch, const GArray *entries, Error *error) {
    return overwrite(&UPDATE, destination, batch, entries, error);
}

int64_t bulk_delete(const Destination *destination, bson_t *filter, Error *error) {
    g_autoptr(bson_t) owned = filter;
    g_autoptr(bson_t) command = BCON_NEW("delete", BCON_UTF8(destination->place.collection), "deletes", "[",
                                         "{", "q", BCON_DOCUMENT(owned), "limit", BCON_INT32(0), "}", "]");
    value_append_to(command, "collectionUUID", destination->place.uuid);
    g_autoptr(bson_t) reply = client_write(destination->client, destination->place.database, command, error);
    return reply && reply_check_writes(reply, error) ? value_integer(value_field(value_of_bson(reply), "n"))
                                                     : -1;
}
