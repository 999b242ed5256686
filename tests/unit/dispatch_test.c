#include "broker/dispatch.h"
#include "tests/support/testing.h"
#include "tests/support/transcript.h"

// Readers are A and B, and workers X and Y. A's units are numbered from 1, and B's from 11.
enum {
    A = 'A',
    B = 'B',
    X = 'X',
    Y = 'Y'
};

constexpr int64_t LEASE_MS = 1000;
constexpr uint64_t CREDIT = 100;

static Dispatch *dispatch;
static int64_t now;

static void note_sent(void *, PeerId to, const Header *header) {
    transcript_add(header, (char[]){(char)to, '\0'});
}

static void ignore_change(void *, PeerChange, bool, const char *) {
}

static void hear(PeerId from, Header header) {
    dispatch_receive(dispatch, from, &header, now);
}

static void reader_alive(PeerId id) {
    hear(id, (Header){.type = MESSAGE_READER_ALIVE, .lease_ms = LEASE_MS});
}

static void worker_alive(PeerId id, uint64_t threads) {
    hear(id,
         (Header){.type = MESSAGE_WORKER_ALIVE, .threads = threads, .bytes = CREDIT, .lease_ms = LEASE_MS});
}

static int set_up(void **) {
    dispatch = dispatch_new((DispatchOutput){note_sent, ignore_change, nullptr}, LEASE_MS);
    reader_alive(A);
    reader_alive(B);
    transcript_take();
    return 0;
}

static int tear_down(void **) {
    dispatch_destroy(dispatch);
    return 0;
}

static PeerId owner(uint64_t unit) {
    return unit > 10 ? B : A;
}

static void offer(uint64_t unit, uint64_t bytes, uint64_t flags) {
    hear(owner(unit), (Header){.type = MESSAGE_OFFER, .unit = unit, .bytes = bytes, .flags = flags});
}

static void say(PeerId from, MessageType type, uint64_t unit) {
    hear(from, (Header){.type = type, .reader = owner(unit), .unit = unit, .attempt = 1});
}

static void start(uint64_t unit, uint64_t bytes) {
    offer(unit, bytes, 0);
    say(owner(unit), MESSAGE_WORK, unit);
    transcript_take();
}

static void tick_after(int64_t milliseconds) {
    now += milliseconds;
    reader_alive(A);
    dispatch_tick(dispatch, now);
}

static void a_unit_is_asked_for_only_when_a_worker_has_room(void **) {
    for (uint64_t unit = 3; unit > 0; unit--) {
        offer(unit, 1, 0);
    }
    assert_said("");
    worker_alive(X, 1);
    offer(1, 1, 0);
    say(A, MESSAGE_WORK, 1);
    assert_said("grant 1 to A, grant 2 to A, work 1 to X");
    say(X, MESSAGE_RESULT, 1);
    assert_said("result 1 to A, grant 3 to A");
}

static void jobs_share_the_workers_evenly(void **) {
    for (uint64_t unit = 1; unit <= 4; unit++) {
        offer(unit, 1, 0);
        offer(10 + unit, 1, 0);
    }
    worker_alive(X, 2);
    assert_said("grant 1 to A, grant 11 to B, grant 2 to A, grant 12 to B");
    say(B, MESSAGE_WORK, 11);
    say(X, MESSAGE_RESULT, 11);
    assert_said("work 11 to X, result 11 to B, grant 13 to B");
}

static void credit_is_in_bytes(void **) {
    worker_alive(X, 8);
    offer(1, CREDIT - 1, 0);
    offer(2, 1, 0);
    offer(3, 1, 0);
    assert_said("grant 1 to A, grant 2 to A");
}

static void a_unit_beyond_all_credit_gets_an_empty_worker_and_is_not_overtaken(void **) {
    worker_alive(X, 8);
    start(1, 1);
    offer(11, 10 * CREDIT, 0);
    offer(2, 1, 0);
    assert_said("");
    say(X, MESSAGE_RESULT, 1);
    assert_said("result 1 to A, grant 11 to B");
}

static void a_suspect_has_a_worker_to_itself(void **) {
    worker_alive(X, 8);
    start(1, 1);
    offer(11, 1, UNIT_ALONE);
    assert_said("");
    say(X, MESSAGE_RESULT, 1);
    offer(2, 1, 0);
    assert_said("result 1 to A, grant 11 to B");
}

