#include "tests/simulation/invariants.h"

#include "shared/receipt/reject.h"
#include "tests/simulation/stand_ins/disk.h"
#include "tests/simulation/stand_ins/storage.h"
#include "tests/simulation/world/world.h"

static struct Seen {
    bool *written;    // by item
    int32_t *rejects; // by item
    int32_t last_written;
    int64_t commits;
    GString *text;    // of the right file
    int64_t *offsets; // by item: the size of that file with all items before
} seen;

static Fate fate_of(int32_t item) {
    return scenario_fate(&world.scenario, item);
}

static bool is_for_file() {
    return world.scenario.path == PATH_RETURN;
}

void invariants_open() {
    size_t items = (size_t)world.scenario.items;
    seen = (struct Seen){.written = g_new0(bool, items),
                         .rejects = g_new0(int32_t, items),
                         .last_written = -1,
                         .text = g_string_new(nullptr),
                         .offsets = g_new0(int64_t, items + 1)};
    for (int32_t item = 0; item < world.scenario.items && is_for_file(); item++) {
        if (fate_of(item) == FATE_WRITTEN) {
            g_string_append_printf(seen.text, "{\"_id\":%d,\"divisor\":1}\n", item * ID_STEP);
        }
        seen.offsets[item + 1] = (int64_t)seen.text->len;
    }
}

void invariants_close() {
    g_free(seen.written);
    g_free(seen.rejects);
    g_free(seen.offsets);
    g_string_free(seen.text, true);
}

void invariants_see_result(int64_t id) {
    int32_t item = (int32_t)(id / ID_STEP);
    if (seen.written[item] || fate_of(item) != FATE_WRITTEN) {
        violate("the item with _id %" PRId64 " is written %s", id, seen.written[item] ? "twice" : "wrongly");
    }
    if (world.scenario.ordered && item < seen.last_written) {
        violate("the item with _id %" PRId64 " is written out of order", id);
    }
    seen.written[item] = true;
    seen.last_written = item;
}

bool invariants_have_result(int64_t id) {
    return seen.written[id / ID_STEP];
}

void invariants_see_commit() {
    seen.commits++;
}

static void check_item_is_done(int32_t item, const char *claimant) {
    if (fate_of(item) == FATE_WRITTEN && !is_for_file() && !seen.written[item]) {
        violate("%s calls the item with _id %d done, and it is not written", claimant, item * ID_STEP);
    }
    // A file that is lost starts over, and its rejects are deleted before its checkpoint is.
    if (fate_of(item) == FATE_SKIPPED && !is_for_file() && seen.rejects[item] == 0) {
        violate("%s calls the item with _id %d done, and it has no reject", claimant, item * ID_STEP);
    }
}

static bool remains(Value checkpoint, int32_t item) {
    FOR_EACH_FIELD (entry, value_field(checkpoint, "remaining")) {
        Range range = range_from(entry.value);
        if (item >= scenario_item_at(range.from, 0) &&
            item < scenario_item_at(range.to, world.scenario.items)) {
            return true;
        }
    }
    return false;
}

static void check_checkpoint(Value before, Value after) {
    const int32_t *cuts = &world.scenario.cuts[value_integer(value_at_path(after, "_id.number"))];
    int64_t read = value_integer(value_at_path(after, "counts.read"));
    int64_t done = 0;
    int64_t written = 0;
    int64_t file_bytes = 0;
    for (int32_t item = (cuts[0] + ID_STEP - 1) / ID_STEP; item * ID_STEP < cuts[1]; item++) {
        if (!remains(after, item)) {
            check_item_is_done(item, "the checkpoint");
            file_bytes = seen.offsets[item + 1];
            done++;
            written += fate_of(item) == FATE_WRITTEN;
        }
    }
    if (read != done || value_integer(value_at_path(after, "counts.written")) != written) {
        violate("the checkpoint counts %" PRId64 " items and covers %" PRId64 ", or miscounts the %" PRId64
                " written",
                read, done, written);
    }
    int64_t read_before = value_integer(value_at_path(before, "counts.read"));
    if (read < read_before) {
        violate("the checkpoint goes back");
    }
    if (value_integer(value_field(after, "file_bytes")) != file_bytes ||
        (read > read_before && file_bytes > disk_synced_by(value_integer(value_field(after, "term"))))) {
        violate("the checkpoint covers %" PRId64
                " bytes of the file, which it does not record or are not synced",
                file_bytes);
    }
}

