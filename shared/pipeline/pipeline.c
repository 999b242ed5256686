#include "shared/pipeline/pipeline.h"

#include "shared/pipeline/group/state.h"
#include "shared/pipeline/trace.h"

// The server's limit. It also bounds the stack, since each stage calls the next.
constexpr uint32_t MAX_STAGES = 1000;

// Follows the last stage, and hands results to the caller.
typedef struct {
    Stage base;
    Emit emit;
    void *context;
} Outlet;

struct Pipeline {
    Compiler compiler;
    Scratch scratch;
    Stage *first; // nullptr if there are no stages
    Grouping *grouping;
    bool folds_parts; // a stage before the `$group` may multiply an item
    Outlet outlet;
    Buffer *outputs;
    uint32_t output_count;
    IdFate id_fate;
    const char *dropping_stage; // the name of the first that does more than edit
};

static bool push_out(Stage *self, Value result, Error *error) {
    const Outlet *outlet = (const Outlet *)self;
    if (nests_deeper_than(result, MAX_NESTING)) {
        return FAIL(error, ERROR_ITEM, "the result nests more than %d levels deep", MAX_NESTING);
    }
    return outlet->emit(outlet->context, result, error);
}

static bool compile_stages(Pipeline *pipeline, Value stages, Error *error) {
    if (!value_missing(stages) && stages.type != BSON_TYPE_ARRAY) {
        return FAIL_AT(error, stages.data, "a pipeline must be a list of stages, not %s",
                       value_type_name(stages));
    }
    uint32_t count = count_fields(stages);
    if (count > MAX_STAGES) {
        return FAIL_AT(error, stages.data, "a pipeline may have at most %u stages", MAX_STAGES);
    }
    pipeline->outputs = g_new0(Buffer, count);
    Stage **link = &pipeline->first;
    uint32_t rewrites_in_a_row = 0;
    bool multiplies = false;
    FOR_EACH_FIELD (element, stages) {
        Stage *stage = stage_compile(&pipeline->compiler, element.value, error);
        if (!stage) {
            return false;
        }
        // Such stages take turns with two buffers, so that memory does not grow with their number.
        rewrites_in_a_row = stage->rewrites ? rewrites_in_a_row + 1 : 0;
        uint32_t output = rewrites_in_a_row > 2 ? pipeline->output_count - 1 - (rewrites_in_a_row % 2)
                                                : pipeline->output_count++;
        stage->output = &pipeline->outputs[output];
        stage->scratch = &pipeline->scratch;
        stage->next = &pipeline->outlet.base;
        *link = stage;
        link = &stage->next;
        Field call = {};
        if (!stage->edits && !pipeline->dropping_stage && value_next_field(element.value, &call)) {
            pipeline->dropping_stage = call.name;
        }
        // Two results of one item cannot both keep its `_id`.
        multiplies = multiplies || (!stage->rewrites && stage->id_fate != ID_KEPT);
        if (stage->grouping) {
            pipeline->folds_parts = multiplies;
            pipeline->grouping = stage->grouping;
            pipeline->id_fate = ID_KEPT;
        }
        pipeline->id_fate = stage->id_fate == ID_KEPT ? pipeline->id_fate : stage->id_fate;
    }
    return true;
}

Pipeline *pipeline_new(Value stages, Error *error) {
    Pipeline *pipeline = g_new0(Pipeline, 1);
    pipeline->outlet.base.push = push_out;
    pipeline->id_fate = ID_KEPT;
    if (!compile_stages(pipeline, stages, error)) {
        pipeline_destroy(pipeline);
        return nullptr;
    }
    return pipeline;
}

void pipeline_destroy(Pipeline *pipeline) {
    if (!pipeline) {
        return;
    }
    for (uint32_t index = 0; index < pipeline->output_count; index++) {
        buffer_release(&pipeline->outputs[index]);
    }
    g_free(pipeline->outputs);
    scratch_release(&pipeline->scratch);
    compiler_release(&pipeline->compiler);
    g_free(pipeline);
}

void pipeline_surround(Pipeline *pipeline, const Surroundings *surroundings) {
    pipeline->compiler.surroundings = *surroundings;
}

