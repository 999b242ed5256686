// Nodes are named by their numbers, so that users' names stand only within quoted labels.
#include "reader_node/command/graph.h"

#include "reader_node/job/routes.h"

static const char *const ENDING_NODES[] = {
    [WAY_END] = "ended([end])", [WAY_FAIL] = "failed([fail])", [WAY_STOP] = "stopped([stop])"};

static const struct {
    const char *opening;
    const char *closing;
} SHAPES[] = {[STEP_CHUNK] = {"[", "]"},
              [STEP_TASK] = {"(", ")"},
              [STEP_PAUSE] = {"{{", "}}"},
              [STEP_PARALLEL] = {"[", "]"}};

// Mermaid reads Markdown, HTML and directives within a label, so all other ASCII goes as a code.
static void append_label(GString *text, const char *label) {
    g_string_append_c(text, '"');
    for (const char *cursor = label; *cursor; cursor++) {
        bool within_word = cursor > label && g_ascii_isalnum(cursor[-1]) && g_ascii_isalnum(cursor[1]);
        // It takes "direction TB" for a statement wherever it stands.
        within_word = within_word && !g_str_has_suffix(text->str, "direction");
        if (g_ascii_isalnum(*cursor) || (unsigned char)*cursor >= 0x80 ||
            (within_word && strchr(" -_", *cursor))) {
            g_string_append_c(text, *cursor);
        } else {
            g_string_append_printf(text, "#%d;", *cursor);
        }
    }
    g_string_append(text, *label ? "\"" : " \"");
}

static void draw_nodes(GString *text, const Job *job, size_t first, int indent) {
    for (size_t index = first; index != NO_STEP; index = job_step(job, index)->below) {
        const FlowStep *step = job_step(job, index);
        bool parallel = step->kind == STEP_PARALLEL;
        g_string_append_printf(text, "%*s%ss%zu%s", indent, "", parallel ? "subgraph " : "", index,
                               SHAPES[step->kind].opening);
        append_label(text, step->name);
        g_string_append_printf(text, "%s\n", SHAPES[step->kind].closing);
        for (size_t branch = 0; branch < step->branches->len; branch++) {
            draw_nodes(text, job, index_at(step->branches, branch), indent + 2);
        }
        if (parallel) {
            g_string_append_printf(text, "%*send\n", indent, "");
        }
    }
}

// Each branch has endings of its own.
static void draw_edge(GString *text, const Job *job, size_t from, const Route *route) {
    size_t first = job_step(job, from)->first;
    g_string_append_printf(text, "  s%zu -->", from);
    if (route->pattern) {
        g_string_append_c(text, '|');
        append_label(text, route->pattern);
        g_string_append_c(text, '|');
    }
    if (route->way == WAY_STEP) {
        g_string_append_printf(text, " s%zu\n", route->step);
    } else if (first == 0) {
        g_string_append_printf(text, " %s\n", ENDING_NODES[route->way]);
    } else {
        g_string_append_printf(text, " s%zu_%s\n", first, ENDING_NODES[route->way]);
    }
}

static void draw_edges(GString *text, const Job *job, size_t index) {
    const FlowStep *step = job_step(job, index);
    bool resumes_below = false;
    for (size_t position = 0; position < step->routes->len; position++) {
        draw_edge(text, job, index, route_at(step, position));
        resumes_below = resumes_below || route_resumes_below(route_at(step, position));
    }
    bool is_last = step->below == NO_STEP;
    if (routes_leave_gap(step) && (!is_last || step->parent == NO_STEP)) {
        draw_edge(text, job, index, &(Route){.way = is_last ? WAY_END : WAY_STEP, .step = step->below});
    }
    if (resumes_below && !is_last) {
        g_string_append_printf(text, "  s%zu -.->|\"next run\"| s%zu\n", index, step->below);
    }
}

char *graph_draw(const Job *job) {
    GString *text = g_string_new("flowchart TD\n");
    draw_nodes(text, job, 0, 2);
    for (size_t index = 0; index < job_step_count(job); index++) {
        draw_edges(text, job, index);
    }
    return g_string_free(text, false);
}
