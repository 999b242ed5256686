#include "tests/simulation/stand_ins/storage.h"

#include "tests/simulation/invariants.h"
#include "tests/simulation/world/fibers.h"

constexpr int64_t TRANSACTION_LIFETIME = 60 * SECOND;

typedef struct {
    Row *row;
    bson_t *document;
} Undo;

static const char *const COLLECTIONS[] = {"receipts", "leases", "partitions", "steps", "rejects", "format"};

static struct {
    GPtrArray *rows[G_N_ELEMENTS(COLLECTIONS)];
    GPtrArray *transactions;
    GArray *undo;
    int64_t version;
} storage;

static void row_destroy(void *pointer) {
    Row *row = pointer;
    bson_destroy(row->key);
    bson_destroy(row->document);
    bson_destroy(row->pending);
    g_free(row);
}

static void transaction_destroy(void *transaction) {
    g_array_unref(((Transaction *)transaction)->results);
    g_free(transaction);
}

static void undo_release(void *undo) {
    bson_destroy(((Undo *)undo)->document);
}

void storage_open() {
    for (size_t index = 0; index < G_N_ELEMENTS(COLLECTIONS); index++) {
        storage.rows[index] = g_ptr_array_new_with_free_func(row_destroy);
    }
    storage.transactions = g_ptr_array_new_with_free_func(transaction_destroy);
    storage.undo = g_array_new(false, false, sizeof(Undo));
    g_array_set_clear_func(storage.undo, undo_release);
}

void storage_close() {
    for (size_t index = 0; index < G_N_ELEMENTS(COLLECTIONS); index++) {
        g_ptr_array_unref(storage.rows[index]);
    }
    g_ptr_array_unref(storage.transactions);
    g_array_unref(storage.undo);
}

static size_t number_of(const char *collection) {
    for (size_t index = 0; index < G_N_ELEMENTS(COLLECTIONS); index++) {
        if (g_str_equal(COLLECTIONS[index], collection)) {
            return index;
        }
    }
    g_error("the simulated database lacks the collection %s", collection);
}

const GPtrArray *storage_rows(const char *collection) {
    return storage.rows[number_of(collection)];
}

Row *storage_row(const char *collection, Value id) {
    size_t number = number_of(collection);
    GPtrArray *rows = storage.rows[number];
    for (guint index = 0; index < rows->len; index++) {
        if (value_identical(((Row *)rows->pdata[index])->id, id)) {
            return rows->pdata[index];
        }
    }
    Row *row = g_new(Row, 1);
    *row = (Row){.collection = COLLECTIONS[number], .key = bson_new()};
    value_append_to(row->key, "_id", id);
    row->id = value_field(value_of_bson(row->key), "_id");
    g_ptr_array_add(rows, row);
    return row;
}

Value row_read(const Row *row, const Transaction *transaction) {
    const bson_t *document = transaction && row->holder == transaction ? row->pending : row->document;
    return document ? value_of_bson(document) : (Value){};
}

static bool is_open(Transaction *transaction) {
    if (transaction->state == TRANSACTION_OPEN && world.now >= transaction->expires_at) {
        transaction_abort(transaction);
    }
    return transaction->state == TRANSACTION_OPEN;
}

Transaction *row_holder(Row *row) {
    return row->holder && is_open(row->holder) ? row->holder : nullptr;
}

// Returns what it held.
static bson_t *replace(Row *row, bson_t *document) {
    bson_t *before = row->document;
    row->document = document;
    row->version = ++storage.version;
    invariants_see_write(row->collection, before ? value_of_bson(before) : (Value){}, row_read(row, nullptr));
    return before;
}

void row_write(Row *row, bson_t *document, Transaction *transaction, bool durable) {
    if (transaction) {
        bson_destroy(row->pending);
        row->pending = document;
        row->holder = transaction;
        return;
    }
    Undo undo = {row, replace(row, document)};
    g_array_append_val(storage.undo, undo);
    if (durable) {
        storage_make_durable();
    }
}

Transaction *transaction_new(int64_t session) {
    Transaction *transaction = g_new(Transaction, 1);
    *transaction = (Transaction){.session = session, .results = g_array_new(false, false, sizeof(int64_t))};
    g_ptr_array_add(storage.transactions, transaction);
    return transaction;
}

bool transaction_enter(Transaction *transaction) {
    if (transaction->state == TRANSACTION_UNHEARD_OF) {
        transaction->state = TRANSACTION_OPEN;
        transaction->snapshot = storage.version;
        transaction->expires_at = world.now + TRANSACTION_LIFETIME;
    }
    return is_open(transaction);
}

static void end(Transaction *transaction, TransactionState state) {
    transaction->state = state;
    for (size_t number = 0; number < G_N_ELEMENTS(COLLECTIONS); number++) {
        for (guint index = 0; index < storage.rows[number]->len; index++) {
            Row *row = storage.rows[number]->pdata[index];
            if (row->holder == transaction) {
                row->holder = nullptr;
                bson_t *pending = g_steal_pointer(&row->pending);
                bson_destroy(state == TRANSACTION_COMMITTED ? replace(row, pending) : pending);
            }
        }
    }
    fibers_signal(transaction, world.now);
}

void transaction_commit(Transaction *transaction) {
    for (guint index = 0; index < transaction->results->len; index++) {
        invariants_see_result(g_array_index(transaction->results, int64_t, index));
    }
    invariants_see_commit();
    end(transaction, TRANSACTION_COMMITTED);
    storage_make_durable();
}

void transaction_abort(Transaction *transaction) {
    if (transaction->state <= TRANSACTION_OPEN) {
        end(transaction, TRANSACTION_ABORTED);
    }
}

void storage_kill_session(int64_t session) {
    for (guint index = 0; index < storage.transactions->len; index++) {
        Transaction *transaction = storage.transactions->pdata[index];
        if (transaction->state == TRANSACTION_OPEN && (session == 0 || transaction->session == session)) {
            transaction_abort(transaction);
        }
    }
}

void storage_make_durable() {
    g_array_set_size(storage.undo, 0);
}

void storage_fail_over() {
    storage_kill_session(0);
    for (guint index = storage.undo->len; index-- > 0;) {
        Undo *undo = &g_array_index(storage.undo, Undo, index);
        bson_destroy(replace(undo->row, g_steal_pointer(&undo->document)));
    }
    storage_make_durable();
}
