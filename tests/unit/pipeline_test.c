#include "shared/pipeline/pipeline.h"
#include "tests/support/nesting.h"
#include "tests/support/testing.h"

static bool keep_result(void *context, Value result, Error *) {
    bson_t **kept = context;
    g_clear_pointer(kept, bson_destroy);
    *kept = value_to_bson(result);
    return true;
}

static Pipeline *compile(const bson_t *definition, Error *error) {
    return pipeline_new(value_field(value_of_bson(definition), "process"), error);
}

// Applies the stages twice, since the second item meets used buffers.
static bson_t *apply(const char *stages, const bson_t *item, Error *error) {
    g_autoptr(bson_t) definition = json("{'process': [%s]}", stages);
    g_autoptr(Pipeline) pipeline = compile(definition, error);
    assert_string_equal(error->message, "");
    bson_t *result = nullptr;
    bool first = pipeline_apply(pipeline, value_of_bson(item), keep_result, &result, error);
    assert_int_equal(pipeline_apply(pipeline, value_of_bson(item), keep_result, &result, error), first);
    return result;
}

static void assert_gives(const char *stages, const char *item, const char *expected) {
    g_autoptr(bson_t) input = json("%s", item);
    g_autoptr(bson_t) wanted = json("%s", expected);
    g_autoptr(bson_t) result = apply(stages, input, &(Error){});
    assert_non_null(result);
    if (!bson_equal(result, wanted)) {
        fail_msg("%s gave %s, not %s", stages, value_json(value_of_bson(result)), expected);
    }
}

static void assert_item_fails(const char *stages, const bson_t *item, const char *message) {
    Error error = {};
    g_autoptr(bson_t) result = apply(stages, item, &error);
    assert_null(result);
    assert_int_equal(error.kind, ERROR_ITEM);
    assert_contains(error.message, message);
}

static char *repeated(const char *text, const char *separator, int count) {
    GString *all = g_string_new(text);
    while (--count > 0) {
        g_string_append(g_string_append(all, separator), text);
    }
    return g_string_free(all, false);
}

static void set_replaces_in_place_and_adds_at_the_end(void **) {
    assert_gives("{'$set': {'z': 1, 'a': '$b', 'b': '$a', 'y': 2}}", "{'a': 'x', 'k': 1.0, 'b': null}",
                 "{'a': null, 'k': 1.0, 'b': 'x', 'z': 1, 'y': 2}");
    assert_gives("{'$addFields': {'a': '$absent', 'b': '$$REMOVE'}}", "{'a': 1, 'b': 2, 'c': 3}", "{'c': 3}");
    assert_gives("{'$set': {}}", "{'a': 1}", "{'a': 1}");
    assert_gives("", "{'a': 1}", "{'a': 1}");
}

static void set_goes_through_arrays_and_replaces_scalars_in_the_way(void **) {
    assert_gives("{'$set': {'a.b': 1}}", "{'a': [{'c': 2}, 3, [null], []]}",
                 "{'a': [{'c': 2, 'b': 1}, {'b': 1}, [{'b': 1}], []]}");
    assert_gives("{'$set': {'a': {'b': 1}, 'c': {}, 'd.e': '$absent'}}", "{'a': {'k': 0}, 'c': {'k': 0}}",
                 "{'a': {'k': 0, 'b': 1}, 'c': {}, 'd': {}}");
}

static void unset_leaves_scalars_in_the_way_alone(void **) {
    assert_gives("{'$unset': ['a.b', 'c', 'd.e']}",
                 "{'a': [{'b': 1, 'k': 2}, 3, [{'b': 4}]], 'c': 5, 'd': 6}",
                 "{'a': [{'k': 2}, 3, [{}]], 'd': 6}");
}

static void project_keeps_the_items_order_and_puts_computed_fields_last(void **) {
    assert_gives("{'$project': {'a': '$d', 'c': 1, 'b': true}}", "{'_id': 0, 'a': 1, 'b': 2, 'c': 3, 'd': 4}",
                 "{'_id': 0, 'b': 2, 'c': 3, 'a': 4}");
    assert_gives("{'$project': {'a.b': 1, 'c.d': 1}}", "{'a': [1, {'b': 2, 'k': 3}, [{}]], 'c': 4}",
                 "{'a': [{'b': 2}, [{}]]}");
    assert_gives("{'$project': {'a': {'$id': 1}}}", "{'a': {'k': 1, '$id': 2}}", "{'a': {'$id': 2}}");
}

static void only_the_id_may_go_against_the_rest_of_a_projection(void **) {
    const char *item = "{'_id': {'x': 1, 'y': 2}, 'a': 1, 'b': 2}";
    assert_gives("{'$project': {'_id': 0, 'a': 1}}", item, "{'a': 1}");
    assert_gives("{'$project': {'_id': 1, 'a': 0}}", item, "{'_id': {'x': 1, 'y': 2}, 'b': 2}");
    assert_gives("{'$project': {'_id': 0}}", item, "{'a': 1, 'b': 2}");
    assert_gives("{'$project': {'_id': 1}}", item, "{'_id': {'x': 1, 'y': 2}}");
    assert_gives("{'$project': {'_id.y': 1}}", item, "{'_id': {'y': 2}}");
}

