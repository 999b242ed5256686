// Any bytes as the items of sound pipelines, and any well-formed step on any well-formed items.
#include "shared/step/definition.h"
#include "shared/value/order.h"
#include "shared/value/well_formed.h"
#include "shared/work/tray.h"
#include "tests/fuzz/samples.h"
#include "tests/fuzz/target.h"
#include "tests/support/testing.h"

static bool require_well_formed(void *, Value result, Error *) {
    REQUIRE(result.type == BSON_TYPE_DOCUMENT);
    REQUIRE(document_is_well_formed(result.data, result.size, 2 * CHECKED_LEVELS));
    return true;
}

static bool ignore_result(void *, Value, Error *) {
    return true;
}

static int sign(int number) {
    return (number > 0) - (number < 0);
}

static void require_consistent_order(Value one, Value other) {
    int order = sign(value_compare(one, other));
    REQUIRE(order == -sign(value_compare(other, one)));
    REQUIRE(order != 0 || value_hash(one) == value_hash(other));
    uint8_t prefixes[2][SORT_PREFIX_BYTES];
    value_sort_prefix(one, prefixes[0]);
    value_sort_prefix(other, prefixes[1]);
    int prefix_order = sign(memcmp(prefixes[0], prefixes[1], SORT_PREFIX_BYTES));
    REQUIRE(prefix_order == 0 || prefix_order == order);
}

static void walk(Value container) {
    Value previous = container;
    FOR_EACH_FIELD (field, container) {
        require_consistent_order(previous, field.value);
        previous = field.value;
        walk(field.value);
    }
}

static GPtrArray *compile_samples(void) {
    static Value foreign;
    static GPtrArray *definitions;
    definitions = g_ptr_array_new();
    g_ptr_array_add(definitions, json("{'foreign': [%s]}", SAMPLE_ITEM));
    foreign = value_field(value_of_bson(definitions->pdata[0]), "foreign");
    GPtrArray *pipelines = g_ptr_array_new();
    g_autoptr(GPtrArray) texts = sample_pipelines();
    for (guint index = 0; index < texts->len; index++) {
        bson_t *definition = json("{'stages': %s}", (const char *)texts->pdata[index]);
        g_ptr_array_add(definitions, definition);
        Error error = {};
        Pipeline *pipeline = pipeline_new(value_field(value_of_bson(definition), "stages"), &error);
        if (!pipeline) {
            g_error("%s: %s", (const char *)texts->pdata[index], error.message);
        }
        surround_with_samples(pipeline, &foreign);
        g_ptr_array_add(pipelines, pipeline);
    }
    return pipelines;
}

static const GPtrArray *compiled_samples(void) {
    static GPtrArray *pipelines;
    pipelines = pipelines ? pipelines : compile_samples();
    return pipelines;
}

static void sow_chunks(GPtrArray *seeds) {
    bson_t *item = json("%s", SAMPLE_ITEM);
    for (guint index = 0; index < compiled_samples()->len; index++) {
        Error error = {};
        if (!run_to_the_end(compiled_samples()->pdata[index], value_of_bson(item), ignore_result, &error)) {
            g_error("sample pipeline %u refuses its item: %s", index, error.message);
        }
    }
    sow_document(seeds, item);
    sow_document(seeds, json("%s", EXTREME_ITEM));
}

static void run_chunk(GBytes *input) {
    Tray tray = {};
    Error error = {};
    bool filled = tray_fill_checked(&tray, g_bytes_ref(input), &error);
    for (guint index = 0; filled && index < tray.items->len; index++) {
        Value item = tray_item(&tray, index);
        bool sound = document_is_well_formed(item.data, item.size, CHECKED_LEVELS);
        walk(item);
        g_free(value_excerpt(item));
        tray_blame(&tray, index, &error);
        for (guint sample = 0; sample < compiled_samples()->len; sample++) {
            run_to_the_end(compiled_samples()->pdata[sample], item,
                           sound ? require_well_formed : ignore_result, &error);
        }
    }
    tray_release(&tray);
}

const FuzzTarget CHUNK_TARGET = {"chunk", sow_chunks, run_chunk, true};

// An input is `{step, items}`, or just `{process, items}`, where more mutations reach the pipeline.
static void sow_steps(GPtrArray *seeds) {
    static const char *const STEPS[] = {
        "'read': {'collection': 'a.b', 'connection': 'x', 'filter': {'$expr': {'$lt': ['$t', '$$NOW']}}}, "
        "'partition': {'field': 't', 'by': ['month', 'day'], 'from': '2024-01-01', 'timezone': "
        "'Asia/Seoul', "
        "'grid': 2, 'handler': 'local'}, 'write': {'collection': 'a.c', 'mode': 'rebuild', 'scope': {'i': "
        "1}}",
        "'read': {'collection': 'a.b'}, 'partition': {'field': 'i', 'by': 'key', 'count': 4}, 'chunk_size': "
        "5, "
        "'skip_limit': 1, 'write': {'collection': 'a.c', 'mode': 'upsert', 'key': ['i', 'o.k']}",
        "'read': {'file': 'a.csv.gz', 'columns': ['a.b', 'c'], 'types': {'c': 'date'}, 'date_format': "
        "'%d.%m.%Y', "
        "'delimiter': ';', 'encoding': 'latin1'}, 'write': {'file': 'b.tsv', 'fields': ['a.b', 'c.0']}",
    };
    for (size_t index = 0; index < G_N_ELEMENTS(STEPS); index++) {
        sow_document(seeds,
                     json("{'step': {'name': 's', %s, 'process': [{'$set': {'x': 1}}]}}", STEPS[index]));
    }
    g_autoptr(GPtrArray) pipelines = sample_pipelines();
    for (guint index = 0; index < pipelines->len; index++) {
        sow_document(seeds, json("{'process': %s, 'items': [%s]}", (const char *)pipelines->pdata[index],
                                 SAMPLE_ITEM));
    }
    sow_document(seeds, json("{'process': [], 'items': [%s]}", EXTREME_ITEM));
}

static void run_step(GBytes *input) {
    Value document = document_of(input);
    Error error = {};
    if (value_field(document, "step").type == BSON_TYPE_DOCUMENT) {
        g_autoptr(StepDefinition) step = step_definition_new(value_field(document, "step"), &error);
        if (step) {
            bson_destroy(step_definition_identity(step));
            step_definition_fix_clock(step, 0);
        } else {
            require_explained(&error);
        }
    }
    Value items = value_field(document, "items");
    g_autoptr(Pipeline) pipeline = pipeline_new(value_field(document, "process"), &error);
    if (!pipeline) {
        require_explained(&error);
        return;
    }
    g_strfreev(pipeline_inputs(pipeline));
    surround_with_samples(pipeline, &items);
    FOR_EACH_FIELD (item, items) {
        if (item.value.type == BSON_TYPE_DOCUMENT) {
            run_to_the_end(pipeline, item.value, require_well_formed, &error);
        }
    }
}

const FuzzTarget STEP_TARGET = {"step", sow_steps, run_step, true};
