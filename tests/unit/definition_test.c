#include "shared/step/definition.h"
#include "tests/support/testing.h"

#define READ "'read': {'collection': 'bank.ledger'}, "
#define WRITE "'write': {'collection': 'bank.copy'"

static StepDefinition *step_with(const char *fields) {
    g_autoptr(bson_t) document = json("{'name': 's', %s}", fields);
    Error error = {};
    StepDefinition *step = step_definition_new(value_of_bson(document), &error);
    assert_string_equal(error.message, "");
    return step;
}

static void assert_refused(const char *fields, const char *part) {
    g_autoptr(bson_t) document = json("{'name': 's', %s}", fields);
    Error error = {};
    g_autoptr(StepDefinition) step = step_definition_new(value_of_bson(document), &error);
    assert_true(step == nullptr);
    assert_contains(error.message, part);
    assert_int_equal(error.kind, ERROR_USAGE);
    assert_in_range((uintptr_t)error.at - (uintptr_t)bson_get_data(document), 0, document->len - 1);
}

static void assert_target_refused(const char *collection, const char *part) {
    g_autofree char *fields = g_strdup_printf(READ "'write': {'collection': '%s'}", collection);
    assert_refused(fields, part);
}

static void assert_identity(const char *fields, const char *expected) {
    g_autoptr(StepDefinition) step = step_with(fields);
    g_autoptr(bson_t) identity = step_definition_identity(step);
    g_autoptr(GString) lines = g_string_new("");
    FOR_EACH_FIELD (field, value_of_bson(identity)) {
        g_string_append_printf(lines, "%s=%s\n", field.name, value_text(field.value));
    }
    assert_string_equal(g_strdelimit(lines->str, "\"", '\''), expected);
}

static void what_is_left_out_has_its_default(void **) {
    g_autoptr(StepDefinition) step = step_with(READ WRITE "}");
    assert_int_equal(step->mode, WRITE_INSERT);
    assert_true(step->source.connection == nullptr);
    assert_true(value_missing(step->filter) && value_missing(step->process));
    assert_false(step->allow_empty);
    assert_int_equal(step->chunk_size, 0);
    assert_int_equal(step->retry_limit, -1);
}

static void what_is_given_is_read(void **) {
    g_autoptr(StepDefinition) step = step_with(
        "'read': {'collection': 'bank.ledger.2024', 'connection': 'Cold-Store'}, " WRITE
        ", 'mode': 'rebuild', 'scope': 'all', 'allow_empty': true}, 'chunk_size': 500.0, 'retry_limit': 0");
    assert_string_equal(step->source.database, "bank");
    assert_string_equal(step->source.collection, "ledger.2024");
    assert_string_equal(step->source.connection, "cold_store");
    assert_string_equal(write_mode_name(step->mode), "rebuild");
    assert_true(step->allow_empty);
    assert_int_equal(step->chunk_size, 500);
    assert_int_equal(step->retry_limit, 0);
}

static void missing_and_ill_typed_keys_are_refused(void **) {
    assert_refused(WRITE "}", "`read` is missing");
    assert_refused(READ "'write': {}", "`collection` is missing");
    assert_refused(READ "'write': 'bank.copy'", "`write` is of type string, but must be a mapping");
    assert_refused(READ WRITE "}, 'process': {}", "must be a list");
    assert_refused(READ WRITE "}, 'process': null", "`process` has no value");
    assert_refused(READ WRITE ", 'mode': 'rebuild', 'allow_empty': 'yes'}", "must be a bool");
    assert_refused(READ WRITE "}, 'chunk_size': 1.5", "`chunk_size` cannot be 1.5");
    assert_refused(READ WRITE "}, 'retry_limit': -1", "`retry_limit` cannot be -1");
    assert_refused(READ WRITE "}, 'retry_limit': true", "`retry_limit` cannot be true");
    assert_refused(READ WRITE ", 'mode': 'upsret'}", "unknown write mode `upsret`; did you mean `upsert`?");
}

static void a_key_of_another_mode_is_refused(void **) {
    assert_refused(READ WRITE ", 'key': ['a']}", "`key` does not go with mode insert");
    assert_refused(READ WRITE ", 'mode': 'upsert', 'scope': 'all'}", "`scope` does not go with mode upsert");
    assert_refused(READ WRITE ", 'allow_empty': false}", "`allow_empty` does not go with mode insert");
}

static void an_upsert_needs_a_usable_key(void **) {
    assert_refused(READ WRITE ", 'mode': 'upsert', 'key': []}", "`key` is empty");
    assert_refused(READ WRITE ", 'mode': 'upsert', 'key': ['$a']}", "is not a field's name");
    assert_refused(READ WRITE ", 'mode': 'upsert', 'key': ['a', 'a']}", "`key` has `a` twice");
    assert_refused(READ WRITE ", 'mode': 'upsert'}, 'process': [{'$unset': '_id'}]", "`process` drops `_id`");
}

static void a_limit_is_a_positive_number_or_off(void **) {
    g_autoptr(StepDefinition) both = step_with(READ WRITE "}, 'throttle': {'rate': 0.5, 'max_lag': 'off'}");
    assert_true(throttle_equal(both->throttle, (Throttle){0.5, LIMIT_OFF}));
    g_autoptr(StepDefinition) one = step_with(READ WRITE "}, 'throttle': {'rate': 200}");
    assert_true(throttle_equal(throttle_overlay(one->throttle, DEFAULT_THROTTLE), (Throttle){200, 10}));
    assert_refused(READ WRITE "}, 'throttle': 200", "must be a mapping");
    assert_refused(READ WRITE "}, 'throttle': {'rate': 0}", "`rate` cannot be 0");
    assert_refused(READ WRITE "}, 'throttle': {'rate': {'$numberDouble': 'NaN'}}", "`rate` cannot be");
    assert_refused(READ WRITE "}, 'throttle': {'max_lag': '10s'}", "a plain number of seconds");
    assert_refused(READ WRITE "}, 'throttle': {'maxlag': 1}", "max_lag");
}

