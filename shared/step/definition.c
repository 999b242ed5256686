#include "shared/step/definition.h"

#include "shared/pipeline/pipeline.h"
#include "shared/step/keys.h"
#include "shared/step/namespace.h"

constexpr int64_t MAX_CHUNK_SIZE = 1'000'000;
constexpr int64_t MAX_SKIP_LIMIT = 1'000'000'000'000;
constexpr int64_t MAX_RETRY_LIMIT = 1'000'000;

static const Vocabulary STEP_KEYS = {"step key",
                                     WORD_LIST("name", "read", "partition", "process", "write", "chunk_size",
                                               "retry_limit", "skip_limit", "throttle", "next", "start_limit",
                                               "run_on_restart", "listeners", "task", "pause", "parallel")};
static const Vocabulary READ_KEYS = {"`read` key", WORD_LIST("collection", "connection", "filter", "file")};
static const Vocabulary WRITE_KEYS = {
    "`write` key", WORD_LIST("collection", "connection", "mode", "key", "scope", "allow_empty", "file")};
static const Vocabulary MODES = {
    "write mode", WORD_LIST([WRITE_INSERT] = "insert", [WRITE_UPSERT] = "upsert", [WRITE_REBUILD] = "rebuild",
                            [WRITE_UPDATE] = "update", [WRITE_DELETE] = "delete")};

static const struct {
    const char *key;
    WriteMode mode;
    WriteMode other_mode;
} KEYS_OF_MODES[] = {{"key", WRITE_UPSERT, WRITE_DELETE},
                     {"scope", WRITE_REBUILD, WRITE_REBUILD},
                     {"allow_empty", WRITE_REBUILD, WRITE_REBUILD}};

const char *write_mode_name(WriteMode mode) {
    return MODES.known[mode];
}

static bool read_section(Value document, const char *key, Value *section, Error *error) {
    return key_require(document, key, "{collection: bank.ledger}", error) &&
           key_typed(document, key, BSON_TYPE_DOCUMENT, section, error);
}

static bool names_file(Value section) {
    return !value_missing(value_field(section, "file"));
}

static bool read_name(StepDefinition *step, Value document, Error *error) {
    return key_require(document, "name", "copy", error) && key_text(document, "name", &step->name, error) &&
           name_check(step->name, value_field(document, "name").data, error);
}

static bool read_source(StepDefinition *step, Value document, Error *error) {
    Value read = {};
    if (!read_section(document, "read", &read, error)) {
        return false;
    }
    if (names_file(read)) {
        step->input.step = document;
        return file_input_read(read, &step->input, error) &&
               (value_missing(value_field(document, "partition")) ||
                FAIL_AT(error, key_place(document, "partition"),
                        "each file is a partition, and all workers share even one file; remove `partition`"));
    }
    return keys_check(read, &READ_KEYS, error) && namespace_read(read, &step->source, error) &&
           key_typed(read, "filter", BSON_TYPE_DOCUMENT, &step->filter, error);
}

static bool read_mode(StepDefinition *step, Value write, Error *error) {
    const char *name = write_mode_name(WRITE_INSERT);
    size_t mode = 0;
    if (!key_text(write, "mode", &name, error) ||
        !vocabulary_find(&MODES, name, value_field(write, "mode").data, &mode, error)) {
        return false;
    }
    step->mode = (WriteMode)mode;
    for (size_t i = 0; i < G_N_ELEMENTS(KEYS_OF_MODES); i++) {
        const char *key = KEYS_OF_MODES[i].key;
        if (KEYS_OF_MODES[i].mode != step->mode && KEYS_OF_MODES[i].other_mode != step->mode &&
            !value_missing(value_field(write, key))) {
            return FAIL_AT(error, key_place(write, key),
                           "`%s` does not go with mode %s; remove it, or set `mode: %s`", key, name,
                           write_mode_name(KEYS_OF_MODES[i].mode));
        }
    }
    return true;
}

static bool read_key(StepDefinition *step, Value write, Error *error) {
    // The server's limit for a compound index.
    constexpr size_t MAX_FIELDS = 32;
    Value fields = {};
    if (!key_typed(write, "key", BSON_TYPE_ARRAY, &fields, error)) {
        return false;
    }
    const char *paths[MAX_FIELDS + 1] = {value_missing(fields) ? "_id" : nullptr};
    size_t count = 0;
    FOR_EACH_FIELD (field, fields) {
        if (count == MAX_FIELDS) {
            return FAIL_AT(error, field.name, "`key` has too many fields; an index has %zu at most",
                           MAX_FIELDS);
        }
        if (!field_path_valid(field.value)) {
            g_autofree char *excerpt = value_excerpt(field.value);
            return FAIL_AT(error, field.name,
                           "%s is not a field's name; list names without `$`, as in [account, at.day]",
                           excerpt);
        }
        if (g_strv_contains(paths, value_text(field.value))) {
            return FAIL_AT(error, field.name, "`key` has `%s` twice; remove one", value_text(field.value));
        }
        paths[count++] = value_text(field.value);
    }
    step->key = g_strdupv((char **)paths);
    return paths[0] ||
           FAIL_AT(error, fields.data, "`key` is empty; list its fields, or leave it out for [_id]");
}

static bool read_scope(StepDefinition *step, Value write, Error *error) {
    Value scope = value_field(write, "scope");
    if (scope.type != BSON_TYPE_DOCUMENT) {
        return value_missing(scope) || g_strcmp0(value_text(scope), "all") == 0 ||
               FAIL_AT(error, key_place(write, "scope"),
                       "unknown `scope`; give `all` to replace the whole target, or a filter such as {year: "
                       "2024}");
    }
    step->scope = scope;
    return !value_empty(scope) ||
           FAIL_AT(error, scope.data,
                   "`scope` is an empty filter; write `scope: all` to replace the whole target");
}

