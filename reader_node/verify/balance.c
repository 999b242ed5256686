#include "reader_node/verify/balance.h"

#include "reader_node/verify/exported.h"
#include "shared/source/scan.h"
#include "shared/value/order.h"
#include "shared/work/key_list.h"

#include <xxhash.h>

constexpr size_t BUCKETS = 1 << 16;
constexpr uint64_t STORED = 0;
constexpr uint64_t HEADER_LOAD = 1;

struct Balance {
    const Subject *subject;
    Sorter *suspects; // nullptr in the first round
    _Atomic uint64_t buckets[BUCKETS];
};

Balance *balance_new(const Subject *subject) {
    Balance *balance = g_new0(Balance, 1);
    balance->subject = subject;
    return balance;
}

void balance_destroy(Balance *balance) {
    g_clear_pointer(&balance->suspects, sorter_destroy);
    g_free(balance);
}

static const StepDefinition *step_of(const Scale *scale) {
    return scale->balance->subject->step;
}

// A file's record is its own key. A document that lacks the step's key goes by its `_id`.
static Value key_for(Scale *scale, Value document) {
    if (step_writes_file(step_of(scale))) {
        return document;
    }
    Value key = key_of((const char *const *)step_of(scale)->key, document, &scale->key);
    if (!value_missing(key)) {
        return key;
    }
    scale->key.size = 0;
    buffer_open_document(&scale->key);
    buffer_append_field(&scale->key, "_id", strlen("_id"), value_field(document, "_id"));
    return buffer_close_document(&scale->key, 0);
}

static size_t bucket_of(uint64_t key_hash) {
    return key_hash % BUCKETS;
}

// An upsert leaves a document the `_id` that it has, which is its first field.
static uint64_t digest_of(const StepDefinition *step, Value document, uint64_t key_hash) {
    Value id = step->mode == WRITE_UPSERT ? value_field(document, "_id") : (Value){};
    const uint8_t *start = value_missing(id) ? document.data : id.data + id.size;
    return XXH3_64bits_withSeed(start, (size_t)(document.data + document.size - start), key_hash);
}

static bool add(Scale *scale, Value document, uint64_t load, Error *error) {
    Balance *balance = scale->balance;
    Value key = key_for(scale, document);
    uint64_t hash = value_hash(key);
    _Atomic uint64_t *bucket = &balance->buckets[bucket_of(hash)];
    if (!balance->suspects) {
        uint64_t digest = digest_of(step_of(scale), document, hash);
        atomic_fetch_add_explicit(bucket, load == STORED ? -digest : digest, memory_order_relaxed);
        return true;
    }
    SortEntry entry = {key, {load, scale->serial++}, key.data == document.data ? (Value){} : document};
    return *bucket == 0 || sorter_add(balance->suspects, &scale->run, entry, error);
}

// A collation may find a document under another spelling of its key, which only a delete would have taken.
static bool add_found(void *context, Value stored, guint number, Error *error) {
    Scale *scale = context;
    return (number == NO_KEY && step_of(scale)->mode != WRITE_DELETE) || add(scale, stored, STORED, error);
}

static bool look_up(Scale *scale, const Batch *batch, Error *error) {
    const Balance *balance = scale->balance;
    const Catalog *target = &balance->subject->survey->target;
    // Under a collation, the document that a key finds may lie in another bucket.
    bool needs_all = !balance->suspects || catalog_is_collated(target);
    g_auto(KeyList) keys = key_list_new((const char *const *)step_of(scale)->key);
    for (size_t index = 0; index < batch_count(batch); index++) {
        Value result = batch_result(batch, index);
        if (needs_all || balance->buckets[bucket_of(value_hash(key_for(scale, result)))] != 0) {
            key_list_add(&keys, result);
        }
    }
    g_auto(Client) client = client_open(target->collection.connection);
    Destination destination = {.client = &client, .place = catalog_place(target)};
    return key_list_look_up(&keys, &destination, (Value){}, nullptr, add_found, scale, error) ||
           FAIL_WITHIN(error, "cannot read %s.%s", target->collection.database, target->collection.name);
}

static Value record_at(Scale *scale, const Batch *batch, size_t index) {
    const BatchEntry *entry = &g_array_index(batch->entries, BatchEntry, index);
    size_t end = index + 1 < batch_count(batch) ? entry[1].offset : batch->results.size;
    return exported_record(&scale->record, false, batch->results.data + entry->offset, end - entry->offset);
}

// What a delete should leave under its keys is nothing.
bool scale_add_results(Scale *scale, const Batch *batch, uint64_t load, Error *error) {
    const StepDefinition *step = step_of(scale);
    for (size_t index = 0; step->mode != WRITE_DELETE && index < batch_count(batch); index++) {
        Value result = step_writes_file(step) ? record_at(scale, batch, index) : batch_result(batch, index);
        if (!add(scale, result, load, error)) {
            return false;
        }
    }
    return scale->balance->subject->owns_target || look_up(scale, batch, error);
}

static Source *open_target(Scale *scale, Error *error) {
    const Survey *survey = scale->balance->subject->survey;
    const StepDefinition *step = survey->step;
    if (!step_writes_file(step)) {
        return scan_open(&(ScanSpec){.connection = survey->target.collection.connection,
                                     .place = catalog_place(&survey->target),
                                     .from = READ_PRIMARY,
                                     .filter = step->scope,
                                     .retry_limit = step->retry_limit},
                         (Range){POSITION_OPEN, POSITION_OPEN});
    }
    Value header = exported_header(&scale->record, &step->output);
    return value_missing(header) || add(scale, header, HEADER_LOAD, error)
               ? exported_open(&step->output, survey->output_path, error)
               : nullptr;
}

bool scale_add_target(Scale *scale, const atomic_bool *given_up, Error *error) {
    g_autoptr(Source) target = open_target(scale, error);
    for (Value document; target && target->next(target, &document, error);) {
        if (value_missing(document) || *given_up) {
            return true;
        }
        if (!add(scale, document, STORED, error)) {
            break;
        }
    }
    return false;
}

bool scale_finish(Scale *scale, Error *error) {
    return !scale->balance->suspects || sorter_flush(scale->balance->suspects, &scale->run, error);
}

void scale_release(Scale *scale) {
    run_release(&scale->run);
    buffer_release(&scale->key);
    buffer_release(&scale->record);
}

bool balance_is_off(Balance *balance) {
    for (size_t index = 0; index < BUCKETS && !balance->suspects; index++) {
        balance->suspects = balance->buckets[index] != 0 ? sorter_new() : nullptr;
    }
    return balance->suspects;
}

Sorter *balance_suspects(const Balance *balance) {
    return balance->suspects;
}
