#include "tests/support/ledger.h"

#include "tests/support/database.h"
#include "tests/support/driver.h"
#include "tests/support/give_up.h"

constexpr size_t BATCH_BYTES = 2 << 20;
constexpr uint32_t SEED = 2024;

// A repeated word is drawn more often.
static const char *const KINDS[] = {"debit",  "debit",  "debit",    "debit", "credit",
                                    "credit", "credit", "transfer", "fee",   "void"};
static const char *const CURRENCIES[] = {"EUR", "EUR", "USD", "USD", "GBP", "KRW"};
static const char *const PURPOSES[] = {"Card payment", "Standing order", "Direct debit", "Online transfer"};

#define DRAW(random, words) ((words)[g_rand_int_range(random, 0, G_N_ELEMENTS(words))])

// The seconds, then the entry's number: `_id` order is time order, as in a real ledger.
static void append_id(bson_t *entry, int64_t at, int64_t number) {
    uint32_t seconds = GUINT32_TO_BE((uint32_t)(at / 1000));
    uint64_t counter = GUINT64_TO_BE((uint64_t)number);
    bson_oid_t id;
    memcpy(id.bytes, &seconds, sizeof seconds);
    memcpy(id.bytes + sizeof seconds, &counter, sizeof counter);
    BSON_APPEND_OID(entry, "_id", &id);
}

[[gnu::format(printf, 3, 4)]] static void append_text(bson_t *entry, const char *name, const char *format,
                                                      ...) {
    FORMAT_ARGUMENTS(text, format);
    BSON_APPEND_UTF8(entry, name, text);
}

static void append_amount(bson_t *entry, int32_t cents) {
    char text[16];
    g_snprintf(text, sizeof text, "%dE-2", cents);
    bson_decimal128_t amount;
    bson_decimal128_from_string(text, &amount);
    BSON_APPEND_DECIMAL128(entry, "amount", &amount);
}

// Random letters, so that the server cannot compress them away.
static void append_notes(bson_t *entry, size_t size, GRand *random) {
    g_autoptr(GArray) noise = g_array_new(false, false, sizeof(guint32));
    while (noise->len * sizeof(guint32) < size) {
        g_array_append_vals(noise, &(guint32){g_rand_int(random)}, 1);
    }
    g_autofree char *notes = g_base64_encode((const guchar *)noise->data, size / 4 * 3);
    BSON_APPEND_UTF8(entry, "notes", notes);
}

// Two elements at each level.
static void append_tree(bson_t *parent, const char *name, int levels, GRand *random) {
    if (levels == 0) {
        BSON_APPEND_INT32(parent, name, g_rand_int_range(random, 0, 1000));
        return;
    }
    g_autoptr(bson_t) array = bson_new();
    append_tree(array, "0", levels - 1, random);
    append_tree(array, "1", levels - 1, random);
    BSON_APPEND_ARRAY(parent, name, array);
}

static void append_extras(bson_t *entry, LedgerForm form, GRand *random) {
    if (form == LEDGER_2_KB || form == LEDGER_100_KB) {
        append_notes(entry, (form == LEDGER_2_KB ? 2000 : 100'000) - entry->len, random);
    } else if (form == LEDGER_DEEP_ARRAYS) {
        append_tree(entry, "splits", 7, random);
    }
    for (uint32_t field = bson_count_keys(entry); form == LEDGER_200_FIELDS && field < 200; field++) {
        char name[16];
        g_snprintf(name, sizeof name, "f%u", field);
        BSON_APPEND_INT32(entry, name, g_rand_int_range(random, 0, 1000));
    }
}

static void fill_entry(bson_t *entry, LedgerShape shape, int64_t number, GRand *random) {
    double share = (double)number / (double)shape.entries;
    if (shape.form == LEDGER_SKEWED) {
        share = MAX(share / shape.days, (share * 2) - 1);
    }
    int64_t at = LEDGER_START_MS + (int64_t)(share * (double)(shape.days * LEDGER_DAY_MS));
    if (shape.form == LEDGER_STRING_IDS) {
        uint32_t prefix = g_rand_int(random);
        append_text(entry, "_id", "%08x-%08x-%" PRIx64, prefix, (uint32_t)at, number);
    } else {
        append_id(entry, at, number);
    }
    BSON_APPEND_DATE_TIME(entry, "at", at);
    append_text(entry, "account", "ACC-%06d", g_rand_int_range(random, 0, shape.accounts));
    bson_append_utf8(entry, "kind", -1, DRAW(random, KINDS), -1);
    append_amount(entry, g_rand_int_range(random, -200'000, 500'000));
    if (shape.form == LEDGER_100_B) {
        return;
    }
    bson_append_utf8(entry, "currency", -1, DRAW(random, CURRENCIES), -1);
    append_text(entry, "counterparty", "CP-%05d", g_rand_int_range(random, 0, 50'000));
    BSON_APPEND_INT64(entry, "reference", number);
    const char *purpose = DRAW(random, PURPOSES);
    append_text(entry, "memo", "%s %08X", purpose, g_rand_int(random));
    append_extras(entry, shape.form, random);
}

typedef struct {
    LedgerShape shape;
    GRand *random;
    int64_t number;
} Generator;

// An array of bson_t, which is empty after the last entry.
static void *next_batch(void *argument) {
    Generator *generator = argument;
    GPtrArray *batch = document_list_new();
    for (size_t bytes = 0; bytes < BATCH_BYTES && generator->number < generator->shape.entries;) {
        bson_t *entry = bson_sized_new(256);
        fill_entry(entry, generator->shape, generator->number++, generator->random);
        g_ptr_array_add(batch, entry);
        bytes += entry->len;
    }
    return batch;
}

void ledger_generate(mongoc_database_t *db, const char *collection, LedgerShape shape) {
    shape.accounts = shape.accounts > 0 ? shape.accounts : 200;
    shape.days = shape.days > 0 ? shape.days : LEDGER_DAYS;
    g_autoptr(mongoc_collection_t) target = mongoc_database_get_collection(db, collection);
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    g_autoptr(bson_t) unchecked = BCON_NEW("validate", BCON_BOOL(false));
    Generator generator = {shape, random, 0};
    GPtrArray *batch = next_batch(&generator);
    while (batch->len > 0) {
        // The next is made while the server stores this one.
        GThread *maker = g_thread_new("ledger", next_batch, &generator);
        bson_error_t error;
        if (!mongoc_collection_insert_many(target, (const bson_t **)batch->pdata, batch->len, unchecked,
                                           nullptr, &error)) {
            give_up("generating %s: %s", collection, error.message);
        }
        g_ptr_array_unref(batch);
        batch = g_thread_join(maker);
    }
    g_ptr_array_unref(batch);
    db_do(db, "{'createIndexes': '%s', 'indexes': [{'key': {'at': 1}, 'name': 'at_1'}]}", collection);
}