static void count_reject(Value reject, int32_t change) {
    if (value_missing(reject)) {
        return;
    }
    int64_t id = value_integer(value_field(reject_item_start(reject), "_id"));
    seen.rejects[id / ID_STEP] += change;
    if (seen.rejects[id / ID_STEP] > 1 && !is_for_file()) {
        violate("the item with _id %" PRId64 " is rejected twice", id);
    }
}

void invariants_see_write(const char *collection, Value before, Value after) {
    if (g_str_equal(collection, "rejects")) {
        count_reject(before, -1);
        count_reject(after, 1);
    } else if (g_str_equal(collection, "receipts") || value_missing(after)) {
        return;
    } else if (value_integer(value_field(after, "term")) < value_integer(value_field(before, "term"))) {
        violate("an earlier reader has written over a later one's document in `%s`", collection);
    } else if (g_str_equal(collection, "partitions")) {
        check_checkpoint(before, after);
    }
}

void invariants_see_piece(int64_t offset, GBytes *piece) {
    size_t size = 0;
    const char *bytes = g_bytes_get_data(piece, &size);
    if (size > 0 &&
        ((size_t)offset + size > seen.text->len || memcmp(seen.text->str + offset, bytes, size) != 0)) {
        violate("the file gets the wrong bytes at %" PRId64 ": %.*s", offset, (int)size, bytes);
    }
}

void invariants_see_publishing(int64_t bytes) {
    if (bytes != (int64_t)seen.text->len) {
        violate("the file is published with %" PRId64 " of its %zu bytes", bytes, seen.text->len);
    }
}

// No transaction guards a file's rejects. A reader that has lost its lease takes its last ones back, unless
// it dies first or they are still on their way.
static bool may_repeat_rejects() {
    const int64_t *faults = world.faults;
    return is_for_file() &&
           (faults[FAULT_REQUEST_LATE] > 0 ||
            (faults[FAULT_READER_CRASH] > 0 && faults[FAULT_FREEZE] + faults[FAULT_REQUEST_SLOW] > 0));
}

static void check_all_is_done(bool is_final) {
    for (int32_t item = 0; item < world.scenario.items; item++) {
        check_item_is_done(item, "a reader");
        int32_t rejects = is_final && !may_repeat_rejects() ? seen.rejects[item] : MIN(seen.rejects[item], 1);
        if (rejects != (fate_of(item) == FATE_SKIPPED)) {
            violate("the item with _id %d ends with %d rejects", item * ID_STEP, seen.rejects[item]);
        }
    }
    if (is_for_file()) {
        invariants_see_publishing(disk_published_bytes());
    }
}

void invariants_see_completion(const Counts *counts) {
    const Scenario *scenario = &world.scenario;
    check_all_is_done(false);
    if (counts->read != scenario->items || counts->written != scenario_count(scenario, FATE_WRITTEN) ||
        counts->filtered != scenario_count(scenario, FATE_FILTERED) ||
        counts_skipped(counts) != scenario_count(scenario, FATE_SKIPPED) ||
        (scenario->path == PATH_TRANSACTION && counts->commits != seen.commits)) {
        g_autofree char *text = counts_describe(counts);
        violate("the step completes with wrong counts: %s, in %" PRId64 " commits", text, counts->commits);
    }
}

// Faults may fail a run, but only for what they are, and only while they last.
void invariants_see_failure(const Error *error) {
    static const char *const EXCUSES[] = {"gave up on the database", "workers have died",
                                          "killed or stalled each worker", "no longer has the bytes"};
    bool excused = error->kind == ERROR_SUPERSEDED;
    for (size_t index = 0; index < G_N_ELEMENTS(EXCUSES); index++) {
        excused = excused || strstr(error->message, EXCUSES[index]);
    }
    if (!excused || (world.process->term > 0 && world.process->started_at > world.calm_at + (2 * LEASE))) {
        violate("%s fails with no fault to blame: %s", world.process->name, error->message);
    }
}

void invariants_check_end() {
    check_all_is_done(true);
    const GPtrArray *receipts = storage_rows("receipts");
    for (guint index = 0; index < receipts->len && world.calm_at == DAWN; index++) {
        if (((const Row *)receipts->pdata[index])->document) {
            violate("a receipt is left after an undisturbed run");
        }
    }
}
