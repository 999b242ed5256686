// Ranges of keys, and the sources that cannot be partitioned.
#include "tests/support/partitioned.h"

constexpr int ITEMS = 6000;

static void assert_about_equal(Fixture *fixture, int count, int items) {
    g_autoptr(bson_t) partitions = partitions_in_status(fixture, "copying");
    assert_int_equal(bson_count_keys(partitions), count);
    FOR_EACH_FIELD (partition, value_of_bson(partitions)) {
        assert_in_range(value_integer(value_at_path(partition.value, "counts.read")), items / count * 2 / 3,
                        items / count * 3 / 2);
    }
}

static void ranges_are_about_equal(Fixture *fixture) {
    source_generate(fixture, 0, ITEMS, "'k': {'$multiply': ['$n', '$n']}");
    source_index(fixture, "'k': 1", "");
    for (const char *const *keys = WORDS("field: _id", "field: k, handler: chunks"); *keys; keys++) {
        assert_completed(
            RUN_AFRESH(fixture, .partition = fixture_text(fixture, "by: key, count: 5, %s", *keys)), ITEMS,
            0);
        assert_about_equal(fixture, 5, ITEMS);
        assert_same_documents(fixture->db, "target", fixture->db, "source");
    }
}

static void ranges_are_about_equal_in_what_a_selective_filter_matches(Fixture *fixture) {
    source_generate(fixture, 0, 5 * ITEMS, "'k': '$n'");
    source_index(fixture, "'k': 1", "");
    RUN_AFRESH(fixture, .read = "filter: {n: {$gte: 100, $lt: 140}}",
               .partition = "field: k, by: key, count: 4");
    assert_string_equal(partition_reads(fixture), "key-1=10 key-2=10 key-3=10 key-4=10");
    Process *reader = RUN_AFRESH(fixture, .read = "filter: {$where: 'this.n % 2 == 0'}",
                                 .partition = "field: k, by: key, count: 2, from: 100, to: 140");
    assert_completed(reader, 20, 0);
}

static void ranges_of_mixed_types_leave_nothing_out_and_read_nothing_twice(Fixture *fixture) {
    const char *mixed = "{'$arrayElemAt': [['$n', {'$toString': '$n'}, {'$toDate': {'$toLong': '$n'}}, {'a': "
                        "'$n'}, {'$divide': ['$n', 7]}, null, {'$toDecimal': '$n'}], {'$mod': ['$n', 8]}]}";
    source_generate(
        fixture, 0, ITEMS,
        fixture_text(fixture,
                     "'k': %s, '_id': {'$cond': [{'$mod': ['$n', 2]}, '$_id', {'$toString': '$_id'}]}",
                     mixed));
    source_index(fixture, "'k': 1", "");
    for (const char *const *field = WORDS("k", "_id"); *field; field++) {
        profile_start(fixture);
        Process *reader =
            RUN_AFRESH(fixture, .partition = fixture_text(fixture, "field: %s, by: key, count: 20", *field));
        assert_completed(reader, ITEMS, 0);
        assert_same_documents(fixture->db, "target", fixture->db, "source");
        assert_in_range(event_integer(reader, "partition.planned", "partitions"), 15, 20);
        assert_in_range(profile_sum(fixture, "chunkline-worker", "source", "keysExamined"), ITEMS,
                        ITEMS + 100);
    }
}

static void few_values_give_few_ranges(Fixture *fixture) {
    source_generate(fixture, 0, 100, "'k': {'$cond': [{'$lt': ['$n', 40]}, 'credit', 'debit']}");
    source_index(fixture, "'k': 1", "");
    for (int count = 2; count <= 8; count += 6) {
        RUN_AFRESH(fixture, .process = "{$set: {from: '${partition.from}', number: '${partition.number}'}}",
                   .partition = fixture_text(fixture, "field: k, by: key, count: %d", count));
        assert_string_equal(partition_reads(fixture), "key-1=40 key-2=60");
        assert_int_equal(db_count(fixture->db, "target", "{'k': 'credit', 'from': null, 'number': 0}"), 40);
        assert_int_equal(db_count(fixture->db, "target", "{'k': 'debit', 'from': 'debit', 'number': 1}"), 60);
    }
}

static void an_open_end_takes_in_the_types_on_its_side(Fixture *fixture) {
    source_generate(fixture, 0, 100, "'k': '$n'");
    db_insert(fixture->db, "source", "{'_id': 'a'}, {'_id': 'b', 'k': null}, {'_id': 'c', 'k': 'text'}");
    source_index(fixture, "'k': 1", "");
    static const struct {
        const char *bounds;
        int read, excluded;
    } CASES[] = {{"from: 90", 11, 2}, {"to: 9.5", 12, 1}, {"from: 10, to: 20", 10, 3}};
    for (size_t index = 0; index < G_N_ELEMENTS(CASES); index++) {
        Process *reader =
            RUN_AFRESH(fixture, .partition = fixture_text(fixture, "field: k, by: key, count: 3, %s",
                                                          CASES[index].bounds));
        assert_completed(reader, CASES[index].read, 0);
        assert_int_equal(event_integer(reader, "partition.excluded", "documents"), CASES[index].excluded);
    }
}

