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

// How the entries differ from that, for the benchmark.
typedef enum {
    LEDGER_PLAIN,
    LEDGER_100_B, // only `_id`, `at`, `account`, `kind` and `amount`
    LEDGER_2_KB,
    LEDGER_100_KB,
    LEDGER_200_FIELDS,
    LEDGER_DEEP_ARRAYS,
    LEDGER_STRING_IDS, // random, so `_id` order is not the order on disk
    LEDGER_SKEWED,     // half of the entries are on the first day
} LedgerForm;

typedef struct {
    int64_t entries;
    int32_t accounts; // 200 if left out
    int32_t days;     // LEDGER_DAYS if left out
    LedgerForm form;
} LedgerShape;

// Adds the entries to the collection, and an index on `at`.
void ledger_generate(mongoc_database_t *db, const char *collection, LedgerShape shape);
