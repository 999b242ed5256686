#include "reader_node/replay/recipe.h"

// As bytes, since the server limits a stored document's depth, and treats some names with `$` specially.
static void append_bytes(bson_t *fields, const char *name, const bson_t *document) {
    BSON_APPEND_BINARY(fields, name, BSON_SUBTYPE_BINARY, bson_get_data(document), document->len);
}

// Missing unless the bytes are a document.
static Value document_in(Value bytes) {
    constexpr uint32_t HEADER = 5; // the length and the subtype
    return bytes.type == BSON_TYPE_BINARY && bytes.size >= HEADER + 5 &&
                   read_uint32(bytes.data + HEADER) == bytes.size - HEADER
               ? value_document(bytes.data + HEADER)
               : (Value){};
}

static StepDefinition *step_in(Value fields, Error *error) {
    Value step = document_in(value_field(fields, "step"));
    if (value_missing(step)) {
        error_set(error, ERROR_USAGE, nullptr,
                  "the repository has lost the step's definition; run the job with --again");
        return nullptr;
    }
    return step_definition_new(step, error);
}

static bson_t *binding_id(const Execution *execution, const bson_t *record, Value context) {
    return BCON_NEW("_id", "{", "instance", BCON_UTF8(execution->instance), "step",
                    BCON_UTF8(step_record_name(record)), "partition",
                    BCON_INT64(value_integer(value_field(context, "number"))), "}");
}

static bool store_bindings(const StepRun *run, Error *error) {
    const Execution *execution = run->execution;
    bson_t *filter = filter_id_prefix("plan", value_text(step_run_field(run, "plans.read.id")));
    BCON_APPEND(filter, "counts.skipped", "{", "$gt", BCON_INT32(0), "}");
    g_autoptr(GPtrArray) partitions = store_find(execution->repository.partitions, filter, nullptr, error);
    for (guint index = 0; partitions && index < partitions->len; index++) {
        Value context = value_field(value_of_bson(partitions->pdata[index]), "context");
        g_autoptr(StepDefinition) step =
            job_bind_partition(execution->job, run->survey->index, context, error);
        if (!step) {
            return false;
        }
        bson_t *fields = bson_new();
        append_bytes(fields, "step", step->document);
        if (!repository_set_fenced(execution->repository.bindings,
                                   binding_id(execution, run->record, context), execution->term, fields,
                                   error)) {
            return false;
        }
    }
    return partitions;
}

bool recipe_store(StepRun *run, Error *error) {
    bool varies = run->survey->varies && !run->survey->groups;
    g_autoptr(bson_t) recipe =
        BCON_NEW("id_seed", BCON_UTF8(run->id_seed), "varies", BCON_BOOL(varies), "target_term",
                 BCON_INT64(run->target_lease ? lease_term(run->target_lease) : 0));
    append_bytes(recipe, "step", run->step->document);
    return (!varies || store_bindings(run, error)) &&
           step_run_store(run, BCON_NEW("recipe", BCON_DOCUMENT(recipe)), error);
}

static const char *contexts_field(Duty duty) {
    return duty == DUTY_MERGE ? "merger_contexts" : "worker_contexts";
}

bool recipe_store_contexts(StepRun *run, Duty duty, Error *error) {
    g_autoptr(bson_t) job = turn_job_context(run->turn);
    if (bson_empty(job) && bson_empty(run->turn->context)) {
        return true;
    }
    g_autoptr(bson_t) both = BCON_NEW("job", BCON_DOCUMENT(job), "step", BCON_DOCUMENT(run->turn->context));
    bson_t *fields = bson_new();
    append_bytes(fields, contexts_field(duty), both);
    return step_run_store(run, fields, error);
}

Value recipe_context(const bson_t *record, Duty duty, const char *scope) {
    return value_field(document_in(value_field(value_of_bson(record), contexts_field(duty))), scope);
}

Value recipe_field(const bson_t *record, const char *name) {
    return value_field(value_field(value_of_bson(record), "recipe"), name);
}

StepDefinition *recipe_step(const Execution *execution, const bson_t *record, Value context, Error *error) {
    if (value_missing(context) || !value_integer(recipe_field(record, "varies"))) {
        return step_in(value_field(value_of_bson(record), "recipe"), error);
    }
    g_autoptr(bson_t) binding = store_find_one(execution->repository.bindings,
                                               binding_id(execution, record, context), nullptr, error);
    return binding ? step_in(value_of_bson(binding), error) : nullptr;
}
