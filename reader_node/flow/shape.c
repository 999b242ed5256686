#include "reader_node/flow/shape.h"

#include "reader_node/flow/work.h"
#include "reader_node/job/routes.h"

constexpr long ABOUT_CHARACTERS = 200;

static bson_t *sequence_shape(const Job *job, size_t first);

static void append_routes(bson_t *shape, const Job *job, const FlowStep *step) {
    g_autoptr(bson_t) routes = bson_new();
    for (guint position = 0; position < step->routes->len; position++) {
        const Route *route = route_at(step, position);
        bson_t *fields = BCON_NEW("target", BCON_UTF8(route_target_name(job_outline(job), route)));
        bson_append_utf8(fields, "pattern", -1, route->pattern, -1);
        array_push(routes, position, fields);
    }
    BCON_APPEND(shape, "routes", BCON_ARRAY(routes), "falls_through", BCON_BOOL(routes_leave_gap(step)));
}

static void append_branches(bson_t *shape, const Job *job, const FlowStep *step) {
    g_autoptr(bson_t) branches = bson_new();
    for (guint number = 0; number < step->branches->len; number++) {
        g_autoptr(bson_t) branch = sequence_shape(job, index_at(step->branches, number));
        g_autofree char *key = g_strdup_printf("%u", number);
        BSON_APPEND_ARRAY(branches, key, branch);
    }
    BSON_APPEND_ARRAY(shape, "branches", branches);
}

static bson_t *sequence_shape(const Job *job, size_t first) {
    bson_t *sequence = bson_new();
    uint32_t count = 0;
    for (size_t index = first; index != NO_STEP; index = job_step(job, index)->below) {
        const FlowStep *step = job_step(job, index);
        g_autofree char *description = work_describe(job, index);
        g_autofree char *valid = g_utf8_make_valid(description, -1);
        g_autofree char *about = g_utf8_substring(valid, 0, MIN(g_utf8_strlen(valid, -1), ABOUT_CHARACTERS));
        bson_t *shape = BCON_NEW("name", BCON_UTF8(step->name), "about", BCON_UTF8(about));
        if (step->branches->len > 0) {
            append_branches(shape, job, step);
        }
        if (step->routes->len > 0) {
            append_routes(shape, job, step);
        }
        array_push(sequence, count++, shape);
    }
    return sequence;
}

bson_t *flow_shape(const Job *job) {
    return sequence_shape(job, 0);
}
