#include "reader_node/verify/sorter.h"
#include "tests/support/testing.h"

constexpr uint64_t ENTRIES = 20'000;
constexpr uint64_t KEYS = 997;
constexpr uint64_t ENTRIES_PER_RUN = 4; // so the runs are merged in more than two levels

// Some are larger than a block.
static bson_t *document_for(uint64_t serial) {
    g_autofree char *padding = g_strnfill(serial % 1000 == 0 ? 100'000 : serial % 50, 'x');
    return BCON_NEW("key", BCON_INT64((int64_t)(serial * 7919 % KEYS)), "padding", BCON_UTF8(padding));
}

static void assert_sorted(Sorter *sorter) {
    Error error = {};
    assert_true(sorter_rewind(sorter, &error));
    uint64_t count = 0;
    int64_t last_place = -1;
    SortEntry entry;
    for (; sorter_next(sorter, &entry, &error) && !value_missing(entry.key); count++) {
        int64_t place = (value_integer(entry.key) * (int64_t)ENTRIES) + (int64_t)entry.rank.serial;
        assert_true(place > last_place);
        last_place = place;
        g_autoptr(bson_t) document = document_for(entry.rank.serial);
        assert_true(value_identical(entry.document, value_of_bson(document)));
    }
    assert_int_equal(count, ENTRIES);
}

static void entries_come_back_by_key_and_rank_as_often_as_asked(void **) {
    g_autoptr(Sorter) sorter = sorter_new();
    Run run = {};
    Error error = {};
    for (uint64_t left = ENTRIES; left > 0; left--) {
        g_autoptr(bson_t) document = document_for(left - 1);
        SortEntry entry = {
            value_field(value_of_bson(document), "key"), {1, left - 1}, value_of_bson(document)};
        assert_true(sorter_add(sorter, &run, entry, &error));
        assert_true((left - 1) % ENTRIES_PER_RUN != 0 || sorter_flush(sorter, &run, &error));
    }
    run_release(&run);
    assert_sorted(sorter);
    assert_sorted(sorter);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(entries_come_back_by_key_and_rank_as_often_as_asked)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