static void a_queued_unit_is_recalled_for_an_idle_worker(void **) {
    worker_alive(X, 1);
    start(1, 1);
    start(2, 1);
    tick_after(1);
    assert_said("");
    worker_alive(Y, 1);
    tick_after(1);
    say(X, MESSAGE_RETURNED, 2);
    offer(2, 1, 0);
    say(A, MESSAGE_WORK, 2);
    assert_said("recall 2 to X, returned 2 to A, grant 2 to A, work 2 to Y");
}

static void a_unit_is_kept_for_as_long_as_its_worker_holds_it(void **) {
    worker_alive(X, 1);
    start(1, 1);
    for (int lease = 0; lease < 5; lease++) {
        tick_after(LEASE_MS);
        worker_alive(X, 1);
        say(X, MESSAGE_HOLDING, 1);
    }
    tick_after(LEASE_MS);
    assert_said("");
    worker_alive(X, 1);
    tick_after(1);
    assert_said("lost 1 to A");
}

static void a_silent_worker_loses_its_unit_but_its_late_result_is_passed_on(void **) {
    worker_alive(X, 1);
    start(1, 1);
    tick_after(LEASE_MS + 1);
    offer(1, 1, 0);
    assert_said("lost 1 to A");
    say(X, MESSAGE_HOLDING, 1);
    say(X, MESSAGE_RESULT, 1);
    assert_said("recall 1 to X, result 1 to A");
}

static void a_worker_that_hangs_up_loses_its_unit_at_once(void **) {
    worker_alive(X, 1);
    start(1, 1);
    dispatch_disconnected(dispatch, X, now);
    assert_said("lost 1 to A");
}

static void a_unit_that_crosses_a_goodbye_is_returned_not_lost(void **) {
    worker_alive(X, 1);
    start(1, 1);
    offer(2, 1, 0);
    hear(X, (Header){.type = MESSAGE_GOODBYE});
    say(A, MESSAGE_WORK, 2);
    assert_said("grant 2 to A, returned 1 to A, returned 2 to A");
}

static void a_worker_that_is_leaving_gets_nothing(void **) {
    worker_alive(X, 1);
    worker_alive(X, 0);
    offer(1, 1, 0);
    assert_said("");
}

static void a_dead_readers_grants_are_freed(void **) {
    worker_alive(X, 1);
    offer(11, CREDIT, 0);
    offer(1, 1, 0);
    assert_said("grant 11 to B");
    dispatch_disconnected(dispatch, B, now);
    assert_said("grant 1 to A");
}

static void a_range_never_waits_behind_another(void **) {
    worker_alive(X, 1);
    offer(1, 1, UNIT_NO_QUEUE);
    offer(2, 1, UNIT_NO_QUEUE);
    assert_said("grant 1 to A");
    worker_alive(Y, 1);
    say(A, MESSAGE_WORK, 2);
    assert_said("grant 2 to A, work 2 to Y");
}

static void only_the_holders_progress_reaches_the_reader(void **) {
    worker_alive(X, 1);
    start(1, 1);
    worker_alive(Y, 1);
    Header holding = {.type = MESSAGE_HOLDING, .reader = A, .unit = 1, .attempt = 1, .items = 5};
    hear(X, holding);
    hear(Y, holding);
    assert_said("holding 1 to A, recall 1 to Y");
}

static void a_reader_can_recall_only_its_own_running_unit(void **) {
    worker_alive(X, 1);
    start(1, 1);
    offer(2, 1, 0);
    say(B, MESSAGE_RECALL, 1);
    say(A, MESSAGE_RECALL, 2);
    say(A, MESSAGE_RECALL, 1);
    say(X, MESSAGE_RETURNED, 1);
    assert_said("grant 2 to A, recall 1 to X, returned 1 to A");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_unit_is_asked_for_only_when_a_worker_has_room),
        TEST(jobs_share_the_workers_evenly),
        TEST(credit_is_in_bytes),
        TEST(a_unit_beyond_all_credit_gets_an_empty_worker_and_is_not_overtaken),
        TEST(a_suspect_has_a_worker_to_itself),
        TEST(a_queued_unit_is_recalled_for_an_idle_worker),
        TEST(a_unit_is_kept_for_as_long_as_its_worker_holds_it),
        TEST(a_silent_worker_loses_its_unit_but_its_late_result_is_passed_on),
        TEST(a_worker_that_hangs_up_loses_its_unit_at_once),
        TEST(a_unit_that_crosses_a_goodbye_is_returned_not_lost),
        TEST(a_worker_that_is_leaving_gets_nothing),
        TEST(a_dead_readers_grants_are_freed),
        TEST(a_range_never_waits_behind_another),
        TEST(only_the_holders_progress_reaches_the_reader),
        TEST(a_reader_can_recall_only_its_own_running_unit),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