static void a_field_path_gathers_from_the_documents_of_an_array(void **) {
    assert_gives("{'$project': {'r': '$a.b.c', 'first': '$a.0'}}",
                 "{'a': [{'b': {'c': 1}}, 2, {}, [{'b': {'c': 3}}], {'b': [{'c': 4}, {}]}]}",
                 "{'r': [1, [4]], 'first': []}");
}

static void expressions_build_arrays_and_objects(void **) {
    assert_gives(
        "{'$set': {'r': ['$absent', {'x': '$absent', 'y': '$$CURRENT.a'}, '$$ROOT', {'$literal': '$a'}]}}",
        "{'a': 1}", "{'a': 1, 'r': [null, {'y': 1}, {'a': 1}, '$a']}");
}

static void each_stage_reads_the_result_of_the_one_before(void **) {
    assert_gives("{'$set': {'b': ['$a']}}, {'$set': {'c': ['$b']}}, {'$unset': 'a'}, {'$set': {'a': ['$c']}},"
                 "{'$project': {'b': 0}}",
                 "{'a': 1}", "{'c': [[1]], 'a': [[[1]]]}");
}

static void a_stage_may_name_many_fields(void **) {
    assert_gives("{'$unset': ['a', 'b', 'c', 'd', 'e', 'f', 'g', 'h', 'i', 'j', 'k', 'l', 'm', 'n']}",
                 "{'n': 1, 'z': 2, 'a': 3, 'ab': 4}", "{'z': 2, 'ab': 4}");
}

static bool refuse_result(void *, Value, Error *error) {
    return FAIL(error, ERROR_TRANSIENT, "full");
}

static void the_callers_error_comes_back_unchanged(void **) {
    g_autoptr(bson_t) definition = json("{'process': [{'$unset': 'a'}]}");
    Error error = {};
    g_autoptr(Pipeline) pipeline = compile(definition, &error);
    assert_false(pipeline_apply(pipeline, value_of_bson(definition), refuse_result, nullptr, &error));
    assert_int_equal(error.kind, ERROR_TRANSIENT);
    assert_string_equal(error.message, "full");
}

static void a_result_that_keeps_doubling_fails_its_item(void **) {
    g_autofree char *stages = repeated("{'$set': {'a': ['$$ROOT', '$$ROOT']}}", ", ", 60);
    g_autoptr(bson_t) item = json("{'a': 1}");
    assert_item_fails(stages, item, "larger than 64 MiB");
}

static void a_large_item_passes_any_number_of_stages(void **) {
    g_autofree char *stages = repeated("{'$set': {'b': 1}}", ", ", 12);
    g_autofree char *text = g_strnfill(MAX_DOCUMENT_BYTES / 2, 'x');
    g_autoptr(bson_t) item = BCON_NEW("a", text, "b", BCON_INT32(1));
    g_autoptr(bson_t) result = apply(stages, item, &(Error){});
    assert_true(bson_equal(result, item));
}

