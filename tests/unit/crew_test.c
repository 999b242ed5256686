// The real crew, whose one unit lasts until the test lets it go.
#include "shared/base/threads.h"
#include "shared/work/unit.h"
#include "tests/support/testing.h"
#include "tests/support/waiting.h"

#include <poll.h>

static atomic_bool in_item;
static atomic_bool let_go;

static Message slow_run(const Message *, UnitWatch *watch) {
    watch->pulse++;
    in_item = true;
    WAIT_UNTIL(let_go);
    return (Message){};
}

#define unit_run slow_run
#include "shared/work/crew.c" // NOLINT(bugprone-suspicious-include): to replace what its threads call.

static void ignore(void *, const Message *) {
}

// By then the bell is closed, and its number may be that of a later step's socket or file.
static void a_stuck_thread_that_comes_free_leaves_the_bell_alone(void **) {
    int bell = bell_new();
    static Crew *crew; // which is never freed
    crew = crew_new(1, 0, bell, ignore, nullptr);
    crew_receive(crew, &(Message){.header.type = MESSAGE_WORK});
    WAIT_UNTIL(in_item);
    crew_heartbeat(crew);
    crew_heartbeat(crew);
    assert_int_equal(crew_capacity(crew), 0);
    crew_destroy(crew);
    let_go = true;
    pthread_join(g_array_index(crew->threads, pthread_t, 0), nullptr);
    assert_int_equal(poll(&(struct pollfd){.fd = bell, .events = POLLIN}, 1, 0), 0);
    close(bell);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stuck_thread_that_comes_free_leaves_the_bell_alone)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
