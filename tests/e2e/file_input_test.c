// Steps that read files, on a broker and workers that never see them.
#include "tests/support/copying.h"
#include "tests/support/driver.h"
#include "tests/support/job_text.h"
#include "tests/support/trial.h"

constexpr int ROWS = 300;

static const char *job_reading(Fixture *fixture, const char *name, const char *read, const char *rest) {
    return fixture_file(fixture, fixture_text(fixture, "%s.yaml", name),
                        "job: %s\nsteps:\n  - {name: load, read: {%s}, %s}\n", name, read, rest);
}

static Process *run_to_the_end(Fixture *fixture, const char *job) {
    Process *reader = start_reader(fixture, job);
    assert_exits(reader, 0);
    return reader;
}

static void start_nodes(Fixture *fixture) {
    start_broker(fixture);
    start_worker(fixture, "CHUNKLINE_THREADS=2");
}

static void run_tool(Fixture *fixture, const char *const *command) {
    assert_exits(fixture_start(fixture, command, WORDS()), 0);
}

#define RUN_TOOL(fixture, tool, collection, out, ...)                                                        \
    run_tool(fixture,                                                                                        \
             WORDS(tool, "--uri", db_test_uri(), "--db", (fixture)->db_name, "--collection", collection,     \
                   "--out",                                                                                  \
                   fixture_text(fixture, "%s/%s", (fixture)->folder, out) __VA_OPT__(, ) __VA_ARGS__))

static void gzip_copy(Fixture *fixture, const char *name) {
    run_tool(fixture,
             WORDS("gzip", "--keep", "--force", fixture_text(fixture, "%s/%s", fixture->folder, name)));
}

// One job loads each of the files into a collection of its own.
static void assert_each_loads_as(Fixture *fixture, const char *const *files, const char *settings,
                                 const char *expected) {
    g_autoptr(GString) steps = g_string_new("");
    for (int index = 0; files[index]; index++) {
        g_string_append_printf(steps, "  - {name: s%d, read: {file: %s%s}, write: {collection: @db.%s_%d}}\n",
                               index, files[index], settings, expected, index);
    }
    run_to_the_end(fixture, fixture_file(fixture, "job.yaml", "job: %s\nsteps:\n%s", expected, steps->str));
    for (int index = 0; files[index]; index++) {
        assert_int_equal(assert_same_documents(fixture->db, fixture_text(fixture, "%s_%d", expected, index),
                                               fixture->db, expected),
                         2);
    }
}

static void what_the_tools_write_is_read_with_every_type(Fixture *fixture) {
    start_nodes(fixture);
    db_insert(
        fixture->db, "typed",
        "{'_id': {'$oid': '65a1b2c3d4e5f60718293a4b'}, 'int': -7, 'long': {'$numberLong': '7'}, 'whole': "
        "2.0, "
        "'tiny': 5e-324, 'infinite': {'$numberDouble': '-Infinity'}, 'decimal': {'$numberDecimal': '1.50'}, "
        "'text': 'é \\\" \\\\ \\n 𝄞 \\u0000 <', 'yes': true, 'none': null, 'old': {'$date': {'$numberLong': "
        "'-1'}}, "
        "'date': {'$date': '2024-02-29T12:00:00.001Z'}, 'stamp': {'$timestamp': {'t': 1, 'i': 2}}, "
        "'bytes': {'$binary': {'base64': 'AP8=', 'subType': '80'}}, 'least': {'$minKey': 1}, "
        "'regex': {'$regularExpression': {'pattern': 'a/b', 'options': 'im'}}, 'most': {'$maxKey': 1}, "
        "'code': {'$code': 'f()'}, 'scoped': {'$code': 'g()', '$scope': {'x': 1}}, 'symbol': {'$symbol': "
        "'s'}, "
        "'undefined': {'$undefined': true}, 'nested': {'list': [1, [], {}, {'a.b': [null]}]}, "
        "'pointer': {'$dbPointer': {'$ref': 'a.b', '$id': {'$oid': '65a1b2c3d4e5f60718293a4b'}}}}, "
        "{'_id': 'second'}");
    RUN_TOOL(fixture, "mongoexport", "typed", "a.jsonl", "--jsonFormat=canonical");
    RUN_TOOL(fixture, "mongoexport", "typed", "a.json", "--jsonFormat=canonical", "--jsonArray", "--pretty");
    RUN_TOOL(fixture, "mongodump", "typed", "dump");
    RUN_TOOL(fixture, "mongodump", "typed", "dump", "--gzip");
    gzip_copy(fixture, "a.jsonl");
    gzip_copy(fixture, "a.json");
    assert_each_loads_as(fixture,
                         WORDS("a.jsonl", "a.jsonl.gz", "a.json", "a.json.gz", "dump/@db/typed.bson",
                               "dump/@db/typed.bson.gz"),
                         "", "typed");
}

