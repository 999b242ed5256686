#include "tests/simulation/stand_ins/documents.h"

#include "shared/pipeline/pipeline.h"
#include "shared/value/buffer.h"
#include "shared/value/order.h"
#include "tests/simulation/world/world.h"

static bool fits(Value value, Value wanted);

static bool satisfies(Value value, const Field *condition) {
    if (g_str_equal(condition->name, "$not")) {
        return !fits(value, condition->value);
    }
    if (g_str_equal(condition->name, "$in")) {
        FOR_EACH_FIELD (choice, condition->value) {
            if (value_identical(value, choice.value)) {
                return true;
            }
        }
        return false;
    }
    const char *name = condition->name;
    if (!g_strv_contains((const char *[]){"$lt", "$gt", "$lte", "$gte", nullptr}, name)) {
        g_error("the simulated database lacks the operator %s", name);
    }
    if (value_missing(value)) {
        return false;
    }
    int order = value_compare(value, condition->value);
    return order == 0 ? name[3] == 'e' : (order < 0) == (name[1] == 'l');
}

// The product compares a field only with the type that it has stored there.
static bool fits(Value value, Value wanted) {
    Field condition = {};
    if (!value_next_field(wanted, &condition) || condition.name[0] != '$') {
        return value_identical(value, wanted);
    }
    do {
        if (!satisfies(value, &condition)) {
            return false;
        }
    } while (value_next_field(wanted, &condition));
    return true;
}

bool document_matches(Value document, Value filter) {
    FOR_EACH_FIELD (clause, filter) {
        if (clause.name[0] == '$') {
            g_error("the simulated database lacks the operator %s", clause.name);
        }
        if (!fits(value_at_path(document, clause.name), clause.value)) {
            return false;
        }
    }
    return true;
}

static void append_with(Buffer *buffer, Value document, const char *path, Value value) {
    size_t length = strcspn(path, ".");
    size_t start = buffer_open_document(buffer);
    Value inner = {};
    FOR_EACH_FIELD (field, document) {
        if (field.name_length == length && memcmp(field.name, path, length) == 0) {
            inner = field.value;
        } else {
            buffer_append_field(buffer, field.name, field.name_length, field.value);
        }
    }
    if (path[length]) {
        buffer_append_name(buffer, BSON_TYPE_DOCUMENT, path, length);
        append_with(buffer, inner, path + length + 1, value);
    } else {
        buffer_append_field(buffer, path, length, value);
    }
    buffer_close_document(buffer, start);
}

static Value new_value(const char *operation, Value old, Value given) {
    if (g_str_equal(operation, "$set")) {
        return given;
    }
    if (g_str_equal(operation, "$max")) {
        return value_compare(old, given) > 0 ? old : given;
    }
    // Nothing here reads the dates.
    if (!g_str_equal(operation, "$currentDate")) {
        g_error("the simulated database lacks the operator %s", operation);
    }
    return (Value){};
}

static bool keep_result(void *result, Value document, Error *) {
    *(bson_t **)result = value_to_bson(document);
    return true;
}

static bson_t *through_stages(Value document, Value stages) {
    Error error = {};
    bson_t *result = nullptr;
    g_autoptr(Pipeline) pipeline = pipeline_new(stages, &error);
    Surroundings surroundings = {.now = world.now / MILLISECOND};
    if (pipeline) {
        pipeline_surround(pipeline, &surroundings);
    }
    if (!pipeline || !pipeline_apply(pipeline, document, keep_result, (void *)&result, &error)) {
        g_error("the simulated database cannot run an update: %s", error.message);
    }
    return result;
}

bson_t *document_updated(Value document, Value update) {
    if (update.type == BSON_TYPE_ARRAY) {
        return through_stages(document, update);
    }
    Buffer versions[2] = {};
    size_t count = 0;
    FOR_EACH_FIELD (operation, update) {
        FOR_EACH_FIELD (field, operation.value) {
            Value old = value_at_path(document, field.name);
            Value value = new_value(operation.name, old, field.value);
            if (!value_identical(old, value)) {
                Buffer *next = &versions[count++ % 2];
                next->size = 0;
                append_with(next, document, field.name, value);
                document = value_document(next->data);
            }
        }
    }
    bson_t *result = value_to_bson(document);
    buffer_release(&versions[0]);
    buffer_release(&versions[1]);
    return result;
}
