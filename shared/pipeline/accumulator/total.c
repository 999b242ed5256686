// `$count`, `$sum` and `$avg`.
#include "shared/pipeline/accumulator/accumulator.h"
#include "shared/value/sum.h"

static void count_add(void *state, Value, Arena *) {
    ++*(int64_t *)state;
}

static bson_type_t count_write(const void *state, const Arena *, Buffer *output) {
    return write_number(output, number_of_whole(*(const int64_t *)state));
}

static bool count_merge(void *state, Value saved, Arena *) {
    return merge_count(state, saved);
}

const Accumulator ACCUMULATOR_COUNT = {
    .state_size = sizeof(int64_t),
    .add = count_add,
    .result = count_write,
    .save = count_write,
    .merge = count_merge,
};

static bool merge_terms(Sum *sum, const Value *terms, size_t count) {
    Sum other;
    if (!sum_from_terms(&other, terms, count)) {
        return false;
    }
    sum_merge(sum, &other);
    return true;
}

static void total_add(void *state, Value value, Arena *) {
    sum_add(state, value);
}

static bson_type_t total_result(const void *state, const Arena *, Buffer *output) {
    return write_number(output, sum_total(state));
}

static bson_type_t total_save(const void *state, const Arena *, Buffer *output) {
    Number terms[MAX_SUM_TERMS];
    size_t count = sum_to_terms(state, terms);
    return count == 1 ? write_number(output, terms[0]) : write_numbers(output, terms, count);
}

static bool total_merge(void *state, Value saved, Arena *) {
    Value terms[MAX_SUM_TERMS] = {saved};
    return merge_terms(state, terms, value_is_number(saved) ? 1 : read_elements(saved, terms, MAX_SUM_TERMS));
}

const Accumulator ACCUMULATOR_SUM = {
    .state_size = sizeof(Sum),
    .add = total_add,
    .result = total_result,
    .save = total_save,
    .merge = total_merge,
};

typedef struct {
    Sum sum;
    int64_t count;
} Average;

static void average_add(void *state, Value value, Arena *) {
    Average *average = state;
    average->count += sum_add(&average->sum, value);
}

static bson_type_t average_result(const void *state, const Arena *, Buffer *output) {
    const Average *average = state;
    return average->count > 0 ? write_number(output, sum_mean(&average->sum, average->count))
                              : BSON_TYPE_NULL;
}

static bson_type_t average_save(const void *state, const Arena *, Buffer *output) {
    const Average *average = state;
    Number numbers[1 + MAX_SUM_TERMS] = {number_of_whole(average->count)};
    return write_numbers(output, numbers, 1 + sum_to_terms(&average->sum, numbers + 1));
}

static bool average_merge(void *state, Value saved, Arena *) {
    Average *average = state;
    Value numbers[1 + MAX_SUM_TERMS];
    size_t count = read_elements(saved, numbers, G_N_ELEMENTS(numbers));
    return count > 1 && merge_count(&average->count, numbers[0]) &&
           merge_terms(&average->sum, numbers + 1, count - 1);
}

const Accumulator ACCUMULATOR_AVG = {
    .state_size = sizeof(Average),
    .add = average_add,
    .result = average_result,
    .save = average_save,
    .merge = average_merge,
};