static void the_tools_default_json_and_its_csv_are_read(Fixture *fixture) {
    start_nodes(fixture);
    db_insert(
        fixture->db, "flat",
        "{'_id': {'$oid': '65a1b2c3d4e5f60718293a4b'}, 'i': -7, 'l': {'$numberLong': '9007199254740993'}, "
        "'f': 2.0, 'd': {'$numberDecimal': '1.50'}, 's': '007, \\\"é\\\"\\nand more', 'b': true, "
        "'t': {'$date': '2024-02-29T12:00:00.001Z'}}, {'_id': {'$oid': '65a1b2c3d4e5f60718293a4c'}, "
        "'i': null, 'l': null, 'f': 1e21, 'd': null, 's': '', 'b': false, 't': null}");
    RUN_TOOL(fixture, "mongoexport", "flat", "a.jsonl");
    RUN_TOOL(fixture, "mongoexport", "flat", "a.csv", "--type=csv", "--fields=_id,i,l,f,d,s,b,t");
    gzip_copy(fixture, "a.csv");
    assert_each_loads_as(fixture, WORDS("a.csv", "a.csv.gz"),
                         ", types: {_id: objectId, i: int, l: long, f: double, d: decimal, b: bool, t: date}",
                         "flat");
    run_to_the_end(fixture,
                   job_reading(fixture, "relaxed", "file: a.jsonl", "write: {collection: @db.relaxed}"));
    assert_int_equal(assert_same_documents(fixture->db, "relaxed", fixture->db, "flat"), 2);
}

// `n` counts on from `first`, and `kind` is its last digit.
static void put_rows(Fixture *fixture, const char *name, int first) {
    g_autoptr(GString) text = g_string_new("n,kind\n");
    for (int n = first; n < first + ROWS; n++) {
        g_string_append_printf(text, "%d,%d\n", n, n % 10);
    }
    fixture_file(fixture, name, "%s", text->str);
}

static void a_glob_is_loaded_with_ids_of_each_jobs_and_files_own(Fixture *fixture) {
    start_nodes(fixture);
    put_rows(fixture, "a.csv", 0);
    put_rows(fixture, "b.csv", 0);
    fixture_file(fixture, "c.csv", "n,kind\n");
    const char *rest = "process: [{$set: {source: '${partition.file}'}}], write: {collection: @db.rows}";
    Process *reader = run_to_the_end(fixture, job_reading(fixture, "one", "file: '?.csv'", rest));
    assert_event(reader, "step.finished", "{'read': %d, 'written': %d}", 2 * ROWS, 2 * ROWS);
    run_to_the_end(fixture, job_reading(fixture, "two", "file: '?.csv'", rest));
    assert_int_equal(db_count(fixture->db, "rows", "{}"), 4 * ROWS);
    assert_int_equal(db_count(fixture->db, "rows", "{'source': 'b.csv', 'n': '7'}"), 2);
}

static void groups_span_files_and_follow_their_lines(Fixture *fixture) {
    start_nodes(fixture);
    put_rows(fixture, "a.csv", 0);
    put_rows(fixture, "b.csv", ROWS);
    run_to_the_end(fixture,
                   job_reading(fixture, "sums", "file: '?.csv', types: {n: int}",
                               "chunk_size: 70, process: [{$group: {_id: $kind, sum: {$sum: $n}, first: "
                               "{$first: $n}, last: {$last: $n}}}], write: {collection: @db.sums}"));
    assert_int_equal(db_count(fixture->db, "sums", "{}"), 10);
    assert_int_equal(db_count(fixture->db, "sums", "{'_id': '3', 'sum': 17880, 'first': 3, 'last': 593}"), 1);
}

static void in_an_upsert_the_later_line_wins(Fixture *fixture) {
    start_nodes(fixture);
    put_rows(fixture, "a.csv", 0);
    put_rows(fixture, "b.csv", ROWS);
    db_do(fixture->db,
          "{'createIndexes': 'latest', 'indexes': [{'key': {'kind': 1}, 'name': 'k', 'unique': true}]}");
    run_to_the_end(fixture,
                   job_reading(fixture, "latest", "file: '?.csv', types: {n: int}",
                               "chunk_size: 35, write: {collection: @db.latest, mode: upsert, key: [kind]}"));
    assert_int_equal(db_count(fixture->db, "latest", "{}"), 10);
    assert_int_equal(db_count(fixture->db, "latest", "{'n': {'$gte': %d}}", (2 * ROWS) - 10), 10);
}

