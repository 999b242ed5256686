// Bad items: each is skipped alone, stored once, and counted against one limit.
#include "tests/support/copying.h"
#include "tests/support/trial.h"

// `$year` fails on an item whose `at` is text.
static const char DATED[] = "{$set: {year: {$year: $at}}}";

// Every `bad_every`th item, from the last of that many, has text for its date.
static void fill(Fixture *fixture, int items, int bad_every) {
    g_autoptr(GString) documents = g_string_new(nullptr);
    for (int id = 1; id <= items; id++) {
        g_string_append_printf(documents, "%s{'_id': %d, 'n': %d, 'at': %s}", id > 1 ? ", " : "", id, id,
                               bad_every && id % bad_every == 0 ? "'soon'"
                                                                : "{'$date': '2024-03-01T00:00:00Z'}");
    }
    db_insert(fixture->db, "source", "%s", documents->str);
}

static int64_t rejects(Fixture *fixture, const char *filter) {
    return db_count(fixture->repository, "rejects", "{'_id.part': 0%s%s}", *filter ? ", " : "", filter);
}

static void assert_counts(Process *reader, int filtered, int written, int process_skips, int write_skips) {
    assert_event(exited(reader, 0), "step.finished",
                 "{'status': 'COMPLETED', 'exit_status': 'COMPLETED_WITH_SKIPS', 'read': %d, 'filtered': %d, "
                 "'written': %d, 'skipped': %d, "
                 "'process_skips': %d, 'write_skips': %d}",
                 filtered + written + process_skips + write_skips, filtered, written,
                 process_skips + write_skips, process_skips, write_skips);
}

static void counts_stay_exact_through_a_rollback(Fixture *fixture) {
    fill(fixture, 30, 0);
    db_insert(fixture->db, "target", "{'_id': 20}");
    Process *run = start_chunkline(
        fixture, "run",
        COPY_JOB(fixture, .process = "{$match: {n: {$not: {$mod: [3, 0]}}}}", .skip_limit = 1));
    assert_counts(run, 10, 19, 0, 1);
    assert_event(run, "step.finished", "{'rollbacks': 1}");
    assert_int_equal(db_count(fixture->db, "target", "{}"), 20);
    assert_int_equal(rejects(fixture, "'phase': 'write', 'error': {'$regex': 'E11000', '$options': ''}"), 1);
    assert_nothing_left(fixture);
}

static void the_limit_holds_across_workers_and_restarts(Fixture *fixture) {
    fill(fixture, 200, 10);
    fixture_set(fixture, "CHUNKLINE_THREADS=3");
    for (int limit = 7; limit < 20; limit += 12) {
        Process *run = assert_fails(
            start_chunkline(fixture, "run",
                            COPY_JOB(fixture, .process = DATED, .chunk_size = 10, .skip_limit = limit)),
            "skip_limit");
        assert_in_range(event_integer(run, "step.finished", "skipped"), 0, limit);
        assert_int_equal(rejects(fixture, ""), event_integer(run, "step.finished", "skipped"));
    }
    assert_counts(start_chunkline(fixture, "run",
                                  COPY_JOB(fixture, .process = DATED, .chunk_size = 10, .skip_limit = 20)),
                  0, 180, 20, 0);
    assert_int_equal(rejects(fixture, "'phase': 'process'"), 20);
}

static void the_item_past_the_limit_is_named_and_may_be_mended(Fixture *fixture) {
    fill(fixture, 9, 3);
    const char *job = COPY_JOB(fixture, .process = DATED, .skip_limit = 2, .chunk_size = 5,
                               .partition = "field: _id, by: key, count: 1");
    assert_fails(start_chunkline(fixture, "run", job), "the item with _id 9:");
    mend_document(fixture->db, "source", 9, "'at': null");
    assert_counts(start_chunkline(fixture, "run", job), 0, 7, 2, 0);
}

static void assert_validator_skips(Fixture *fixture, Copy copy, const char *target) {
    db_do(fixture->db,
          "{'collMod': '%s', 'validator': {'$or': [{'year': {'$exists': false}}, {'n': {'$not': {'$mod': [7, "
          "0]}}}]}}",
          target);
    copy.process = DATED;
    copy.skip_limit = 100;
    assert_counts(start_chunkline(fixture, "run", copy_job(fixture, copy), "--again"), 0, 46, 5, 8);
    assert_int_equal(db_count(fixture->db, target, "{'year': 2024}"), 46);
}

static void a_validator_skips_only_its_items_in_every_mode(Fixture *fixture) {
    fill(fixture, 59, 11);
    const char *const modes[] = {"mode: insert", "mode: upsert", "mode: rebuild"};
    for (size_t mode = 0; mode < G_N_ELEMENTS(modes); mode++) {
        db_do(fixture->db, "{'drop': 'target'}");
        db_do(fixture->db, "{'create': 'target'}");
        assert_validator_skips(fixture, (Copy){.write = modes[mode]}, "target");
    }
    assert_validator_skips(fixture, (Copy){.target = "@db.source", .write = "mode: update"}, "source");
    assert_int_equal(
        rejects(fixture, "'phase': 'write', 'error': {'$regex': 'failed validation', '$options': ''}"),
        4 * 8);
}

