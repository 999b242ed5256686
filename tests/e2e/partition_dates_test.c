// Partitions by date hold what the server's own calendar puts in them.
#include "tests/support/partitioned.h"

static const char NAMING[] = "{$set: {part: '${partition.name}'}}";

static void fill_every(Fixture *fixture, int minutes, const char *from, int count) {
    source_generate(fixture, 0, count,
                    fixture_text(fixture, "'at': %s", every_minutes(fixture, minutes, from)));
    source_index(fixture, "'at': 1", "");
}

static const char *spelt(Fixture *fixture, const char *format, const char *zone) {
    return fixture_text(fixture, "{'$dateToString': {'date': '$at', 'format': '%s', 'timezone': '%s'}}",
                        format, zone);
}

static void assert_named_as_by_the_server(Fixture *fixture, const char *unit, const char *format,
                                          const char *zone) {
    RUN_AFRESH(fixture, .process = NAMING,
               .partition =
                   fixture_text(fixture, "field: at, by: %s, timezone: '%s', handler: local", unit, zone));
    assert_equals_pipeline(fixture->db, "target", "source",
                           fixture_text(fixture, "{'$set': {'part': %s}}", spelt(fixture, format, zone)));
}

static void each_handler_binds_each_partitions_context(Fixture *fixture) {
    fill_every(fixture, 60, "2024-02-25T00:00:00Z", 240);
    const char *day = "{'$dateTrunc': {'date': '$at', 'unit': 'day', 'timezone': 'Asia/Seoul'}}";
    const char *start = "{'$date': '2024-02-27T03:00:00Z'}";
    const char *expected = fixture_text(
        fixture,
        "{'$match': {'at': {'$gte': %s, '$lt': {'$date': '2024-03-02T15:00:00Z'}}}}, "
        "{'$set': {'part': %s, 'parent': %s, 'from': {'$max': [%s, %s]}, 'to': {'$add': [%s, 86400000]}}}, "
        "{'$match': {'$expr': {'$ne': ['$at', '$from']}}}",
        start, spelt(fixture, "%Y-%m-%d", "Asia/Seoul"), spelt(fixture, "%Y-%m", "Asia/Seoul"), day, start,
        day);
    for (const char *const *handler = WORDS("remote", "local", "chunks"); *handler; handler++) {
        Process *reader =
            RUN_AFRESH(fixture, .read = "filter: {at: {$ne: '${partition.from}'}}",
                       .process = "{$set: {part: '${partition.name}', parent: '${partition.parent}', from: "
                                  "'${partition.from}', to: '${partition.to}'}}",
                       .partition = fixture_text(fixture,
                                                 "field: at, by: [month, day], from: 2024-02-27 12:00, to: "
                                                 "2024-03-03, timezone: Asia/Seoul, handler: %s",
                                                 *handler));
        assert_completed(reader, (int)assert_equals_pipeline(fixture->db, "target", "source", expected), 0);
        assert_string_equal(partition_reads(fixture),
                            "2024-02-27=11 2024-02-28=23 2024-02-29=23 2024-03-01=23 2024-03-02=23");
        assert_int_equal(event_count(reader, "partition.finished"), 5);
        assert_int_equal(event_count(reader, "partition.excluded"), 0);
    }
    g_autoptr(bson_t) partitions = partitions_in_status(fixture, "copying");
    assert_string_equal(
        value_text(value_at_path(value_field(value_of_bson(partitions), "3"), "context.parent")), "2024-03");
    const char *status = process_output(exited(start_chunkline(fixture, "status", "copying"), 0));
    assert_contains(status, "2024-02-27  COMPLETED  read 11,");
    assert_contains(status, "2024-02-27T03:00:00Z");
    assert_contains(
        process_output(exited(
            start_chunkline(fixture, "check", fixture_text(fixture, "%s/job.yaml", fixture->folder)), 0)),
        "partitions 5, 2024-02-27 to 2024-03-02");
}