static void a_bad_row_is_a_read_skip_with_its_place(Fixture *fixture) {
    start_nodes(fixture);
    fixture_file(fixture, "a.csv", "note,n\n\"two\nlines\",1\nbad,x\nfine,3\n");
    const char *read = "file: a.csv, types: {n: int}";
    Process *strict =
        start_reader(fixture, job_reading(fixture, "strict", read, "write: {collection: @db.none}"));
    assert_exits(strict, 1);
    assert_contains(event_text(strict, "job.finished", "error"), "a.csv, line 4, column 2 (`n`)");

    Process *reader = run_to_the_end(
        fixture, job_reading(fixture, "lenient", read, "skip_limit: 1, write: {collection: @db.rows}"));
    assert_event(reader, "step.finished", "{'read': 3, 'written': 2, 'skipped': 1, 'read_skips': 1}");
    Process *rejects = start_chunkline(fixture, "rejects", "lenient");
    assert_exits(rejects, 0);
    g_autoptr(bson_t) line = bson_new_from_json((const uint8_t *)process_output(rejects), -1, nullptr);
    assert_value_at(line, "phase", "'read'");
    assert_value_at(line, "item.file", "'a.csv'");
    assert_value_at(line, "item.line", "{'$numberLong': '4'}");
    assert_value_at(line, "item.column", "'2 (`n`)'");
    assert_value_at(line, "item.text", "'bad,x'");
}

// One worker stays in a chunk while another commits later ones, so what remains has a hole.
static void kill_midway(Fixture *fixture, const char *job) {
    start_broker(fixture);
    Process *frozen = start_faulty_worker(fixture, WORDS("FAULT=freeze-after-write"));
    Process *reader = start_reader(fixture, job, SHORT_LEASE);
    await_frozen(frozen);
    hold_after_chunks(fixture, CHUNKS_BEFORE_HOLD);
    Process *held = start_worker(fixture, "CHUNKLINE_THREADS=1");
    fail_point_await(fixture, 1);
    process_stop(reader, SIGKILL);
    process_stop(frozen, SIGKILL);
    process_stop(held, SIGKILL);
    fail_point_clear(fixture);
    start_worker(fixture);
}

static void a_killed_reader_resumes_on_the_same_bytes_only(Fixture *fixture) {
    put_rows(fixture, "a.csv", 0);
    gzip_copy(fixture, "a.csv");
    put_rows(fixture, "b.csv.gz", 0);
    const char *job = job_reading(fixture, "resumed", "file: '*.csv.gz', types: {n: int}",
                                  "chunk_size: 20, write: {collection: @db.rows}");
    kill_midway(fixture, job);
    int64_t written = db_count(fixture->db, "rows", "{}");
    assert_in_range(written, 1, ROWS - 1);

    put_rows(fixture, "a.csv.gz", 1);
    Process *refused = start_reader(fixture, job);
    assert_exits(refused, 2);
    assert_contains(process_log(refused), "a.csv.gz: the file has changed");
    assert_int_equal(db_count(fixture->db, "rows", "{}"), written);

    // Nothing of the second file is committed, so it may still be mended.
    gzip_copy(fixture, "a.csv");
    put_rows(fixture, "b.csv.gz", ROWS);
    assert_event(run_to_the_end(fixture, job), "step.finished", "{'read': %d, 'written': %d, 'skipped': 0}",
                 2 * ROWS, 2 * ROWS);
    g_autoptr(mongoc_cursor_t) rows = db_aggregate(fixture->db, "rows", "{'$sort': {'n': 1}}");
    int n = 0;
    for (const bson_t *row = db_next(rows); row; row = db_next(rows), n++) {
        const uint8_t *id = value_field(value_of_bson(row), "_id").data;
        assert_int_equal(value_integer(value_field(value_of_bson(row), "n")), n);
        assert_int_equal((id[10] << 8) + id[11], (n % ROWS) + 1);
    }
    assert_int_equal(n, 2 * ROWS);
}

static void a_step_that_failed_before_its_first_commit_takes_new_settings(Fixture *fixture) {
    static const char JOB[] = "job: j\nsteps:\n- {name: s, read: {file: a.csv, types: {n: %s}}, write: "
                              "{collection: @db.rows, mode: %s}}\n";
    fixture_file(fixture, "a.csv", "n\n1\n2.5\n");
    assert_fails(start_chunkline(fixture, "run", fixture_file(fixture, "job.yaml", JOB, "int", "rebuild")),
                 "a.csv, line 3");
    Process *reader = run_job(fixture, fixture_file(fixture, "job.yaml", JOB, "double", "insert"), 0);
    assert_event(reader, "job.started", "{'resumed': true}");
    assert_completed(reader, 2, 0);
    assert_int_equal(db_count(fixture->db, "rows", "{'n': {'$in': [1, 2.5]}}"), 2);
    assert_int_equal(collection_count(fixture->db, "staging"), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(what_the_tools_write_is_read_with_every_type),
        END_TO_END(the_tools_default_json_and_its_csv_are_read),
        END_TO_END(a_glob_is_loaded_with_ids_of_each_jobs_and_files_own),
        END_TO_END(groups_span_files_and_follow_their_lines),
        END_TO_END(in_an_upsert_the_later_line_wins),
        END_TO_END(a_bad_row_is_a_read_skip_with_its_place),
        END_TO_END(a_step_that_failed_before_its_first_commit_takes_new_settings),
        END_TO_END(a_killed_reader_resumes_on_the_same_bytes_only),
    };
    return RUN_END_TO_END(tests);
}
