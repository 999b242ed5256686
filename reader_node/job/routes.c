#include "reader_node/job/routes.h"

#include "reader_node/job/placeholder.h"
#include "reader_node/job/step_template.h"
#include "shared/base/spelling.h"

static const char *const ENDINGS[] = {[WAY_END] = "end", [WAY_FAIL] = "fail", [WAY_STOP] = "stop", nullptr};

static bool refuse_target(const GPtrArray *outline, const FlowStep *from, const YamlNode *target,
                          Error *error) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (size_t index = from->first; index != NO_STEP; index = outline_step(outline, index)->below) {
        g_strv_builder_add(builder, outline_step(outline, index)->name);
    }
    g_strv_builder_addv(builder, (const char **)ENDINGS);
    g_auto(GStrv) known = g_strv_builder_end(builder);
    g_autofree char *hint = spelling_hint(target->text->str, (const char *const *)known);
    return FAIL_NEAR(error, target->position, "unknown target `%.100s`; %s", target->text->str, hint);
}

static bool resolve(const GPtrArray *outline, GHashTable *indexes, const FlowStep *from, Route *route,
                    Error *error) {
    const YamlNode *target = route->target;
    if (target->kind != NODE_SCALAR || node_is_null(target)) {
        return FAIL_NEAR(error, target->position,
                         "`next` takes a step's name, end, fail or stop; or one for each exit status, as in "
                         "{FAILED: undo, \"*\": publish}");
    }
    if (placeholder_in(target->text->str) || (route->pattern && placeholder_in(route->pattern))) {
        return FAIL_NEAR(error, target->position,
                         "a placeholder is data, never part of `next`; let a script set `ctx.exit_status`");
    }
    const size_t *index = g_hash_table_lookup(indexes, target->text->str);
    while (route->way < WAY_STEP && !g_str_equal(ENDINGS[route->way], target->text->str)) {
        route->way++;
    }
    if (route->way != WAY_STEP) {
        return !index ||
               FAIL_NEAR(error, node_key_position(outline_step(outline, *index)->node, "name"),
                         "`%s` has a meaning of its own in `next`; rename the step", target->text->str);
    }
    if (!index) {
        return refuse_target(outline, from, target, error);
    }
    route->step = *index;
    return outline_step(outline, *index)->first == from->first ||
           FAIL_NEAR(error, target->position,
                     "`next` cannot enter or leave a branch, as it would for `%s`; route to or from the "
                     "`parallel` step itself",
                     target->text->str);
}

// Only a script could give such an exit status.
static bool check_case(const FlowStep *step, const YamlNode *pattern, Error *error) {
    g_autofree char *upper = g_ascii_strup(pattern->text->str, -1);
    return g_str_equal(upper, pattern->text->str) || step_template_has_script(step->template) ||
           !g_strv_contains(WORD_LIST("COMPLETED", "COMPLETED_WITH_SKIPS", "FAILED"), upper) ||
           FAIL_NEAR(error, pattern->position, "no exit status is `%s`; write `%s`", pattern->text->str,
                     upper);
}

static int count_of(const char *pattern, char character) {
    int count = 0;
    for (; *pattern; pattern++) {
        count += *pattern == character;
    }
    return count;
}

static int fixed_characters(const char *pattern) {
    return (int)g_utf8_strlen(pattern, -1) - count_of(pattern, '*') - count_of(pattern, '?');
}

static int compare_routes(const void *left, const void *right) {
    const char *one = ((const Route *)left)->pattern;
    const char *other = ((const Route *)right)->pattern;
    int order = fixed_characters(other) - fixed_characters(one);
    order = order ? order : count_of(one, '*') - count_of(other, '*');
    return order ? order : count_of(other, '?') - count_of(one, '?');
}

static bool read_routes(const GPtrArray *outline, GHashTable *indexes, FlowStep *step, Error *error) {
    const YamlNode *next = node_value(step->node, "next");
    for (size_t i = 0; next && i < MAX(next->keys->len, 1); i++) {
        const YamlNode *pattern = next->keys->len > 0 ? node_key_at(next, i) : nullptr;
        Route route = {.pattern = pattern ? pattern->text->str : nullptr,
                       .target = pattern ? node_value_at(next, i) : next};
        if (!resolve(outline, indexes, step, &route, error) ||
            (pattern && !check_case(step, pattern, error))) {
            return false;
        }
        g_array_append_val(step->routes, route);
    }
    g_array_sort(step->routes, compare_routes);
    return true;
}

const char *route_target_name(const GPtrArray *outline, const Route *route) {
    return route->way == WAY_STEP ? outline_step(outline, route->step)->name : ENDINGS[route->way];
}

