// `check` and `preview` under the server's profiler: they write nothing, and read little of a large
// collection.
#include "tests/support/copying.h"

constexpr int64_t ENTRIES = 20'000;

static void start_profiling(mongoc_database_t *db) {
    db_do(db, "{'create': 'system.profile', 'capped': true, 'size': 67108864}");
    db_do(db, "{'profile': 2}");
}

// Every operation of the program's was a read. Returns how many documents or keys they examined in all.
static int64_t stop_profiling(mongoc_database_t *db) {
    db_do(db, "{'profile': 0}");
    g_autoptr(bson_t) sums = db_first(
        db, "system.profile",
        "{'$match': {'appName': {'$regex': '^chunkline', '$options': ''}}},"
        "{'$set': {'verb': {'$getField': {'field': 'k', 'input': {'$first': {'$objectToArray': "
        "'$command'}}}}}},"
        // The profiler leaves out what $sample draws at random.
        "{'$set': {'drawn': {'$getField': {'field': {'$literal': '$sample'}, 'input': {'$first': "
        "'$command.pipeline'}}}}},"
        "{'$group': {'_id': 0, 'verbs': {'$addToSet': '$verb'},"
        "            'examined': {'$sum': {'$max': ['$docsExamined', '$keysExamined', '$drawn.size']}}}}");
    assert_non_null(sums);
    FOR_EACH_FIELD (verb, value_field(value_of_bson(sums), "verbs")) {
        assert_contains(" find getMore killCursors count aggregate explain listCollections listIndexes ",
                        value_text(verb.value));
    }
    db_do(db, "{'drop': 'system.profile'}");
    return value_integer(value_field(value_of_bson(sums), "examined"));
}

static const char *watch(Fixture *fixture, const char *command, const char *job) {
    unsigned collections = collection_count(fixture->db, "");
    start_profiling(fixture->db);
    Process *process = exited(start_chunkline(fixture, command, job), 0);
    // A quarter of the collection is listed and then read, and a twentieth is sampled twice.
    assert_in_range(stop_profiling(fixture->db), 1, ENTRIES * 2 / 3);
    assert_int_equal(collection_count(fixture->db, ""), collections);
    assert_int_equal(collection_count(fixture->repository, ""), 0);
    return process_output(process);
}

static void neither_writes_nor_reads_a_collection_through(Fixture *fixture) {
    ledger_generate(fixture->db, "source", (LedgerShape){.entries = ENTRIES});
    static const char CUT_SHORT[] = "  sample     no items\n  cut short  5000 documents were examined";
    const struct {
        Copy copy;
        const char *check, *preview;
    } cases[] = {
        {{.write = "mode: rebuild"}, "  items      about 20000, 3.", "  total      5 inserted\n"},
        {{.read = "filter: {memo: none}"},
         "  items      few or none: no match among 952 of 20000 documents, drawn at random\n"
         "  index      _id_; the filter is tested on each entry that it walks\n",
         CUT_SHORT},
        {{.read = "filter: {$where: 'false'}"}, "; the filter cannot be tried on a sample\n", CUT_SHORT},
        {{.read = "filter: {at: {$gte: {$date: 2024-12-31}}, kind: {$ne: void}}", .write = "mode: upsert"},
         "  index      at_1; the filter is tested on each entry that it walks; the server sorts",
         "      at: 2024-12-31T"},
        {{.read = "filter: {memo: none}", .partition = "field: at, by: month, from: 2024-01-01"},
         "  partitions 12, 2024-01 to 2024-12\n"
         "             2024-01  from 2024-01-01T00:00:00Z  to 2024-02-01T00:00:00Z\n",
         CUT_SHORT},
        {{.read = "filter: {memo: none}", .partition = "field: _id, by: key, count: 1000"},
         "(from a sample; a run draws its own, for up to 1000)\n",
         CUT_SHORT},
        {{.process = "{$group: {_id: $kind}}", .partition = "field: at, by: key, count: 4"},
         "  index      at_1\n  partitions 4, key-1 to key-4\n",
         "  total      5 grouped"},
        {{.process = "{$lookup: {from: source, localField: kind, foreignField: memo, as: same}}"},
         "  index      none for $lookup in ",
         "and saw only its first 5000 documents"},
        {{.target = "@db.source", .write = "mode: delete"},
         "  write path one transaction a chunk, side by side\n",
         "  total      5 deleted\n"},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
        const char *job = copy_job(fixture, cases[index].copy);
        assert_contains(watch(fixture, "check", job), cases[index].check);
        assert_contains(watch(fixture, "preview", job), cases[index].preview);
    }
}

static void documents_outside_the_partitions_are_not_all_counted(Fixture *fixture) {
    ledger_generate(fixture->db, "source", (LedgerShape){.entries = ENTRIES});
    db_insert(fixture->db, "source", "{'_id': 1, 'closed': {'$date': '2024-03-01T00:00:00Z'}}");
    db_do(fixture->db,
          "{'createIndexes': 'source', 'indexes': [{'key': {'closed': 1}, 'name': 'closed_1'}]}");
    const char *job =
        COPY_JOB(fixture, .partition = "field: closed, by: day, from: 2024-02-21, to: 2024-03-02");
    assert_contains(watch(fixture, "check", job), "             (4 more; --partitions lists them)\n");
    assert_contains(watch(fixture, "preview", job), "  partition  2024-03-01\n");
    Process *check = exited(start_chunkline(fixture, "check", job, "--partitions"), 0);
    assert_contains(process_output(check), "             2024-02-25  from ");
    assert_contains(event_text(check, "partition.excluded", "message"), "at least 5000 documents");
}

static void a_clustered_source_is_not_read_between_scattered_items(Fixture *fixture) {
    db_do(fixture->db, "{'create': 'source', 'clusteredIndex': {'key': {'_id': 1}, 'unique': true}}");
    ledger_generate(fixture->db, "source", (LedgerShape){.entries = ENTRIES});
    db_do(fixture->db,
          "{'createIndexes': 'source', 'indexes': [{'key': {'account': 1}, 'name': 'account_1'}]}");
    assert_contains(
        watch(fixture, "preview", COPY_JOB(fixture, .read = "filter: {account: ACC-000042, memo: none}")),
        "  sample     no items; the step would read none there\n");
}

static void neither_makes_a_file(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1}");
    g_autofree char *folder = g_build_filename(fixture->folder, "job", nullptr);
    assert_int_equal(g_mkdir_with_parents(folder, 0700), 0);
    const char *job =
        fixture_file(fixture, "job/job.yaml",
                     "job: files\nsteps:\n"
                     "- {name: export, read: {collection: @db.source}, write: {file: out/a.jsonl}}\n"
                     "- {name: task, task: {exec: [touch, touched]}}\n");
    assert_contains(watch(fixture, "check", job), "  write path pieces of a temporary file");
    assert_contains(watch(fixture, "preview", job), "    > {\"_id\":");
    g_autoptr(GDir) listing = g_dir_open(folder, 0, nullptr);
    assert_string_equal(g_dir_read_name(listing), "job.yaml");
    assert_null(g_dir_read_name(listing));
}

int main() {
    const struct CMUnitTest tests[] = {
        END_TO_END(neither_writes_nor_reads_a_collection_through),
        END_TO_END(documents_outside_the_partitions_are_not_all_counted),
        END_TO_END(a_clustered_source_is_not_read_between_scattered_items),
        END_TO_END(neither_makes_a_file),
    };
    return RUN_END_TO_END(tests);
}
