// `chunkline rejects` and `chunkline replay`.
#include "tests/support/copying.h"
#include "tests/support/trial.h"

#define YEAR "{$set: {year: {$year: $at}}}"
#define CORRECTED "{$set: {year: 0}}"
#define DATE "{'$date': '2024-03-01T00:00:00Z'}"
// It starts no broker and no workers.
#define IN_PROCESS "field: _id, by: key, count: 1, handler: local"
#define SKIPPING_JOB(fixture, ...) COPY_JOB(fixture, .skip_limit = 100, .partition = IN_PROCESS, __VA_ARGS__)
#define replay(fixture, code, ...)                                                                           \
    exited(start_chunkline(fixture, "replay", "copying" __VA_OPT__(, ) __VA_ARGS__), code)

// Every third item has no date.
static void fill(Fixture *fixture, int items) {
    g_autoptr(GString) text = g_string_new("");
    for (int id = 1; id <= items; id++) {
        g_string_append_printf(text, "%s{'_id': %d, 'n': 1, 'at': %s}", id > 1 ? ", " : "", id,
                               id % 3 ? DATE : "'soon'");
    }
    db_insert(fixture->db, "source", "%s", text->str);
}

static GPtrArray *list_rejects(Fixture *fixture, const char *name) {
    g_auto(GStrv) lines =
        g_strsplit(process_output(exited(start_chunkline(fixture, "rejects", name), 0)), "\n", -1);
    GPtrArray *rejects = document_list_new();
    for (char **line = lines; *line && **line; line++) {
        bson_t *reject = bson_new_from_json((const uint8_t *)*line, -1, nullptr);
        assert_non_null(reject);
        g_ptr_array_add(rejects, reject);
    }
    return rejects;
}

static Value listed(const GPtrArray *rejects, guint index, const char *path) {
    return value_at_path(value_of_bson(rejects->pdata[index]), path);
}

static guint reject_count(Fixture *fixture) {
    g_autoptr(GPtrArray) rejects = list_rejects(fixture, "copying");
    return rejects->len;
}

// `counts` are the stored step's, as fields of a filter.
static void assert_counts(Fixture *fixture, const char *exit_status, const char *counts) {
    g_autoptr(bson_t) step =
        db_first(fixture->repository, "steps",
                 "{'$match': {'exit_status': '%s'}}, {'$replaceWith': '$counts'}, {'$match': {%s}}",
                 exit_status, counts);
    assert_non_null(step);
    assert_nothing_left(fixture);
}

static void assert_refused(Fixture *fixture, const char *reason) {
    guint before = reject_count(fixture);
    assert_contains(event_text(replay(fixture, 2), "replay.refused", "message"), reason);
    assert_true(before > 0);
    assert_int_equal(reject_count(fixture), before);
}

