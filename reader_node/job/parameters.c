#include "reader_node/job/parameters.h"

#include "reader_node/job/parameter_value.h"
#include "reader_node/job/scalar.h"
#include "shared/base/spelling.h"

constexpr size_t MAX_PARAMETERS = 256;
constexpr char VARIABLE_PREFIX[] = "CHUNKLINE_PARAM_";

static const Vocabulary DECLARATION_KEYS = {"parameter key", WORD_LIST("type", "default", "identifying")};

// In order of precedence.
typedef enum {
    FROM_COMMAND_LINE,
    FROM_ENVIRONMENT,
    SOURCE_COUNT,
} Source;

typedef struct {
    const char *name;
    char *variable;
    Position position;
    bool identifying;
    const char *given[SOURCE_COUNT]; // only while loading
    ParameterValue value;
} Parameter;

struct Parameters {
    Position position;
    size_t count;
    Parameter entries[MAX_PARAMETERS];
};

static const char *name_in(const Parameter *parameter, Source source) {
    return source == FROM_ENVIRONMENT ? parameter->variable : parameter->name;
}

static Parameter *find(Parameters *parameters, const char *name, Source source) {
    for (size_t i = 0; i < parameters->count; i++) {
        if (g_str_equal(name_in(&parameters->entries[i], source), name)) {
            return &parameters->entries[i];
        }
    }
    return nullptr;
}

static bool read_type(Parameter *parameter, const YamlNode *node, Error *error) {
    size_t type = PARAMETER_STRING;
    if (node && !vocabulary_find(&PARAMETER_TYPES, node->text->str, nullptr, &type, error)) {
        return FAIL_LOCATED(error, node->position);
    }
    parameter->value.type = (ParameterType)type;
    return true;
}

static bool read_identifying(Parameter *parameter, const YamlNode *node, Error *error) {
    if (!node) {
        return true;
    }
    g_autoptr(bson_t) holder = bson_new();
    if (!scalar_resolve(node, holder, error) || held_value(holder).type != BSON_TYPE_BOOL) {
        return FAIL_NEAR(error, node->position, "`identifying` must be a bool; write true or false");
    }
    parameter->identifying = value_integer(held_value(holder)) != 0;
    return true;
}

static bool read_declaration(Parameter *parameter, const YamlNode *node, Error *error) {
    if (node->kind != NODE_MAPPING && !node_is_null(node)) {
        return FAIL_NEAR(
            error, node->position,
            "a parameter is declared by a mapping; write `%s: {type: TYPE, default: VALUE}`, or `%s: {}`",
            parameter->name, parameter->name);
    }
    const YamlNode *fallback = node_value(node, "default");
    return node_check_keys(node, &DECLARATION_KEYS, error) &&
           read_type(parameter, node_value(node, "type"), error) &&
           read_identifying(parameter, node_value(node, "identifying"), error) &&
           (!fallback || parameter_value_read_default(&parameter->value, fallback, error));
}

static bool declare(Parameters *parameters, const YamlNode *key, const YamlNode *declaration, Error *error) {
    const char *name = key->text->str;
    if (parameters->count == MAX_PARAMETERS) {
        return FAIL_NEAR(error, key->position, "too many parameters; declare %zu at most", MAX_PARAMETERS);
    }
    if (!g_regex_match_simple("^[A-Za-z_][A-Za-z0-9_-]{0,63}\\z", name, 0, 0)) {
        return FAIL_NEAR(error, key->position,
                         "`%.100s` cannot name a parameter; start with a letter, and use up to 64 of A-Z, "
                         "a-z, 0-9, `-` and `_`",
                         name);
    }
    g_autofree char *suffix = g_strdelimit(g_ascii_strup(name, -1), "-", '_');
    g_autofree char *variable = g_strconcat(VARIABLE_PREFIX, suffix, nullptr);
    const Parameter *twin = find(parameters, variable, FROM_ENVIRONMENT);
    if (twin) {
        return FAIL_NEAR(error, key->position, "`%s` and `%s` would share %s; rename one", twin->name, name,
                         variable);
    }
    Parameter *parameter = &parameters->entries[parameters->count++];
    *parameter = (Parameter){
        .name = name, .variable = g_steal_pointer(&variable), .position = key->position, .identifying = true};
    return read_declaration(parameter, declaration, error);
}

static bool declare_all(Parameters *parameters, const YamlNode *declarations, Error *error) {
    if (!declarations || node_is_null(declarations)) {
        return true;
    }
    if (declarations->kind != NODE_MAPPING) {
        return FAIL_NEAR(error, declarations->position,
                         "`params` must be a mapping; write `from: {type: date}` for each, without `- `");
    }
    for (size_t i = 0; i < declarations->keys->len; i++) {
        if (!declare(parameters, node_key_at(declarations, i), node_value_at(declarations, i), error)) {
            return false;
        }
    }
    return true;
}