static bool read_allow_empty(StepDefinition *step, Value write, Error *error) {
    Value allow_empty = {};
    bool read = key_typed(write, "allow_empty", BSON_TYPE_BOOL, &allow_empty, error);
    step->allow_empty = value_integer(allow_empty) != 0;
    return read;
}

bool step_is_in_place(const StepDefinition *step) {
    return namespace_equal(&step->source, &step->target);
}

static bool check_update(const StepDefinition *step, const void *at, Error *error) {
    if (!step_is_in_place(step)) {
        return FAIL_AT(error, at,
                       "mode update changes the step's own source; name the same collection and connection "
                       "under `read` and `write`, or use `mode: upsert`");
    }
    if (step->partition.by == SPLIT_CUSTOM) {
        return FAIL_AT(error, at,
                       "custom partitions may overlap, so an update in place could meet its own output; "
                       "use `field: _id` with `by: key`");
    }
    return !step->partition.field || strcmp(step->partition.field, "_id") == 0 ||
           FAIL_AT(error, step->partition.field,
                   "a step that updates in place could meet its own output in another partition; use `field: "
                   "_id` with `by: key`");
}

static bool check_target(const StepDefinition *step, Value write, Error *error) {
    const void *at = value_field(write, "collection").data;
    g_autofree char *target = namespace_describe(&step->target);
    if (namespace_reserved(&step->target)) {
        return FAIL_AT(
            error, at,
            "%s belongs to the server; write outside `system.*` and the databases admin, config and local",
            target);
    }
    if (step->mode == WRITE_UPDATE) {
        return check_update(step, at, error);
    }
    return !step_is_in_place(step) || step->mode == WRITE_DELETE ||
           FAIL_AT(error, at,
                   "%s is the step's own source, which mode %s may not change; write to another collection, "
                   "or use `mode: update`",
                   target, write_mode_name(step->mode));
}

static bool read_target(StepDefinition *step, Value document, Error *error) {
    Value write = {};
    if (!read_section(document, "write", &write, error)) {
        return false;
    }
    if (names_file(write)) {
        return file_output_read(write, &step->output, error) && read_key(step, write, error);
    }
    return keys_check(write, &WRITE_KEYS, error) && namespace_read(write, &step->target, error) &&
           read_mode(step, write, error) && read_key(step, write, error) && read_scope(step, write, error) &&
           read_allow_empty(step, write, error) && check_target(step, write, error);
}

static bool read_process(StepDefinition *step, Value document, Error *error) {
    if (!key_typed(document, "process", BSON_TYPE_ARRAY, &step->process, error)) {
        return false;
    }
    g_autoptr(Pipeline) pipeline = pipeline_new(step->process, error);
    if (!pipeline) {
        return false;
    }
    bool drops_key =
        pipeline_id_fate(pipeline) == ID_DROPPED && g_strv_contains((const char *const *)step->key, "_id");
    if (step->mode == WRITE_UPDATE) {
        return pipeline_check_keeps_fields(pipeline, error) &&
               (!drops_key || FAIL_AT(error, key_place(document, "process"),
                                      "`process` drops `_id`, which an update cannot change; keep it"));
    }
    return !drops_key || (step->mode != WRITE_UPSERT && step->mode != WRITE_DELETE) ||
           FAIL_AT(error, key_place(document, "process"),
                   "`process` drops `_id`, by which the %s finds documents; keep it, or set `write.key`",
                   write_mode_name(step->mode));
}

static bool read_step(StepDefinition *step, Value document, Error *error) {
    Value throttle = {};
    return keys_check(document, &STEP_KEYS, error) && read_name(step, document, error) &&
           read_source(step, document, error) && partitioning_read(document, &step->partition, error) &&
           read_target(step, document, error) && read_process(step, document, error) &&
           key_typed(document, "listeners", BSON_TYPE_ARRAY, &step->listeners, error) &&
           key_integer(document, "chunk_size", 1, MAX_CHUNK_SIZE, &step->chunk_size, error) &&
           key_integer(document, "skip_limit", 0, MAX_SKIP_LIMIT, &step->skip_limit, error) &&
           key_integer(document, "retry_limit", 0, MAX_RETRY_LIMIT, &step->retry_limit, error) &&
           key_typed(document, "throttle", BSON_TYPE_DOCUMENT, &throttle, error) &&
           throttle_read(throttle, &step->throttle, error);
}

StepDefinition *step_definition_new(Value document, Error *error) {
    bson_t *copy = document.type == BSON_TYPE_DOCUMENT ? value_to_bson(document) : nullptr;
    if (!copy) {
        error_set(error, ERROR_USAGE, document.data,
                  "a step must be a mapping; give it `name`, `read` and `write`");
        return nullptr;
    }
    StepDefinition *step = g_new(StepDefinition, 1);
    *step = (StepDefinition){.document = copy, .retry_limit = -1};
    if (read_step(step, value_of_bson(copy), error)) {
        return step;
    }
    // The copy is about to go, so point at the same byte of the caller's document.
    size_t offset = (uintptr_t)error->at - (uintptr_t)bson_get_data(copy);
    error->at = document.data + (offset < document.size ? offset : 0);
    step_definition_destroy(step);
    return nullptr;
}

void step_definition_destroy(StepDefinition *step) {
    if (step) {
        namespace_release(&step->source);
        namespace_release(&step->target);
        g_strfreev(step->key);
        bson_destroy(step->timed_filter);
        bson_destroy(step->document);
        g_free(step);
    }
}
