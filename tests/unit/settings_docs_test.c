#include "shared/node/settings.h"
#include "tests/support/testing.h"

static void the_docs_list_each_variable_as_the_code_does([[maybe_unused]] void **state) {
    static const char PAGE[] = {
#embed "../../docs/configuration.md" suffix(, 0)
    };
    for (const Variable *variable = VARIABLES; variable->name; variable++) {
        g_autofree char *row = g_strdup_printf("\n| `%s` | %s | %s |\n", variable->name,
                                               variable->default_text, variable->meaning);
        assert_contains(PAGE, row);
    }
}

int main() {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_docs_list_each_variable_as_the_code_does)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