static bool refuse_unknown(const Parameters *parameters, const char *name, Source source, Error *error) {
    const char *known[MAX_PARAMETERS + 1] = {};
    for (size_t i = 0; i < parameters->count; i++) {
        known[i] = name_in(&parameters->entries[i], source);
    }
    g_autofree char *hint = known[0] ? spelling_hint(name, known) : g_strdup("this job declares no `params`");
    g_autofree char *shown = g_utf8_make_valid(name, -1);
    return FAIL_NEAR(error, parameters->position, "unknown parameter `%.100s`%s; %s", shown,
                     source == FROM_ENVIRONMENT ? " in the environment" : "", hint);
}

static bool take(Parameters *parameters, const char *entry, Source source, Error *error) {
    size_t name_length = strcspn(entry, "=");
    g_autofree char *name = g_strndup(entry, name_length);
    if (!entry[name_length]) {
        g_autofree char *shown = g_utf8_make_valid(name, -1);
        return FAIL_NEAR(
            error, parameters->position,
            "`%.100s` is not NAME=VALUE; put no space around `=`, and a value with spaces in quotes", shown);
    }
    Parameter *parameter = find(parameters, name, source);
    if (!parameter) {
        return refuse_unknown(parameters, name, source, error);
    }
    if (parameter->given[source]) {
        return FAIL_NEAR(error, parameter->position, "parameter `%s` is given twice; give %s=VALUE once",
                         parameter->name, name);
    }
    parameter->given[source] = entry + name_length + 1;
    return true;
}

static bool take_all(Parameters *parameters, const char *const *entries, Source source, Error *error) {
    for (; entries && *entries; entries++) {
        bool ours = source == FROM_COMMAND_LINE || g_str_has_prefix(*entries, VARIABLE_PREFIX);
        if (ours && !take(parameters, *entries, source, error)) {
            return false;
        }
    }
    return true;
}

static bool settle(Parameter *parameter, Error *error) {
    for (Source source = 0; source < SOURCE_COUNT; source++) {
        if (!parameter->given[source]) {
            continue;
        }
        if (parameter_value_parse(&parameter->value, parameter->given[source], error)) {
            return true;
        }
        error_prefix(error, "parameter `%s`, given as %s=...", parameter->name, name_in(parameter, source));
        return FAIL_LOCATED(error, parameter->position);
    }
    const char *example = parameter_type_example(parameter->value.type);
    return parameter->value.holder ||
           FAIL_NEAR(error, parameter->position, "parameter `%s` is missing; give it as in %s=%s, or set %s",
                     parameter->name, parameter->name, example, parameter->variable);
}

static int compare_names(const void *left, const void *right) {
    return strcmp(((const Parameter *)left)->name, ((const Parameter *)right)->name);
}

static bool settle_all(Parameters *parameters, Error *error) {
    for (size_t i = 0; i < parameters->count; i++) {
        if (!settle(&parameters->entries[i], error)) {
            return false;
        }
    }
    return true;
}

Parameters *parameters_new(const YamlNode *job, const char *const *assignments,
                           const char *const *environment, Error *error) {
    Parameters *parameters = g_new0(Parameters, 1);
    const YamlNode *key = node_key(job, "params");
    parameters->position = (key ? key : job)->position;
    if (!declare_all(parameters, node_value(job, "params"), error) ||
        !take_all(parameters, assignments, FROM_COMMAND_LINE, error) ||
        !take_all(parameters, environment, FROM_ENVIRONMENT, error) || !settle_all(parameters, error)) {
        parameters_destroy(parameters);
        return nullptr;
    }
    qsort(parameters->entries, parameters->count, sizeof(Parameter), compare_names);
    return parameters;
}

void parameters_destroy(Parameters *parameters) {
    for (size_t i = 0; parameters && i < parameters->count; i++) {
        g_free(parameters->entries[i].variable);
        bson_destroy(parameters->entries[i].value.holder);
    }
    g_free(parameters);
}

static bson_t *collect(const Parameters *parameters, GTimeZone *zone, bool identity) {
    bson_t *document = bson_new();
    for (size_t i = 0; i < parameters->count; i++) {
        const Parameter *parameter = &parameters->entries[i];
        if (parameter->identifying || !identity) {
            parameter_value_append(&parameter->value, zone, identity, document, parameter->name);
        }
    }
    return document;
}

bson_t *parameters_values(const Parameters *parameters, GTimeZone *zone) {
    return collect(parameters, zone, false);
}

bson_t *parameters_identity(const Parameters *parameters, GTimeZone *zone) {
    return collect(parameters, zone, true);
}
