// A short round of `make chaos`. How soon work resumes depends on the machine's load, so it is not judged
// here.
#include "tests/chaos/score.h"
#include "tests/support/files.h"
#include "tests/support/testing.h"

constexpr int MOST_SECONDS = 400;

static void jobs_end_as_if_undisturbed_after_seeded_faults(void **) {
    char *folder = scratch_new();
    g_autofree char *program = built_path("tests/chaos/chaos");
    g_autoptr(Process) chaos = process_start(
        folder, WORDS(program), WORDS("SEED=1", "LANES=2", "ROUNDS=1", "LEASE=1", "FAULTS", "KINDS"));
    int code = process_wait_within(chaos, MOST_SECONDS);
    g_print("%s%s", process_output(chaos), process_log(chaos));
    assert_true(code == EXIT_SUCCESS || code == EXIT_LATE);
    assert_contains(process_output(chaos), "faults in 2 rounds that ended like the undisturbed ones");
    scratch_remove(folder);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(jobs_end_as_if_undisturbed_after_seeded_faults)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
