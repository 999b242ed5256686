#include "tests/support/events.h"

#include "tests/support/give_up.h"
#include "tests/support/testing.h"
#include "tests/support/waiting.h"

static bool is_named(const bson_t *event, const char *name) {
    return !name || g_strcmp0(value_text(value_field(value_of_bson(event), "event")), name) == 0;
}

GPtrArray *events_named(Process *node, const char *name) {
    GPtrArray *events = document_list_new();
    const char *line = process_log(node);
    for (const char *end; (end = strchr(line, '\n')); line = end + 1) {
        g_autoptr(bson_t) event = bson_new_from_json((const uint8_t *)line, end - line, nullptr);
        if (event && is_named(event, name)) {
            g_ptr_array_add(events, g_steal_pointer(&event));
        }
    }
    return events;
}

unsigned event_count(Process *node, const char *name) {
    g_autoptr(GPtrArray) events = events_named(node, name);
    return events->len;
}

void event_await_count(Process *node, const char *name, unsigned count) {
    for (Patience patience = patience_for(PATIENCE_SECONDS);; patience_pause(patience, name)) {
        bool ended = !process_running(node); // first, or its last words could be missed
        unsigned seen = event_count(node, name);
        if (seen >= count) {
            return;
        }
        if (ended) {
            give_up("%s ended after %u of %u %s events", process_name(node), seen, count, name);
        }
    }
}

void event_await(Process *node, const char *name) {
    event_await_count(node, name, 1);
}

static bson_t *newest_event(Process *node, const char *name) {
    g_autoptr(GPtrArray) events = events_named(node, name);
    if (events->len == 0) {
        give_up("%s has logged no %s", process_name(node), name);
    }
    return g_ptr_array_steal_index(events, events->len - 1);
}

static Value required_field(const bson_t *event, const char *field) {
    Value value = value_at_path(value_of_bson(event), field);
    if (value_missing(value)) {
        give_up("no `%s` in %s", field, value_json(value_of_bson(event)));
    }
    return value;
}

int64_t event_integer(Process *node, const char *name, const char *field) {
    g_autoptr(bson_t) event = newest_event(node, name);
    return value_integer(required_field(event, field));
}

const char *event_text(Process *node, const char *name, const char *field) {
    g_autoptr(bson_t) event = newest_event(node, name);
    return g_intern_string(value_text(required_field(event, field)));
}

void assert_event(Process *node, const char *name, const char *format, ...) {
    FORMAT_ARGUMENTS(text, format);
    g_autoptr(bson_t) expected = json("%s", text);
    g_autoptr(bson_t) event = newest_event(node, name);
    FOR_EACH_FIELD (field, value_of_bson(expected)) {
        if (!value_identical(field.value, required_field(event, field.name))) {
            give_up("expected %s: %s in %s", field.name, value_json(field.value),
                    value_json(value_of_bson(event)));
        }
    }
}
