#include "reader_node/delivery/delivery.h"
#include "shared/step/assignment.h"
#include "tests/support/stretch.h"
#include "tests/support/testing.h"
#include "tests/support/transcript.h"

// Two partitions of three chunks. Chunk n covers 10(n - 1) up to 10n, and holds one item.
constexpr int SPAN = 10;
constexpr int CHUNKS_PER_PARTITION = 3;
constexpr size_t BUDGET = 1000;

static Plan *plan;
static Delivery *delivery;
static Error error;
static int redeliveries;
static int finished_partitions; // a digit for each, from 1

static void note_sent(void *, const Header *header, const Chunk *) {
    transcript_add(header, nullptr);
}

static void note_redelivery(void *, const Chunk *) {
    redeliveries++;
}

static void note_finished(void *, const Partition *partition) {
    finished_partitions = (finished_partitions * 10) + (int)partition->number + 1;
}

static int set_up(void **ordered) {
    plan = plan_of(2, CHUNKS_PER_PARTITION * SPAN);
    delivery = delivery_new(plan, (DeliveryLimits){.bytes = BUDGET, .ordered = *ordered != nullptr},
                            (DeliveryOutput){note_sent, note_redelivery, note_finished, nullptr});
    redeliveries = finished_partitions = 0;
    transcript_take();
    return 0;
}

static int tear_down(void **) {
    delivery_destroy(delivery);
    plan_destroy(plan);
    return 0;
}

static void add(int ticket) {
    int number = (ticket - 1) / CHUNKS_PER_PARTITION;
    int items = CHUNKS_PER_PARTITION * SPAN;
    Chunk *chunk = chunk_new(plan->partitions->pdata[number], stretch((ticket - 1) * SPAN, ticket * SPAN),
                             stretch(number * items, (number + 1) * items));
    g_autoptr(bson_t) item = json("{'_id': %d}", ticket);
    chunk->ticket = ticket;
    chunk->items = g_bytes_new(bson_get_data(item), item->len);
    chunk->bytes = item->len;
    delivery_add(delivery, chunk);
}

static bool hear(MessageType type, int ticket, int attempt, const char *failure) {
    g_auto(Message) message = {{.type = type, .unit = (uint64_t)ticket, .attempt = (uint64_t)attempt},
                               report_encode(&(Report){failure, {.read = failure ? 0 : SPAN}}),
                               nullptr};
    return delivery_receive(delivery, &message, &error);
}

static void grant(int ticket) {
    assert_true(hear(MESSAGE_GRANT, ticket, 0, nullptr));
}

static void succeed(int ticket, int attempt) {
    assert_true(hear(MESSAGE_RESULT, ticket, attempt, nullptr));
}

static void lose(int ticket, int attempt) {
    assert_true(hear(MESSAGE_LOST, ticket, attempt, nullptr));
}

static void send_first(int chunks) {
    for (int ticket = 1; ticket <= chunks; ticket++) {
        add(ticket);
        grant(ticket);
    }
    transcript_take();
}

static void the_checkpoint_moves_only_along_a_partitions_unbroken_run(void **) {
    send_first(4);
    succeed(3, 1);
    assert_string_equal(plan_remaining(plan), "0-30 30-60");
    succeed(4, 1);
    assert_string_equal(plan_remaining(plan), "0-30 40-60");
    succeed(1, 1);
    assert_string_equal(plan_remaining(plan), "10-30 40-60");
    succeed(2, 1);
    assert_string_equal(plan_remaining(plan), "40-60");
    assert_int_equal(plan_counts(plan).read, 4 * SPAN);
}

static void credit_is_in_bytes_and_one_chunk_is_always_admitted(void **) {
    assert_true(delivery_has_room(delivery, 100 * BUDGET));
    send_first(1);
    g_autoptr(bson_t) held = json("{'_id': 1}");
    assert_true(delivery_has_room(delivery, BUDGET - held->len));
    assert_false(delivery_has_room(delivery, BUDGET - held->len + 1));
    succeed(1, 1);
    assert_true(delivery_has_room(delivery, 100 * BUDGET));
}

static void little_is_read_ahead_of_the_workers(void **) {
    add(1);
    add(2);
    add(3);
    assert_false(delivery_has_room(delivery, 1));
    grant(1);
    assert_true(delivery_has_room(delivery, 1));
}

static void a_lost_chunk_goes_out_again_and_counts_once(void **) {
    send_first(2);
    lose(2, 1);
    grant(2);
    lose(2, 1);
    assert_said("offer 2, work 2");
    succeed(2, 1);
    succeed(2, 2);
    succeed(1, 1);
    assert_int_equal(plan_counts(plan).read, 2 * SPAN);
    assert_int_equal(plan_counts(plan).redelivered, 1);
}

static void a_returned_chunk_is_no_redelivery(void **) {
    send_first(1);
    assert_true(hear(MESSAGE_RETURNED, 1, 1, nullptr));
    grant(1);
    assert_said("offer 1, work 1");
    assert_int_equal(redeliveries, 0);
}

static void a_new_broker_is_offered_all_that_is_not_done(void **) {
    send_first(3);
    succeed(2, 1);
    delivery_heartbeat(delivery);
    grant(1);
    grant(2);
    assert_said("offer 1, offer 3, work 1, withdraw 2");
    assert_int_equal(redeliveries, 1);
}

static void only_the_latest_attempt_can_fail_the_step(void **) {
    send_first(1);
    grant(1);
    assert_true(hear(MESSAGE_RESULT, 1, 1, "stale"));
    assert_false(hear(MESSAGE_RESULT, 1, 2, "current"));
    assert_string_equal(error.message, "current");
    assert_string_equal(plan_remaining(plan), "0-30 30-60");
}

static void a_chunk_that_keeps_killing_runs_alone_and_then_fails(void **) {
    send_first(1);
    lose(1, 1);
    grant(1);
    lose(1, 2);
    assert_said("offer 1, work 1, offer 1 alone");
    for (int attempt = 3; attempt < 10; attempt++) {
        grant(1);
        lose(1, attempt);
    }
    grant(1);
    assert_false(hear(MESSAGE_LOST, 1, 10, nullptr));
    assert_contains(error.message, "10 workers have died with the item with _id 1");
}

static void once_closed_it_sends_nothing_but_still_takes_results(void **) {
    send_first(1);
    add(2);
    delivery_close(delivery);
    grant(2);
    delivery_heartbeat(delivery);
    succeed(1, 1);
    assert_said("offer 2, withdraw 2");
    assert_false(delivery_has_room(delivery, 1));
    assert_string_equal(plan_remaining(plan), "10-30 30-60");
}

static void ordered_chunks_go_one_at_a_time(void **) {
    add(1);
    add(2);
    grant(1);
    grant(2);
    assert_said("offer 1, work 1, withdraw 2");
    succeed(1, 1);
    assert_said("offer 2");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_checkpoint_moves_only_along_a_partitions_unbroken_run),
        TEST(credit_is_in_bytes_and_one_chunk_is_always_admitted),
        TEST(little_is_read_ahead_of_the_workers),
        TEST(a_lost_chunk_goes_out_again_and_counts_once),
        TEST(a_returned_chunk_is_no_redelivery),
        TEST(a_new_broker_is_offered_all_that_is_not_done),
        TEST(only_the_latest_attempt_can_fail_the_step),
        TEST(a_chunk_that_keeps_killing_runs_alone_and_then_fails),
        TEST(once_closed_it_sends_nothing_but_still_takes_results),
        cmocka_unit_test_prestate_setup_teardown(ordered_chunks_go_one_at_a_time, set_up, tear_down,
                                                 &(bool){true}),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
