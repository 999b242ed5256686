#include "tests/support/snapshot.h"

#include "tests/support/driver.h"
#include "tests/support/give_up.h"

static const char FOLDER_MARK[] = "<folder>";

static mongoc_database_t *adopt(Fixture *fixture, const char *name) {
    fixture->db_name = name;
    mongoc_database_t *db = fixture_connect(fixture, db_test_uri());
    db_do(db, "{'dropDatabase': 1}");
    return db;
}

void snapshot_adopt_names(Fixture *fixture) {
    fixture->repository = adopt(fixture, "stored_repository");
    fixture->db = adopt(fixture, "stored");
    fixture_set(fixture, "CHUNKLINE_REPOSITORY=stored_repository");
    g_mkdir_with_parents(snapshot_folder(fixture), 0700);
}

const char *snapshot_folder(Fixture *fixture) {
    return fixture_text(fixture, "%s/jobs", fixture->folder);
}

static int by_text(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static void add_documents(GPtrArray *lines, mongoc_database_t *db, const char *collection,
                          const char *stage) {
    g_autofree char *stages = g_strconcat("{'$sort': {'_id': 1}}", *stage ? ", " : "", stage, nullptr);
    g_autoptr(mongoc_cursor_t) cursor = db_aggregate(db, collection, stages);
    for (const bson_t *document; (document = db_next(cursor));) {
        g_ptr_array_add(lines, bson_copy(document));
    }
}

static bson_t *describe_collection(mongoc_database_t *db, const char *name, bool with_uuid) {
    g_autoptr(bson_t) listed = db_ask(db, "{'listCollections': 1, 'filter': {'name': '%s'}}", name);
    g_autoptr(bson_t) indexes = db_ask(db, "{'listIndexes': '%s'}", name);
    Value entry = value_field(value_at_path(value_of_bson(listed), "cursor.firstBatch"), "0");
    bson_t *line = json("{'database': '%s', 'collection': '%s'}", mongoc_database_get_name(db), name);
    value_append_to(line, "uuid", with_uuid ? value_at_path(entry, "info.uuid") : (Value){});
    value_append_to(line, "options", value_field(entry, "options"));
    value_append_to(line, "indexes", value_at_path(value_of_bson(indexes), "cursor.firstBatch"));
    return line;
}

static void add_database(GPtrArray *lines, mongoc_database_t *db, bool with_uuids) {
    bson_error_t error;
    char **names = mongoc_database_get_collection_names_with_opts(db, nullptr, &error);
    if (!names) {
        give_up("%s", error.message);
    }
    qsort((void *)names, g_strv_length(names), sizeof *names, by_text);
    for (char **name = names; *name; name++) {
        g_ptr_array_add(lines, describe_collection(db, *name, with_uuids));
        add_documents(lines, db, *name, "");
    }
    bson_strfreev(names);
}

void snapshot_add_database(GPtrArray *lines, mongoc_database_t *db) {
    add_database(lines, db, true);
}

static void add_files(GPtrArray *lines, const char *folder, bool with_jobs) {
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, nullptr);
    for (const char *name; (name = g_dir_read_name(listing));) {
        if (with_jobs || !g_str_has_suffix(name, ".yaml")) {
            g_ptr_array_add(names, g_strdup(name));
        }
    }
    g_ptr_array_sort(names, by_text);
    for (guint index = 0; index < names->len; index++) {
        const char *name = names->pdata[index];
        g_autofree char *path = g_build_filename(folder, name, nullptr);
        g_autofree char *text = file_text(path);
        g_ptr_array_add(lines, BCON_NEW("file", BCON_UTF8(name), "text", BCON_UTF8(text)));
    }
}

GPtrArray *snapshot_take(Fixture *fixture) {
    GPtrArray *lines = document_list_new();
    add_files(lines, snapshot_folder(fixture), true);
    snapshot_add_database(lines, fixture->db);
    snapshot_add_database(lines, fixture->repository);
    return lines;
}

GPtrArray *snapshot_take_outcome(Fixture *fixture) {
    GPtrArray *lines = document_list_new();
    add_files(lines, snapshot_folder(fixture), false);
    add_database(lines, fixture->db, false);
    add_documents(lines, fixture->repository, "instances",
                  "{'$project': {'job': '$job', 'exit_status': '$exit_status', 'context': '$context'}}");
    add_documents(
        lines, fixture->repository, "steps",
        "{'$project': {'exit_status': '$exit_status', 'counts': {'$map': {'input': ['$counts.read', "
        "'$counts.filtered', '$counts.skipped', '$counts.written', '$counts.unchanged'], "
        "'in': {'$toInt': '$$this'}}}}}");
    return lines;
}