const Surroundings *pipeline_surroundings(const Pipeline *pipeline) {
    return &pipeline->compiler.surroundings;
}

void pipeline_list_scripts(const Pipeline *pipeline, GPtrArray *scripts) {
    for (const Stage *stage = pipeline->first; stage; stage = stage->next) {
        if (stage->script) {
            g_ptr_array_add(scripts, stage->script);
        }
    }
}

void pipeline_trace(Pipeline *pipeline, Trace *trace) {
    pipeline->first = trace_stages(trace, &pipeline->compiler, pipeline->first, &pipeline->outlet.base);
}

bool pipeline_check_keeps_fields(const Pipeline *pipeline, Error *error) {
    const char *name = pipeline->dropping_stage;
    return !name ||
           FAIL_AT(
               error, name,
               "this `%s` would drop fields without naming them, or give several results for one document; "
               "with mode update, change fields with `$set` and remove them with `$unset`",
               name);
}

static void recycle(Pipeline *pipeline) {
    scratch_rewind(&pipeline->scratch, 0);
    for (uint32_t index = 0; index < pipeline->output_count; index++) {
        scratch_recycle(&pipeline->outputs[index]);
    }
}

bool pipeline_apply(Pipeline *pipeline, Value item, Emit emit, void *context, Error *error) {
    if (!pipeline->first) {
        return emit(context, item, error);
    }
    pipeline->outlet.emit = emit;
    pipeline->outlet.context = context;
    bool applied = pipeline->folds_parts
                       ? grouping_fold_whole(pipeline->grouping, pipeline->first, item, error)
                       : pipeline->first->push(pipeline->first, item, error);
    recycle(pipeline);
    return applied;
}

IdFate pipeline_id_fate(const Pipeline *pipeline) {
    return pipeline->id_fate;
}

Grouping *pipeline_grouping(const Pipeline *pipeline) {
    return pipeline->grouping;
}

bool pipeline_finish(Pipeline *pipeline, Value partial, Emit emit, void *context, Error *error) {
    pipeline->outlet.emit = emit;
    pipeline->outlet.context = context;
    bool finished = grouping_finish(pipeline->grouping, partial, error);
    recycle(pipeline);
    return finished;
}

static bool discard(void *, Value, Error *) {
    return true;
}

static void set_gathering(Pipeline *pipeline, Stage *stage, bool gathering) {
    for (Stage *earlier = pipeline->first; earlier != stage; earlier = earlier->next) {
        earlier->rehearsing = gathering;
    }
    stage->gathering = gathering;
}

static bool gather(Pipeline *pipeline, Stage *stage, const Value *items, size_t count, bool partials,
                   Error *error) {
    bool good = true;
    set_gathering(pipeline, stage, true);
    for (size_t index = 0; good && index < count; index++) {
        good =
            (partials ? pipeline_finish : pipeline_apply)(pipeline, items[index], discard, nullptr, error) ||
            error->kind == ERROR_ITEM;
    }
    set_gathering(pipeline, stage, false);
    return good;
}

bool pipeline_prepare(Pipeline *pipeline, const Value *items, size_t count, bool partials, Error *error) {
    bool past_group = false;
    for (Stage *stage = pipeline->first; stage; stage = stage->next) {
        if (stage->fetch && past_group == partials &&
            !(gather(pipeline, stage, items, count, partials, error) && stage->fetch(stage, error))) {
            return false;
        }
        past_group = past_group || stage->grouping;
    }
    return true;
}

GStrv pipeline_inputs(const Pipeline *pipeline) {
    const Compiler *compiler = &pipeline->compiler;
    if (!pipeline->grouping || compiler->reads_whole_item) {
        return nullptr;
    }
    g_autoptr(GList) names = g_list_sort(compiler->inputs ? g_hash_table_get_keys(compiler->inputs) : nullptr,
                                         (GCompareFunc)strcmp);
    g_autoptr(GStrvBuilder) inputs = g_strv_builder_new();
    for (const GList *name = names; name; name = name->next) {
        g_strv_builder_add(inputs, name->data);
    }
    return g_strv_builder_end(inputs);
}
