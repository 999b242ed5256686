// `chunkline verify`: groups, partitions, files, and what an instance has fixed.
#include "tests/support/verifying.h"

// Enough for several loads, so that threads share a range.
constexpr int ENTRIES = 16'000;

// `step` is the keys of the job's one step.
static const char *run_step(Fixture *fixture, const char *step) {
    const char *job = fixture_file(fixture, "job.yaml", "{job: checked, steps: [{name: one, %s}]}", step);
    run_job_again(fixture, job, 0);
    return job;
}

static void groups_and_repeated_keys_follow_source_order_on_any_threads(Fixture *fixture) {
    ledger_generate(fixture->db, "source", (LedgerShape){.entries = ENTRIES, .accounts = 20, .days = 3});
    fixture_set(fixture, "CHUNKLINE_THREADS=4");
    const char *job = run_step(
        fixture, "read: {collection: @db.source}, partition: {field: at, by: day}, process: [{$group: {_id: "
                 "$account, n: {$sum: 1}, all: {$push: $reference}, spread: {$stdDevPop: $reference}}}], "
                 "write: {collection: @db.groups, mode: rebuild}, chunk_size: 2000");
    assert_verified(fixture, job, 20);
    change_document(fixture, "groups", "'_id': 'ACC-000007'", "'$mul': {'spread': 1.00000000000001}");
    assert_verified(fixture, job, 20);
    change_document(fixture, "groups", "'_id': 'ACC-000007'", "'$mul': {'spread': 1.00001}");
    assert_event(verify(fixture, job, 1), "verify.different", "{'results': 20, 'different': 1}");

    job = run_step(fixture, "read: {collection: @db.source}, process: [{$set: {_id: $account}}], "
                            "write: {collection: @db.latest, mode: upsert}");
    assert_verified(fixture, job, ENTRIES);
    job = run_step(fixture,
                   "read: {collection: @db.source}, process: [{$group: {_id: $reference, kind: {$last: "
                   "$kind}}}, {$set: {_id: $kind, of: $_id}}], write: {collection: @db.last, mode: upsert}");
    assert_verified(fixture, job, ENTRIES);
}

static void a_skipped_group_is_left_out(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1, 'k': 'a'}, {'_id': 2, 'k': 'b'}, {'_id': 3, 'k': 'c'}");
    db_do(fixture->db, "{'create': 'target', 'validator': {'_id': {'$ne': 'b'}}}");
    const char *job = run_step(fixture, "read: {collection: @db.source}, process: [{$group: {_id: $k}}], "
                                        "write: {collection: @db.target}, skip_limit: 1");
    assert_event(assert_verified(fixture, job, 2), "verify.equal", "{'skipped': 1}");
    remove_documents(fixture, "target", "'_id': 'c'");
    assert_findings(verify(fixture, job, 1), "{'kind': 'missing', 'key': {'_id': 'c'}}");
}

static void partitions_are_those_of_the_run(Fixture *fixture) {
    ledger_generate(fixture->db, "source", (LedgerShape){.entries = 3000, .days = 3});
    const char *const splits[] = {"field: reference, by: key, count: 3", "field: at, by: day"};
    db_do(fixture->db, "{'createIndexes': 'source', 'indexes': [{'key': {'reference': 1}, 'name': 'r'}]}");
    for (size_t index = 0; index < G_N_ELEMENTS(splits); index++) {
        const char *step = fixture_text(fixture,
                                        "read: {collection: @db.source}, partition: {%s, handler: local}, "
                                        "process: [{$set: {until: '${partition.to}'}}], "
                                        "write: {collection: @db.target, mode: rebuild}",
                                        splits[index]);
        assert_verified(fixture, run_step(fixture, step), 3000);
    }
}

static void the_clock_the_contexts_and_late_values_are_the_instance_s(Fixture *fixture) {
    db_insert(fixture->db, "source",
              "{'_id': 1, 'r': 'n', 'p': 5}, {'_id': 2, 'r': 's', 'p': 6}, {'_id': 3}");
    db_insert(fixture->db, "parties", "{'_id': 5, 'name': 'five'}");
    fixture_file(
        fixture, "step.lua",
        "function before_step(ctx) ctx.job.mark = ctx.instance_id; ctx.step.n = 1 end\n"
        "function after_step(_, ctx) ctx.job.mark = 'later'; ctx.step.n = 2 end\n"
        "function partition(ctx) return {{region = 'n'}, {region = 's'}} end\n"
        "function before_chunk(ctx) opened = true end\n"
        "function process(doc, ctx)\n"
        "  doc.seen = {ctx.job.mark, ctx.step.n, ctx.now, ctx.partition.region, opened}; return doc\n"
        "end\n");
    const char *job = run_step(
        fixture,
        "read: {collection: @db.source, filter: {r: '${partition.region}'}}, partition: {by: custom}, "
        "process: [{$set: {at: $$NOW, late: '${job.mark}'}}, {lua_file: step.lua}, {$unset: _id}, "
        "{$lookup: {from: parties, localField: p, foreignField: _id, as: party}}], "
        "write: {collection: @db.target}");
    assert_verified(fixture, job, 2);
    mend_document(fixture->db, "parties", 5, "'name': 'V'");
    assert_contains(process_output(verify(fixture, job, 1)),
                    "[{\"field\":\"party.0.name\",\"expected\":\"V\",\"found\":\"five\"}]");
    db_do(fixture->repository, "{'dropDatabase': 1}");
    assert_unjudged(fixture, job, "late values");
}

