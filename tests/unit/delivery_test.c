#include "reader_node/delivery/delivery.h"
#include "shared/step/assignment.h"
#include "tests/support/stretch.h"
#include "tests/support/testing.h"
#include "tests/support/transcript.h"

// Two partitions of three chunks. Chunk n covers 10(n - 1) up to 10n, and holds one item.
constexpr int SPAN = 10;
constexpr int CHUNKS_PER_PARTITION = 3;
constexpr size_t BUDGET = 1000;
constexpr size_t RANGE_CREDIT = 77;

static Plan *plan;
static Delivery *delivery;
static Error error;
static Header last_sent;
static int redeliveries;
static int finished_partitions; // a digit for each, from 1

static void note_sent(void *, const Header *header, const Chunk *) {
    transcript_add(header, nullptr);
    last_sent = *header;
}

static void note_redelivery(void *, const Chunk *) {
    redeliveries++;
}

static void note_finished(void *, const Partition *partition) {
    finished_partitions = (finished_partitions * 10) + (int)partition->number + 1;
}

static bool take_in(void *, const Chunk *, const Report *, int64_t *) {
    return true;
}

// The state is the grid, or -1 for chunks in order.
static int set_up(void **state) {
    int grid = *state ? *(const int *)*state : 0;
    plan = plan_of(2, CHUNKS_PER_PARTITION * SPAN);
    delivery = delivery_new(plan, (DeliveryLimits){BUDGET, grid < 0, grid, RANGE_CREDIT, false},
                            (DeliveryOutput){note_sent, note_redelivery, note_finished, take_in, nullptr});
    redeliveries = finished_partitions = 0;
    transcript_take();
    return 0;
}

static int tear_down(void **) {
    delivery_destroy(delivery);
    plan_destroy(plan);
    return 0;
}

static Chunk *numbered_chunk(int ticket) {
    int number = (ticket - 1) / CHUNKS_PER_PARTITION;
    int items = CHUNKS_PER_PARTITION * SPAN;
    Chunk *chunk = chunk_new(plan->partitions->pdata[number], stretch((ticket - 1) * SPAN, ticket * SPAN),
                             stretch(number * items, (number + 1) * items));
    chunk->ticket = ticket;
    return chunk;
}

static void add_range(int ticket) {
    delivery_add(delivery, numbered_chunk(ticket));
}

static void add(int ticket) {
    Chunk *chunk = numbered_chunk(ticket);
    g_autoptr(bson_t) item = json("{'_id': %d}", ticket);
    chunk->items = g_bytes_new(bson_get_data(item), item->len);
    chunk->bytes = item->len;
    delivery_add(delivery, chunk);
}

static bool hear(MessageType type, int ticket, int attempt, const char *failure) {
    g_auto(Message) message = {{.type = type, .unit = (uint64_t)ticket, .attempt = (uint64_t)attempt},
                               report_encode(&(Report){.error = failure, .counts.read = failure ? 0 : SPAN}),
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

static void a_partition_finishes_once_with_its_last_chunk(void **) {
    send_first(6);
    for (int ticket = 6; ticket > 1; ticket--) {
        succeed(ticket, 1);
    }
    assert_int_equal(finished_partitions, 2);
    succeed(1, 1);
    succeed(1, 1);
    assert_int_equal(finished_partitions, 21);
}

static void an_empty_partition_waits_for_earlier_ones_to_start(void **) {
    add(1);
    delivery_add(delivery, chunk_new(plan->partitions->pdata[1], stretch(30, 60), stretch(30, 60)));
    assert_int_equal(finished_partitions, 0);
    grant(1);
    assert_int_equal(finished_partitions, 2);
}

static void a_range_asks_for_a_free_thread_and_takes_none_of_the_readers_memory(void **) {
    add_range(1);
    assert_int_equal(last_sent.flags, UNIT_NO_QUEUE);
    assert_int_equal(last_sent.bytes, RANGE_CREDIT);
    assert_true(delivery_has_room(delivery, BUDGET));
}

static void the_grid_counts_each_range(void **) {
    add_range(1);
    add_range(2);
    add_range(3);
    grant(1);
    lose(1, 1);
    assert_said("offer 1, offer 2, work 1, offer 1");
    grant(2);
    succeed(2, 1);
    assert_said("work 2, offer 3");
}

static void the_grid_counts_the_partitions_of_carried_chunks(void **) {
    send_first(3);
    add(4);
    succeed(1, 1);
    succeed(3, 1);
    assert_said("");
    succeed(2, 1);
    assert_said("offer 4");
}

static void hold(int ticket, int attempt, uint64_t items) {
    Message holding = {
        .header = {
            .type = MESSAGE_HOLDING, .unit = (uint64_t)ticket, .attempt = (uint64_t)attempt, .items = items}};
    assert_true(delivery_receive(delivery, &holding, &error));
}

static void a_ranges_commits_show_until_the_plan_has_them(void **) {
    add_range(1);
    grant(1);
    hold(1, 1, 7);
    hold(1, 1, 4);
    assert_int_equal(delivery_items_ahead(delivery), 7);
    succeed(1, 1);
    assert_int_equal(delivery_items_ahead(delivery), 0);
}

static void a_range_that_moves_on_outlives_any_number_of_workers(void **) {
    add_range(1);
    for (int attempt = 1; attempt < 20; attempt++) {
        grant(1);
        hold(1, attempt, (uint64_t)attempt);
        lose(1, attempt);
        assert_int_equal(last_sent.flags, UNIT_NO_QUEUE);
    }
}

static void closing_recalls_only_the_ranges_that_are_out(void **) {
    send_first(1);
    add_range(2);
    add_range(3);
    grant(2);
    transcript_take();
    delivery_close(delivery);
    assert_int_equal(last_sent.attempt, 1);
    assert_true(hear(MESSAGE_RETURNED, 2, 1, nullptr));
    assert_said("recall 2");
    assert_int_equal(delivery_count(delivery, CHUNK_SENT), 1);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
#define TEST_WITH_GRID(name, grid)                                                                           \
    cmocka_unit_test_prestate_setup_teardown(name, set_up, tear_down, &(int){grid})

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
        TEST_WITH_GRID(ordered_chunks_go_one_at_a_time, -1),
        TEST(a_partition_finishes_once_with_its_last_chunk),
        TEST(an_empty_partition_waits_for_earlier_ones_to_start),
        TEST(a_range_asks_for_a_free_thread_and_takes_none_of_the_readers_memory),
        TEST_WITH_GRID(the_grid_counts_each_range, 2),
        TEST_WITH_GRID(the_grid_counts_the_partitions_of_carried_chunks, 1),
        TEST(a_ranges_commits_show_until_the_plan_has_them),
        TEST(a_range_that_moves_on_outlives_any_number_of_workers),
        TEST(closing_recalls_only_the_ranges_that_are_out),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