static void a_scope_is_all_or_a_filter(void **) {
    g_autoptr(StepDefinition) all = step_with(READ WRITE ", 'mode': 'rebuild', 'scope': 'all'}");
    assert_true(value_missing(all->scope));
    g_autoptr(StepDefinition) some = step_with(READ WRITE ", 'mode': 'rebuild', 'scope': {'a': 7}}");
    assert_int_equal(value_integer(value_field(some->scope, "a")), 7);
    assert_refused(READ WRITE ", 'mode': 'rebuild', 'scope': {}}", "empty filter; write `scope: all`");
    assert_refused(READ WRITE ", 'mode': 'rebuild', 'scope': null}", "unknown `scope`");
    assert_refused(READ WRITE ", 'mode': 'rebuild', 'scope': 'some'}", "unknown `scope`");
}

static void a_target_is_a_valid_name_outside_the_servers_own(void **) {
    assert_target_refused("copy", "name the database and the collection");
    assert_target_refused("bank.", "name the database and the collection");
    assert_target_refused("my bank.copy", "a database's name has no space");
    assert_target_refused("bank.$cmd", "a collection's name has no `$`");
    assert_target_refused("bank.copy ", "no space or dot at its ends");
    assert_target_refused("bank.a\\u0000b", "holds a NUL");
    assert_target_refused("bank.system.views", "belongs to the server");
    assert_target_refused("Admin.copy", "belongs to the server");
}

static void the_source_is_a_target_only_on_another_connection(void **) {
    assert_target_refused("bank.ledger", "bank.ledger is the step's own source");
    assert_refused("'read': {'collection': 'a.b', 'connection': 'x-y'}, 'write': {'collection': 'a.b', "
                   "'connection': 'X_Y'}",
                   "a.b on x_y is the step's own source");
    g_autoptr(StepDefinition) step =
        step_with(READ "'write': {'collection': 'bank.ledger', 'connection': 'x'}");
    assert_string_equal(step->target.collection, "ledger");
}

static void a_uri_in_place_of_a_name_is_not_repeated(void **) {
    g_autoptr(bson_t) document =
        json("{'name': 's', " READ WRITE ", 'connection': 'mongodb://me:hunter2@db'}}");
    Error error = {};
    assert_true(step_definition_new(value_of_bson(document), &error) == nullptr);
    assert_contains(error.message, "put the URI in CHUNKLINE_MONGO_URI_");
    assert_true(strstr(error.message, "hunter2") == nullptr);
}

static void a_default_has_one_identity_spelt_out_or_not(void **) {
    const char *expected = "source=bank.ledger\nfilter={}\npartition=none\npipeline=[]\ntarget=bank."
                           "copy\nmode=upsert\nkey=_id\nscope=all\n";
    assert_identity(READ WRITE ", 'mode': 'upsert'}", expected);
    assert_identity(
        "'read': {'collection': 'bank.ledger', 'filter': {}}, 'process': [], 'chunk_size': 5, " WRITE
        ", 'mode': 'upsert', 'key': ['_id']}",
        expected);
}

static void the_stored_identity_keeps_its_text(void **) {
    assert_identity(
        "'read': {'collection': 'bank.ledger', 'connection': 'old', 'filter': {"
        "'at': {'$date': '2024-03-01T00:00:00Z'}, 'id': {'$oid': '65e1a0c0f1d2c3b4a5968778'}}}, "
        "'process': [{'$set': {'a': [1, {'$numberLong': '1'}, 1.0, 0.1, {'$numberDecimal': '1.0'}],"
        " 'b': ['\u00e9\\n\\\\', null, true]}}], " WRITE ", 'mode': 'upsert', 'key': ['account', 'at.day']}",
        "source=bank.ledger on old\n"
        "filter={'at': { '$date' : '2024-03-01T00:00:00Z' }, 'id': { '$oid' : '65e1a0c0f1d2c3b4a5968778' }}\n"
        "partition=none\n"
        "pipeline=[{'$set': {'a': [1, { '$numberLong' : '1' }, 1.0, 0.10000000000000000555, "
        "{ '$numberDecimal' : '1.0' }], 'b': ['\u00e9\\u000a\\\\', null, true]}}]\n"
        "target=bank.copy\n"
        "mode=upsert\n"
        "key=account, at.day\n"
        "scope=all\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_left_out_has_its_default),
        cmocka_unit_test(what_is_given_is_read),
        cmocka_unit_test(missing_and_ill_typed_keys_are_refused),
        cmocka_unit_test(a_key_of_another_mode_is_refused),
        cmocka_unit_test(an_upsert_needs_a_usable_key),
        cmocka_unit_test(a_limit_is_a_positive_number_or_off),
        cmocka_unit_test(a_scope_is_all_or_a_filter),
        cmocka_unit_test(a_target_is_a_valid_name_outside_the_servers_own),
        cmocka_unit_test(the_source_is_a_target_only_on_another_connection),
        cmocka_unit_test(a_uri_in_place_of_a_name_is_not_repeated),
        cmocka_unit_test(a_default_has_one_identity_spelt_out_or_not),
        cmocka_unit_test(the_stored_identity_keeps_its_text),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
