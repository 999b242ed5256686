#include "reader_node/job/late.h"

#include "reader_node/job/routes.h"
#include "reader_node/job/step_template.h"
#include "shared/base/spelling.h"
#include "shared/step/counts.h"

static const char *const LATE_SCOPES[] = {LATE_SCOPE_NAMES, nullptr};

GPtrArray *late_placeholders(const YamlNode *node) {
    return node_placeholders(node, LATE_SCOPES);
}

bool late_within(const YamlNode *node) {
    g_autoptr(GPtrArray) found = late_placeholders(node);
    return found->len > 0;
}

bool late_check_places(const YamlNode *step, Error *error) {
    for (const char *const *key = WORD_LIST("partition.timezone", "start_limit", "run_on_restart"); *key;
         key++) {
        if (late_within(node_at_path(step, *key))) {
            return FAIL_NEAR(error, node_key_position(step, *key),
                             "`%s` must be known before the job starts; write it out, or use a parameter",
                             *key);
        }
    }
    return true;
}

const char *late_count_name(const Placeholder *placeholder) {
    const char *dot = strrchr(placeholder->name, '.');
    return dot ? dot + 1 : "";
}

char *late_step_name(const Placeholder *placeholder) {
    const char *dot = strrchr(placeholder->name, '.');
    return dot ? g_strndup(placeholder->name, (size_t)(dot - placeholder->name))
               : g_strdup(placeholder->name);
}

static bool check_count(const Placeholder *placeholder, Error *error) {
    g_autoptr(bson_t) counts = counts_to_bson(&(Counts){});
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    FOR_EACH_FIELD (count, value_of_bson(counts)) {
        g_strv_builder_add(builder, count.name);
    }
    g_strv_builder_add(builder, "exit_status");
    g_auto(GStrv) known = g_strv_builder_end(builder);
    return vocabulary_find(&(Vocabulary){"count", (const char *const *)known}, late_count_name(placeholder),
                           nullptr, nullptr, error);
}

static bool check_step(const GPtrArray *outline, const bool *earlier, const Placeholder *placeholder,
                       Error *error) {
    if (!strchr(placeholder->name, '.')) {
        return FAIL(error, ERROR_USAGE, "name a step and a count, as in `${steps.load.written}`");
    }
    g_autofree char *name = late_step_name(placeholder);
    g_autofree const char **names = g_new0(const char *, outline->len + 1);
    for (size_t index = 0; index < outline->len; index++) {
        names[index] = outline_step(outline, index)->name;
    }
    size_t index = 0;
    return vocabulary_find(&(Vocabulary){"step", names}, name, nullptr, &index, error) &&
           check_count(placeholder, error) &&
           (earlier[index] ||
            FAIL(error, ERROR_USAGE, "`%s` cannot have ended before this step starts; name an earlier step",
                 name));
}

static bool check_script(const GPtrArray *outline, size_t index, const bool *earlier,
                         const Placeholder *placeholder, Error *error) {
    bool of_job = g_str_equal(placeholder->scope, "job");
    bool scripted = step_template_has_script(outline_step(outline, index)->template);
    for (size_t other = 0; of_job && !scripted && other < outline->len; other++) {
        const FlowStep *step = outline_step(outline, other);
        bool around = other < index && index < step->end;
        scripted = (earlier[other] || around) && step_template_has_script(step->template);
    }
    return scripted ||
           FAIL(error, ERROR_USAGE, "no script runs before it; set `ctx.%s.%.100s` in %s", placeholder->scope,
                placeholder->name,
                of_job ? "a listener or in an earlier Lua tasklet" : "a listener's `before_step`");
}

bool late_check_sources(const GPtrArray *outline, Error *error) {
    for (size_t index = 0; index < outline->len; index++) {
        const GPtrArray *placeholders = outline_step(outline, index)->template->late;
        g_autofree bool *earlier = placeholders->len > 0 ? routes_earlier_steps(outline, index) : nullptr;
        for (guint number = 0; earlier && number < placeholders->len; number++) {
            const Placeholder *placeholder = placeholders->pdata[number];
            if (!(g_str_equal(placeholder->scope, "steps")
                      ? check_step(outline, earlier, placeholder, error)
                      : check_script(outline, index, earlier, placeholder, error))) {
                error_prefix(error, "nothing can bind `${%s.%.100s}`", placeholder->scope, placeholder->name);
                return FAIL_LOCATED(error, placeholder->position);
            }
        }
    }
    return true;
}

bson_t *late_values(const GPtrArray *placeholders,
                    Value (*value_of)(const Placeholder *placeholder, size_t number, void *data,
                                      Error *error),
                    void *data, Error *error) {
    g_autoptr(bson_t) scopes = bson_new();
    for (const char *const *scope = LATE_SCOPES; *scope; scope++) {
        g_autoptr(bson_t) values = bson_new();
        for (guint number = 0; number < placeholders->len; number++) {
            const Placeholder *placeholder = placeholders->pdata[number];
            if (!g_str_equal(placeholder->scope, *scope)) {
                continue;
            }
            Value value = value_of(placeholder, number, data, error);
            if (value_missing(value)) {
                error_locate(error, placeholder->position);
                return nullptr;
            }
            value_append_to(values, placeholder->name, value);
        }
        if (!bson_empty(values)) {
            BSON_APPEND_DOCUMENT(scopes, *scope, values);
        }
    }
    return g_steal_pointer(&scopes);
}
