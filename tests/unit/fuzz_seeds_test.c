// Keeps the targets of `make fuzz` in step with the code. They abort if a property does not hold.
#include "tests/fuzz/target.h"
#include "tests/support/testing.h"

static void every_target_passes_its_seeds(void **) {
    for (const FuzzTarget *const *target = FUZZ_TARGETS; *target; target++) {
        g_autoptr(GPtrArray) seeds = target_seeds(*target);
        assert_true(seeds->len > 0);
        for (guint index = 0; index < seeds->len; index++) {
            (*target)->run(seeds->pdata[index]);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_target_passes_its_seeds)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
