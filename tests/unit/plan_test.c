#include "tests/support/stretch.h"
#include "tests/support/testing.h"

static bool record(Plan *plan, int64_t ticket, int from, int to, int range_end) {
    return plan_record(plan, &(Progress){.ticket = ticket,
                                         .done = stretch(from, to),
                                         .range_end = numbered_position(range_end),
                                         .counts.read = to - from});
}

static void tickets_that_are_left_out_remain(void **) {
    g_autoptr(Plan) plan = plan_of(1, 50);
    assert_true(record(plan, 1, 0, 10, 50));
    assert_true(record(plan, 3, 20, 30, 50));
    assert_string_equal(plan_remaining(plan), "10-20 30-50");
    assert_true(record(plan, 5, 40, 50, 50));
    assert_string_equal(plan_remaining(plan), "10-20 30-40");
    assert_int_equal(plan_counts(plan).read, 30);
    assert_int_equal(plan_unfinished(plan), 1);
}

static void a_ticket_is_recorded_once(void **) {
    g_autoptr(Plan) plan = plan_of(1, 50);
    assert_true(record(plan, 1, 0, 10, 50));
    assert_true(record(plan, 1, 0, 10, 50));
    assert_string_equal(plan_remaining(plan), "10-50");
    assert_int_equal(plan_counts(plan).read, 10);
    assert_int_equal(plan->recorded_tickets->len, 1);
}

static void a_bundles_receipt_is_freed_with_its_last_share(void **) {
    g_autoptr(Plan) plan = plan_of(4, 10);
    g_autoptr(bson_t) shares = json("{'0': {'read': 10}, '1': {'read': 10}, '2': {'read': 5}}");
    Progress whole = {.ticket = 7, .done = stretch(0, 25), .range_end = numbered_position(40)};
    g_autoptr(GArray) parts = plan_split(plan, &whole, report_list(shares));
    for (guint index = 0; index < parts->len; index++) {
        assert_int_equal(plan->recorded_tickets->len, 0);
        assert_true(plan_record(plan, &g_array_index(parts, Progress, index)));
    }
    assert_int_equal(plan->recorded_tickets->len, 1);
    assert_string_equal(plan_remaining(plan), "25-30 30-40");
    assert_int_equal(plan_counts(plan).read, 25);
}

static void counts_alone_leave_the_ranges(void **) {
    g_autoptr(Plan) plan = plan_of(1, 50);
    assert_true(plan_record(plan, &(Progress){.counts.rollbacks = 2}));
    assert_string_equal(plan_remaining(plan), "0-50");
    assert_int_equal(plan_counts(plan).rollbacks, 2);
}

static void work_that_fits_nowhere_is_refused(void **) {
    g_autoptr(Plan) plan = plan_of(1, 50);
    assert_false(record(plan, 1, 0, 10, 60));
    assert_false(plan_record(plan, &(Progress){.partition = 1}));
    assert_false(plan_record(plan, &(Progress){.partition = -1}));
    assert_string_equal(plan_remaining(plan), "0-50");
    assert_int_equal(plan_counts(plan).read, 0);
}

static void a_later_partitions_tickets_count_as_through_only_when_the_earlier_are_done(void **) {
    g_autoptr(Plan) plan = plan_new("plan");
    plan_add_range(plan, plan_add_partition(plan, nullptr, bson_new()), stretch(0, 20));
    plan_add_range(plan, plan_add_partition(plan, nullptr, bson_new()), stretch(20, 50));
    assert_true(plan_record(
        plan, &(Progress){
                  .ticket = 3, .partition = 1, .done = stretch(20, 30), .range_end = numbered_position(50)}));
    assert_int_equal(plan_recorded_through(plan), 0);
    assert_true(record(plan, 1, 0, 10, 20));
    assert_int_equal(plan_recorded_through(plan), 1);
    assert_true(record(plan, 2, 10, 20, 20));
    assert_int_equal(plan_recorded_through(plan), 3);
}

constexpr int ITEMS = 200;

typedef struct {
    GRand *random;
    Plan *plan;
    bool done[ITEMS];
    int64_t ticket;
} Model;

// Cuts the range into chunks, of which each is committed wholly, in part or not at all.
static void work_on(Model *model, int from, int end) {
    while (from < end) {
        int to = g_rand_int_range(model->random, from, MIN(from + 20, end)) + 1;
        int reached = g_rand_boolean(model->random) ? to : g_rand_int_range(model->random, from, to);
        model->ticket++;
        if (reached > from) {
            assert_true(record(model->plan, model->ticket, from, reached, end));
            memset(model->done + from, true, (size_t)(reached - from));
        }
        from = to;
    }
}

// Finds the next run of undone items, from `*to` on.
static bool next_undone(const Model *model, int *from, int *to) {
    for (*from = *to; *from < ITEMS && model->done[*from]; ++*from) {
    }
    for (*to = *from; *to < ITEMS && !model->done[*to]; ++*to) {
    }
    return *from < ITEMS;
}

static void assert_exactly_the_undone_remains(const Model *model) {
    g_autoptr(GString) expected = g_string_new(nullptr);
    int undone = 0;
    for (int from = 0, to = 0; next_undone(model, &from, &to);) {
        g_string_append_printf(expected, "%s%d-%d", undone ? " " : "", from, to);
        undone += to - from;
    }
    assert_string_equal(plan_remaining(model->plan), expected->str);
    assert_int_equal(plan_counts(model->plan).read, ITEMS - undone);
}

static void after_any_series_of_broken_runs_exactly_the_undone_remains(void **) {
    for (uint32_t seed = 0; seed < 300; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Plan) plan = plan_of(1, ITEMS);
        Model model = {.random = random, .plan = plan};
        while (plan_unfinished(plan) > 0) {
            for (int from = 0, to = 0; next_undone(&model, &from, &to);) {
                work_on(&model, from, to);
            }
            assert_exactly_the_undone_remains(&model);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tickets_that_are_left_out_remain),
        cmocka_unit_test(a_ticket_is_recorded_once),
        cmocka_unit_test(a_bundles_receipt_is_freed_with_its_last_share),
        cmocka_unit_test(counts_alone_leave_the_ranges),
        cmocka_unit_test(work_that_fits_nowhere_is_refused),
        cmocka_unit_test(a_later_partitions_tickets_count_as_through_only_when_the_earlier_are_done),
        cmocka_unit_test(after_any_series_of_broken_runs_exactly_the_undone_remains),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
