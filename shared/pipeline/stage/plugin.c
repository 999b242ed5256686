// `plugin: NAME`. It is loaded at the first item, so checking a job runs none of its code.
#include "shared/pipeline/stage/stage.h"
#include "shared/plugin/library.h"
#include "shared/value/well_formed.h"

typedef struct {
    Stage base;
    const char *name;
    const Surroundings *surroundings;
    const ChunklinePlugin *plugin; // once it has a state
    void *state;
} PluginStage;

typedef struct {
    ChunklineCall call;
    const PluginStage *stage;
    Error *error;
    bool failed;
} Visit;

static bool hand_on(const PluginStage *stage, const uint8_t *document, size_t size, Error *error) {
    if (!document || !document_is_well_formed(document, size, CHECKED_LEVELS)) {
        return FAIL(error, ERROR_PERMANENT, "the plugin `%s` emitted %zu bytes that are not well-formed BSON",
                    stage->name, size);
    }
    return scratch_admits(size, error) &&
           stage->base.next->push(stage->base.next, value_document(document), error);
}

static bool emit(ChunklineCall *call, const uint8_t *document, size_t size) {
    Visit *visit = (Visit *)call;
    visit->failed = visit->failed || !hand_on(visit->stage, document, size, visit->error);
    return !visit->failed;
}

// The first failure stands: one that is not the item's must not become a skip.
static void reject(ChunklineCall *call, const char *message) {
    Visit *visit = (Visit *)call;
    if (!visit->failed) {
        g_autofree char *text = g_utf8_make_valid(message ? message : "rejected", -1);
        error_set(visit->error, ERROR_ITEM, nullptr, "plugin `%s`: %s", visit->stage->name, text);
        visit->failed = true;
    }
}

static bool start(PluginStage *stage, Error *error) {
    const ChunklinePlugin *plugin = plugin_load(stage->surroundings->plugin_folder, stage->name, error);
    if (!plugin) {
        return FAIL_WITHIN(error, "cannot load the plugin `%s` on %s", stage->name, g_get_host_name());
    }
    stage->state = plugin->create ? plugin->create() : nullptr;
    if (plugin->create && !stage->state) {
        return FAIL(error, ERROR_PERMANENT, "the plugin `%s` could not create its state on %s", stage->name,
                    g_get_host_name());
    }
    stage->plugin = plugin;
    return true;
}

static bool push(Stage *self, Value item, Error *error) {
    static const uint8_t NO_PARAMS[] = {5, 0, 0, 0, 0};
    PluginStage *stage = (PluginStage *)self;
    if (!stage->plugin && !start(stage, error)) {
        return false;
    }
    Value params = stage->surroundings->params;
    params = value_missing(params) ? value_document(NO_PARAMS) : params;
    Visit visit = {{item.data, item.size, params.data, params.size, emit, reject}, stage, error, false};
    stage->plugin->process(stage->state, &visit.call);
    return !visit.failed;
}

static void destroy(void *object) {
    PluginStage *stage = object;
    if (stage->plugin && stage->plugin->destroy) {
        stage->plugin->destroy(stage->state);
    }
    g_free(stage);
}

Stage *plugin_compile(Compiler *compiler, const Field *call, Error *error) {
    const char *name = value_text(call->value);
    if (!name || !*name ||
        strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-") != call->value.size - 5) {
        error_set(error, ERROR_USAGE, call->name,
                  "expected a name of letters, digits, `_` and `-`; for `plugin: cards`, put cards.so in the "
                  "folder that CHUNKLINE_PLUGINS names");
        return nullptr;
    }
    compiler_note_input(compiler, nullptr);
    PluginStage *stage = compiler_own(compiler, g_new(PluginStage, 1), destroy);
    *stage = (PluginStage){.base = {.push = push, .id_fate = ID_COMPUTED, .edits = true},
                           .name = name,
                           .surroundings = &compiler->surroundings};
    return &stage->base;
}