static void items_are_listed_with_their_types_or_as_bytes(Fixture *fixture) {
    g_autoptr(bson_t) typed = json("{'_id': 1, 'at': 'a\\nb', 'long': {'$numberLong': '5'}, 'double': 2.0, "
                                   "'decimal': {'$numberDecimal': '1.50'}, 'list': [" DATE ", null]}");
    g_autoptr(bson_t) garbled =
        BCON_NEW("_id", BCON_INT32(2), "at", BCON_UTF8("caf\xE9"), "more", BCON_INT32(1));
    g_autoptr(bson_t) ambiguous =
        BCON_NEW("_id", BCON_INT32(3), "at", "x", "n", "{", "$numberLong", "7", "}");
    const bson_t *items[] = {typed, garbled, ambiguous};
    for (size_t index = 0; index < G_N_ELEMENTS(items); index++) {
        db_insert_bson(fixture->db, "source", items[index]);
    }
    run_job(fixture, COPY_JOB(fixture, .name = "post", .process = YEAR, .skip_limit = 3), 0);
    g_autoptr(GPtrArray) rejects = list_rejects(fixture, "copying");
    assert_int_equal(rejects->len, 3);
    assert_string_equal(value_text(listed(rejects, 0, "step")), "post");
    assert_string_equal(value_text(listed(rejects, 0, "phase")), "process");
    assert_contains(value_text(listed(rejects, 0, "error")), "$year");
    assert_int_equal(listed(rejects, 0, "partition").type, BSON_TYPE_NULL);
    assert_true(value_identical(listed(rejects, 0, "item"), value_of_bson(typed)));
    for (guint index = 1; index < rejects->len; index++) {
        size_t size = 0;
        g_autofree uint8_t *bytes = g_base64_decode(value_text(listed(rejects, index, "item_base64")), &size);
        assert_int_equal(size, items[index]->len);
        assert_memory_equal(bytes, bson_get_data(items[index]), size);
        assert_int_equal(value_integer(listed(rejects, index, "item_key._id")), index + 1);
    }
    assert_contains(process_output(exited(start_chunkline(fixture, "status", "copying"), 0)),
                    "post  COMPLETED_WITH_SKIPS");
    assert_usage_error(start_chunkline(fixture, "rejects", "other"), "no instance or job `other`");
    replay(fixture, 0, COPY_JOB(fixture, .name = "post"));
    assert_same_documents(fixture->db, "target", fixture->db, "source");
}

static void an_item_of_16_mib_is_listed_and_replayed(Fixture *fixture) {
    fill(fixture, 3);
    g_autoptr(bson_t) huge = BCON_NEW("_id", BCON_INT32(4));
    g_autofree char *text =
        g_strnfill(MAX_DOCUMENT_BYTES - huge->len - sizeof "\2at" - sizeof(int32_t) - 1, 'x');
    BSON_APPEND_UTF8(huge, "at", text);
    assert_int_equal(huge->len, MAX_DOCUMENT_BYTES);
    db_insert_bson(fixture->db, "source", huge);
    run_job(fixture, SKIPPING_JOB(fixture, .process = YEAR), 0);
    g_autoptr(GPtrArray) rejects = list_rejects(fixture, "copying");
    assert_int_equal(rejects->len, 2);
    assert_true(value_identical(listed(rejects, 1, "item"), value_of_bson(huge)));

    g_autofree char *program = built_path("bin/chunkline");
    Process *piped = fixture_start(
        fixture, WORDS("bash", "-o", "pipefail", "-c", "\"$0\" rejects copying | head -c 1", program),
        WORDS());
    assert_string_equal(process_log(exited(piped, 0)), "");
    Process *full =
        fixture_start(fixture, WORDS("bash", "-c", "\"$0\" rejects copying >/dev/full", program), WORDS());
    assert_contains(process_log(exited(full, 1)), "cannot write the output");

    replay(fixture, 0, SKIPPING_JOB(fixture, .process = ""));
    assert_int_equal(
        db_count(fixture->db, "target", "{'$expr': {'$eq': [{'$bsonSize': '$$ROOT'}, %u]}}", huge->len), 1);
    assert_int_equal(db_count(fixture->repository, "rejects", "{}"), 0);
}

static void a_reject_that_lacks_a_part_is_reported(Fixture *fixture) {
    g_autofree char *text = g_strnfill(3 << 20, 'x');
    db_insert(fixture->db, "source", "{'_id': 1, 'at': '%s'}", text);
    run_job(fixture, SKIPPING_JOB(fixture, .process = YEAR), 0);
    db_do(fixture->repository, "{'delete': 'rejects', 'deletes': [{'q': {'_id.part': 1}, 'limit': 1}]}");
    assert_contains(process_log(exited(start_chunkline(fixture, "rejects", "copying"), 1)), "is damaged");
}

