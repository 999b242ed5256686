#include "tests/chaos/outcome.h"

#include "shared/step/counts.h"
#include "tests/support/driver.h"
#include "tests/support/files.h"
#include "tests/support/give_up.h"

// The server itself ends a transaction after 60 seconds, so a longer wait would prove nothing.
constexpr int LOCK_PATIENCE_MS = 20'000;

[[gnu::format(printf, 4, 5)]] static void add_bytes(GPtrArray *lines, const void *bytes, size_t size,
                                                    const char *format, ...) {
    FORMAT_ARGUMENTS(title, format);
    g_autofree char *hash = g_compute_checksum_for_data(G_CHECKSUM_MD5, bytes, size);
    g_ptr_array_add(lines, g_strdup_printf("%s (%zu bytes, %s)", title, size, hash));
}

static void add_documents(GPtrArray *lines, mongoc_database_t *db, const char *collection,
                          const char *stages) {
    g_autoptr(mongoc_cursor_t) cursor = db_aggregate(db, collection, stages);
    for (const bson_t *document; (document = db_next(cursor));) {
        g_autofree char *text = value_json(value_of_bson(document));
        add_bytes(lines, bson_get_data(document), document->len, "%s %.200s", collection, text);
    }
}

static void add_counts(GPtrArray *lines, mongoc_database_t *repository) {
    g_autoptr(bson_t) step = db_first(repository, "steps", "{'$project': {'counts': 1}}");
    Counts counts = counts_from(value_field(value_of_bson(step), "counts"));
    if (counts.written == 0) {
        give_up("the job has written nothing");
    }
    counts.commits = counts.rollbacks = counts.redelivered = 0;
    g_autoptr(bson_t) items = counts_to_bson(&counts);
    g_ptr_array_add(lines, value_json(value_of_bson(items)));
}

static void add_collections(GPtrArray *lines, mongoc_database_t *db) {
    g_auto(GStrv) names = mongoc_database_get_collection_names_with_opts(db, nullptr, nullptr);
    for (char **name = names; *name; name++) {
        if (g_str_has_prefix(*name, "chunkline")) {
            give_up("%s is left behind", *name);
        }
        // This changes nothing, but waits for any open transaction that has touched the collection.
        db_do(db, "{'collMod': '%s', 'maxTimeMS': %d}", *name, LOCK_PATIENCE_MS);
        add_documents(lines, db, *name, "{'$indexStats': {}}, {'$replaceWith': '$spec'}");
        add_documents(lines, db, *name, "");
    }
}

static void add_files(GPtrArray *lines, const char *folder) {
    g_autoptr(GDir) entries = g_dir_open(folder, 0, nullptr);
    for (const char *name; (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, nullptr);
        g_autofree char *bytes = nullptr;
        size_t size = 0;
        if (*name == '.' || !g_file_get_contents(path, &bytes, &size, nullptr)) {
            give_up("%s is left behind", path);
        }
        add_bytes(lines, bytes, size, "file %s", name);
    }
}

static void add_rejects(GPtrArray *lines, const Cluster *cluster, const char *folder) {
    g_autofree char *program = built_path("bin/chunkline");
    g_autofree char *uri = g_strconcat("CHUNKLINE_MONGO_URI=", cluster->primary->uri, nullptr);
    g_autoptr(Process) lister = process_start(folder, WORDS(program, "rejects", "chaos"), WORDS(uri));
    if (process_wait(lister) != 0) {
        give_up("cannot list the rejects: %s", process_log(lister));
    }
    // A duplicate is worded by the server or by the worker, whichever finds it first.
    g_autoptr(GRegex) wording =
        g_regex_new("E11000 duplicate key error .*?(index: \\S+) dup key: {[^}]*}", 0, 0, nullptr);
    g_autofree char *listing =
        g_regex_replace(wording, process_output(lister), -1, 0, "E11000 \\1", 0, nullptr);
    g_auto(GStrv) rejects = g_strsplit(listing, "\n", 0);
    for (char **reject = rejects; *reject && **reject; reject++) {
        add_bytes(lines, *reject, strlen(*reject), "reject %.400s", *reject);
    }
}

static void check_repository_is_tidy(const Cluster *cluster) {
    g_autoptr(bson_t) receipt = db_first(cluster->repository, "receipts", "{'$limit': 1}");
    if (receipt) {
        give_up("a receipt is left behind: %s", value_json(value_of_bson(receipt)));
    }
    g_auto(GStrv) names =
        mongoc_database_get_collection_names_with_opts(cluster->repository, nullptr, nullptr);
    for (char **name = names; *name; name++) {
        if (g_str_has_prefix(*name, "partials")) {
            give_up("%s is left behind", *name);
        }
    }
}

static int compare_lines(const void *one, const void *other) {
    return strcmp(*(char *const *)one, *(char *const *)other);
}

char *outcome_describe(const Cluster *cluster, const char *folder, const char *output_folder) {
    check_repository_is_tidy(cluster);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_null_terminated(0, g_free, true);
    add_counts(lines, cluster->repository);
    add_collections(lines, cluster->bank);
    add_files(lines, output_folder);
    add_rejects(lines, cluster, folder);
    g_ptr_array_sort(lines, compare_lines);
    return g_strjoinv("\n", (char **)lines->pdata);
}

void outcome_compare(const char *undisturbed, const char *disturbed) {
    g_auto(GStrv) expected = g_strsplit(undisturbed, "\n", 0);
    g_auto(GStrv) found = g_strsplit(disturbed, "\n", 0);
    for (size_t line = 0; expected[line] || found[line]; line++) {
        if (g_strcmp0(expected[line], found[line]) != 0) {
            give_up("the outcomes differ\n  undisturbed %s\n  disturbed   %s",
                    expected[line] ? expected[line] : "nothing more",
                    found[line] ? found[line] : "nothing more");
        }
    }
}
