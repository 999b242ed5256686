// Values that many documents share, and days that hold most of the source.
#include "tests/support/partitioned.h"

// 2 KiB each.
constexpr int ITEMS = 12'000;
static const char UNPADDING[] = "{$unset: pad}";

static void fill(Fixture *fixture, const char *at) {
    g_autofree char *pad = g_strnfill(2000, 'x');
    source_generate(fixture, 0, ITEMS, fixture_text(fixture, "'pad': '%s', 'at': %s", pad, at));
    source_index(fixture, "'at': 1", "");
}

static const char *day_number(Fixture *fixture, const char *number) {
    return fixture_text(fixture, "{'$add': [{'$toDate': '2024-03-01'}, {'$multiply': [%s, 86400000]}]}",
                        number);
}

// Returns how many documents the workers had the server look at.
static int64_t assert_copies_once(Fixture *fixture, const char *keys, int least_ranges) {
    profile_start(fixture);
    Process *reader = RUN_AFRESH(fixture, .process = UNPADDING, .partition = keys);
    assert_completed(reader, ITEMS, 0);
    assert_true(event_integer(reader, "partition.planned", "ranges") >= least_ranges);
    assert_equals_pipeline(fixture->db, "target", "source", "{'$unset': 'pad'}");
    return profile_sum(fixture, "chunkline-worker", "source", "docsExamined");
}

static void the_last_of_each_key_in_source_order_wins(Fixture *fixture) {
    // A value with most documents, one with more than a scan sorts itself, and many with a few.
    fill(fixture, day_number(fixture, "{'$cond': [{'$lt': ['$n', 8000]}, 1, {'$cond': [{'$lt': ['$n', "
                                      "10000]}, 0.5, {'$divide': [{'$mod': ['$n', 301]}, 100]}]}]}"));
    db_do(fixture->db, "{'update': 'source', 'updates': [{'q': {}, 'u': [{'$set': {'key': {'$floor': "
                       "{'$divide': [{'$mod': ['$n', 10300]}, 7]}}}}], 'multi': true}]}");
    create_unique_index(fixture->db, "target", "'key': 1");
    for (const char *const *handler = WORDS("remote", "chunks"); *handler; handler++) {
        Process *reader =
            RUN_AFRESH(fixture, .process = "{$project: {_id: 0, key: 1, n: 1}}",
                       .write = "mode: upsert, key: [key]", .chunk_size = 700,
                       .partition = fixture_text(fixture, "field: at, by: day, handler: %s", *handler));
        assert_completed(reader, ITEMS, 0);
        db_do(fixture->db, "{'aggregate': 'target', 'cursor': {}, 'pipeline': [{'$project': {'_id': '$key', "
                           "'n': 1}}, {'$replaceWith': {'_id': '$_id', 'n': '$n'}}, {'$out': 'last'}]}");
        assert_equals_pipeline(
            fixture->db, "last", "source",
            "{'$sort': {'at': 1, '_id': 1}}, {'$group': {'_id': '$key', 'n': {'$last': '$n'}}}");
    }
}

static void a_value_that_most_documents_share_is_cut_by_id(Fixture *fixture) {
    fill(fixture, fixture_text(fixture, "{'$cond': [{'$mod': ['$n', 10]}, %s, %s]}", day_number(fixture, "1"),
                               day_number(fixture, "{'$mod': ['$n', 3]}")));
    assert_in_range(assert_copies_once(fixture, "field: at, by: day", 6), ITEMS, 2 * ITEMS);
    source_index(fixture, "'at': 1, '_id': 1", "");
    assert_in_range(assert_copies_once(fixture, "field: at, by: key, count: 1", 4), ITEMS, 2 * ITEMS);
}

static void a_missing_value_that_most_documents_share_is_cut_by_id(Fixture *fixture) {
    fill(fixture, fixture_text(fixture, "{'$arrayElemAt': [[%s, null], {'$mod': ['$n', 10]}]}",
                               day_number(fixture, "0")));
    assert_in_range(assert_copies_once(fixture, "field: at, by: day", 5), ITEMS, 2 * ITEMS);
    source_index(fixture, "'at': -1, '_id': 1", "");
    assert_in_range(assert_copies_once(fixture, "field: at, by: day", 5), ITEMS, 2 * ITEMS);
}

static void each_of_several_large_values_is_found_without_reading_the_others(Fixture *fixture) {
    fill(fixture, fixture_text(fixture, "{'$cond': [{'$mod': ['$n', 8]}, %s, null]}",
                               day_number(fixture, "{'$mod': ['$n', 8]}")));
    assert_in_range(assert_copies_once(fixture, "field: at, by: day", 8), ITEMS, 3 * ITEMS);
    assert_in_range(profile_sum(fixture, "chunkline-reader", "source", "keysExamined"), 1, 10);
}

