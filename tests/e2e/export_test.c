// A file gets each result once and in source order, whatever befalls the nodes, and appears only when it is
// whole.
#include "tests/support/copying.h"
#include "tests/support/files.h"
#include "tests/support/trial.h"

#include <glib/gstdio.h>

constexpr int ITEMS = 600;
constexpr int CHUNK_SIZE = 20;
constexpr int ITEMS_BEFORE_HOLD = 200;

static void fill_source(Fixture *fixture) {
    db_do(fixture->db,
          "{'aggregate': 1, 'cursor': {}, 'pipeline': [{'$documents': [{'_id': {'$range': [0, %d]}}]}, "
          "{'$unwind': '$_id'}, "
          "{'$set': {'day': {'$floor': {'$divide': ['$_id', 100]}}}}, {'$out': 'source'}]}",
          ITEMS);
    db_do(fixture->db, "{'createIndexes': 'source', 'indexes': [{'key': {'day': 1}, 'name': 'day'}]}");
}

static const char *export_job(Fixture *fixture, const char *stages, const char *more) {
    return fixture_file(
        fixture, "job.yaml",
        "job: export\nsteps:\n- name: out\n  read: {collection: @db.source}\n  process: [%s]\n"
        "  write: {file: out/rows.csv, fields: [_id]}\n  %s\n",
        stages, more);
}

static const char *output_path(Fixture *fixture) {
    return fixture_text(fixture, "%s/out/rows.csv", fixture->folder);
}

// The folder holds one file, whose path the caller frees.
static char *only_file(Fixture *fixture) {
    const char *folder = fixture_text(fixture, "%s/out", fixture->folder);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, nullptr);
    assert_true(listing != nullptr);
    char *path = g_build_filename(folder, g_dir_read_name(listing), nullptr);
    assert_true(g_dir_read_name(listing) == nullptr);
    return path;
}

// `skipping` is 0, or leaves out each id that it divides.
static void assert_rows(Fixture *fixture, int skipping) {
    g_autoptr(GString) expected = g_string_new("_id\n");
    for (int id = 0; id < ITEMS; id++) {
        if (skipping == 0 || id % skipping != 0) {
            g_string_append_printf(expected, "%d\n", id);
        }
    }
    g_autofree char *path = only_file(fixture);
    assert_string_equal(path, output_path(fixture));
    g_autofree char *text = file_text(path);
    assert_string_equal(text, expected->str);
}

static const char EVERY_SEVENTH_FAILS[] = "{$set: {x: {$divide: [1, {$mod: [$_id, 7]}]}}}";
constexpr int SEVENTHS = (ITEMS + 6) / 7;

// The `$lookup` makes the workers' only reads, at which a fail point holds them: one that checks the cluster,
// and one for the keys.
constexpr int READS_PER_CHUNK = 2;

static const char *holdable_job(Fixture *fixture) {
    fill_source(fixture);
    db_insert(fixture->db, "other", "{'_id': 0}");
    return export_job(
        fixture,
        fixture_text(fixture, "{$lookup: {from: other, localField: _id, foreignField: _id, as: found}}, %s",
                     EVERY_SEVENTH_FAILS),
        fixture_text(fixture, "chunk_size: %d\n  skip_limit: %d", CHUNK_SIZE, SEVENTHS));
}

static Nodes start_and_hold(Fixture *fixture, const char *job) {
    hold_command(fixture, "chunkline-worker", "find", READS_PER_CHUNK * ITEMS_BEFORE_HOLD / CHUNK_SIZE);
    Nodes nodes = {start_broker(fixture), start_worker(fixture, "CHUNKLINE_THREADS=1"),
                   start_reader(fixture, job, SHORT_LEASE)};
    WAIT_UNTIL(db_count(fixture->repository, "partitions", "{'counts.read': %d}", ITEMS_BEFORE_HOLD) == 1);
    assert_false(g_file_test(output_path(fixture), G_FILE_TEST_EXISTS));
    return nodes;
}

static void assert_exported(Fixture *fixture, Process *reader) {
    exited(reader, 0);
    assert_event(reader, "step.finished", "{'read': %d, 'written': %d, 'process_skips': %d}", ITEMS,
                 ITEMS - SEVENTHS, SEVENTHS);
    assert_rows(fixture, 7);
    assert_int_equal(db_count(fixture->repository, "rejects", "{}"), SEVENTHS);
    assert_nothing_left(fixture);
}

static void a_restart_cuts_off_what_the_checkpoint_lacks(Fixture *fixture) {
    const char *job = holdable_job(fixture);
    Nodes nodes = start_and_hold(fixture, job);
    process_stop(nodes.reader, SIGKILL);
    fail_point_clear(fixture);
    g_autofree char *temporary = only_file(fixture);
    g_autofree char *kept = file_text(temporary);
    g_autofree char *torn = g_strconcat(kept, "200\n20", nullptr);
    assert_true(g_file_set_contents(temporary, torn, -1, nullptr));
    g_autoptr(bson_t) reject = db_first(fixture->repository, "rejects", "{'$sort': {'_id': -1}}");
    Value id = value_field(value_of_bson(reject), "_id");
    db_insert(fixture->repository, "rejects",
              "{'_id': {'instance': '%s', 'step': 'out', 'duty': 0, 'ticket': %" PRId64
              ", 'number': 3, 'part': 0}}",
              value_text(value_field(id, "instance")), value_integer(value_field(id, "ticket")) + 5);
    Process *reader = start_reader(fixture, job);
    assert_exported(fixture, reader);
    assert_int_equal(event_count(reader, "file.lost"), 0);
}

