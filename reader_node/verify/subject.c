#include "reader_node/verify/subject.h"

#include "reader_node/partition/partitioner.h"
#include "reader_node/replay/recipe.h"
#include "reader_node/repository/plan_store.h"
#include "reader_node/step/chunk_step.h"
#include "reader_node/step/resumption.h"
#include "reader_node/step/sizing.h"
#include "shared/source/scan.h"
#include "shared/step/keys.h"

static Value field_of(const Subject *subject, const char *path) {
    return value_at_path(value_of_bson(subject->record), path);
}

static bool mentions(const StepDefinition *step, const char *text) {
    return memmem(bson_get_data(step->document), step->document->len, text, strlen(text));
}

static bool check_can_judge(const Subject *subject, const StepDefinition *step, Error *error) {
    if (step_is_in_place(step)) {
        return FAIL(error, ERROR_USAGE, "it works in place, so the documents from which it started are gone");
    }
    if (value_integer(field_of(subject, "handled"))) {
        return FAIL(error, ERROR_USAGE, "it failed, and the job's `next` has handled that");
    }
    return subject->standing->execution->instance ||
           !(mentions(step, "$$NOW") || mentions(step, "ctx.now") || mentions(step, "ctx.instance_id")) ||
           FAIL(error, ERROR_USAGE, "it reads the clock or the id of its instance, and there is none");
}

// The outer ends of a plan are open where they are null. Any other null is a value.
static bson_t *edge_of(const Subject *subject, Value context, const char *name, bool is_outer) {
    Value value = value_field(context, name);
    return subject->step->partition.by == SPLIT_CUSTOM || (is_outer && value.type == BSON_TYPE_NULL)
               ? bson_new()
               : position_at(scan_order_field(subject->step), value);
}

static bool take_stored_partitions(Subject *subject, Error *error) {
    g_autoptr(GPtrArray) stored =
        plan_store_read(subject->standing->execution, value_text(field_of(subject, "plans.read.id")), error);
    for (guint index = 0; stored && index < stored->len; index++) {
        Value context = value_field(value_of_bson(stored->pdata[index]), "context");
        g_autoptr(bson_t) from = edge_of(subject, context, "from", index == 0);
        g_autoptr(bson_t) to = edge_of(subject, context, "to", index + 1 == stored->len);
        Partition *partition = plan_add_partition(subject->plan, value_text(value_field(context, "name")),
                                                  value_to_bson(context));
        plan_add_range(subject->plan, partition, (Range){value_of_bson(from), value_of_bson(to)});
    }
    return stored && (stored->len == value_integer(field_of(subject, "plans.read.partitions")) ||
                      FAIL(error, ERROR_PERMANENT, "the job repository has lost some of its partitions"));
}

// Ranges of keys are cut by chance, and a script's partitions may depend on what it saw at the time.
static bool plan(Subject *subject, Error *error) {
    const Survey *survey = subject->survey;
    Split by = subject->step->partition.by;
    subject->plan = plan_new("verify");
    if ((by == SPLIT_KEY || by == SPLIT_CUSTOM) && value_integer(field_of(subject, "plans.read.complete")) &&
        resumption_check_parts(survey->job, survey->index, subject->step, subject->record,
                               WORD_LIST("partition"), "", &(Error){})) {
        return take_stored_partitions(subject, error);
    }
    if (by == SPLIT_CUSTOM || (by == SPLIT_KEY && survey->varies)) {
        return FAIL(error, ERROR_USAGE, "its results depend on its partitions, and no run has stored those");
    }
    return partitioner_plan(survey, nullptr, subject->plan, error);
}

// Consumes the condition.
static bool find_writer(const Subject *subject, bson_t *condition, bool *found, Error *error) {
    g_autoptr(bson_t) live = bson_new();
    g_autoptr(bson_t) scoped = bson_new();
    value_append_to(live, "destination_uuid", catalog_uuid(&subject->survey->target));
    value_append_to(scoped, "target_uuid", catalog_uuid(&subject->survey->target));
    BCON_APPEND(condition, "$or", "[", BCON_DOCUMENT(live), BCON_DOCUMENT(scoped), "]", "definition.mode",
                "{", "$nin", "[", BCON_UTF8(write_mode_name(WRITE_UPDATE)),
                BCON_UTF8(write_mode_name(WRITE_DELETE)), "]", "}");
    g_autoptr(bson_t) record = store_find_one(subject->standing->execution->repository.steps, condition,
                                              BCON_NEW("projection", "{", "_id", BCON_INT32(1), "}"), error);
    *found = record && !bson_empty(record);
    return record;
}