static const char *three_steps(Fixture *fixture, const char *stage) {
    return fixture_file(
        fixture, "job.yaml",
        "job: copying\n"
        "params: {day: {type: date}, rate: {type: decimal}, note: {identifying: false}}\n"
        "steps:\n"
        "  - {name: near, read: {collection: @db.source}, skip_limit: 9,\n"
        "     partition: {field: on, by: day, timezone: Asia/Seoul, from: '${params.day}', handler: local},\n"
        "     process: [%s, {$set: {part: '${partition.name}', rate: '${params.rate}', note: "
        "'${params.note}'}}],\n"
        "     write: {collection: @db.near}}\n"
        "  - {name: far, read: {collection: @db.source}, skip_limit: 9, partition: {" IN_PROCESS "},\n"
        "     process: [%s, {$set: {day: '${params.day}'}}], write: {collection: @db.far, connection: far}}\n"
        "  - {name: grouped, read: {collection: @db.source}, skip_limit: 9, partition: {" IN_PROCESS "},\n"
        "     process: [%s, {$group: {_id: $year}}], write: {collection: @db.years}}\n",
        stage, stage, stage);
}

static void steps_keep_their_partitions_parameters_and_clusters(Fixture *fixture) {
    const char *uri = fixture_mongod(fixture, (MongodOptions){})->uri;
    mongoc_database_t *far = fixture_connect(fixture, uri);
    fixture_set(fixture, "CHUNKLINE_MONGO_URI_FAR=%s", uri);
    for (int id = 1; id <= 4; id++) {
        db_insert(fixture->db, "source", "{'_id': %d, 'on': {'$date': '2024-03-0%dT00:00:00Z'}, 'at': %s}",
                  id, id, id > 1 ? DATE : "'soon'");
    }
    db_do(fixture->db, "{'createIndexes': 'source', 'indexes': [{'key': {'on': 1}, 'name': 'on'}]}");
    db_do(fixture->db, "{'create': 'near', 'validator': {'_id': {'$lt': 3}}}");
    exited(start_chunkline(fixture, "run", three_steps(fixture, YEAR), "day=2024-03-01", "rate=1.50",
                           "note=$a=b"),
           0);
    g_autoptr(GPtrArray) rejects = list_rejects(fixture, "copying");
    assert_int_equal(rejects->len, 5);
    assert_string_equal(value_text(listed(rejects, 2, "phase")), "write");
    assert_string_equal(value_text(listed(rejects, 3, "step")), "far");
    const char *partition = value_text(listed(rejects, 2, "partition"));
    assert_contains(partition, "2024-03-04");

    db_do(fixture->db, "{'collMod': 'near', 'validator': {}}");
    Process *stored = replay(fixture, 1);
    assert_event(stored, "replay.finished", "{'read': 4, 'written': 2, 'skipped': 2, 'refused_steps': 1}");
    assert_contains(event_text(stored, "replay.refused", "message"), "`grouped`: it has a `$group`");
    assert_int_equal(db_count(fixture->db, "near", "{'_id': 4, 'part': '%s'}", partition), 1);

    fixture_set(fixture, "CHUNKLINE_PARAM_RATE=9");
    assert_event(replay(fixture, 1, three_steps(fixture, CORRECTED)), "replay.finished",
                 "{'written': 2, 'skipped': 0}");
    assert_int_equal(db_count(fixture->db, "near",
                              "{'_id': 1, 'part': '%s', 'note': '$a=b', 'rate': {'$numberDecimal': '1.50'}}",
                              value_text(listed(rejects, 0, "partition"))),
                     1);
    assert_int_equal(db_count(far, "far", "{'day': " DATE "}"), 4);
    assert_refused(fixture, "--again");
    const char *status = process_output(exited(start_chunkline(fixture, "status", "copying"), 0));
    assert_true(strstr(status, "far  COMPLETED ") < strstr(status, "grouped  COMPLETED_WITH_SKIPS"));
    fixture_set(fixture, "CHUNKLINE_MONGO_URI_FAR");
    assert_usage_error(start_chunkline(fixture, "rejects", "copying"), "CHUNKLINE_MONGO_URI_FAR is not set");
}