static void a_lost_temporary_file_starts_the_step_over(Fixture *fixture) {
    const char *job = holdable_job(fixture);
    process_stop(start_and_hold(fixture, job).reader, SIGKILL);
    fail_point_clear(fixture);
    g_autofree char *temporary = only_file(fixture);
    assert_int_equal(g_unlink(temporary), 0);
    Process *reader = start_reader(fixture, job);
    assert_exported(fixture, reader);
    assert_int_equal(event_count(reader, "file.lost"), 1);
}

static void a_frozen_reader_cannot_touch_its_successors_file(Fixture *fixture) {
    const char *job = holdable_job(fixture);
    Nodes nodes = start_and_hold(fixture, job);
    process_signal(nodes.reader, SIGSTOP);
    await_frozen(nodes.reader);
    fail_point_clear(fixture);
    Process *successor = exited(start_reader(fixture, job), 0);
    assert_int_equal(process_stop(nodes.reader, SIGCONT), 1);
    assert_exported(fixture, successor);
}

static void a_killed_worker_and_broker_lose_and_double_nothing(Fixture *fixture) {
    Nodes nodes = start_and_hold(fixture, holdable_job(fixture));
    process_stop(nodes.worker, SIGKILL);
    process_stop(nodes.broker, SIGKILL);
    fail_point_clear(fixture);
    start_broker(fixture);
    start_worker(fixture);
    assert_exported(fixture, nodes.reader);
}

static void the_skip_limit_holds_across_chunks_and_leaves_the_old_file(Fixture *fixture) {
    fill_source(fixture);
    assert_int_equal(g_mkdir(fixture_text(fixture, "%s/out", fixture->folder), 0700), 0);
    fixture_file(fixture, "out/rows.csv", "old");
    Process *reader = start_chunkline(
        fixture, "run", export_job(fixture, EVERY_SEVENTH_FAILS, "chunk_size: 20\n  skip_limit: 10"));
    assert_fails(assert_fails(reader, "skip_limit of 10"), "_id 70:");
    g_autofree char *text = file_text(output_path(fixture));
    assert_string_equal(text, "old");
    assert_exported(fixture, start_chunkline(fixture, "run",
                                             export_job(fixture, EVERY_SEVENTH_FAILS, "skip_limit: 100")));
    assert_contains(process_log(exited(start_chunkline(fixture, "replay", "export"), 2)),
                    "it has written a file");
}

static void partitions_and_groups_come_in_order(Fixture *fixture) {
    fill_source(fixture);
    run_job(fixture, export_job(fixture, "", "chunk_size: 7\n  partition: {field: day, by: key, count: 4}"),
            0);
    assert_rows(fixture, 0);
    assert_int_equal(g_unlink(output_path(fixture)), 0);
    // The merge returns a piece after each 70 groups.
    Process *reader = run_job_again(
        fixture, export_job(fixture, "{$group: {_id: {$subtract: [599, $_id]}}}", "chunk_size: 70"), 0);
    assert_completed(reader, ITEMS, 0);
    assert_rows(fixture, 0);
    assert_nothing_left(fixture);
}

static void results_that_outgrow_their_chunk_come_in_several_pieces(Fixture *fixture) {
    fill_source(fixture);
    const char *job =
        fixture_file(fixture, "job.yaml",
                     "job: export\nsteps:\n- name: out\n  read: {collection: @db.source}\n  chunk_size: 300\n"
                     "  process: [{$project: {pad: '%040000d'}}]\n  write: {file: rows.jsonl}\n",
                     0);
    Process *reader = run_job(fixture, job, 0);
    assert_completed(reader, ITEMS, 0);
    assert_event(reader, "step.finished", "{'commits': 6, 'redelivered': 0}");
    g_autofree char *text = file_text(fixture_text(fixture, "%s/rows.jsonl", fixture->folder));
    const char *line = text;
    for (int id = 0; id < ITEMS; id++) {
        assert_true(g_str_has_prefix(line, fixture_text(fixture, "{\"_id\":%d,", id)));
        line = strchr(line, '\n') + 1;
    }
    assert_string_equal(line, "");
}

static void an_empty_source_gives_the_header_alone(Fixture *fixture) {
    db_do(fixture->db, "{'create': 'source'}");
    assert_completed(run_job(fixture, export_job(fixture, "", ""), 0), 0, 0);
    g_autofree char *text = file_text(output_path(fixture));
    assert_string_equal(text, "_id\n");
}

static void a_step_may_not_replace_its_own_input(Fixture *fixture) {
    fixture_file(fixture, "rows.csv", "a\n1\n");
    assert_run_refused(
        fixture,
        fixture_file(
            fixture, "job.yaml",
            "job: j\nsteps:\n- {name: s, read: {file: '*.csv'}, write: {file: ./rows.csv, fields: [a]}}\n"),
        "the step reads rows.csv, and would replace it");
}

int main() {
    const struct CMUnitTest tests[] = {
        END_TO_END(a_restart_cuts_off_what_the_checkpoint_lacks),
        END_TO_END(a_lost_temporary_file_starts_the_step_over),
        END_TO_END(a_frozen_reader_cannot_touch_its_successors_file),
        END_TO_END(a_killed_worker_and_broker_lose_and_double_nothing),
        END_TO_END(the_skip_limit_holds_across_chunks_and_leaves_the_old_file),
        END_TO_END(partitions_and_groups_come_in_order),
        END_TO_END(results_that_outgrow_their_chunk_come_in_several_pieces),
        END_TO_END(an_empty_source_gives_the_header_alone),
        END_TO_END(a_step_may_not_replace_its_own_input),
    };
    return RUN_END_TO_END(tests);
}
