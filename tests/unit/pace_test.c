#include "reader_node/delivery/delivery.h"
#include "reader_node/throttle/lag.h"
#include "shared/work/watch.h"
#include "tests/support/stretch.h"
#include "tests/support/testing.h"
#include "tests/support/transcript.h"

// Two ranges, and nothing else.
constexpr int SPAN = 10;

static Plan *plan;
static Delivery *delivery;
static int64_t now;
static int64_t allowance;
static bool handed_back;
static uint64_t attempts[3];

static void note_sent(void *, const Header *header, const Chunk *chunk) {
    transcript_add(header, nullptr);
    if (chunk) {
        allowance = chunk->allowance;
        handed_back = chunk->handed_back;
        attempts[chunk->ticket] = chunk->attempt;
    }
}

static void ignore_redelivery(void *, const Chunk *) {
}

static void ignore_finished(void *, const Partition *) {
}

static bool take_in(void *, const Chunk *, const Report *, int64_t *) {
    return true;
}

static int set_up(void **) {
    plan = plan_of(2, SPAN);
    delivery =
        delivery_new(plan, (DeliveryLimits){},
                     (DeliveryOutput){note_sent, ignore_redelivery, ignore_finished, take_in, nullptr});
    for (int number = 0; number < 2; number++) {
        Chunk *chunk = chunk_new(plan->partitions->pdata[number], stretch(number * SPAN, (number + 1) * SPAN),
                                 stretch(number * SPAN, (number + 1) * SPAN));
        chunk->ticket = number + 1;
        delivery_add(delivery, chunk);
    }
    assert_said("offer 1, offer 2");
    return 0;
}

static int tear_down(void **) {
    delivery_destroy(delivery);
    plan_destroy(plan);
    transcript_take();
    return 0;
}

static void hear_of(MessageType type, uint64_t ticket, const UnitWatch *watch) {
    g_auto(Message) message = {{.type = type, .unit = ticket, .attempt = attempts[ticket]},
                               report_encode(&(Report){.counts.read = watch->committed_items}),
                               nullptr};
    watch_tell(watch, &message.header);
    assert_true(delivery_receive(delivery, &message, &(Error){}));
}

static void hear(MessageType type, uint64_t ticket, int64_t items) {
    hear_of(type, ticket, &(UnitWatch){.committed_items = items});
}

// -1 if the offer is withdrawn.
static int64_t grant(uint64_t ticket) {
    allowance = -1;
    hear(MESSAGE_GRANT, ticket, 0);
    return allowance;
}

static void pass(int64_t milliseconds, Pace pace) {
    now += milliseconds;
    delivery_pace(delivery, pace, now);
}

static void a_low_rate_is_met_exactly_in_small_turns(void **) {
    int64_t committed = 0;
    for (int beat = 0; beat <= 400; beat++) {
        pass(HEARTBEAT_MS, (Pace){.rate = 5});
        int64_t items = grant(1);
        assert_in_range(items, 1, 2);
        assert_int_equal(grant(2), -1);
        committed += items;
        hear(MESSAGE_RETURNED, 1, committed);
    }
    assert_int_equal(committed, 501);
}

static void what_a_range_leaves_of_its_allowance_goes_to_the_next(void **) {
    pass(0, (Pace){.rate = 100});
    pass(250, (Pace){.rate = 100});
    assert_int_equal(grant(1), 26);
    assert_true(delivery_is_throttled(delivery));
    hear(MESSAGE_RESULT, 1, SPAN);
    assert_int_equal(grant(2), 26 - SPAN);
}

static void neither_a_pause_nor_a_hold_is_made_up_for(void **) {
    pass(0, (Pace){.rate = 100});
    pass(60'000, (Pace){.rate = 100});
    assert_int_equal(grant(1), 51);
    pass(250, (Pace){.rate = 100, .held = true});
    pass(60'000, (Pace){.rate = 100, .held = true});
    assert_int_equal(grant(2), -1);
    pass(250, (Pace){.rate = 100});
    assert_int_equal(grant(2), 1);
}

static void a_hold_recalls_what_is_out_until_it_is_back(void **) {
    assert_int_equal(grant(1), 0);
    pass(250, (Pace){.held = true});
    grant(2);
    assert_said("work 1, withdraw 2");
    delivery_heartbeat(delivery);
    delivery_heartbeat(delivery);
    hear(MESSAGE_RETURNED, 1, 3);
    delivery_heartbeat(delivery);
    assert_said("offer 1, recall 1, offer 1, recall 1");
    pass(250, (Pace){});
    assert_said("offer 1, offer 2");
}

static void only_a_worker_that_has_committed_hands_a_unit_back(void **) {
    grant(1);
    hear(MESSAGE_RETURNED, 1, 3);
    grant(1);
    assert_true(handed_back);
    hear(MESSAGE_RETURNED, 1, 0);
    grant(1);
    assert_false(handed_back);
    hear(MESSAGE_HOLDING, 1, 4);
    hear(MESSAGE_LOST, 1, 0);
    grant(1);
    assert_false(handed_back);
}

static void a_workers_time_counts_once_however_often_it_is_told(void **) {
    grant(1);
    hear_of(MESSAGE_HOLDING, 1, &(UnitWatch){.microseconds = {1'000'000, 0, 2'000'000}});
    hear_of(MESSAGE_RETURNED, 1, &(UnitWatch){.microseconds = {1'000'000, 2'000'000, 4'000'000}});
    grant(1);
    hear_of(MESSAGE_RESULT, 1, &(UnitWatch){.microseconds = {0, 0, 3'000'000}});
    TimeUse use = delivery_time_use(delivery);
    use.seconds[TIME_WAITING] = 4;
    use.seconds[TIME_HELD] = 0.1;
    g_autofree char *text = time_use_describe(&use, 5);
    assert_string_equal(text, "; mostly writing (70%), waiting for workers 80% of the time");
}

static void a_member_is_not_blamed_for_when_it_was_heard(void **) {
    LagWatch busy = {.primary = {.heard_at = 5000, .last_write = 65'000}, .earlier_primary = {2500, 62'000}};
    assert_int_equal(lag_of_sample(&busy, (LagSample){5100, 50'000}), 15'000);
    assert_int_equal(lag_of_sample(&busy, (LagSample){3000, 50'000}), 13'000);
    assert_int_equal(lag_of_sample(&busy, (LagSample){1000, 61'000}), 0);
    LagWatch woken = {.primary = {5000, 65'000}, .earlier_primary = {2500, 46'000}};
    assert_int_equal(lag_of_sample(&woken, (LagSample){4000, 46'000}), 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_low_rate_is_met_exactly_in_small_turns),
        TEST(what_a_range_leaves_of_its_allowance_goes_to_the_next),
        TEST(neither_a_pause_nor_a_hold_is_made_up_for),
        TEST(a_hold_recalls_what_is_out_until_it_is_back),
        TEST(only_a_worker_that_has_committed_hands_a_unit_back),
        TEST(a_workers_time_counts_once_however_often_it_is_told),
        cmocka_unit_test(a_member_is_not_blamed_for_when_it_was_heard),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