static void nesting_past_the_servers_limit_fails_the_item(void **) {
    g_autoptr(bson_t) endless = deeply_nested(BSON_TYPE_ARRAY, 500'000);
    assert_item_fails("{'$unset': 'a.b'}", endless, "the item nests more than 200 levels");
    g_autoptr(bson_t) deepest = deeply_nested(BSON_TYPE_DOCUMENT, 199);
    assert_item_fails("{'$set': {'a': ['$a']}}", deepest, "the result nests more than 200 levels");
    g_autoptr(bson_t) result = apply("{'$set': {'a': '$a'}}", deepest, &(Error){});
    assert_true(bson_equal(result, deepest));
}

// `culprit` is the name or the string to which the error must point.
static void assert_refused(const char *stages, const char *culprit, const char *message) {
    g_autoptr(bson_t) definition = json("{'process': [%s]}", stages);
    Error error = {};
    assert_null(compile(definition, &error));
    assert_int_equal(error.kind, ERROR_USAGE);
    assert_contains(error.message, message);
    if (culprit) {
        bool is_string = read_uint32(error.at) == strlen(culprit) + 1;
        assert_string_equal((const char *)error.at + (is_string ? 4 : 0), culprit);
    }
}

static void unknown_names_are_refused_with_a_hint(void **) {
    assert_refused("{'$projcet': {'a': 1}}", "$projcet", "did you mean `$project`?");
    assert_refused("{'$set': {'a': {'$litteral': 1}}}", "$litteral", "did you mean `$literal`?");
    assert_refused("{'$set': {'a': ['$$root.a']}}", "$$root.a", "did you mean `$$ROOT`?");
    assert_refused("{'$limit': 5}", "$limit", "`read.filter`");
    assert_refused("{'$sort': {'a': 1}}", "$sort", "index the target");
}

static void a_bad_stage_is_refused_at_the_offending_bytes(void **) {
    assert_refused("{'$set': {'a': 1}, 'b': 2}", "b", "a stage has one field");
    assert_refused("{'$set': {'a.b': 1, 'a': {'b': {'c': 1}}}}", "b", "$set: paths collide at `a.b`");
    assert_refused("{'$set': {'a': {'b.c': 1}}}", "b.c", "may not hold a dot");
    assert_refused("{'$set': {'a..b': 1}}", "a..b", "empty field name");
    assert_refused("{'$set': {'price': '$5.'}}", "$5.", "use `$literal`");
    assert_refused("{'$set': {'a': {'$literal': 1, 'b': 2}}}", "b", "must be alone");
    assert_refused("{'$set': {'a': [{'b': 1, 'b': 2}]}}", "b", "given twice");
    assert_refused("{'$unset': ['a', '$b']}", "$b", "may not start with `$`");
    assert_refused("{'$unset': []}", "$unset", "at least one");
    assert_refused("{'$project': {'a': 1, 'b': 0}}", "b",
                   "cannot both exclude `b` and include or compute `a`");
    assert_refused("{'$project': {'a': {}}}", "a", "at least one field");
}

static void a_definition_past_the_servers_limits_is_refused(void **) {
    g_autofree char *stages = repeated("{'$unset': 'a'}", ", ", 1001);
    assert_refused(stages, nullptr, "at most 1000 stages");
    g_autofree char *path = repeated("a", ".", 201);
    g_autofree char *stage = g_strdup_printf("{'$unset': '%s'}", path);
    assert_refused(stage, path, "at most 200 parts");
    static const bson_type_t CONTAINERS[] = {BSON_TYPE_DOCUMENT, BSON_TYPE_ARRAY};
    for (size_t index = 0; index < G_N_ELEMENTS(CONTAINERS); index++) {
        g_autoptr(bson_t) endless = deeply_nested(CONTAINERS[index], 500'000);
        g_autoptr(bson_t) definition =
            BCON_NEW("process", "[", "{", "$set", BCON_DOCUMENT(endless), "}", "]");
        Error error = {};
        assert_null(compile(definition, &error));
        assert_contains(error.message, "at most 200 levels");
    }
}

static void assert_fate(const char *stages, IdFate expected) {
    g_autoptr(bson_t) definition = json("{'process': [%s]}", stages);
    g_autoptr(Pipeline) pipeline = compile(definition, &(Error){});
    assert_int_equal(pipeline_id_fate(pipeline), expected);
}

static void the_last_stage_that_touches_the_id_decides_its_fate(void **) {
    assert_fate("", ID_KEPT);
    assert_fate("{'$set': {'a._id': 1}}, {'$project': {'a': 1}}, {'$project': {'_id': '$_id'}}", ID_KEPT);
    assert_fate("{'$unset': '_id'}, {'$project': {'_id': 1}}", ID_DROPPED);
    assert_fate("{'$set': {'_id': 1}}, {'$set': {'_id': '$$REMOVE'}}", ID_DROPPED);
    assert_fate("{'$unset': '_id'}, {'$set': {'_id': '$a'}}", ID_COMPUTED);
    assert_fate("{'$unset': '_id.a'}", ID_COMPUTED);
    assert_fate("{'$project': {'_id.a': 1}}", ID_COMPUTED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(set_replaces_in_place_and_adds_at_the_end),
        cmocka_unit_test(set_goes_through_arrays_and_replaces_scalars_in_the_way),
        cmocka_unit_test(unset_leaves_scalars_in_the_way_alone),
        cmocka_unit_test(project_keeps_the_items_order_and_puts_computed_fields_last),
        cmocka_unit_test(only_the_id_may_go_against_the_rest_of_a_projection),
        cmocka_unit_test(a_field_path_gathers_from_the_documents_of_an_array),
        cmocka_unit_test(expressions_build_arrays_and_objects),
        cmocka_unit_test(each_stage_reads_the_result_of_the_one_before),
        cmocka_unit_test(a_stage_may_name_many_fields),
        cmocka_unit_test(the_callers_error_comes_back_unchanged),
        cmocka_unit_test(a_result_that_keeps_doubling_fails_its_item),
        cmocka_unit_test(a_large_item_passes_any_number_of_stages),
        cmocka_unit_test(nesting_past_the_servers_limit_fails_the_item),
        cmocka_unit_test(unknown_names_are_refused_with_a_hint),
        cmocka_unit_test(a_bad_stage_is_refused_at_the_offending_bytes),
        cmocka_unit_test(a_definition_past_the_servers_limits_is_refused),
        cmocka_unit_test(the_last_stage_that_touches_the_id_decides_its_fate),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
