#include "reader_node/verify/fields.h"

#include "shared/mongo/store.h"

#include <math.h>

constexpr uint32_t MOST_FIELDS = 100;
constexpr double RELATIVE_TOLERANCE = 1e-9;

typedef struct {
    Leniency leniency;
    GString *path;
    bson_t *list;
    uint32_t count;
} Search;

static bool is_close(Value expected, Value found) {
    double left;
    double right;
    memcpy(&left, &(uint64_t){read_uint64(expected.data)}, sizeof left);
    memcpy(&right, &(uint64_t){read_uint64(found.data)}, sizeof right);
    return isfinite(left) && fabs(left - right) <= RELATIVE_TOLERANCE * fabs(left);
}

static bson_t *entry_new(const Search *search) {
    return BCON_NEW("field", BCON_UTF8(search->path->str + MIN(search->path->len, 1)));
}

static void compare_containers(Search *search, Value expected, Value found);

static void compare_field(Search *search, const char *name, Value expected, Value found) {
    bool same_type = expected.type == found.type;
    if (search->count == MOST_FIELDS || value_identical(expected, found) ||
        (search->leniency.ignores_id && search->path->len == 0 && g_str_equal(name, "_id")) ||
        (search->leniency.forgives_last_bits && same_type && found.type == BSON_TYPE_DOUBLE &&
         is_close(expected, found))) {
        return;
    }
    size_t outer = search->path->len;
    g_string_append_printf(search->path, ".%s", name);
    if (same_type && (found.type == BSON_TYPE_DOCUMENT || found.type == BSON_TYPE_ARRAY)) {
        compare_containers(search, expected, found);
    } else {
        bson_t *entry = entry_new(search);
        value_append_to(entry, "expected", expected);
        value_append_to(entry, "found", found);
        array_push(search->list, search->count++, entry);
    }
    g_string_truncate(search->path, outer);
}

static void append_names(bson_t *entry, const char *name, Value container) {
    g_autoptr(bson_t) names = bson_new();
    uint32_t count = 0;
    FOR_EACH_FIELD (field, container) {
        char index[16];
        g_snprintf(index, sizeof index, "%" PRIu32, count++);
        BSON_APPEND_UTF8(names, index, field.name);
    }
    BSON_APPEND_ARRAY(entry, name, names);
}

// Fields are paired by their places as long as the names agree, and from there on by name.
static void compare_containers(Search *search, Value expected, Value found) {
    Field left = {};
    Field right = {};
    bool has_left = value_next_field(expected, &left);
    bool has_right = value_next_field(found, &right);
    while (has_left && has_right && g_str_equal(left.name, right.name)) {
        compare_field(search, left.name, left.value, right.value);
        has_left = value_next_field(expected, &left);
        has_right = value_next_field(found, &right);
    }
    bool names_differ = has_left || has_right;
    uint32_t before = search->count;
    for (; has_left && search->count < MOST_FIELDS; has_left = value_next_field(expected, &left)) {
        compare_field(search, left.name, left.value, value_field(found, left.name));
    }
    for (; has_right && search->count < MOST_FIELDS; has_right = value_next_field(found, &right)) {
        if (value_missing(value_field(expected, right.name))) {
            compare_field(search, right.name, (Value){}, right.value);
        }
    }
    if (names_differ && search->count == before && before < MOST_FIELDS) {
        bson_t *entry = entry_new(search);
        append_names(entry, "expected_order", expected);
        append_names(entry, "found_order", found);
        array_push(search->list, search->count++, entry);
    }
}

bson_t *fields_that_differ(Value expected, Value found, Leniency leniency) {
    g_autoptr(GString) path = g_string_new("");
    Search search = {leniency, path, bson_new(), 0};
    compare_containers(&search, expected, found);
    return search.list;
}