void snapshot_write(Fixture *fixture, const GPtrArray *lines, const char *path) {
    g_autoptr(GString) text = g_string_new(nullptr);
    for (guint index = 0; index < lines->len; index++) {
        char *line = bson_as_canonical_extended_json(lines->pdata[index], nullptr);
        g_string_append_printf(text, "%s\n", line);
        bson_free(line);
    }
    g_string_replace(text, snapshot_folder(fixture), FOLDER_MARK, 0);
    g_string_replace(text, fixture_text(fixture, " on %s", g_get_host_name()), " on a host", 0);
    // A bare number reads back as an int.
    g_autoptr(GRegex) wrapped = g_regex_new("\\{ \"\\$numberInt\" : \"(-?\\d+)\" \\}", 0, 0, nullptr);
    g_autofree char *shorter = g_regex_replace(wrapped, text->str, -1, 0, "\\1", 0, nullptr);
    g_autoptr(GError) error = nullptr;
    if (!g_file_set_contents(path, shorter, -1, &error)) {
        give_up("%s", error->message);
    }
}

GPtrArray *snapshot_read(Fixture *fixture, const char *path) {
    g_autofree char *stored = file_text(path);
    g_autoptr(GString) text = g_string_new(stored);
    g_string_replace(text, FOLDER_MARK, snapshot_folder(fixture), 0);
    GPtrArray *lines = document_list_new();
    for (const char *line = text->str, *end; (end = strchr(line, '\n')); line = end + 1) {
        bson_error_t error;
        bson_t *parsed = bson_new_from_json((const uint8_t *)line, end - line, &error);
        if (!parsed) {
            give_up("%s, line %u: %s", path, lines->len + 1, error.message);
        }
        g_ptr_array_add(lines, parsed);
    }
    return lines;
}

// Consumes the command.
static void run_command(mongoc_database_t *db, bson_t *command) {
    g_autoptr(bson_t) owned = command;
    bson_error_t error;
    if (!mongoc_database_command_simple(db, owned, nullptr, nullptr, &error)) {
        give_up("%s: %s", value_json(value_of_bson(owned)), error.message);
    }
}

// Only `applyOps` lets a client choose a collection's UUID.
static void restore_collection(Fixture *fixture, mongoc_database_t *db, const char *name, Value line) {
    g_autoptr(bson_t) options = value_to_bson(value_field(line, "options"));
    g_autoptr(bson_t) create = BCON_NEW("create", BCON_UTF8(name));
    bson_concat(create, options);
    value_append_to(create, "idIndex", value_field(value_field(line, "indexes"), "0"));
    g_autoptr(bson_t) operation = json("{'op': 'c', 'ns': '%s.$cmd'}", mongoc_database_get_name(db));
    value_append_to(operation, "ui", value_field(line, "uuid"));
    BSON_APPEND_DOCUMENT(operation, "o", create);
    run_command(fixture->admin, BCON_NEW("applyOps", "[", BCON_DOCUMENT(operation), "]"));
    bson_t *indexing = BCON_NEW("createIndexes", BCON_UTF8(name));
    value_append_to(indexing, "indexes", value_field(line, "indexes"));
    run_command(db, indexing);
}

static void restore_documents(mongoc_database_t *db, const char *name, GPtrArray *documents) {
    g_autoptr(mongoc_collection_t) collection = mongoc_database_get_collection(db, name);
    g_autoptr(bson_t) options = json("{'validate': false, 'bypassDocumentValidation': true}");
    bson_error_t error;
    if (documents->len > 0 && !mongoc_collection_insert_many(collection, (const bson_t **)documents->pdata,
                                                             documents->len, options, nullptr, &error)) {
        give_up("restoring %s: %s", name, error.message);
    }
}

void snapshot_restore(Fixture *fixture, const GPtrArray *lines) {
    for (guint index = 0; index < lines->len;) {
        Value line = value_of_bson(lines->pdata[index++]);
        const char *name = value_text(value_field(line, "collection"));
        if (!name) {
            g_free(file_put(snapshot_folder(fixture), value_text(value_field(line, "file")),
                            value_text(value_field(line, "text"))));
            continue;
        }
        g_autoptr(GPtrArray) documents = g_ptr_array_new();
        while (index < lines->len && bson_has_field(lines->pdata[index], "_id")) {
            g_ptr_array_add(documents, lines->pdata[index++]);
        }
        bool is_data = g_str_equal(value_text(value_field(line, "database")), fixture->db_name);
        restore_collection(fixture, is_data ? fixture->db : fixture->repository, name, line);
        restore_documents(is_data ? fixture->db : fixture->repository, name, documents);
    }
    // This machine's clock may be behind that of the one that wrote them.
    for (const char *const *leases = WORDS("leases", "rebuilds"); *leases; leases++) {
        db_do(fixture->repository,
              "{'update': '%s', 'updates': [{'q': {}, 'multi': true, "
              "'u': {'$set': {'expires_at': {'$date': '2000-01-01T00:00:00Z'}}}}]}",
              *leases);
    }
}

void assert_same_lines(const GPtrArray *lines, const GPtrArray *expected) {
    for (guint index = 0; index < MIN(lines->len, expected->len); index++) {
        if (!bson_equal(lines->pdata[index], expected->pdata[index])) {
            give_up("line %u is %s, not %s", index + 1, value_json(value_of_bson(lines->pdata[index])),
                    value_json(value_of_bson(expected->pdata[index])));
        }
    }
    assert_int_equal(lines->len, expected->len);
}
