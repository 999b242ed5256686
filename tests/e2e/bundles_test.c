// Small partitions go out together, and each still has its own counts, events and checkpoint.
#include "tests/support/partitioned.h"
#include "tests/support/trial.h"

// Four to a bundle.
constexpr int DAYS = 128;
constexpr int BUNDLES = 32;
constexpr int ITEMS = 600;

static const char BY_DAY[] = "field: at, by: day, from: 2024-01-01, to: 2024-05-08";
static const char TWO_THIRDS[] = "{'$match': {'n': {'$not': {'$mod': [3, 0]}}}}";
static const char DAY[] = "{'$dateToString': {'date': '$at', 'format': '%Y-%m-%d'}}";

// Five hours apart, so some lie at midnight, and the last three days are empty.
static void fill(Fixture *fixture) {
    source_generate(fixture, 0, ITEMS,
                    fixture_text(fixture, "'at': %s", every_minutes(fixture, 300, "2024-01-01T00:00:00Z")));
    source_index(fixture, "'at': 1", "");
}

static int64_t count_of(Value partition, const char *name) {
    return value_integer(value_field(value_field(partition, "counts"), name));
}

static void assert_counted_by_day(Fixture *fixture, bool writes) {
    g_autoptr(bson_t) partitions = partitions_in_status(fixture, "copying");
    int day = 0;
    FOR_EACH_FIELD (partition, value_of_bson(partitions)) {
        int64_t read = 0;
        int64_t filtered = 0;
        for (int n = 0; n < ITEMS; n++) {
            read += n * 5 / 24 == day;
            filtered += n * 5 / 24 == day && n % 3 == 0;
        }
        assert_string_equal(value_text(value_field(partition.value, "status")), "COMPLETED");
        assert_int_equal(count_of(partition.value, "read"), read);
        assert_int_equal(count_of(partition.value, "filtered"), filtered);
        assert_int_equal(count_of(partition.value, "written"), writes ? read - filtered : 0);
        day++;
    }
    assert_int_equal(day, DAYS);
}

static void assert_copied(Fixture *fixture) {
    assert_equals_pipeline(fixture->db, "target", "source", TWO_THIRDS);
    assert_counted_by_day(fixture, true);
    assert_nothing_left(fixture);
}

static void a_bundle_takes_one_commit_and_tells_of_each_partition(Fixture *fixture) {
    fill(fixture);
    for (const char *const *write = WORDS("mode: insert", "mode: rebuild, scope: all"); *write; write++) {
        Process *run = RUN_AFRESH(fixture, .process = TWO_THIRDS, .write = *write, .partition = BY_DAY);
        assert_copied(fixture);
        assert_int_equal(event_integer(run, "step.finished", "commits"), BUNDLES);
        assert_int_equal(event_count(run, "partition.finished"), DAYS);
        assert_int_equal(event_count(run, "reducer.collect"), DAYS);
        g_autoptr(GPtrArray) started = events_named(run, "partition.started");
        assert_int_equal(started->len, DAYS);
        for (guint number = 0; number < started->len; number++) {
            assert_int_equal(
                value_integer(value_at_path(value_of_bson(started->pdata[number]), "context.number")),
                number);
        }
    }
}

static void groups_follow_source_order_across_a_bundle(Fixture *fixture) {
    fill(fixture);
    const char *stages = fixture_text(
        fixture, "%s, {'$group': {'_id': {'$mod': ['$n', 7]}, 'all': {'$push': '$n'}}}", TWO_THIRDS);
    Process *run = RUN_AFRESH(fixture, .process = stages, .partition = BY_DAY);
    assert_equals_pipeline(fixture->db, "target", "source",
                           fixture_text(fixture, "{'$sort': {'at': 1}}, %s", stages));
    assert_counted_by_day(fixture, false);
    assert_int_equal(event_integer(run, "step.finished", "commits"), BUNDLES + 1);
}

static void a_script_and_a_placeholder_see_their_own_partition(Fixture *fixture) {
    fill(fixture);
    for (const char *const *process =
             WORDS("{$set: {day: '${partition.name}'}}",
                   "{lua: 'function process(doc, ctx) doc.day = ctx.partition.name; return doc end'}");
         *process; process++) {
        RUN_AFRESH(fixture, .process = *process, .partition = BY_DAY);
        assert_equals_pipeline(fixture->db, "target", "source",
                               fixture_text(fixture, "{'$set': {'day': %s}}", DAY));
    }
}