static void files_are_read_with_their_ids_and_bad_records(Fixture *fixture) {
    fixture_file(fixture, "a.csv", "n,name\n1,one\nx,bad\n2,two\n");
    fixture_file(fixture, "b.csv", "n,name\n");
    fixture_file(fixture, "c.csv", "n,name\n2,two\n");
    const char *job = run_step(fixture, "read: {file: '*.csv', types: {n: int}}, "
                                        "write: {collection: @db.target}, skip_limit: 1");
    assert_event(assert_verified(fixture, job, 3), "verify.equal", "{'skipped': 1}");
    fixture_file(fixture, "c.csv", "n,name\n2,deux\ny,worse\n");
    Process *process = verify(fixture, job, 1);
    assert_event(process, "verify.different", "{'different': 1, 'failed': 1, 'missing': 0, 'extra': 0}");
    assert_contains(process_output(process), "c.csv, line 3");
}

static void of_two_equal_records_one_is_expected(Fixture *fixture) {
    fixture_file(fixture, "a.jsonl", "{\"_id\": 1}\n{\"_id\": 1}\n{\"_id\": 1, \"n\": 2}\n");
    const char *job =
        run_step(fixture, "read: {file: a.jsonl}, write: {collection: @db.target}, skip_limit: 2");
    assert_verified(fixture, job, 1);
    remove_documents(fixture, "target", "");
    assert_findings(verify(fixture, job, 1), "{'kind': 'missing', 'key': {'_id': 1}}");
}

static void a_table_is_compared_record_by_record(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'a': 'x\\ny', 'b': 1}, {'a': 'z', 'b': 2}, {'a': 'z', 'b': 2}");
    const char *job =
        run_step(fixture, "read: {collection: @db.source}, write: {file: out.csv, fields: [a, b]}");
    assert_verified(fixture, job, 3);
    fixture_file(fixture, "out.csv", "a,c\n\"x\ny\",7\nz,2\nz,2");
    assert_findings(verify(fixture, job, 1),
                    "{'kind': 'missing', 'header': 'a,b\\n'}, {'kind': 'extra', 'header': 'a,c\\n'}, "
                    "{'kind': 'extra', 'record': 'z,2'}, {'kind': 'missing', 'record': 'z,2\\n'}, "
                    "{'kind': 'missing', 'record': '\\\"x\\ny\\\",1\\n'}, "
                    "{'kind': 'extra', 'record': '\\\"x\\ny\\\",7\\n'}");
}

static void each_format_of_file_is_read_back(Fixture *fixture) {
    ledger_generate(fixture->db, "source", (LedgerShape){.entries = 6000});
    const char *const outputs[] = {"out.jsonl.gz", "out.tsv, fields: [memo, _id]", "out.bson"};
    const char *job = nullptr;
    for (size_t index = 0; index < G_N_ELEMENTS(outputs); index++) {
        job = run_step(fixture, fixture_text(fixture, "read: {collection: @db.source}, write: {file: %s}",
                                             outputs[index]));
        assert_verified(fixture, job, 6000);
    }
    db_insert(fixture->db, "source", "{'_id': 1}");
    assert_findings(verify(fixture, job, 1), "{'kind': 'missing', 'record': {'_id': 1}}");
    assert_int_equal(unlink(fixture_text(fixture, "%s/out.bson", fixture->folder)), 0);
    assert_event(verify(fixture, job, 1), "verify.different", "{'missing': 6001}");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(groups_and_repeated_keys_follow_source_order_on_any_threads),
        END_TO_END(a_skipped_group_is_left_out),
        END_TO_END(partitions_are_those_of_the_run),
        END_TO_END(the_clock_the_contexts_and_late_values_are_the_instance_s),
        END_TO_END(files_are_read_with_their_ids_and_bad_records),
        END_TO_END(of_two_equal_records_one_is_expected),
        END_TO_END(a_table_is_compared_record_by_record),
        END_TO_END(each_format_of_file_is_read_back),
    };
    return RUN_END_TO_END(tests);
}
