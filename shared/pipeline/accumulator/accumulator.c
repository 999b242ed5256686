#include "shared/pipeline/accumulator/accumulator.h"

#include <stdckdint.h>

#include "shared/pipeline/compiler.h"

static const struct {
    const char *name;
    const Accumulator *accumulator;
} ACCUMULATORS[] = {
    {"$sum", &ACCUMULATOR_SUM},
    {"$avg", &ACCUMULATOR_AVG},
    {"$min", &ACCUMULATOR_MIN},
    {"$max", &ACCUMULATOR_MAX},
    {"$count", &ACCUMULATOR_COUNT},
    {"$first", &ACCUMULATOR_FIRST},
    {"$last", &ACCUMULATOR_LAST},
    {"$push", &ACCUMULATOR_PUSH},
    {"$addToSet", &ACCUMULATOR_ADD_TO_SET},
    {"$stdDevPop", &ACCUMULATOR_STD_DEV_POP},
    {"$stdDevSamp", &ACCUMULATOR_STD_DEV_SAMP},
};

const Accumulator *accumulator_named(const char *name, Error *error) {
    const char *known[G_N_ELEMENTS(ACCUMULATORS) + 1] = {};
    for (size_t row = 0; row < G_N_ELEMENTS(ACCUMULATORS); row++) {
        if (g_str_equal(name, ACCUMULATORS[row].name)) {
            return ACCUMULATORS[row].accumulator;
        }
        known[row] = ACCUMULATORS[row].name;
    }
    refuse_unknown("accumulator", name, known, name, error);
    return nullptr;
}

bson_type_t write_number(Buffer *output, Number number) {
    buffer_append(output, number.bytes, number.size);
    return number.type;
}

bson_type_t write_numbers(Buffer *output, const Number *numbers, size_t count) {
    size_t start = buffer_open_document(output);
    for (uint32_t index = 0; index < count; index++) {
        buffer_append_index(output, numbers[index].type, index);
        write_number(output, numbers[index]);
    }
    buffer_close_document(output, start);
    return BSON_TYPE_ARRAY;
}

size_t read_elements(Value array, Value *elements, size_t most) {
    size_t count = 0;
    FOR_EACH_FIELD (element, array) {
        if (count == most || array.type != BSON_TYPE_ARRAY) {
            return 0;
        }
        elements[count++] = element.value;
    }
    return count;
}

bool merge_count(int64_t *count, Value saved) {
    return (saved.type == BSON_TYPE_INT32 || saved.type == BSON_TYPE_INT64) && value_integer(saved) >= 0 &&
           !ckd_add(count, *count, value_integer(saved));
}