bool route_matches(const char *pattern, const char *exit_status, bool failed) {
    return pattern ? g_pattern_match_simple(pattern, exit_status) : !failed;
}

const Route *route_for(const FlowStep *step, const char *exit_status, bool failed) {
    for (size_t i = 0; i < step->routes->len; i++) {
        const Route *route = route_at(step, i);
        if (route_matches(route->pattern, exit_status, failed)) {
            return route;
        }
    }
    return nullptr;
}

bool routes_leave_gap(const FlowStep *step) {
    for (size_t i = 0; i < step->routes->len; i++) {
        const char *pattern = route_at(step, i)->pattern;
        if (!pattern || (*pattern && !pattern[strspn(pattern, "*")])) {
            return false;
        }
    }
    return true;
}

bool route_resumes_below(const Route *route) {
    return route->way == WAY_STOP && g_strcmp0(route->pattern, "FAILED") != 0;
}

static void add_edge(GPtrArray *outline, size_t from, size_t to) {
    if (to != NO_STEP) {
        g_array_append_val(outline_step(outline, from)->successors, to);
        g_array_append_val(outline_step(outline, to)->predecessors, from);
    }
}

static void add_edges(GPtrArray *outline, size_t index) {
    const FlowStep *step = outline_step(outline, index);
    bool goes_below = routes_leave_gap(step);
    for (size_t i = 0; i < step->routes->len; i++) {
        const Route *route = route_at(step, i);
        add_edge(outline, index, route->way == WAY_STEP ? route->step : NO_STEP);
        goes_below = goes_below || route_resumes_below(route);
    }
    add_edge(outline, index, goes_below ? step->below : NO_STEP);
}

typedef enum {
    UNSEEN,
    ON_PATH,
    SEEN,
} Mark;

static bool visit(const GPtrArray *outline, size_t index, Mark *marks, Error *error) {
    const FlowStep *step = outline_step(outline, index);
    marks[index] = ON_PATH;
    for (size_t i = 0; i < step->successors->len; i++) {
        size_t successor = index_at(step->successors, i);
        if (marks[successor] == ON_PATH) {
            return FAIL_NEAR(error, node_key_position(step->node, "next"),
                             "`%s` leads back to `%s`, and a step runs once in an instance; change a `next`, "
                             "or repeat the work in a Lua tasklet",
                             step->name, outline_step(outline, successor)->name);
        }
        if (marks[successor] == UNSEEN && !visit(outline, successor, marks, error)) {
            return false;
        }
    }
    marks[index] = SEEN;
    return true;
}

static bool check_graph(const GPtrArray *outline, Error *error) {
    g_autoptr(GArray) held = g_array_set_size(g_array_new(false, true, sizeof(Mark)), outline->len);
    Mark *marks = &g_array_index(held, Mark, 0);
    for (size_t index = 0; index < outline->len; index++) {
        const FlowStep *step = outline_step(outline, index);
        if (step->first == index && !visit(outline, index, marks, error)) {
            return false;
        }
        if (marks[index] == UNSEEN) {
            return FAIL_NEAR(
                error, node_key_position(step->node, "name"),
                "the step `%s` is unreachable; name it in a `next` that is reached, or remove it",
                step->name);
        }
    }
    return true;
}

bool routes_link(GPtrArray *outline, Error *error) {
    g_autoptr(GHashTable) indexes = g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, g_free);
    for (size_t index = 0; index < outline->len; index++) {
        g_hash_table_insert(indexes, outline_step(outline, index)->name, g_memdup2(&index, sizeof index));
    }
    for (size_t index = 0; index < outline->len; index++) {
        if (!read_routes(outline, indexes, outline_step(outline, index), error)) {
            return false;
        }
        add_edges(outline, index);
    }
    return check_graph(outline, error);
}

static void mark_predecessors(const GPtrArray *outline, size_t index, bool *earlier) {
    const GArray *predecessors = outline_step(outline, index)->predecessors;
    for (size_t i = 0; i < predecessors->len; i++) {
        size_t predecessor = index_at(predecessors, i);
        if (!earlier[predecessor]) {
            memset(earlier + predecessor, true, outline_step(outline, predecessor)->end - predecessor);
            mark_predecessors(outline, predecessor, earlier);
        }
    }
}

bool *routes_earlier_steps(const GPtrArray *outline, size_t index) {
    bool *earlier = g_new0(bool, outline->len);
    for (; index != NO_STEP; index = outline_step(outline, index)->parent) {
        mark_predecessors(outline, index, earlier);
    }
    return earlier;
}
