#include "tests/support/partitioned.h"

void source_generate(Fixture *fixture, int first, int count, const char *fields) {
    db_do(fixture->db,
          "{'aggregate': 1, 'cursor': {}, 'pipeline': [{'$documents': [{'n': {'$range': [%d, %d]}}]}, "
          "{'$unwind': '$n'}, {'$set': {'_id': {'$mod': [{'$multiply': ['$n', 618031]}, 1000003]}}}, "
          "{'$set': {%s}}, %s]}",
          first, first + count, fields,
          first == 0 ? "{'$out': 'source'}" : "{'$merge': {'into': 'source', 'whenMatched': 'fail'}}");
}

const char *every_minutes(Fixture *fixture, int minutes, const char *from) {
    return fixture_text(fixture, "{'$add': [{'$toDate': '%s'}, {'$multiply': ['$n', %d, 60000]}]}", from,
                        minutes);
}

void source_index(Fixture *fixture, const char *key, const char *options) {
    db_do(fixture->db, "{'dropIndexes': 'source', 'index': '*'}");
    db_do(fixture->db, "{'createIndexes': 'source', 'indexes': [{'key': {%s}, 'name': 'chosen'%s}]}", key,
          options);
}

Process *run_afresh(Fixture *fixture, Copy copy) {
    db_do(fixture->db, "{'delete': 'target', 'deletes': [{'q': {}, 'limit': 0}]}");
    return run_job_again(fixture, copy_job(fixture, copy), 0);
}

bson_t *partitions_in_status(Fixture *fixture, const char *job_name) {
    Process *status = exited(start_chunkline(fixture, "status", job_name, "--json"), 0);
    g_autoptr(bson_t) view = bson_new_from_json((const uint8_t *)process_output(status), -1, nullptr);
    assert_true(view != nullptr);
    return value_to_bson(
        value_field(value_field(value_field(value_of_bson(view), "steps"), "0"), "partitions"));
}

const char *partition_reads(Fixture *fixture) {
    g_autoptr(bson_t) partitions = partitions_in_status(fixture, "copying");
    g_autoptr(GString) text = g_string_new(nullptr);
    FOR_EACH_FIELD (partition, value_of_bson(partitions)) {
        g_string_append_printf(text, "%s%s=%" PRId64, text->len ? " " : "",
                               value_text(value_field(partition.value, "name")),
                               value_integer(value_at_path(partition.value, "counts.read")));
    }
    return fixture_text(fixture, "%s", text->str);
}

void profile_start(Fixture *fixture) {
    db_do(fixture->db, "{'profile': 0}");
    db_do(fixture->db, "{'drop': 'system.profile'}");
    db_do(fixture->db, "{'create': 'system.profile', 'capped': true, 'size': 30000000}");
    db_do(fixture->db, "{'profile': 2}");
}

int64_t profile_sum(Fixture *fixture, const char *program, const char *collection, const char *figure) {
    g_autoptr(bson_t) sum =
        db_first(fixture->db, "system.profile",
                 "{'$match': {'appName': '%s', 'ns': '%s.%s', '$or': [{'op': 'query'}, "
                 "{'originatingCommand.find': {'$exists': true}}, {'command.count': {'$exists': true}}]}}, "
                 "{'$group': {'_id': 0, 'sum': {'$sum': '$%s'}}}",
                 program, fixture->db_name, collection, figure);
    assert_true(sum != nullptr);
    return value_integer(value_field(value_of_bson(sum), "sum"));
}
