#include "shared/pipeline/pipeline.h"
#include "shared/value/well_formed.h"
#include "tests/support/copying.h"
#include "tests/support/random_values.h"

static void use_plugins(Fixture *fixture, const char *built) {
    g_autofree char *folder = built_path(built);
    fixture_set(fixture, "CHUNKLINE_PLUGINS=%s", folder);
}

static void the_example_masks_cards_and_rejects_bad_ones(Fixture *fixture) {
    db_insert(fixture->db, "source",
              "{'_id': 1, 'card': '4111111111111111', 'n': 1.5}, {'_id': 2, 'card': '4111111111111112'}, "
              "{'_id': 3}, {'_id': 4, 'card': '5555555555554444'}");
    const char *job = fixture_file(fixture, "job.yaml",
                                   "job: cards\n"
                                   "params: {mask: {type: string, default: '**'}}\n"
                                   "steps:\n"
                                   "  - name: mask\n"
                                   "    read: {collection: @db.source}\n"
                                   "    process: [{plugin: cards}]\n"
                                   "    write: {collection: @db.target}\n"
                                   "    skip_limit: 1\n");
    assert_exits(start_chunkline(fixture, "check", job), 0);
    // A skip would have been within the limit.
    assert_fails(start_chunkline(fixture, "run", job), "CHUNKLINE_PLUGINS is not set");
    use_plugins(fixture, "plugins");
    assert_event(run_job(fixture, job, 0), "step.finished", "{'read': 4, 'written': 3, 'skipped': 1}");
    assert_holds(fixture->db, "target",
                 "{'_id': 1, 'card': '**1111', 'n': 1.5}, {'_id': 3}, {'_id': 4, 'card': '**4444'}");
}

static bool count_result(void *count, Value, Error *) {
    ++*(int *)count;
    return true;
}

// Returns how many results the item has, or -1.
static int apply(const char *built, const char *name, const char *item, Error *error) {
    g_autofree char *folder = built_path(built);
    g_autoptr(bson_t) definition = json("{'process': [{'plugin': '%s'}]}", name);
    g_autoptr(Pipeline) pipeline = pipeline_new(value_field(value_of_bson(definition), "process"), error);
    if (!pipeline) {
        return -1;
    }
    pipeline_surround(pipeline, &(Surroundings){.plugin_folder = folder});
    g_autoptr(bson_t) document = json("%s", item);
    int count = 0;
    return pipeline_apply(pipeline, value_of_bson(document), count_result, &count, error) ? count : -1;
}

static void assert_stops(const char *built, const char *name, const char *item, ErrorKind kind,
                         const char *part) {
    Error error = {};
    assert_int_equal(apply(built, name, item, &error), -1);
    assert_contains(error.message, part);
    assert_int_equal(error.kind, kind);
}

static void a_plugin_that_cannot_be_loaded_fails_the_step(void **) {
    assert_stops("nowhere", "cards", "{}", ERROR_PERMANENT, "nowhere is not a folder; set CHUNKLINE_PLUGINS");
    assert_stops("plugins", "absent", "{}", ERROR_PERMANENT, "absent.so; install the plugin");
    assert_stops("tests/plugins", "misnamed", "{}", ERROR_PERMANENT, "lacks the symbol `chunkline_plugin`");
    assert_stops("tests/plugins", "future", "{}", ERROR_PERMANENT,
                 "has ABI version 2, not 1; build it again");
}

static void a_name_is_never_a_path(void **) {
    for (const char *const *name = WORDS("../plugins/cards", "cards.so", "", "cards\\u0000"); *name; name++) {
        assert_stops("plugins", *name, "{}", ERROR_USAGE, "expected a name of letters");
    }
}

#define BYTES(base64) "{'$binary': {'base64': '" base64 "', 'subType': '00'}}"

static void a_plugin_filters_multiplies_and_rejects(void **) {
    Error error = {};
    assert_int_equal(apply("tests/plugins", "unruly", "{}", &error), 0);
    assert_int_equal(
        apply("tests/plugins", "unruly", "{'a': " BYTES("BQAAAAA=") ", 'b': " BYTES("BQAAAAA=") "}", &error),
        2);
    assert_stops("plugins", "cards", "{'card': 5}", ERROR_ITEM,
                 "plugin `cards`: `card` is not a card number");
}

static void a_damaged_result_fails_the_step(void **) {
    assert_stops("tests/plugins", "unruly", "{'a': " BYTES("BgAAAAA=") "}", ERROR_PERMANENT,
                 "emitted 5 bytes that are not well-formed BSON");
}

static bool libbson_walks(const uint8_t *bytes, uint32_t size) {
    bson_iter_t field;
    bool good = bson_iter_init_from_data(&field, bytes, size);
    while (good && bson_iter_next(&field)) {
        if (BSON_ITER_HOLDS_DOCUMENT(&field) || BSON_ITER_HOLDS_ARRAY(&field)) {
            const bson_value_t *inner = bson_iter_value(&field);
            good = libbson_walks(inner->value.v_doc.data, inner->value.v_doc.data_len);
        }
    }
    return good && field.err_off == 0;
}

// With one byte changed, the check may pass only what libbson can walk too.
static void damage_is_found_at_any_depth(void **) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int serial = 0; serial < 5000; serial++) {
        g_autoptr(GString) text = g_string_new("");
        random_item(random, text, serial);
        g_autoptr(bson_t) item = json("%s", text->str);
        g_autofree uint8_t *bytes = g_memdup2(bson_get_data(item), item->len);
        assert_true(document_is_well_formed(bytes, item->len, 10));
        assert_false(document_is_well_formed(bytes, item->len - 1, 10));
        bytes[g_rand_int_range(random, 0, (int)item->len)] = (uint8_t)g_rand_int_range(random, 0, 20);
        assert_true(!document_is_well_formed(bytes, item->len, 10) || libbson_walks(bytes, item->len));
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        END_TO_END(the_example_masks_cards_and_rejects_bad_ones),
        cmocka_unit_test(a_plugin_that_cannot_be_loaded_fails_the_step),
        cmocka_unit_test(a_name_is_never_a_path),
        cmocka_unit_test(a_plugin_filters_multiplies_and_rejects),
        cmocka_unit_test(a_damaged_result_fails_the_step),
        cmocka_unit_test(damage_is_found_at_any_depth),
    };
    return RUN_END_TO_END(tests);
}
