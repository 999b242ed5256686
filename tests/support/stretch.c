#include "tests/support/stretch.h"

#include "tests/support/testing.h"

Value numbered_position(int item) {
    static bson_t *positions[1000];
    assert_in_range(item, 0, G_N_ELEMENTS(positions) - 1);
    if (!positions[item]) {
        positions[item] = json("{'id': %d}", item);
    }
    return value_of_bson(positions[item]);
}

Range stretch(int from, int to) {
    return (Range){numbered_position(from), numbered_position(to)};
}

Plan *plan_of(int partitions, int items) {
    Plan *plan = plan_new("plan");
    for (int number = 0; number < partitions; number++) {
        plan_add_range(plan, plan_add_partition(plan, nullptr, bson_new()),
                       stretch(number * items, (number + 1) * items));
    }
    return plan;
}

const char *plan_remaining(const Plan *plan) {
    g_autoptr(GString) text = g_string_new(nullptr);
    for (guint number = 0; number < plan->partitions->len; number++) {
        const GArray *remaining = ((const Partition *)plan->partitions->pdata[number])->remaining;
        for (guint index = 0; index < remaining->len; index++) {
            Range range = span_range(&g_array_index(remaining, Span, index));
            g_string_append_printf(text, "%s%" PRId64 "-%" PRId64, text->len ? " " : "",
                                   value_integer(value_field(range.from, "id")),
                                   value_integer(value_field(range.to, "id")));
        }
    }
    return g_intern_string(text->str);
}