static void counts_follow_each_item_through_several_replays(Fixture *fixture) {
    fill(fixture, 9);
    db_insert(fixture->db, "target", "{'_id': 1}, {'_id': 3}");
    run_job(fixture, SKIPPING_JOB(fixture, .process = YEAR), 0);
    assert_event(replay(fixture, 1), "replay.finished", "{'read': 4, 'skipped': 4}");
    assert_counts(fixture, "COMPLETED_WITH_SKIPS",
                  "'read': 9, 'written': 5, 'process_skips': 3, 'write_skips': 1");
    const char *corrected = SKIPPING_JOB(fixture, .process = CORRECTED);
    replay(fixture, 1, corrected);
    assert_counts(fixture, "COMPLETED_WITH_SKIPS",
                  "'read': 9, 'written': 7, 'process_skips': 0, 'write_skips': 2");
    db_do(fixture->db, "{'delete': 'target', 'deletes': [{'q': {'year': null}, 'limit': 0}]}");
    replay(fixture, 0, corrected);
    assert_counts(fixture, "COMPLETED", "'read': 9, 'written': 9, 'skipped': 0");
    replay(fixture, 4);
    assert_int_equal(reject_count(fixture), 0);
    assert_int_equal(db_count(fixture->db, "target", "{'n': 1}"), 9);
}

static void a_result_gets_the_id_that_the_run_would_have_given(Fixture *fixture) {
    fill(fixture, 3);
    db_do(fixture->db, "{'create': 'target', 'validator': {'at': {'$ne': 'soon'}}}");
    const char *job = SKIPPING_JOB(fixture, .process = "{$unset: _id}");
    run_job(fixture, job, 0);
    db_do(fixture->db, "{'collMod': 'target', 'validator': {}}");
    replay(fixture, 0);
    assert_event(run_job_again(fixture, job, 0), "step.finished", "{'written': 0, 'write_skips': 3}");
}

static void an_upsert_replaces_or_leaves_what_is_there(Fixture *fixture) {
    fill(fixture, 9);
    db_insert(fixture->db, "target", "{'_id': 3, 'old': true}, {'_id': 6, 'n': 1, 'at': 'soon', 'year': 0}");
    run_job(fixture, SKIPPING_JOB(fixture, .process = YEAR, .write = "mode: upsert"), 0);
    replay(fixture, 0, SKIPPING_JOB(fixture, .process = CORRECTED, .write = "mode: upsert"));
    assert_counts(fixture, "COMPLETED", "'read': 9, 'written': 8, 'unchanged': 1, 'skipped': 0");
    assert_int_equal(db_count(fixture->db, "target", "{'year': 0}"), 3);
}

static void an_update_reads_the_mended_source_by_the_clock_of_the_run(Fixture *fixture) {
    fill(fixture, 12);
    run_job(fixture,
            SKIPPING_JOB(fixture, .read = "filter: {$expr: {$lt: [$at, $$NOW]}}", .process = YEAR,
                         .target = "@db.source", .write = "mode: update"),
            0);
    mend_document(fixture->db, "source", 3, "'at': " DATE);
    db_do(fixture->db, "{'delete': 'source', 'deletes': [{'q': {'_id': 6}, 'limit': 1}]}");
    db_do(fixture->db,
          "{'update': 'source', 'updates': [{'q': {'_id': 9}, 'u': {'$currentDate': {'at': true}}}]}");
    replay(fixture, 1);
    assert_counts(fixture, "COMPLETED_WITH_SKIPS", "'read': 12, 'written': 9, 'filtered': 2, 'skipped': 1");
    assert_int_equal(db_count(fixture->db, "source", "{'year': 2024}"), 9);
    assert_int_equal(db_count(fixture->db, "source", "{}"), 11);
}