static void assert_refused(Fixture *fixture, const char *partition, const char *part) {
    assert_run_refused(fixture, COPY_JOB(fixture, .partition = partition), part);
}

static void a_field_without_a_full_index_is_refused(Fixture *fixture) {
    static const char *const INDEXES[][2] = {{"'n': 1, 'k': 1", ""},
                                             {"'k': 1", ", 'sparse': true"},
                                             {"'k': 1", ", 'partialFilterExpression': {'n': 1}"},
                                             {"'k': 1", ", 'hidden': true"},
                                             {"'k': 1", ", 'collation': {'locale': 'fr'}"},
                                             {"'k': 'hashed'", ""},
                                             {"'k': 1, 'in.$**': 1", ""}};
    source_generate(fixture, 0, 3, "'k': '$n'");
    for (size_t index = 0; index < G_N_ELEMENTS(INDEXES); index++) {
        source_index(fixture, INDEXES[index][0], INDEXES[index][1]);
        assert_refused(fixture, "field: k, by: key, count: 2",
                       "db.getCollection(\"source\").createIndex({\"k\": 1}");
    }
}

static void a_field_that_holds_arrays_or_lies_in_one_is_refused(Fixture *fixture) {
    source_generate(fixture, 0, 3, "'many': ['$n', 7], 'lines': [{'k': '$n'}]");
    for (const char *const *field = WORDS("many", "lines.k", "many.0", "lines.0.k"); *field; field++) {
        source_index(fixture, fixture_text(fixture, "'%s': 1", *field), "");
        assert_refused(fixture, fixture_text(fixture, "field: %s, by: key, count: 2", *field),
                       "partition by another field");
    }
}

static void bounds_of_another_type_than_the_fields_are_refused(Fixture *fixture) {
    source_generate(fixture, 0, 3, "'k': '2024-03-01'");
    source_index(fixture, "'k': 1", "");
    assert_refused(fixture, "field: k, by: day, from: 2024-03-01",
                   "the first one's is string. Give the bounds the field's type");
    assert_refused(fixture, "field: _id, by: key, count: 2, to: '7'", "the bound is of type string");
}

static void a_text_search_is_partitioned_by_id_alone(Fixture *fixture) {
    source_generate(fixture, 0, 10, "'memo': {'$cond': [{'$lt': ['$n', 4]}, 'rent', 'fees']}");
    source_index(fixture, "'n': 1", "");
    db_do(fixture->db,
          "{'createIndexes': 'source', 'indexes': [{'key': {'memo': 'text'}, 'name': 'words'}]}");
    const char *filter = "filter: {$text: {$search: rent}}";
    assert_run_refused(fixture, COPY_JOB(fixture, .read = filter, .partition = "field: n, by: key, count: 2"),
                       "partition by `_id`");
    assert_completed(
        RUN_AFRESH(fixture, .read = filter, .partition = "field: _id, by: key, count: 2, from: 0"), 4, 0);
}

static void a_value_that_one_partition_cannot_bind_fails_before_any_is_written(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': {'$date': '2024-03-01T00:00:00Z'}}, {'_id': {'$maxKey': 1}}");
    const char *job = COPY_JOB(fixture, .process = "{$set: {day: {$date: '${partition.name}'}}}",
                               .partition = "field: _id, by: day, grid: 1");
    Process *reader = assert_fails(start_chunkline(fixture, "run", job), "partition other-late");
    assert_int_equal(event_count(reader, "partition.started"), 0);
    assert_int_equal(db_count(fixture->db, "target", "{}"), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(ranges_are_about_equal),
        END_TO_END(ranges_are_about_equal_in_what_a_selective_filter_matches),
        END_TO_END(ranges_of_mixed_types_leave_nothing_out_and_read_nothing_twice),
        END_TO_END(few_values_give_few_ranges),
        END_TO_END(an_open_end_takes_in_the_types_on_its_side),
        END_TO_END(a_field_without_a_full_index_is_refused),
        END_TO_END(a_field_that_holds_arrays_or_lies_in_one_is_refused),
        END_TO_END(bounds_of_another_type_than_the_fields_are_refused),
        END_TO_END(a_text_search_is_partitioned_by_id_alone),
        END_TO_END(a_value_that_one_partition_cannot_bind_fails_before_any_is_written),
    };
    return RUN_END_TO_END(tests);
}