static void an_upsert_counts_what_is_unchanged_by_partition(Fixture *fixture) {
    fill(fixture);
    db_do(fixture->db, "{'aggregate': 'source', 'pipeline': [{'$out': 'target'}], 'cursor': {}}");
    run_job(fixture, COPY_JOB(fixture, .write = "mode: upsert", .partition = BY_DAY), 0);
    g_autoptr(bson_t) partitions = partitions_in_status(fixture, "copying");
    FOR_EACH_FIELD (partition, value_of_bson(partitions)) {
        assert_int_equal(count_of(partition.value, "unchanged"), count_of(partition.value, "read"));
    }
}

// The first bundle has 20 items. This holds it after 12, in its third day.
static Nodes hold_within_a_bundle(Fixture *fixture, const char *job) {
    fill(fixture);
    fixture_set(fixture, "CHUNKLINE_BROKER=ipc://%s/broker", fixture->folder);
    hold_command(fixture, "chunkline-worker", "update", 3);
    Nodes nodes = {start_broker(fixture), start_worker(fixture, "CHUNKLINE_THREADS=1", SHORT_LEASE),
                   start_reader(fixture, job, SHORT_LEASE)};
    fail_point_await(fixture, 1);
    assert_int_equal(db_count(fixture->repository, "receipts", "{'shares': {'$size': 3}}"), 1);
    return nodes;
}

static void lose_nodes_within_a_bundle(Fixture *fixture, bool reader_too) {
    const char *job = COPY_JOB(fixture, .process = TWO_THIRDS, .chunk_size = 4, .partition = BY_DAY);
    Nodes nodes = hold_within_a_bundle(fixture, job);
    if (reader_too) {
        process_stop(nodes.reader, SIGKILL);
    }
    process_stop(nodes.worker, SIGKILL);
    fail_point_clear(fixture);
    start_worker(fixture);
    Process *reader = exited(reader_too ? start_reader(fixture, job) : nodes.reader, 0);
    assert_copied(fixture);
    assert_int_equal(event_count(reader, "partition.started"), reader_too ? DAYS - 2 : DAYS);
}

static void another_worker_goes_on_within_a_bundle(Fixture *fixture) {
    lose_nodes_within_a_bundle(fixture, false);
}

static void another_reader_goes_on_within_a_bundle(Fixture *fixture) {
    lose_nodes_within_a_bundle(fixture, true);
}

static void a_bad_item_is_named_with_its_bundle_and_the_days_before_it_are_kept(Fixture *fixture) {
    fill(fixture);
    const char *job = COPY_JOB(
        fixture,
        .process = fixture_text(fixture, "{$match: {$expr: {$ne: [{$abs: $n}, -1]}}}, %s", TWO_THIRDS),
        .chunk_size = 4, .partition = BY_DAY);
    db_do(fixture->db, "{'update': 'source', 'updates': [{'q': {'n': 13}, 'u': {'$set': {'n': 'x'}}}]}");
    Process *run = assert_fails(start_chunkline(fixture, "run", job), "$abs");
    assert_string_equal(event_text(run, "chunk.failed", "partition"), "2024-01-01 to 2024-01-04");
    assert_contains(partition_reads(fixture), "2024-01-01=5 2024-01-02=5 2024-01-03=2 2024-01-04=0 ");
    db_do(fixture->db, "{'update': 'source', 'updates': [{'q': {'n': 'x'}, 'u': {'$set': {'n': 13}}}]}");
    run_job(fixture, job, 0);
    assert_copied(fixture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(a_bundle_takes_one_commit_and_tells_of_each_partition),
        END_TO_END(groups_follow_source_order_across_a_bundle),
        END_TO_END(a_script_and_a_placeholder_see_their_own_partition),
        END_TO_END(an_upsert_counts_what_is_unchanged_by_partition),
        END_TO_END(another_worker_goes_on_within_a_bundle),
        END_TO_END(another_reader_goes_on_within_a_bundle),
        END_TO_END(a_bad_item_is_named_with_its_bundle_and_the_days_before_it_are_kept),
    };
    return RUN_END_TO_END(tests);
}