static void days_are_as_long_as_the_zones_clocks_make_them(Fixture *fixture) {
    static const struct {
        const char *zone, *from, *reads;
    } CASES[] = {
        {"America/New_York", "2024-03-09T05:00:00Z", "2024-03-09=48 2024-03-10=46 2024-03-11=6"},
        {"Europe/Berlin", "2024-10-25T22:00:00Z", "2024-10-26=48 2024-10-27=50 2024-10-28=2"},
        {"Australia/Lord_Howe", "2024-04-05T13:00:00Z", "2024-04-06=48 2024-04-07=49 2024-04-08=3"},
        {"Asia/Kolkata", "2024-02-28T18:00:00Z", "2024-02-28=1 2024-02-29=48 2024-03-01=48 2024-03-02=3"},
        {"-03:30", "1969-12-31T03:00:00Z", "1969-12-30=1 1969-12-31=48 1970-01-01=48 1970-01-02=3"},
        // Midnight is skipped, comes twice in the west and in the east, or a whole day is skipped.
        {"America/Sao_Paulo", "2018-11-03T03:00:00Z", "2018-11-03=48 2018-11-04=46 2018-11-05=6"},
        {"America/Havana", "2024-11-02T04:00:00Z", "2024-11-02=48 2024-11-03=50 2024-11-04=2"},
        {"Asia/Amman", "2021-10-27T21:00:00Z", "2021-10-28=48 2021-10-29=50 2021-10-30=2"},
        {"Pacific/Apia", "2011-12-29T10:00:00Z", "2011-12-29=48 2011-12-31=48 2012-01-01=4"},
        {"Europe/Dublin", "2050-03-26T00:00:00Z", "2050-03-26=48 2050-03-27=46 2050-03-28=6"},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(CASES); index++) {
        fill_every(fixture, 30, CASES[index].from, 100);
        assert_named_as_by_the_server(fixture, "day", "%Y-%m-%d", CASES[index].zone);
        assert_string_equal(partition_reads(fixture), CASES[index].reads);
    }
}

static void months_and_years_follow_the_zone(Fixture *fixture) {
    fill_every(fixture, 7 * 60, "2023-11-15T00:00:00Z", 1500);
    assert_named_as_by_the_server(fixture, "[year, month]", "%Y-%m", "Pacific/Auckland");
    assert_named_as_by_the_server(fixture, "year", "%Y", "America/Los_Angeles");
}

static void an_hour_that_comes_twice_is_two_partitions(Fixture *fixture) {
    fill_every(fixture, 15, "2024-11-03T03:00:00Z", 12);
    RUN_AFRESH(fixture, .partition = "field: at, by: [day, hour], timezone: America/St_Johns");
    assert_string_equal(partition_reads(fixture), "2024-11-03T00:00-02:30=2 2024-11-03T01:00-02:30=4 "
                                                  "2024-11-03T01:00-03:30=4 2024-11-03T02:00-03:30=2");
    assert_same_documents(fixture->db, "target", fixture->db, "source");
}

static void fill_with_strays(Fixture *fixture) {
    fill_every(fixture, 12 * 60, "2024-03-01T00:00:00Z", 6);
    db_insert(fixture->db, "source",
              "{'_id': 'a'}, {'_id': 'b', 'at': null}, {'_id': 'c', 'at': {'$undefined': true}}, {'_id': "
              "'d', 'at': '2024-03-01'}, "
              "{'_id': 'e', 'at': 20240301}, {'_id': 'f', 'at': {'$minKey': 1}}, {'_id': 'g', 'at': "
              "{'$timestamp': {'t': 1, 'i': 1}}}, "
              "{'_id': 'h', 'at': {'$maxKey': 1}}, {'_id': 'i', 'at': {'$date': {'$numberLong': "
              "'-9223372036854775808'}}}, "
              "{'_id': 'j', 'at': {'$date': {'$numberLong': '9223372036854775807'}}}, {'_id': 'k', 'at': "
              "{'$date': '9999-12-31T00:00:00Z'}}, "
              "{'_id': 'l', 'at': {'$date': '1900-01-01T00:00:00Z'}}");
}

