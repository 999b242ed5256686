#include "reader_node/preview/account.h"

#include "reader_node/command/terminal.h"
#include "reader_node/preview/diff.h"

constexpr guint MOST_RESULTS_SHOWN = 10;
constexpr uint32_t MOST_RECORD_BYTES = 1000;

static const char *const EFFECTS[] = {[EFFECT_INSERTED] = "inserted",
                                      [EFFECT_REPLACED] = "replaced",
                                      [EFFECT_UPDATED] = "updated",
                                      [EFFECT_DELETED] = "deleted",
                                      [EFFECT_WRITTEN] = "written",
                                      [EFFECT_UNCHANGED] = "unchanged",
                                      [EFFECT_ABSENT] = "unchanged (not in the target)",
                                      [EFFECT_REWRITTEN] = "written again as it is"};

static const char *const FATES[] = {
    [FATE_GROUPED] = "grouped", [FATE_FILTERED] = "filtered", [FATE_REJECTED] = "rejected"};

void print_record(const char *lead, Value record) {
    uint32_t size = record.size - (record.size > 0 && record.data[record.size - 1] == '\n');
    g_autoptr(GString) text = g_string_new("");
    for (uint32_t index = 0; index < MIN(size, MOST_RECORD_BYTES); index++) {
        char byte = (char)record.data[index];
        if (byte == '\t' || byte == '\n') {
            g_string_append(text, byte == '\t' ? "\\t" : "\\n");
        } else if (byte == '\0') {
            g_string_append(text, "\\u0000");
        } else {
            g_string_append_c(text, byte);
        }
    }
    print_line("%s%s%s", lead, text->str, size > MOST_RECORD_BYTES ? "..." : "");
}

static void print_result(const Account *account, const Entry *entry, const Ruling *ruling, bool context) {
    diff_print(entry->item, ruling->result, context);
    if (ruling->effect == EFFECT_REPLACED && entry->fate == FATE_RESULTS) {
        print_line("    against the document that it replaces:");
        diff_print(ruling->former, ruling->result, false);
    } else if (!value_missing(ruling->record) && account->step->output.name.format == FORMAT_BSON) {
        print_line("    > %" PRIu32 " bytes of BSON", ruling->record.size);
    } else if (!value_missing(ruling->record)) {
        print_record("    > ", ruling->record);
    }
}

static void print_results(Account *account, const Entry *entry) {
    guint count = entry->rulings->len;
    for (guint index = 0; index < count; index++) {
        const Ruling *ruling = &g_array_index(entry->rulings, Ruling, index);
        account->effects[ruling->effect]++;
        if (count == 1) {
            print_line("  %s: %s", entry->label, EFFECTS[ruling->effect]);
        } else if (index < MOST_RESULTS_SHOWN) {
            print_line("  %s, result %u of %u: %s", entry->label, index + 1, count, EFFECTS[ruling->effect]);
        }
        if (index < MOST_RESULTS_SHOWN) {
            print_result(account, entry, ruling, index == 0);
        }
    }
    if (count > MOST_RESULTS_SHOWN) {
        print_line("  %s: %u more results", entry->label, count - MOST_RESULTS_SHOWN);
    }
}

void account_add(Account *account, const Entry *entry) {
    account->fates[entry->fate]++;
    putchar('\n');
    if (entry->fate == FATE_RESULTS) {
        print_results(account, entry);
        return;
    }
    print_line("  %s: %s%s%s", entry->label, FATES[entry->fate], entry->cause ? " " : "",
               entry->cause ? entry->cause : "");
    if (entry->rulings->len > 0) {
        print_result(account, entry, &g_array_index(entry->rulings, Ruling, entry->rulings->len - 1), true);
    } else {
        diff_print(entry->item, entry->item, true);
    }
}

static void append_count(GString *text, int64_t count, const char *what) {
    if (count > 0) {
        g_string_append_printf(text, "%s%" PRId64 " %s", text->len ? ", " : "", count, what);
    }
}

void account_close(const Account *account) {
    g_autoptr(GString) totals = g_string_new("");
    append_count(totals, account->fates[FATE_GROUPED], FATES[FATE_GROUPED]);
    for (Effect effect = 0; effect < EFFECT_COUNT; effect++) {
        append_count(totals, account->effects[effect], EFFECTS[effect]);
    }
    append_count(totals, account->fates[FATE_FILTERED], FATES[FATE_FILTERED]);
    append_count(totals, account->fates[FATE_REJECTED], FATES[FATE_REJECTED]);
    putchar('\n');
    print_row("total", "%s", totals->str);
    int64_t limit = account->step->skip_limit;
    if (account->fates[FATE_REJECTED] > limit) {
        print_row("warning", "the step would fail, as its skip_limit is %" PRId64, limit);
    }
}
