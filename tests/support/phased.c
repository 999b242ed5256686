#include "tests/support/phased.h"

static const Tally TALLY = {
    .process = "{'$group': {'_id': '$key', 'first': {'$first': '$_id'}, 'all': {'$push': '$_id'}}}",
    .write = "mode: rebuild, scope: {_id: {$gte: 0}}",
    .chunk_size = 2};

// The stale rows are so large that they are removed in three batches.
const char *phased_job(Fixture *fixture, int items) {
    documents_generate(
        fixture->db, "source", items,
        "'key': {'$add': [{'$mod': ['$_id', %d]}, {'$multiply': [{'$mod': ['$_id', 2]}, 10]}]}",
        PHASED_GROUPS);
    documents_generate(fixture->db, "target", 3, "'_id': {'$multiply': ['$_id', 6]}, 'stale': %s",
                       letters(fixture, 8 << 20));
    start_own_broker(fixture);
    return tally_job(fixture, TALLY);
}

void assert_ends_undisturbed(Fixture *fixture, Process *reader) {
    assert_int_equal(assert_tallied(fixture, TALLY, reader), PHASED_GROUPS);
    assert_int_equal(phase_partitions(fixture, "merge_1"),
                     db_count(fixture->db, "source", "{}") >= COMBINED_ITEMS);
    assert_int_equal(phase_partitions(fixture, "publish"), 3);
}