static void a_delete_removes_the_rest(Fixture *fixture) {
    fill(fixture, 6);
    db_insert(fixture->db, "target", "{'_id': 1}, {'_id': 3}, {'_id': 7}");
    run_job(fixture, SKIPPING_JOB(fixture, .process = YEAR, .write = "mode: delete"), 0);
    replay(fixture, 0, SKIPPING_JOB(fixture, .process = CORRECTED, .write = "mode: delete"));
    assert_counts(fixture, "COMPLETED", "'read': 6, 'written': 2, 'unchanged': 4, 'skipped': 0");
    assert_holds(fixture->db, "target", "{'_id': 7}");
}

static const char *instance_of(Fixture *fixture, Process *run) {
    return fixture_text(fixture, "%s", event_text(run, "job.finished", "instance"));
}

static void a_rebuild_is_added_to_until_another_follows(Fixture *fixture) {
    fill(fixture, 6);
    const char *job = SKIPPING_JOB(fixture, .process = YEAR, .write = "mode: rebuild");
    const char *first = instance_of(fixture, run_job(fixture, job, 0));
    const char *second = instance_of(fixture, run_job_again(fixture, job, 0));
    assert_contains(process_log(exited(start_chunkline(fixture, "replay", first), 2)), "rebuilt or replaced");
    replay(fixture, 1,
           SKIPPING_JOB(fixture, .process = "{$set: {year: {$year: '$at'}}}", .write = "mode: rebuild"));

    run_job_again(fixture, SKIPPING_JOB(fixture, .process = YEAR, .write = "mode: rebuild, scope: {n: 1}"),
                  0);
    assert_refused(fixture, "`write.scope`");
    assert_contains(process_log(exited(start_chunkline(fixture, "replay", second), 2)),
                    "has been rebuilt since");

    run_job_again(fixture, SKIPPING_JOB(fixture, .process = YEAR, .write = "mode: rebuild"), 0);
    replay(fixture, 0, SKIPPING_JOB(fixture, .process = CORRECTED, .write = "mode: rebuild"));
    assert_int_equal(db_count(fixture->db, "target", "{}"), 6);
}

static void an_unfinished_step_a_wrong_job_and_a_dropped_target_are_refused(Fixture *fixture) {
    fill(fixture, 6);
    run_job(fixture,
            COPY_JOB(fixture, .process = YEAR, .skip_limit = 1, .chunk_size = 1, .partition = IN_PROCESS), 1);
    assert_refused(fixture, "it has not completed");
    run_job(fixture, SKIPPING_JOB(fixture, .process = YEAR), 0);
    const struct {
        Copy copy;
        const char *reason;
    } wrong[] = {{{.name = "renamed"}, "no longer has it"},
                 {{.target = "@db.other"}, "job.yaml:6"},
                 {{.write = "mode: upsert"}, "the mode has changed"},
                 {{.process = "{$group: {_id: $n}}"}, "cannot add a `$group`"}};
    for (size_t index = 0; index < G_N_ELEMENTS(wrong); index++) {
        assert_usage_error(replay(fixture, 2, copy_job(fixture, wrong[index].copy)), wrong[index].reason);
    }
    const char *other =
        fixture_file(fixture, "other.yaml",
                     "{job: other, steps: [{name: a, read: {collection: a.b}, write: {collection: a.c}}]}");
    assert_usage_error(replay(fixture, 2, other), "keep `job: copying`");
    db_do(fixture->db, "{'drop': 'target'}");
    assert_refused(fixture, "has been dropped");
    assert_int_equal(collection_count(fixture->db, "target"), 0);
    assert_int_equal(reject_count(fixture), 2);
}

constexpr int UPDATED_ITEMS = 90;

// An item that is replayed twice would count as unchanged.
static const char *skip_then_correct(Fixture *fixture) {
    fill(fixture, UPDATED_ITEMS);
    run_job(fixture,
            SKIPPING_JOB(fixture, .process = "{$set: {year: {$year: $at}, n: 2}}", .target = "@db.source",
                         .write = "mode: update"),
            0);
    return SKIPPING_JOB(fixture, .process = "{$set: {n: 2}}", .target = "@db.source", .write = "mode: update",
                        .chunk_size = 2);
}

