#include "shared/pipeline/expression/forms.h"
#include "tests/support/testing.h"

static void the_docs_list_exactly_the_operators_of_the_code(void **) {
    static const char PAGE[] = {
#embed "../../docs/operators.md" suffix(, 0)
    };
    g_autoptr(GString) table = g_string_new("\n| operator | value |\n|---|---|\n");
    for (const Operator *row = OPERATORS; row->name; row++) {
        g_string_append_printf(table, "| `%s` | %s |\n", row->name, row->meaning);
    }
    assert_contains(PAGE, g_string_append_c(table, '\n')->str);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_docs_list_exactly_the_operators_of_the_code)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
