#include "reader_node/step/sizing.h"
#include "tests/support/testing.h"

static size_t mebibytes_at(int64_t round_trip_us, WritePath path, uint32_t item_bytes) {
    Connection connection = {.round_trip_us = round_trip_us};
    Assignment assignment = {.path = path,
                             .commit_bytes =
                                 sizing_commit_bytes(&(Survey){.target.collection.connection = &connection})};
    return assignment_commit_bytes(&assignment, (Value){.size = item_bytes}) >> 20;
}

static void commits_grow_with_the_distance_to_the_target(void **) {
    assert_int_equal(mebibytes_at(0, PATH_TRANSACTION, 200), 1);
    assert_int_equal(mebibytes_at(2500, PATH_BY_KEY, 200), 1);
    assert_int_equal(mebibytes_at(9000, PATH_TRANSACTION, 200), 3);
    assert_int_equal(mebibytes_at(20'000, PATH_TRANSACTION, 200), 4);
    assert_int_equal(mebibytes_at(900'000, PATH_BY_KEY, 2000), 4);
}

static void large_items_double_a_commit_unless_it_is_a_transaction(void **) {
    assert_int_equal(mebibytes_at(0, PATH_BY_KEY, 2000), 2);
    assert_int_equal(mebibytes_at(0, PATH_TRANSACTION, 2000), 1);
}

static void batches_grow_with_the_distance_to_the_source(void **) {
    Connection near = {.round_trip_us = 100};
    Connection far = {.round_trip_us = 20'000};
    assert_int_equal(sizing_batch_bytes(&(Survey){.source.collection.connection = &near,
                                                  .target.collection.connection = &far}),
                     900 << 10);
    assert_int_equal(sizing_batch_bytes(&(Survey){.source.collection.connection = &far,
                                                  .target.collection.connection = &near}),
                     3600 << 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(commits_grow_with_the_distance_to_the_target),
        cmocka_unit_test(large_items_double_a_commit_unless_it_is_a_transaction),
        cmocka_unit_test(batches_grow_with_the_distance_to_the_source),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
