// The report's parts that need no database.
#include "reader_node/report/rates.h"
#include "reader_node/report/reasons.h"
#include "reader_node/repository/samples.h"
#include "tests/support/testing.h"

static void any_bytes_become_text(void **) {
    g_auto(Page) page = page_new();
    put(&page, "<p title=\"%s\">%s</p>", shown(&page, "\"'>"),
        shown(&page, "<b>&é\xff\x1b\xe2\x80\xae\xe2\x82"));
    assert_string_equal(page.html->str,
                        "<p title=\"&quot;&apos;&gt;\">&lt;b&gt;&amp;é\\xff\\u001b\\u202e\\xe2\\x82</p>");
    g_autoptr(bson_t) item = json("{'list': [1, {'x': null}, {'$numberDecimal': '1.50'}]}");
    bson_append_utf8(item, "\xc0", -1, "a\0\xed\xa0\x80", 5);
    assert_string_equal(shown_value(&page, value_of_bson(item)),
                        "{list: [1, {x: null}, decimal(1.50)], \\xc0: \"a\\x00\\xed\\xa0\\x80\"}");
}

static void a_long_text_is_cut_between_characters(void **) {
    g_auto(Page) page = page_new();
    g_autoptr(GString) text = g_string_new(nullptr);
    for (int round = 0; round < 3; round++) {
        while (text->len < 5000) {
            g_string_append(text, "한");
        }
        const char *cut = shown(&page, g_string_prepend_c(text, 'x')->str);
        assert_true(g_utf8_validate(cut, -1, nullptr) && g_str_has_suffix(cut, "한…"));
        assert_in_range(strlen(cut), 790, 810);
    }
}

static void samples_stay_few_and_even_and_keep_each_executions_ends(void **) {
    constexpr int64_t EACH = 20'000;
    g_autoptr(bson_t) record = bson_new();
    for (int64_t term = 1; term <= 3; term++) {
        g_autoptr(GArray) samples = samples_from(record);
        for (int64_t tick = (term - 1) * EACH; tick < term * EACH; tick++) {
            samples_add(samples, (Sample){tick, term, tick * 2, tick * 3});
        }
        bson_reinit(record);
        samples_append_to(record, samples);
    }
    g_autoptr(GArray) samples = samples_from(record);
    assert_int_equal(samples->len, MAX_SAMPLES);
    assert_int_equal(sample_at(samples, 0).at, 0);
    assert_int_equal(sample_at(samples, MAX_SAMPLES - 1).at, 3 * EACH - 1);
    for (guint index = 1; index < samples->len; index++) {
        Sample sample = sample_at(samples, index);
        int64_t distance = sample.at - sample_at(samples, index - 1).at;
        bool restarted = sample.term != sample_at(samples, index - 1).term;
        assert_in_range(distance, 1, restarted ? 1 : 2 * (3 * EACH / MAX_SAMPLES));
        assert_true(sample.read == sample.at * 2 && sample.written == sample.at * 3);
    }
}

static void they_stay_few_through_any_number_of_restarts(void **) {
    g_autoptr(GArray) samples = g_array_new(false, false, sizeof(Sample));
    for (int64_t tick = 0; tick < 1000; tick++) {
        samples_add(samples, (Sample){.at = tick, .term = tick / 2});
    }
    assert_int_equal(samples->len, MAX_SAMPLES);
    assert_int_equal(sample_at(samples, 0).at, 1000 - MAX_SAMPLES);
}

// Killed after 10 s, and resumed a day later for 10 s with no sample.
static void rates_follow_the_samples_and_leave_out_the_pause(void **) {
    constexpr int64_t DAY = 86'400'000;
    g_autoptr(bson_t) killed = json("{'status': 'STARTED'}");
    g_autoptr(bson_t) ended = json("{'status': 'COMPLETED', 'counts': {'read': 9000, 'written': 1000}}");
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(Run));
    g_array_append_vals(runs, ((Run[]){{killed, 1, 1, 0, 10'000}, {ended, 2, 2, DAY, DAY + 10'000}}), 2);
    g_autoptr(GArray) samples = g_array_new(false, false, sizeof(Sample));
    g_array_append_vals(samples, ((Sample[]){{0, 1, 0, 0}, {5000, 1, 500, 0}, {10'000, 1, 2000, 0}}), 3);
    Axis axis = axis_over(runs);
    assert_int_equal(axis_span(&axis, 9000, DAY + 2000), 3000);
    Rates rates = {};
    rates_add_step(&rates, &axis, &(StepStory){.runs = runs, .samples = samples});
    assert_int_equal((int)rates.read[RATE_COLUMNS / 8], 100);
    assert_int_equal((int)rates.read[RATE_COLUMNS * 3 / 8], 300);
    assert_int_equal((int)rates.read[RATE_COLUMNS / 2], 0);
    assert_int_equal((int)rates.read[RATE_COLUMNS * 3 / 4], 700);
    assert_int_equal((int)rates.written[RATE_COLUMNS * 3 / 4], 100);
}

static void add_reject(Reasons *reasons, const char *phase, const char *error) {
    g_autoptr(bson_t) reject =
        BCON_NEW("_id", "{", "}", "phase", BCON_UTF8(phase), "error", BCON_UTF8(error));
    reasons_add(reasons, value_of_bson(reject));
}

static void errors_that_differ_in_their_values_are_one_reason(void **) {
    static const char *const ALIKE[][3] = {
        {"E11000 dup key: { a: \"}\", b: { c: 1 } } in x_1", "E11000 dup key: { a: 2 } in x_1",
         "E11000 dup key: … in x_1"},
        {"line 7: can't read 'O'Neil' as `int`", "line 1,204: can't read '' as `int`",
         "line …: can't read … as `int`"},
        {"column 6 (`year`): `rb` is no number", "column 6 (`year`): `te` is no number",
         "column 6 (`year`): … is no number"},
        {"-1.5e3 of \"a\\\"b\"", "2024-03-01T10:00 of \"cut sho\\", "… of …"},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(ALIKE); index++) {
        g_auto(Reasons) reasons = reasons_new();
        add_reject(&reasons, "read", ALIKE[index][0]);
        add_reject(&reasons, "write", ALIKE[index][0]);
        add_reject(&reasons, "write", ALIKE[index][1]);
        reasons_rank(&reasons);
        assert_int_equal(reasons.reasons->len, 2);
        const Reason *commonest = reasons.reasons->pdata[0];
        g_autofree char *description = reason_describe(commonest);
        assert_string_equal(description, ALIKE[index][2]);
        assert_int_equal(commonest->count, 2);
    }
}

static void endless_reasons_are_counted_but_not_kept(void **) {
    g_auto(Reasons) reasons = reasons_new();
    for (int number = 0; number < 5000; number++) {
        g_autofree char *error = g_strdup_printf("fault%d", number);
        add_reject(&reasons, "process", error);
    }
    assert_int_equal(reasons.count, 5000);
    assert_int_equal(reasons.reasons->len, 1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_bytes_become_text),
        cmocka_unit_test(a_long_text_is_cut_between_characters),
        cmocka_unit_test(samples_stay_few_and_even_and_keep_each_executions_ends),
        cmocka_unit_test(they_stay_few_through_any_number_of_restarts),
        cmocka_unit_test(rates_follow_the_samples_and_leave_out_the_pause),
        cmocka_unit_test(errors_that_differ_in_their_values_are_one_reason),
        cmocka_unit_test(endless_reasons_are_counted_but_not_kept),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
