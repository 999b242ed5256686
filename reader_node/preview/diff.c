#include "reader_node/preview/diff.h"

#include "reader_node/command/terminal.h"
#include "reader_node/preview/legible.h"

constexpr int64_t MOST_KEPT_LINES = 20;
constexpr int64_t MOST_CHANGED_LINES = 100;
// An object or an array of more bytes gets a line for each of its parts.
constexpr uint32_t INLINE_BYTES = 48;
// Two long values are shown from this many characters before their first difference.
constexpr long LEAD_CHARACTERS = 30;

typedef struct {
    GString *path;
    bool context;
    int64_t kept;
    int64_t changed;
} Diff;

static bool is_container(Value value) {
    return value.type == BSON_TYPE_DOCUMENT || value.type == BSON_TYPE_ARRAY;
}

// Unless it is `insistent`, only where the spelling does not tell.
static char *type_note(Value value, bool insistent) {
    bool tells = is_container(value) || value.type == BSON_TYPE_UTF8 || value.type == BSON_TYPE_BOOL;
    return value.type == BSON_TYPE_NULL || (tells && !insistent)
               ? g_strdup("")
               : g_strdup_printf(" (%s)", value_type_name(value));
}

static void print_field(const Diff *diff, char sign, Value value) {
    g_autofree char *path = legible_cut(diff->path->str, 0);
    g_autofree char *text = legible_briefly(value);
    g_autofree char *type = type_note(value, false);
    print_line("    %c %s: %s%s", sign, path, text, type);
}

static size_t start_of_difference(const char *one, const char *other) {
    size_t same = 0;
    while (one[same] && one[same] == other[same]) {
        same++;
    }
    long characters = g_utf8_strlen(one, (gssize)same);
    return characters > 2 * LEAD_CHARACTERS
               ? (size_t)(g_utf8_offset_to_pointer(one, characters - LEAD_CHARACTERS) - one)
               : 0;
}

static void print_change(const Diff *diff, Value before, Value after) {
    g_autofree char *path = legible_cut(diff->path->str, 0);
    g_autofree char *whole_old = legible(before);
    g_autofree char *whole_new = legible(after);
    size_t start = start_of_difference(whole_old, whole_new);
    g_autofree char *old = legible_cut(whole_old, start);
    g_autofree char *new = legible_cut(whole_new, start);
    bool retyped = before.type != after.type;
    g_autofree char *old_type = retyped ? type_note(before, true) : g_strdup("");
    g_autofree char *new_type = type_note(after, retyped);
    print_line("    ~ %s: %s%s -> %s%s", path, old, old_type, new, new_type);
}

static void compare_fields(Diff *diff, Value before, Value after);

static void compare(Diff *diff, Value before, Value after) {
    Value only = value_missing(before) ? after : before;
    bool is_one_sided = value_missing(before) || value_missing(after);
    if (!is_one_sided && value_identical(before, after)) {
        if (diff->context && diff->kept++ < MOST_KEPT_LINES) {
            print_field(diff, ' ', after);
        }
    } else if (is_container(only) && (is_one_sided ? only.size > INLINE_BYTES : before.type == after.type)) {
        compare_fields(diff, before, after);
    } else if (diff->changed++ >= MOST_CHANGED_LINES) {
        return;
    } else if (is_one_sided) {
        print_field(diff, value_missing(before) ? '+' : '-', only);
    } else {
        print_change(diff, before, after);
    }
}

// A name that could pass for a path, or for none, stands in quotes.
static void compare_field(Diff *diff, const char *name, Value before, Value after) {
    size_t length = diff->path->len;
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    const char *quote = !*name || strchr(name, '.') ? "\"" : "";
    g_string_append_printf(diff->path, "%s%s%s%s", length > 0 ? "." : "", quote, valid, quote);
    compare(diff, before, after);
    g_string_truncate(diff->path, length);
}

// Of fields that share a name, the first ones are paired.
static void compare_fields(Diff *diff, Value before, Value after) {
    g_autoptr(GHashTable) unpaired = g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, g_free);
    FOR_EACH_FIELD (field, after) {
        if (!g_hash_table_contains(unpaired, field.name)) {
            g_hash_table_insert(unpaired, (char *)field.name, g_memdup2(&field, sizeof field));
        }
    }
    g_autoptr(GHashTable) paired = g_hash_table_new(nullptr, nullptr);
    const char *latest = nullptr;
    bool moved = false;
    FOR_EACH_FIELD (field, before) {
        const Field *partner = g_hash_table_lookup(unpaired, field.name);
        compare_field(diff, field.name, field.value, partner ? partner->value : (Value){});
        if (partner) {
            moved = moved || (latest && partner->name < latest);
            latest = partner->name;
            g_hash_table_add(paired, (char *)partner->name);
            g_hash_table_remove(unpaired, field.name);
        }
    }
    FOR_EACH_FIELD (field, after) {
        if (!g_hash_table_contains(paired, field.name)) {
            compare_field(diff, field.name, (Value){}, field.value);
        }
    }
    if (moved && diff->changed++ < MOST_CHANGED_LINES) {
        print_line("    ~ (the order of the fields%s%s)", diff->path->len ? " in " : "", diff->path->str);
    }
}

void diff_print(Value before, Value after, bool context) {
    g_autoptr(GString) path = g_string_new("");
    Diff diff = {.path = path, .context = context};
    compare_fields(&diff, before, after);
    if (diff.kept > MOST_KEPT_LINES) {
        print_line("      (%" PRId64 " more fields are kept)", diff.kept - MOST_KEPT_LINES);
    }
    if (diff.changed > MOST_CHANGED_LINES) {
        print_line("    ~ (%" PRId64 " more changes)", diff.changed - MOST_CHANGED_LINES);
    }
}
