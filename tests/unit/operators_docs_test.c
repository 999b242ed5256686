#include "shared/pipeline/expression/forms.h"
#include "tests/support/testing.h"

static void the_docs_list_exactly_the_operators_of_the_code(void **) {
    for (const Family *family = FAMILIES; family->name; family++) {
        g_autofree char *path = g_strdup_printf("docs/operators/%s.md", family->name);
        g_autofree char *page = nullptr;
        assert_true(g_file_get_contents(path, &page, nullptr, nullptr));
        g_autoptr(GString) table = g_string_new("\n| operator | value |\n|---|---|\n");
        for (const Operator *row = family->operators; row->name; row++) {
            g_string_append_printf(table, "| `%s` | %s |\n", row->name, row->meaning);
        }
        // The table ends there.
        g_autofree char *ended = g_strconcat(page, "\n", nullptr);
        assert_contains(ended, g_string_append_c(table, '\n')->str);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_docs_list_exactly_the_operators_of_the_code)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