static void without_bounds_other_values_get_partitions_of_their_own(Fixture *fixture) {
    fill_with_strays(fixture);
    for (const char *const *handler = WORDS("remote", "chunks"); *handler; handler++) {
        Process *reader = RUN_AFRESH(
            fixture, .chunk_size = 1,
            .partition = fixture_text(fixture, "field: at, by: [month, day], handler: %s", *handler));
        assert_string_equal(partition_reads(fixture),
                            "other=7 1900-01-01=1 2024-03-01=2 2024-03-02=2 2024-03-03=2 other-late=4");
        assert_same_documents(fixture->db, "target", fixture->db, "source");
        assert_int_equal(event_count(reader, "partition.excluded"), 0);
    }
}

static void assert_bounded(Fixture *fixture, const char *bounds, const char *reads, const char *range) {
    Process *reader = RUN_AFRESH(fixture, .read = "filter: {_id: {$ne: b}}",
                                 .partition = fixture_text(fixture, "field: at, by: day, %s", bounds));
    assert_string_equal(partition_reads(fixture), reads);
    assert_equals_pipeline(fixture->db, "target", "source",
                           fixture_text(fixture, "{'$match': {'at': {%s}}}", range));
    assert_int_equal(event_integer(reader, "partition.excluded", "documents"), 7);
}

static void with_a_bound_other_values_are_counted_in_a_warning(Fixture *fixture) {
    fill_with_strays(fixture);
    assert_bounded(fixture, "from: 2024-03-02 12:00", "2024-03-02=1 2024-03-03=2 other-late=2",
                   "'$gte': {'$date': '2024-03-02T12:00:00Z'}");
    assert_bounded(fixture, "to: 2024-03-02", "other=1 1900-01-01=1 2024-03-01=2",
                   "'$lt': {'$date': '2024-03-02T00:00:00Z'}");
    assert_bounded(fixture, "from: 2024-03-03, to: 2024-03-05", "2024-03-03=2 2024-03-04=0",
                   "'$gte': {'$date': '2024-03-03T00:00:00Z'}, '$lt': {'$date': '2024-03-05T00:00:00Z'}");
}

static void any_plain_index_that_starts_with_a_dotted_field_will_do(Fixture *fixture) {
    source_generate(fixture, 0, 50,
                    fixture_text(fixture, "'tags': ['x', 'y'], 'in.at': %s",
                                 every_minutes(fixture, 60, "2024-03-01T00:00:00Z")));
    db_insert(fixture->db, "source", "{'_id': 'a', 'in': 1}, {'_id': 'b', 'in': {}}");
    for (const char *const *key = WORDS("'in.at': -1", "'in.at': 1, 'tags': -1", "'in.at': -1, '_id': 1");
         *key; key++) {
        source_index(fixture, *key, "");
        RUN_AFRESH(fixture, .partition = "field: in.at, by: day, handler: local");
        assert_string_equal(partition_reads(fixture), "other=2 2024-03-01=24 2024-03-02=24 2024-03-03=2");
        assert_same_documents(fixture->db, "target", fixture->db, "source");
    }
}

static void an_empty_source_completes(Fixture *fixture) {
    fill_every(fixture, 1, "2024-03-01T00:00:00Z", 0);
    for (const char *const *split =
             WORDS("by: [month, day]", "by: day, from: 2024-03-01, to: 2024-03-03", "by: key, count: 4");
         *split; split++) {
        assert_completed(RUN_AFRESH(fixture, .partition = fixture_text(fixture, "field: at, %s", *split)), 0,
                         0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(each_handler_binds_each_partitions_context),
        END_TO_END(days_are_as_long_as_the_zones_clocks_make_them),
        END_TO_END(months_and_years_follow_the_zone),
        END_TO_END(an_hour_that_comes_twice_is_two_partitions),
        END_TO_END(without_bounds_other_values_get_partitions_of_their_own),
        END_TO_END(with_a_bound_other_values_are_counted_in_a_warning),
        END_TO_END(any_plain_index_that_starts_with_a_dotted_field_will_do),
        END_TO_END(an_empty_source_completes),
    };
    return RUN_END_TO_END(tests);
}