static Process *start_held_replay(Fixture *fixture, const char *job, const char *command, int passing) {
    hold_command(fixture, "chunkline-reader", command, passing);
    Process *held = fixture_start(fixture, WORDS("chunkline", "replay", "copying", job), WORDS(SHORT_LEASE));
    fail_point_await(fixture, 1);
    return held;
}

static void assert_each_was_replayed_once(Fixture *fixture) {
    assert_counts(fixture, "COMPLETED",
                  "'read': 90, 'written': 90, 'unchanged': 0, 'skipped': 0, 'process_skips': 0");
    assert_int_equal(db_count(fixture->db, "source", "{'n': 2}"), UPDATED_ITEMS);
    assert_int_equal(reject_count(fixture), 0);
}

// The second kill comes after the counts are stored, and before the receipts are deleted.
static void a_killed_replay_is_finished_by_the_next(Fixture *fixture) {
    const char *job = skip_then_correct(fixture);
    process_stop(start_held_replay(fixture, job, "commitTransaction", 3), SIGKILL);
    assert_int_equal(db_count(fixture->repository, "rejects", "{}"), 24);
    process_stop(start_held_replay(fixture, job, "delete", 0), SIGKILL);
    fail_point_clear(fixture);
    assert_int_equal(db_count(fixture->repository, "steps", "{'counts.skipped': 24}"), 1);
    assert_event(replay(fixture, 0, job), "replay.finished", "{'read': 24}");
    assert_each_was_replayed_once(fixture);
}

static void a_second_replay_is_refused_unless_the_first_is_frozen(Fixture *fixture) {
    const char *job = skip_then_correct(fixture);
    Process *first = start_held_replay(fixture, job, "commitTransaction", 3);
    replay(fixture, 5, job);
    process_signal(first, SIGSTOP);
    await_frozen(first);
    fail_point_clear(fixture);
    replay(fixture, 0, job);
    process_signal(first, SIGCONT);
    assert_contains(event_text(exited(first, 1), "replay.finished", "error"), "another has taken over");
    assert_each_was_replayed_once(fixture);
}

static void a_stopped_replay_counts_what_it_did(Fixture *fixture) {
    const char *job = skip_then_correct(fixture);
    Process *stopped = start_held_replay(fixture, job, "commitTransaction", 3);
    process_signal(stopped, SIGTERM);
    fail_point_clear(fixture);
    assert_exits(stopped, 3);
    assert_counts(fixture, "COMPLETED_WITH_SKIPS", "'read': 90, 'written': 68, 'skipped': 22");
    replay(fixture, 0, job);
    assert_each_was_replayed_once(fixture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(items_are_listed_with_their_types_or_as_bytes),
        END_TO_END(an_item_of_16_mib_is_listed_and_replayed),
        END_TO_END(a_reject_that_lacks_a_part_is_reported),
        END_TO_END(steps_keep_their_partitions_parameters_and_clusters),
        END_TO_END(counts_follow_each_item_through_several_replays),
        END_TO_END(a_result_gets_the_id_that_the_run_would_have_given),
        END_TO_END(an_upsert_replaces_or_leaves_what_is_there),
        END_TO_END(an_update_reads_the_mended_source_by_the_clock_of_the_run),
        END_TO_END(a_delete_removes_the_rest),
        END_TO_END(a_rebuild_is_added_to_until_another_follows),
        END_TO_END(an_unfinished_step_a_wrong_job_and_a_dropped_target_are_refused),
        END_TO_END(a_killed_replay_is_finished_by_the_next),
        END_TO_END(a_second_replay_is_refused_unless_the_first_is_frozen),
        END_TO_END(a_stopped_replay_counts_what_it_did),
    };
    return RUN_END_TO_END(tests);
}