static void the_first_item_of_a_unique_key_wins_unless_it_is_bad(Fixture *fixture) {
    db_insert(fixture->db, "source",
              "{'_id': 1, 'code': 'held'}, {'_id': 2, 'code': 'a'}, {'_id': 3, 'code': 'a'}, {'_id': 4, "
              "'code': 'b', 'bad': 1}, {'_id': 5, 'code': 'b'}, "
              "{'_id': 6}, {'_id': 7, 'code': null}, {'_id': 8, 'code': ['c', 'a']}, {'_id': 9, 'code': "
              "'c'}, {'_id': 10, 'code': 'd'}, {'_id': 11, 'code': 'd'}");
    db_do(fixture->db, "{'create': 'target', 'validator': {'bad': {'$exists': false}}}");
    create_unique_index(fixture->db, "target", "'code': 1");
    for (int chunk_size = 2; chunk_size < 20; chunk_size += 12) {
        db_do(fixture->db, "{'delete': 'target', 'deletes': [{'q': {}, 'limit': 0}]}");
        db_insert(fixture->db, "target", "{'_id': 10, 'code': 'held'}");
        assert_counts(start_chunkline(fixture, "run",
                                      COPY_JOB(fixture, .skip_limit = 9, .chunk_size = chunk_size),
                                      "--again"),
                      0, 5, 0, 6);
        assert_int_equal(db_count(fixture->db, "target", "{'_id': {'$in': [2, 5, 6, 9, 11]}}"), 5);
    }
}

static void many_duplicates_cost_one_rollback_a_chunk(Fixture *fixture) {
    fill(fixture, 1000, 0);
    bson_destroy(db_first(fixture->db, "source", "{'$match': {'n': {'$mod': [10, 0]}}}, {'$out': 'target'}"));
    Process *run = start_chunkline(fixture, "run", COPY_JOB(fixture, .skip_limit = 100, .chunk_size = 500));
    assert_counts(run, 0, 900, 0, 100);
    assert_event(run, "step.finished", "{'commits': 2, 'rollbacks': 2}");
    assert_same_documents(fixture->db, "target", fixture->db, "source");
}

static void an_item_with_several_results_is_skipped_whole(Fixture *fixture) {
    db_insert(fixture->db, "source",
              "{'_id': 1, 'n': [1, 2]}, {'_id': 2, 'n': [3, -4, 5]}, {'_id': 3, 'n': [6]}");
    db_do(fixture->db, "{'create': 'target', 'validator': {'n': {'$gt': 0}}}");
    Process *run = run_job(fixture,
                           COPY_JOB(fixture, .process = "{$unwind: $n}, {$unset: _id}",
                                    .write = "mode: rebuild", .skip_limit = 1),
                           0);
    assert_event(run, "step.finished", "{'read': 3, 'written': 3, 'skipped': 1}");
    assert_int_equal(db_count(fixture->db, "target", "{'n': {'$in': [1, 2, 6]}}"), 3);
    assert_int_equal(db_count(fixture->db, "target", "{}"), 3);
}

static void an_item_that_multiplies_past_the_limit_is_skipped(Fixture *fixture) {
    g_autofree char *text = g_strnfill(1 << 20, 'x');
    db_insert(fixture->db, "source", "{'_id': 1, 'n': 100000, 'text': '%s'}, {'_id': 2, 'n': 1}", text);
    const char *job = COPY_JOB(
        fixture, .process = "{$set: {n: {$range: [0, $n]}}}, {$unwind: $n}, {$unset: _id}", .skip_limit = 1);
    assert_counts(start_chunkline(fixture, "run", job), 0, 1, 0, 1);
    assert_int_equal(rejects(fixture, "'error': {'$regex': '32 MiB together', '$options': ''}"), 1);
}

static void a_result_that_fails_a_whole_command_is_found(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1}, {'_id': 2}, {'_id': 4, 'key': [1]}, {'_id': 5}");
    g_autoptr(bson_t) deep = BCON_NEW("leaf", BCON_INT32(1));
    for (int level = 0; level < 170; level++) {
        bson_t *outer = BCON_NEW("in", BCON_DOCUMENT(deep));
        bson_destroy(deep);
        deep = outer;
    }
    BSON_APPEND_INT32(deep, "_id", 3);
    db_insert_bson(fixture->db, "source", deep);
    const char *job = COPY_JOB(fixture,
                               .process = "{$set: {_id: {$ifNull: [$key, $_id]}, "
                                          "a.b.c.d.e.f.g.h.i.j.k.l.m.n.o.p.q.r.s.t.u.v.w.x.y.z.a.b: $in}}",
                               .skip_limit = 2);
    assert_counts(start_chunkline(fixture, "run", job), 0, 3, 0, 2);
}

