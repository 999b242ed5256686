#include "reader_node/job/partition_scope.h"

#include "reader_node/job/binding.h"

static bool has_two_levels(const YamlNode *step) {
    const YamlNode *by = node_at_path(step, "partition.by");
    return by && by->values->len > 1;
}

bool partition_scope_is_custom(const YamlNode *step) {
    const YamlNode *by = node_at_path(step, "partition.by");
    by = by && by->values->len == 1 ? node_value_at(by, 0) : by;
    return by && g_str_equal(by->text->str, "custom");
}

static bool check_free_of(const YamlNode *node, const char *path, const char *reason, Error *error) {
    const YamlNode *found = node_find_placeholder(node, path);
    return !found || FAIL_NEAR(error, found->position, "%s", reason);
}

static bool check_stages(const YamlNode *stages, Error *error) {
    bool grouped = false;
    for (size_t i = 0; i < stages->values->len; i++) {
        const YamlNode *stage = node_value_at(stages, i);
        if (grouped && !check_free_of(stage, PARTITION_SCOPE,
                                      "`${partition.NAME}` cannot follow `$group`, because a group may span "
                                      "partitions; put it in the group's `_id`, or in an earlier stage",
                                      error)) {
            return false;
        }
        grouped = grouped || node_value(stage, "$group");
    }
    return true;
}

static bool check_settings(const YamlNode *mapping, const char *const *exempt, Error *error) {
    for (size_t i = 0; i < mapping->keys->len; i++) {
        if (!g_strv_contains(exempt, node_key_at(mapping, i)->text->str) &&
            !check_free_of(node_value_at(mapping, i), PARTITION_SCOPE,
                           "this is one setting for all partitions; `${partition.NAME}` may stand only in "
                           "`read.filter` and `process`",
                           error)) {
            return false;
        }
    }
    return true;
}

bool partition_scope_check(const YamlNode *step, Error *error) {
    if (!node_value(step, "partition") && !node_at_path(step, "read.file")) {
        return check_free_of(
            step, PARTITION_SCOPE,
            "`${partition.NAME}` has no value in a step without `partition`; add that key, or "
            "use a parameter",
            error);
    }
    const YamlNode *read = node_value(step, "read");
    const YamlNode *stages = node_value(step, "process");
    return check_settings(step, WORD_LIST("read", "process"), error) &&
           (!read || check_settings(read, WORD_LIST("filter"), error)) &&
           (!stages || check_stages(stages, error)) &&
           (has_two_levels(step) || partition_scope_is_custom(step) ||
            check_free_of(step, "partition.parent",
                          "`${partition.parent}` needs two levels, as in `by: [month, day]`", error));
}

static void add_stand_in(bson_t *context, const char *name) {
    g_autofree char *placeholder = g_strdup_printf("${%s.%s}", PARTITION_SCOPE, name);
    BSON_APPEND_UTF8(context, name, placeholder);
}

bson_t *partition_scope_stand_ins(const YamlNode *step) {
    bson_t *context = bson_new();
    if (partition_scope_is_custom(step)) {
        g_autoptr(GPtrArray) used = node_placeholders(step, WORD_LIST(PARTITION_SCOPE));
        for (guint number = 0; number < used->len; number++) {
            add_stand_in(context, ((const Placeholder *)used->pdata[number])->name);
        }
        return context;
    }
    bool of_files = node_at_path(step, "read.file");
    const char *const *names =
        of_files ? WORD_LIST("name", "number", "file")
                 : WORD_LIST("name", "number", "from", "to", has_two_levels(step) ? "parent" : nullptr);
    for (; *names && (of_files || node_value(step, "partition")); names++) {
        add_stand_in(context, *names);
    }
    return context;
}
