// A generated bank ledger: entries of about 200 bytes, in time order from the start of 2024 (UTC).
// The same shape always gives the same bytes.
//
//   {_id: ObjectId, at: date, account: "ACC-000042", kind: "debit", amount: decimal128, currency: "EUR",
//    counterparty: string, reference: long, memo: string}
#pragma once

#include <mongoc/mongoc.h>

constexpr int64_t LEDGER_START_MS = 1'704'067'200'000;
constexpr int64_t LEDGER_DAY_MS = 86'400'000;
constexpr int32_t LEDGER_DAYS = 366;

typedef struct {
    int64_t entries;
    int32_t accounts; // 200 if left out
    int32_t days;     // LEDGER_DAYS if left out
} LedgerShape;

// Adds the entries to the collection, and an index on `at`.
void ledger_generate(mongoc_database_t *db, const char *collection, LedgerShape shape);