static void one_heavy_day_keeps_several_workers_busy(Fixture *fixture) {
    constexpr int WORKERS = 3;
    fill(fixture, day_number(fixture, "{'$divide': ['$n', 11000]}"));
    fixture_set(fixture, "CHUNKLINE_BROKER=ipc://%s/broker", fixture->folder);
    fixture_set(fixture, "CHUNKLINE_THREADS=1");
    fail_point_set(fixture, "'alwaysOn'",
                   "'failCommands': ['insert'], 'namespace': '%s.target', 'errorCode': 112",
                   fixture->db_name);
    start_broker(fixture);
    Process *reader =
        start_reader(fixture, COPY_JOB(fixture, .process = UNPADDING, .partition = "field: at, by: day"));
    for (int started = 0; started < WORKERS; started++) {
        start_worker(fixture);
    }
    WAIT_UNTIL(db_count(fixture->repository, "receipts", "{'partition': 0}") == WORKERS);
    fail_point_clear(fixture);
    assert_completed(reader, ITEMS, 0);
    assert_string_equal(partition_reads(fixture), "2024-03-01=11000 2024-03-02=1000");
    assert_equals_pipeline(fixture->db, "target", "source", "{'$unset': 'pad'}");
}

static void cuts_keep_out_the_types_that_a_bound_excludes(Fixture *fixture) {
    fill(fixture, day_number(fixture, "{'$divide': ['$n', 12000]}"));
    db_do(fixture->db, "{'aggregate': 'source', 'cursor': {}, 'pipeline': [{'$set': {'_id': {'$cond': "
                       "[{'$mod': ['$n', 2]}, '$n', '$at']}}}, {'$out': 'source'}]}");
    Process *reader =
        RUN_AFRESH(fixture, .process = UNPADDING, .partition = "field: _id, by: day, to: 2024-03-02");
    assert_completed(reader, ITEMS / 2, 0);
    assert_int_equal(event_integer(reader, "partition.excluded", "documents"), ITEMS / 2);
}

static void a_killed_cursor_is_opened_again(Fixture *fixture) {
    constexpr int CURSOR_NOT_FOUND = 43;
    fill(fixture, day_number(fixture, "{'$divide': [{'$floor': {'$divide': ['$n', 100]}}, 100]}"));
    fail_point_set(fixture, "{'times': 5}",
                   "'appName': 'chunkline-worker', 'failCommands': ['getMore'], 'errorCode': %d",
                   CURSOR_NOT_FOUND);
    assert_copies_once(fixture, "field: at, by: day", 2);
    fail_point_await(fixture, 5);
}

// It moves to the end of its value's index entries, so the cursor meets it twice.
static void a_document_that_is_inserted_again_during_the_scan_is_read_once(Fixture *fixture) {
    constexpr int TIES = 1000;
    source_generate(fixture, 0, TIES, "'at': {'$date': '2024-03-01T00:00:00Z'}");
    source_index(fixture, "'at': 1", "");
    fail_point_set(fixture, "{'times': 1}",
                   "'appName': 'chunkline-worker', 'failCommands': ['getMore'], 'blockConnection': true, "
                   "'blockTimeMS': 1000");
    Process *run = start_chunkline(fixture, "run", COPY_JOB(fixture, .partition = "field: at, by: day"));
    fail_point_await(fixture, 1);
    db_do(fixture->db, "{'delete': 'source', 'deletes': [{'q': {'_id': 0}, 'limit': 1}]}");
    db_insert(fixture->db, "source", "{'_id': 0, 'n': 0, 'at': {'$date': '2024-03-01T00:00:00Z'}}");
    assert_completed(exited(run, 0), TIES, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(the_last_of_each_key_in_source_order_wins),
        END_TO_END(a_value_that_most_documents_share_is_cut_by_id),
        END_TO_END(a_missing_value_that_most_documents_share_is_cut_by_id),
        END_TO_END(each_of_several_large_values_is_found_without_reading_the_others),
        END_TO_END(one_heavy_day_keeps_several_workers_busy),
        END_TO_END(cuts_keep_out_the_types_that_a_bound_excludes),
        END_TO_END(a_killed_cursor_is_opened_again),
        END_TO_END(a_document_that_is_inserted_again_during_the_scan_is_read_once),
    };
    return RUN_END_TO_END(tests);
}
