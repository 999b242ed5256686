#include "shared/pipeline/stage/stage.h"

static const struct {
    const char *name;
    CompileStage *compile;
} STAGES[] = {
    {"$set", set_compile},
    {"$addFields", set_compile},
    {"$unset", unset_compile},
    {"$project", project_compile},
    {"$group", group_compile},
    {"$match", match_compile},
    {"$replaceRoot", replace_root_compile},
    {"$replaceWith", replace_root_compile},
    {"$unwind", unwind_compile},
    {"$lookup", join_compile},
    {"lua", lua_compile},
    {"plugin", plugin_compile},
};

#define NEEDS_ALL_ITEMS "it needs the whole input at once, and workers see one chunk each; "

// The server's stages for which there is better advice than a list of ours.
static const struct {
    const char *name;
    const char *advice;
} REFUSED[] = {
    {"$sort", NEEDS_ALL_ITEMS "index the target and sort when you query it"},
    {"$limit", NEEDS_ALL_ITEMS "narrow the input with `read.filter`"},
    {"$skip", NEEDS_ALL_ITEMS "narrow the input with `read.filter`"},
    {"$sample", NEEDS_ALL_ITEMS "narrow the input with `read.filter`"},
    {"$count", NEEDS_ALL_ITEMS "the step's own counts tell how many items it read and wrote"},
    {"$sortByCount", NEEDS_ALL_ITEMS "run it on the server"},
    {"$bucketAuto", NEEDS_ALL_ITEMS "run it on the server"},
    {"$facet", NEEDS_ALL_ITEMS "run it on the server"},
    {"$setWindowFields", NEEDS_ALL_ITEMS "run it on the server"},
    {"$densify", NEEDS_ALL_ITEMS "run it on the server"},
    {"$fill", NEEDS_ALL_ITEMS "run it on the server"},
    {"$out", "name the target in `write.collection`, with `mode: rebuild`"},
    {"$merge", "name the target in `write.collection`, with `mode: upsert`"},
};

static void refuse(const char *name, Error *error) {
    for (size_t row = 0; row < G_N_ELEMENTS(REFUSED); row++) {
        if (g_str_equal(name, REFUSED[row].name)) {
            error_set(error, ERROR_USAGE, name, "`%s` is not a supported stage: %s", name,
                      REFUSED[row].advice);
            return;
        }
    }
    const char *known[G_N_ELEMENTS(STAGES) + 1] = {};
    for (size_t row = 0; row < G_N_ELEMENTS(STAGES); row++) {
        known[row] = STAGES[row].name;
    }
    refuse_unknown("stage", name, known, name, error);
}

static bool read_call(Value spec, Field *call, Error *error) {
    if (spec.type != BSON_TYPE_DOCUMENT || !value_next_field(spec, call)) {
        return FAIL_AT(error, spec.data, "a stage must be an object with one field, such as `$set`");
    }
    Field extra = *call;
    if (value_next_field(spec, &extra)) {
        return FAIL_AT(
            error, extra.name,
            "a stage has one field, but `%s` follows `%s`; indent it, or make it a stage of its own",
            extra.name, call->name);
    }
    return true;
}

Stage *stage_compile(Compiler *compiler, Value spec, Error *error) {
    Field call = {};
    if (!read_call(spec, &call, error)) {
        return nullptr;
    }
    for (size_t row = 0; row < G_N_ELEMENTS(STAGES); row++) {
        if (g_str_equal(call.name, STAGES[row].name)) {
            Stage *stage = STAGES[row].compile(compiler, &call, error);
            if (!stage) {
                error_prefix(error, "%s", call.name);
            }
            return stage;
        }
    }
    refuse(call.name, error);
    return nullptr;
}