// An insert or an upsert answers for the whole of a target that it found empty and shares with no other step.
static bool settle_ownership(Subject *subject, Error *error) {
    WriteMode mode = subject->step->mode;
    subject->owns_target =
        mode == WRITE_REBUILD || step_writes_file(subject->step) || !catalog_exists(&subject->survey->target);
    if (subject->owns_target || mode == WRITE_DELETE) {
        return true;
    }
    g_autofree char *generations = g_strdup_printf("^%s-", subject->standing->execution->key);
    g_autoptr(bson_t) own =
        BCON_NEW("_id.instance", BCON_REGEX(generations, ""), "_id.step", BCON_UTF8(subject->step->name));
    bool found_empty = false;
    bool is_shared = false;
    bool asked = find_writer(subject, BCON_NEW("found_empty", BCON_BOOL(true)), &found_empty, error) &&
                 find_writer(subject, BCON_NEW("$nor", "[", BCON_DOCUMENT(own), "]"), &is_shared, error);
    subject->owns_target = found_empty && !is_shared;
    return asked;
}

bool subject_open(Subject *subject, size_t index, Error *error) {
    const Execution *execution = subject->standing->execution;
    subject->record = standing_record(subject->standing, index);
    g_autoptr(bson_t) late = standing_bind(subject->standing, index, field_of(subject, "context"), error);
    if (!late) {
        return FAIL_WITHIN(error, "no run has stored its late values");
    }
    g_autoptr(StepDefinition) step = job_bind_step(execution->job, index, error);
    subject->survey =
        step && check_can_judge(subject, step, error) ? survey_new(execution->job, index, error) : nullptr;
    if (!subject->survey) {
        return false;
    }
    subject->step = subject->survey->step;
    Error change = {};
    if (!resumption_check_parts(execution->job, index, step, subject->record, nullptr,
                                "the target is held against the step as it is now", &change)) {
        LOG_WARNING_EVENT("verify.changed", &subject->scope, nullptr, "%s", change.message);
    }
    subject->projection = sizing_projection(subject->survey);
    subject->id_seed = chunk_step_id_seed(execution, step);
    step_definition_fix_clock(subject->survey->step, execution->created_at);
    subject->excuses = excuses_read(execution, subject->record, error);
    return subject->excuses && plan(subject, error) && settle_ownership(subject, error);
}

void subject_release(Subject *subject) {
    g_clear_pointer(&subject->excuses, excuses_destroy);
    g_clear_pointer(&subject->plan, plan_destroy);
    g_clear_pointer(&subject->survey, survey_destroy);
    g_free(subject->id_seed);
    bson_destroy(subject->projection);
}

StepDefinition *subject_bind(const Subject *subject, const Partition *partition, Error *error) {
    const Survey *survey = subject->survey;
    Value context = partition && survey->varies ? value_of_bson(partition->context) : (Value){};
    StepDefinition *step = job_bind_partition(survey->job, survey->index, context, error);
    if (step) {
        step_definition_fix_clock(step, subject->standing->execution->created_at);
    }
    return step;
}

Assignment subject_assignment(const Subject *subject, Duty duty, const Partition *partition) {
    const Execution *execution = subject->standing->execution;
    return (Assignment){.job = subject->scope.job,
                        .instance = execution->instance ? execution->instance : "",
                        .params = value_of_bson(job_parameters(execution->job)),
                        .job_context = recipe_context(subject->record, duty, "job"),
                        .step_context = recipe_context(subject->record, duty, "step"),
                        .now = execution->created_at,
                        .duty = duty,
                        .source = catalog_place(&subject->survey->source),
                        .index = subject->survey->field_index,
                        .id_seed = subject->id_seed,
                        .plan = subject->step->name,
                        .partition_name = partition ? partition->name : nullptr,
                        .context = partition ? value_of_bson(partition->context) : (Value){}};
}

int64_t subject_unstored_skips(const Subject *subject) {
    int64_t skips = has_status(subject->record, STATUS_COMPLETED)
                        ? value_integer(field_of(subject, "counts.skipped"))
                        : subject->step->skip_limit;
    return skips - excuses_count(subject->excuses);
}
