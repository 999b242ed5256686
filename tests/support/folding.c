#include "tests/support/folding.h"

#include "shared/value/order.h"
#include "tests/support/random_values.h"
#include "tests/support/testing.h"

Folding folding_open(const char *stages) {
    Folding folding = {.definition = json("{'process': [%s]}", stages)};
    folding.pipeline =
        pipeline_new(value_field(value_of_bson(folding.definition), "process"), &folding.error);
    folding.grouping = folding.pipeline ? pipeline_grouping(folding.pipeline) : nullptr;
    return folding;
}

void folding_close(Folding *folding) {
    pipeline_destroy(folding->pipeline);
    bson_destroy(folding->definition);
}

GPtrArray *folding_list_of(const char *documents) {
    g_autoptr(bson_t) parsed = json("{'all': [%s]}", documents);
    Value all = value_field(value_of_bson(parsed), "all");
    GPtrArray *list = document_list_new();
    FOR_EACH_FIELD (element, all) {
        folding_collect(list, element.value, nullptr);
    }
    return list;
}

bool folding_collect(void *list, Value document, Error *) {
    g_ptr_array_add(list, value_to_bson(document));
    return true;
}

Value folding_key(const bson_t *document) {
    return value_field(value_of_bson(document), "_id");
}

static int compare_keys(const void *left, const void *right) {
    return value_compare(folding_key(*(bson_t *const *)left), folding_key(*(bson_t *const *)right));
}

void folding_sort_by_key(GPtrArray *list) {
    g_ptr_array_sort(list, compare_keys);
}

static void expect(bool succeeded, const Folding *folding) {
    if (!succeeded) {
        fail_msg("%s", folding->error.message);
    }
}

static void drain(Folding *folding, GPtrArray *partials) {
    guint first = partials->len;
    expect(grouping_drain(folding->grouping, folding_collect, partials, &folding->error), folding);
    assert_int_equal(grouping_bytes(folding->grouping), 0);
    for (guint index = first + 1; index < partials->len; index++) {
        if (compare_keys(&partials->pdata[index - 1], &partials->pdata[index]) >= 0) {
            fail_msg("%s was drained before %s", value_json(folding_key(partials->pdata[index - 1])),
                     value_json(folding_key(partials->pdata[index])));
        }
    }
}

GPtrArray *folding_fold(Folding *folding, const GPtrArray *items, GRand *random, int cut_percent) {
    expect(folding->grouping != nullptr, folding);
    GPtrArray *partials = document_list_new();
    for (guint index = 0; index < items->len; index++) {
        Value item = value_of_bson(items->pdata[index]);
        expect(pipeline_apply(folding->pipeline, item, nullptr, nullptr, &folding->error), folding);
        if (cut_percent == 100 || (cut_percent > 0 && random_chance(random, cut_percent))) {
            drain(folding, partials);
        }
    }
    drain(folding, partials);
    return partials;
}

void folding_merge(Folding *folding, const GPtrArray *partials, guint start, guint end, GPtrArray *merged) {
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    for (guint index = start; index < end; index++) {
        g_ptr_array_add(sorted, partials->pdata[index]);
    }
    folding_sort_by_key(sorted);
    for (guint index = 0; index < sorted->len; index++) {
        expect(grouping_merge(folding->grouping, value_of_bson(sorted->pdata[index]), &folding->error),
               folding);
        if (index + 1 == sorted->len || compare_keys(&sorted->pdata[index], &sorted->pdata[index + 1]) != 0) {
            Value partial = {};
            expect(grouping_take_merged(folding->grouping, &partial, &folding->error), folding);
            folding_collect(merged, partial, nullptr);
        }
    }
}

GPtrArray *folding_finish(Folding *folding, const GPtrArray *partials) {
    g_autoptr(GPtrArray) merged = document_list_new();
    folding_merge(folding, partials, 0, partials->len, merged);
    GPtrArray *results = document_list_new();
    for (guint index = 0; index < merged->len; index++) {
        Value partial = value_of_bson(merged->pdata[index]);
        expect(pipeline_finish(folding->pipeline, partial, folding_collect, results, &folding->error),
               folding);
    }
    return results;
}
