// `$stdDevPop` and `$stdDevSamp`, in doubles. Values go in by Welford's method, as on the server, and states
// merge by that of Chan, Golub and LeVeque.
#include <math.h>

#include "shared/pipeline/accumulator/accumulator.h"

typedef struct {
    int64_t count;
    double mean;
    double squares; // the sum of the squared distances from the mean
} Deviation;

static void add(void *state, Value value, Arena *) {
    if (value_is_number(value)) {
        Deviation *deviation = state;
        double real = number_double(value);
        double distance = real - deviation->mean;
        deviation->mean += distance / (double)++deviation->count;
        deviation->squares += distance * (real - deviation->mean);
    }
}

static bson_type_t write_root(double squares, int64_t freedom, Buffer *output) {
    return freedom > 0 ? write_number(output, number_of_double(sqrt(squares / (double)freedom)))
                       : BSON_TYPE_NULL;
}

static bson_type_t of_population(const void *state, const Arena *, Buffer *output) {
    const Deviation *deviation = state;
    return write_root(deviation->squares, deviation->count, output);
}

static bson_type_t of_sample(const void *state, const Arena *, Buffer *output) {
    const Deviation *deviation = state;
    return write_root(deviation->squares, deviation->count - 1, output);
}

static bson_type_t save(const void *state, const Arena *, Buffer *output) {
    const Deviation *deviation = state;
    Number numbers[] = {number_of_whole(deviation->count), number_of_double(deviation->mean),
                        number_of_double(deviation->squares)};
    return write_numbers(output, numbers, G_N_ELEMENTS(numbers));
}

static bool merge(void *state, Value saved, Arena *) {
    Deviation *deviation = state;
    int64_t earlier = deviation->count;
    Value numbers[3];
    if (read_elements(saved, numbers, 3) != 3 || numbers[1].type != BSON_TYPE_DOUBLE ||
        numbers[2].type != BSON_TYPE_DOUBLE || !merge_count(&deviation->count, numbers[0])) {
        return false;
    }
    double mean = number_double(numbers[1]);
    double squares = number_double(numbers[2]);
    if (earlier == 0) {
        deviation->mean = mean;
        deviation->squares = squares;
    } else if (deviation->count > earlier) {
        double distance = mean - deviation->mean;
        double shift = distance * ((double)(deviation->count - earlier) / (double)deviation->count);
        deviation->mean += shift;
        deviation->squares += squares + (distance * shift * (double)earlier);
    }
    return true;
}

const Accumulator ACCUMULATOR_STD_DEV_POP = {
    .state_size = sizeof(Deviation),
    .add = add,
    .result = of_population,
    .save = save,
    .merge = merge,
};

const Accumulator ACCUMULATOR_STD_DEV_SAMP = {
    .state_size = sizeof(Deviation),
    .add = add,
    .result = of_sample,
    .save = save,
    .merge = merge,
};
