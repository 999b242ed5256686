#include "reader_node/step/file_source.h"

#include "reader_node/delivery/tickets.h"
#include "reader_node/input/input.h"
#include "reader_node/repository/plan_store.h"

static const char *file_of(Value context) {
    return value_text(value_field(context, "file"));
}

bool file_source_plan(const Survey *survey, bool fingerprint, Plan *plan, Error *error) {
    g_autoptr(GPtrArray) files =
        input_survey(&survey->step->input, job_folder(survey->job), fingerprint, error);
    for (guint index = 0; files && index < files->len; index++) {
        const bson_t *context = files->pdata[index];
        plan_add_range(plan, plan_add_partition(plan, file_of(value_of_bson(context)), bson_copy(context)),
                       (Range){POSITION_OPEN, POSITION_OPEN});
    }
    return files;
}

// On the by-key path, a worker that was cut off leaves results that no receipt tells of.
static bool may_be_mended(const bson_t *record, const Counts *counts) {
    return counts->read == 0 && !value_integer(value_field(value_of_bson(record), "by_key"));
}

// A file that is done may have been moved away.
static bool is_needed(const Survey *survey, Value context, bool finished) {
    g_autofree char *path = g_canonicalize_filename(file_of(context), job_folder(survey->job));
    return !finished || g_file_test(path, G_FILE_TEST_EXISTS);
}

// A reader that was killed leaves commits that only the receipts tell of. The result is a set of partitions'
// numbers.
static GHashTable *receipted_files(const Execution *execution, const Survey *survey, const char *plan,
                                   Error *error) {
    Collection stored = receipts_in(survey->target.collection.connection, execution->settings->repository);
    g_autoptr(GPtrArray) receipts = tickets_read(&(TicketBook){.receipts = stored, .plan = plan}, error);
    GHashTable *numbers = receipts ? g_hash_table_new(nullptr, nullptr) : nullptr;
    for (guint index = 0; receipts && index < receipts->len; index++) {
        Receipt receipt = receipt_from(receipts->pdata[index]);
        if (receipt.counts.read > 0) {
            g_hash_table_add(numbers, GUINT_TO_POINTER((guint)receipt.partition));
        }
    }
    return numbers;
}

bool file_source_check(const Execution *execution, const Survey *survey, const bson_t *record, Error *error) {
    const char *plan = value_text(value_at_path(value_of_bson(record), "plans.read.id"));
    if (!plan || !step_reads_files(survey->step)) {
        return true;
    }
    g_autoptr(GHashTable) receipted = receipted_files(execution, survey, plan, error);
    g_autoptr(GPtrArray) partitions = receipted ? plan_store_read(execution, plan, error) : nullptr;
    for (guint index = 0; partitions && index < partitions->len; index++) {
        Value stored = value_of_bson(partitions->pdata[index]);
        Value context = value_field(stored, "context");
        Counts counts = counts_from(value_field(stored, "counts"));
        bool finished = has_status(partitions->pdata[index], STATUS_COMPLETED);
        bool bound = finished || !may_be_mended(record, &counts) ||
                     g_hash_table_contains(receipted, GUINT_TO_POINTER(index));
        if (bound && is_needed(survey, context, finished) &&
            !input_check_unchanged(job_folder(survey->job), context, error)) {
            return survey_blame(survey, "read.file", error);
        }
    }
    return partitions;
}

// A chunk of blank lines commits no item, but moves the checkpoint.
static bool is_whole(const Partition *partition) {
    Range range = span_range(&g_array_index(partition->remaining, Span, 0));
    return value_empty(range.from) && value_empty(range.to);
}

static bool take_as_it_is_now(const StepRun *run, const Plan *plan, Partition *partition, Error *error) {
    FileInput one = run->step->input;
    one.name.path = partition->name;
    g_autoptr(GPtrArray) files = input_survey(&one, job_folder(run->survey->job), true, error);
    if (!files) {
        return false;
    }
    bson_reinit(partition->context);
    bson_copy_to_excluding_noinit(files->pdata[0], partition->context, "number", nullptr);
    BSON_APPEND_INT64(partition->context, "number", partition->number);
    LogScope scope = run->scope;
    scope.partition = partition->name;
    LOG_EVENT("file.changed", &scope, nullptr,
              "%s has changed; none of it was committed, so it is read as it is now", partition->name);
    return plan_store_update_context(run->execution, plan, partition, error);
}

static void warn_of_new_files(const StepRun *run, const Plan *plan) {
    g_autoptr(GHashTable) planned = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint number = 0; number < plan->partitions->len; number++) {
        g_hash_table_add(planned, ((Partition *)plan->partitions->pdata[number])->name);
    }
    g_auto(GStrv) names = input_match(&run->step->input, job_folder(run->survey->job), &(Error){});
    for (char **name = names; name && *name; name++) {
        if (!g_hash_table_contains(planned, *name)) {
            LOG_WARNING_EVENT("file.ignored", &run->scope, BCON_NEW("file", BCON_UTF8(*name)),
                              "%s was not there when this instance started, and is not read", *name);
        }
    }
}

bool file_source_resume(const StepRun *run, Plan *plan, Error *error) {
    if (!step_reads_files(run->step) || !duty_reads_source(plan->duty)) {
        return true;
    }
    for (guint number = 0; number < plan->partitions->len; number++) {
        Partition *partition = plan->partitions->pdata[number];
        if (partition->remaining->len > 0 &&
            !input_check_unchanged(job_folder(run->survey->job), value_of_bson(partition->context), error) &&
            !(may_be_mended(run->record, &partition->counts) && is_whole(partition) &&
              take_as_it_is_now(run, plan, partition, error))) {
            return false;
        }
    }
    warn_of_new_files(run, plan);
    return true;
}
