#include "reader_node/verify/judgement.h"

#include "reader_node/verify/exported.h"
#include "reader_node/verify/fields.h"
#include "shared/value/order.h"

// All that there is under one key.
typedef struct {
    const StepDefinition *step;
    Leniency leniency;
    Findings *findings;
    Buffer key;
    Buffer stored;
    Buffer result; // the one that should have stayed
    int64_t stored_count;
    int64_t result_count;
} Matter;

static void matter_release(Matter *matter) {
    buffer_release(&matter->key);
    buffer_release(&matter->stored);
    buffer_release(&matter->result);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Matter, matter_release)

// Its last bits depend on where the input was cut.
static bool has_deviation(const StepDefinition *step) {
    FOR_EACH_FIELD (stage, step->process) {
        FOR_EACH_FIELD (field, value_field(stage.value, "$group")) {
            if (!value_missing(value_field(field.value, "$stdDevPop")) ||
                !value_missing(value_field(field.value, "$stdDevSamp"))) {
                return true;
            }
        }
    }
    return false;
}

static void judge_record(const Matter *matter) {
    int64_t surplus = matter->stored_count - matter->result_count;
    for (int64_t copy = 0; copy < llabs(surplus); copy++) {
        bson_t *details = bson_new();
        exported_describe(details, &matter->step->output, value_document(matter->key.data));
        findings_add(matter->findings, surplus > 0 ? FINDING_EXTRA : FINDING_MISSING, details);
    }
}

static void judge_document(const Matter *matter) {
    Value key = value_document(matter->key.data);
    for (int64_t count = 1; matter->step->mode != WRITE_UPSERT && count < matter->result_count; count++) {
        findings_add_failure(matter->findings, key, "an earlier result has the same key");
    }
    g_autoptr(bson_t) details = bson_new();
    value_append_to(details, "key", key);
    if (matter->stored_count == 0 || matter->result_count == 0) {
        findings_add(matter->findings, matter->stored_count ? FINDING_EXTRA : FINDING_MISSING,
                     g_steal_pointer(&details));
        return;
    }
    Value result = value_document(matter->result.data);
    Value stored = value_document(matter->stored.data);
    g_autoptr(bson_t) fields =
        value_identical(result, stored) ? nullptr : fields_that_differ(result, stored, matter->leniency);
    if (fields && !bson_empty(fields)) {
        BSON_APPEND_ARRAY(details, "fields", fields);
        findings_add(matter->findings, FINDING_DIFFERENT, g_steal_pointer(&details));
    }
}

static void take(Matter *matter, SortEntry entry) {
    if (entry.rank.load == 0) {
        matter->stored_count++;
        buffer_hold(&matter->stored, entry.document);
    } else if (matter->result_count++ == 0 || matter->step->mode == WRITE_UPSERT) {
        buffer_hold(&matter->result, entry.document);
    }
}

bool judgement_pass(const Subject *subject, Sorter *suspects, Findings *findings, Error *error) {
    const StepDefinition *step = subject->step;
    g_auto(Matter) matter = {
        .step = step, .leniency = {step->mode == WRITE_UPSERT, has_deviation(step)}, .findings = findings};
    SortEntry entry;
    if (!sorter_rewind(suspects, error) || !sorter_next(suspects, &entry, error)) {
        return false;
    }
    while (!value_missing(entry.key)) {
        Value key = buffer_hold(&matter.key, entry.key);
        matter.stored_count = matter.result_count = 0;
        do {
            take(&matter, entry);
            if (!sorter_next(suspects, &entry, error)) {
                return false;
            }
        } while (!value_missing(entry.key) && value_equal(entry.key, key));
        (step_writes_file(step) ? judge_record : judge_document)(&matter);
    }
    return true;
}
