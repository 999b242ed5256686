#include "tests/support/verifying.h"

void assert_findings(Process *process, const char *lines) {
    g_autoptr(bson_t) expected = json("{'lines': [%s]}", lines);
    g_auto(GStrv) printed = g_strsplit(process_output(process), "\n", -1);
    char **line = printed;
    FOR_EACH_FIELD (wanted, value_field(value_of_bson(expected), "lines")) {
        assert_true(*line && **line);
        g_autoptr(bson_t) whole = bson_new_from_json((const uint8_t *)*line, -1, nullptr);
        assert_true(whole && bson_has_field(whole, "step"));
        g_autoptr(bson_t) found = bson_new();
        bson_copy_to_excluding_noinit(whole, found, "step", nullptr);
        if (!value_identical(value_of_bson(found), wanted.value)) {
            g_autofree char *text = value_json(wanted.value);
            fail_msg("printed %s\nin place of %s", *line, text);
        }
        line++;
    }
    assert_string_equal(*line ? *line : "", "");
}

Process *assert_verified(Fixture *fixture, const char *job, int results) {
    Process *process = verify(fixture, job, 0);
    assert_findings(process, "");
    assert_int_equal(event_integer(process, "verify.equal", "results"), results);
    return process;
}

void assert_unjudged(Fixture *fixture, const char *job, const char *part) {
    Process *process = verify(fixture, job, 2);
    assert_findings(process, "");
    assert_contains(event_text(process, "verify.unjudged", "reason"), part);
}

void remove_documents(Fixture *fixture, const char *collection, const char *filter) {
    db_do(fixture->db, "{'delete': '%s', 'deletes': [{'q': {%s}, 'limit': 0}]}", collection, filter);
}

void change_document(Fixture *fixture, const char *collection, const char *filter, const char *change) {
    db_do(fixture->db, "{'update': '%s', 'updates': [{'q': {%s}, 'u': {%s}}]}", collection, filter, change);
}