static void an_item_of_16_mib_is_stored_whole(Fixture *fixture) {
    g_autofree char *text = g_strnfill(MAX_DOCUMENT_BYTES - 30, 'x');
    g_autoptr(bson_t) item = BCON_NEW("_id", BCON_INT32(1), "text", BCON_UTF8(text));
    db_insert_bson(fixture->db, "source", item);
    assert_counts(
        start_chunkline(fixture, "run",
                        COPY_JOB(fixture, .process = "{$set: {more: than it can take}}", .skip_limit = 1)),
        0, 0, 0, 1);
    g_autoptr(bson_t) stored =
        db_first(fixture->repository, "rejects",
                 "{'$group': {'_id': null, 'bytes': {'$sum': {'$binarySize': '$data'}}}}");
    assert_int_equal(value_integer(value_field(value_of_bson(stored), "bytes")), item->len);
}

static void a_fault_of_the_server_is_never_a_skip(Fixture *fixture) {
    constexpr int UNAUTHORIZED = 13;
    fill(fixture, 3, 0);
    fail_point_set(fixture, "'alwaysOn'",
                   "'appName': 'chunkline-worker', 'failCommands': ['insert'], 'errorCode': %d",
                   UNAUTHORIZED);
    assert_fails(start_chunkline(fixture, "run", COPY_JOB(fixture, .skip_limit = 100)), "cannot write to");
    assert_int_equal(rejects(fixture, ""), 0);
}

static void items_and_groups_are_skipped_on_either_side_of_a_group(Fixture *fixture) {
    fill(fixture, 20, 5);
    db_do(fixture->db, "{'create': 'target', 'validator': {'_id.n': {'$ne': 3}}}");
    const char *job = COPY_JOB(fixture, .process = "{$group: {_id: {year: {$year: $at}, n: $n}}}",
                               .chunk_size = 6, .skip_limit = 4);
    assert_fails(start_chunkline(fixture, "run", job), "skip_limit of 4");
    job = COPY_JOB(fixture, .process = "{$group: {_id: {year: {$year: $at}, n: $n}}}", .chunk_size = 6,
                   .skip_limit = 5);
    assert_event(run_job(fixture, job, 0), "step.finished",
                 "{'read': 20, 'written': 15, 'process_skips': 4, 'write_skips': 1}");
    assert_int_equal(rejects(fixture, ""), 5);
}

static void assert_skips_once_through_faults(Fixture *fixture, const char *write) {
    fill(fixture, 100, 4);
    fixture_set(fixture, "CHUNKLINE_BROKER=ipc://%s/broker", fixture->folder);
    fixture_set(fixture, "CHUNKLINE_THREADS=1");
    start_broker(fixture);
    // The limit is exact, so a skip that counted twice would fail the step.
    const char *job = COPY_JOB(fixture, .process = DATED, .write = write, .chunk_size = 10, .skip_limit = 25);
    Process *reader = start_reader(fixture, job);
    Process *frozen = start_faulty_worker(fixture, WORDS("FAULT=freeze-after-write"));
    await_frozen(frozen);
    process_stop(frozen, SIGKILL);
    start_faulty_worker(fixture, WORDS("FAULT=lose-commit-reply"));
    assert_counts(reader, 0, 75, 25, 0);
    assert_int_equal(rejects(fixture, ""), 25);
    assert_int_equal(db_count(fixture->db, "target", "{}"), 75);
}

static void each_skip_counts_once_through_faults_in_a_transaction(Fixture *fixture) {
    assert_skips_once_through_faults(fixture, "mode: insert");
}

static void each_skip_counts_once_through_faults_by_key(Fixture *fixture) {
    assert_skips_once_through_faults(fixture, "mode: rebuild");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(counts_stay_exact_through_a_rollback),
        END_TO_END(the_limit_holds_across_workers_and_restarts),
        END_TO_END(the_item_past_the_limit_is_named_and_may_be_mended),
        END_TO_END(a_validator_skips_only_its_items_in_every_mode),
        END_TO_END(the_first_item_of_a_unique_key_wins_unless_it_is_bad),
        END_TO_END(many_duplicates_cost_one_rollback_a_chunk),
        END_TO_END(an_item_with_several_results_is_skipped_whole),
        END_TO_END(an_item_that_multiplies_past_the_limit_is_skipped),
        END_TO_END(a_result_that_fails_a_whole_command_is_found),
        END_TO_END(an_item_of_16_mib_is_stored_whole),
        END_TO_END(a_fault_of_the_server_is_never_a_skip),
        END_TO_END(items_and_groups_are_skipped_on_either_side_of_a_group),
        END_TO_END(each_skip_counts_once_through_faults_in_a_transaction),
        END_TO_END(each_skip_counts_once_through_faults_by_key),
    };
    return RUN_END_TO_END(tests);
}
