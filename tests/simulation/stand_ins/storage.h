// The simulated database's rows, locks and transactions.
#pragma once

#include "shared/value/value.h"

typedef enum {
    TRANSACTION_UNHEARD_OF, // the client has begun it, and the server has had no command of it
    TRANSACTION_OPEN,
    TRANSACTION_COMMITTED,
    TRANSACTION_ABORTED,
} TransactionState;

typedef struct {
    int64_t session;
    TransactionState state;
    int64_t snapshot; // the version that it started at
    int64_t expires_at;
    GArray *results; // the `_id`s that it has inserted into the target
} Transaction;

typedef struct {
    const char *collection;
    bson_t *key;      // {_id}
    Value id;         // within the key
    bson_t *document; // nullptr if there is none
    int64_t version;
    Transaction *holder;
    bson_t *pending; // the holder's
} Row;

void storage_open();
void storage_close();

// Of Row, in the order of their first insert. None is ever removed.
const GPtrArray *storage_rows(const char *collection);
Row *storage_row(const char *collection, Value id);

// What a transaction, or with nullptr anyone else, sees of the row; it may be missing.
Value row_read(const Row *row, const Transaction *transaction);

// The open transaction that has written it, or nullptr.
Transaction *row_holder(Row *row);

// Consumes the document, which is nullptr to delete. A write that is not `durable` is undone by a failover,
// unless a durable one has followed it.
void row_write(Row *row, bson_t *document, Transaction *transaction, bool durable);

// The storage owns it.
Transaction *transaction_new(int64_t session);

// Opens it at its first command. False if it has ended.
bool transaction_enter(Transaction *transaction);
void transaction_commit(Transaction *transaction);

// Its end is a signal for fibers.
void transaction_abort(Transaction *transaction);

void storage_kill_session(int64_t session); // 0 for all
void storage_make_durable();
void storage_fail_over();
