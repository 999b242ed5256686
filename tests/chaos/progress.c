#include "tests/chaos/progress.h"

#include <glib/gstdio.h>

#include "shared/receipt/receipt.h"
#include "tests/support/driver.h"
#include "tests/support/testing.h"

// More than a short range has. A long one that gets so far has not been held up.
constexpr int64_t STEADY_COMMITS = 4;

struct Progress {
    mongoc_database_t *repository;
    const char *output_folder;
    GHashTable *marked; // receipts by their `_id` as text
    int64_t least_term;
    int64_t file_size;
    bool has_new_work;
};

// Of those that have been claimed. Nullptr if the server does not answer just now.
static GHashTable *read_receipts(mongoc_database_t *repository) {
    g_autoptr(GHashTable) receipts =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)bson_destroy);
    g_autoptr(mongoc_collection_t) collection = mongoc_database_get_collection(repository, "receipts");
    g_autoptr(bson_t) filter = json("{'holder': {'$exists': true}, 'void': false}");
    g_autoptr(mongoc_cursor_t) cursor =
        mongoc_collection_find_with_opts(collection, filter, nullptr, nullptr);
    for (const bson_t *receipt; mongoc_cursor_next(cursor, &receipt);) {
        g_hash_table_insert(receipts, value_json(value_field(value_of_bson(receipt), "_id")),
                            bson_copy(receipt));
    }
    return mongoc_cursor_error(cursor, nullptr) ? nullptr : g_steal_pointer(&receipts);
}

static int64_t temporary_file_size(const char *folder) {
    g_autoptr(GDir) entries = g_dir_open(folder, 0, nullptr);
    for (const char *name; (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, nullptr);
        GStatBuf status;
        if (g_str_has_suffix(name, ".part") && g_stat(path, &status) == 0) {
            return status.st_size;
        }
    }
    return 0;
}

int64_t progress_term(mongoc_database_t *repository) {
    g_autoptr(bson_t) lease = db_first(repository, "leases", "{'$project': {'term': 1}}");
    return value_integer(value_field(value_of_bson(lease), "term"));
}

Progress *progress_mark(mongoc_database_t *repository, const char *output_folder, int64_t least_term) {
    Progress *progress = g_new(Progress, 1);
    *progress = (Progress){.repository = repository,
                           .output_folder = output_folder,
                           .least_term = least_term,
                           .marked = read_receipts(repository),
                           .file_size = temporary_file_size(output_folder)};
    return progress;
}

void progress_free(Progress *progress) {
    g_clear_pointer(&progress->marked, g_hash_table_unref);
    g_free(progress);
}

static bool has_same_holder(const bson_t *one, const bson_t *other) {
    return value_identical(value_field(value_of_bson(one), "holder"),
                           value_field(value_of_bson(other), "holder"));
}

// Returns whether the unit is still where it was.
static bool compare_receipt(Progress *progress, const bson_t *marked, const bson_t *current) {
    Receipt receipt = receipt_from(current);
    int64_t commits = receipt.counts.commits - (marked ? receipt_from(marked).counts.commits : 0);
    bool goes_on = marked && has_same_holder(marked, current);
    if (ticket_execution(receipt.ticket) >= progress->least_term &&
        commits >= (goes_on ? STEADY_COMMITS : 1)) {
        progress->has_new_work = true;
    }
    return marked && commits <= 0 && !receipt.done;
}

bool progress_has_resumed(Progress *progress) {
    int64_t size = temporary_file_size(progress->output_folder);
    progress->has_new_work = progress->has_new_work || size > progress->file_size;
    progress->file_size = size;
    g_autoptr(GHashTable) receipts = read_receipts(progress->repository);
    if (!receipts || !progress->marked) {
        progress->marked = progress->marked ? progress->marked : g_steal_pointer(&receipts);
        return false;
    }
    bool waiting = false;
    GHashTableIter walk;
    g_hash_table_iter_init(&walk, receipts);
    for (void *id, *receipt; g_hash_table_iter_next(&walk, &id, &receipt);) {
        waiting |= compare_receipt(progress, g_hash_table_lookup(progress->marked, id), receipt);
    }
    return progress->has_new_work && !waiting;
}
