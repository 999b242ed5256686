#include "reader_node/step/sizing.h"
#include "tests/support/testing.h"

static size_t mebibytes_at(int64_t round_trip_us, WritePath path) {
    Connection connection = {.round_trip_us = round_trip_us};
    return sizing_commit_bytes(&(Survey){.target.collection.connection = &connection}, path) >> 20;
}

static void commits_grow_with_the_distance_to_the_target(void **) {
    assert_int_equal(mebibytes_at(0, PATH_TRANSACTION), 1);
    assert_int_equal(mebibytes_at(2500, PATH_TRANSACTION), 1);
    assert_int_equal(mebibytes_at(2500, PATH_BY_KEY), 2);
    assert_int_equal(mebibytes_at(9000, PATH_TRANSACTION), 3);
    assert_int_equal(mebibytes_at(20'000, PATH_TRANSACTION), 4);
    assert_int_equal(mebibytes_at(900'000, PATH_BY_KEY), 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(commits_grow_with_the_distance_to_the_target)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
