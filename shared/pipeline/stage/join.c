// `$lookup` by equality. The folder join/ gets the matches.
#include "shared/pipeline/join/fetcher.h"
#include "shared/pipeline/join/keys.h"
#include "shared/pipeline/join/memo.h"
#include "shared/pipeline/path.h"
#include "shared/pipeline/stage/stage.h"

typedef struct {
    Stage base;
    Foreign foreign;
    const char *const *local;
    const char *const *as;
    Fetcher *fetcher;
    GArray *keys;
    // For an item with several keys:
    Memo seen_keys;
    Memo by_id;
    GArray *documents;
} Join;

static bool too_large(const Join *join, Error *error) {
    return FAIL(error, ERROR_ITEM, "$lookup: the matches in `%s` come to more than %u MiB",
                join->foreign.collection, MAX_DOCUMENT_BYTES >> 20);
}

static bool match_key(Join *join, Value key, Value *matches, Error *error) {
    return fetcher_get(join->fetcher, key, matches, error) &&
           (!value_missing(*matches) || too_large(join, error));
}

// A document that matches several of the keys comes once.
static bool match_keys(Join *join, Value *matches, Error *error) {
    memo_clear(&join->seen_keys);
    memo_clear(&join->by_id);
    g_array_set_size(join->documents, 0);
    size_t bytes = 0;
    for (guint index = 0; index < join->keys->len; index++) {
        Value key = g_array_index(join->keys, Value, index);
        if (!value_missing(memo_get(&join->seen_keys, key))) {
            continue;
        }
        memo_put(&join->seen_keys, key, null_value());
        if (!match_key(join, key, matches, error)) {
            return false;
        }
        FOR_EACH_FIELD (match, *matches) {
            Value id = value_field(match.value, "_id");
            if (value_missing(memo_get(&join->by_id, id))) {
                Value copy = memo_put(&join->by_id, id, match.value).value;
                g_array_append_val(join->documents, copy);
                bytes += copy.size;
            }
        }
        if (bytes > MAX_DOCUMENT_BYTES) {
            return too_large(join, error);
        }
    }
    Buffer *buffer = scratch_take(join->base.scratch, error);
    *matches = buffer ? matches_in_order(join->documents, buffer) : (Value){};
    return buffer != nullptr;
}

// The field keeps its position. Whatever is in the way and is no document, an array too, is replaced.
static Value write_with(Buffer *output, Value document, const char *const *path, Value matches) {
    static const uint8_t EMPTY[] = {5, 0, 0, 0, 0};
    document = document.type == BSON_TYPE_DOCUMENT ? document : value_document(EMPTY);
    size_t start = buffer_open_document(output);
    Value old = value_field(document, *path);
    size_t name_length = strlen(*path);
    size_t end = document.size - 1;
    size_t before = value_missing(old) ? end : (size_t)(old.data - document.data) - name_length - 2;
    size_t after = value_missing(old) ? end : (size_t)(old.data - document.data) + old.size;
    buffer_append(output, document.data + 4, before - 4);
    if (path[1]) {
        buffer_append_name(output, BSON_TYPE_DOCUMENT, *path, name_length);
        write_with(output, old, path + 1, matches);
    } else {
        buffer_append_field(output, *path, name_length, matches);
    }
    buffer_append(output, document.data + after, end - after);
    return buffer_close_document(output, start);
}

static bool push(Stage *self, Value item, Error *error) {
    Join *join = (Join *)self;
    keys_of_item(item, join->local, g_array_set_size(join->keys, 0));
    const Value *keys = &g_array_index(join->keys, Value, 0);
    for (guint index = 0; index < join->keys->len; index++) {
        if (keys[index].type == BSON_TYPE_UNDEFINED) {
            return FAIL(error, ERROR_ITEM, "$lookup: `localField` is undefined, which no query can look for");
        }
        if (self->gathering) {
            fetcher_note(join->fetcher, keys[index]);
        }
    }
    if (self->gathering) {
        return true;
    }
    uint32_t taken = self->scratch->taken;
    Value matches = {};
    if (!(join->keys->len == 1 ? match_key(join, *keys, &matches, error)
                               : match_keys(join, &matches, error)) ||
        !scratch_admits((size_t)item.size + matches.size, error)) {
        return false;
    }
    self->output->size = 0;
    Value result = write_with(self->output, item, join->as, matches);
    scratch_rewind(self->scratch, taken);
    return self->next->push(self->next, result, error);
}

static bool fetch(Stage *self, Error *error) {
    return fetcher_fetch(((Join *)self)->fetcher, error);
}

static bool check_arguments(const Field *call, Error *error) {
    static const char *const KNOWN[] = {"from", "localField", "foreignField", "as", nullptr};
    if (call->value.type != BSON_TYPE_DOCUMENT) {
        return FAIL_AT(error, call->name,
                       "expected an object with `from`, `localField`, `foreignField` and `as`, not %s",
                       value_type_name(call->value));
    }
    FOR_EACH_FIELD (field, call->value) {
        if (g_str_equal(field.name, "let") || g_str_equal(field.name, "pipeline")) {
            return FAIL_AT(error, field.name,
                           "`%s` is not supported; join by `localField` and `foreignField` and narrow the "
                           "matches with `$filter`, or let an earlier step prepare the collection",
                           field.name);
        }
        if (!g_strv_contains(KNOWN, field.name)) {
            refuse_unknown("argument", field.name, KNOWN, field.name, error);
            return false;
        }
    }
    for (const char *const *name = KNOWN; *name; name++) {
        if (value_missing(value_field(call->value, *name))) {
            return FAIL_AT(error, call->name, "`%s` is missing", *name);
        }
    }
    return true;
}

static bool read_from(Value from, const char **collection, Error *error) {
    const char *name = *collection = value_text(from);
    return (name && *name && strcspn(name, "$") == from.size - 5) ||
           FAIL_AT(error, from.data,
                   "`from` must be the name of a collection in the source's database, the same for every "
                   "partition");
}

static bool read_path(Compiler *compiler, Value spec, const char *name, const char *const **path,
                      Error *error) {
    Value value = value_field(spec, name);
    const char *text = path_text(value, error);
    *path = text ? path_split(compiler, text, value.data, error) : nullptr;
    return *path || FAIL_WITHIN(error, "`%s`", name);
}

static void destroy(void *object) {
    Join *join = object;
    fetcher_destroy(join->fetcher);
    g_array_unref(join->keys);
    memo_release(&join->seen_keys);
    memo_release(&join->by_id);
    g_array_unref(join->documents);
    g_free(join);
}

Stage *join_compile(Compiler *compiler, const Field *call, Error *error) {
    Value spec = call->value;
    Join join = {.foreign = {.database = &compiler->surroundings.database,
                             .field = value_text(value_field(spec, "foreignField"))}};
    if (!check_arguments(call, error) ||
        !read_from(value_field(spec, "from"), &join.foreign.collection, error) ||
        !read_path(compiler, spec, "localField", &join.local, error) ||
        !read_path(compiler, spec, "foreignField", &join.foreign.path, error) ||
        !read_path(compiler, spec, "as", &join.as, error)) {
        return nullptr;
    }
    compiler_note_input(compiler, *join.local);
    IdFate id_fate = g_str_equal(*join.as, "_id") ? ID_COMPUTED : ID_KEPT;
    join.base = (Stage){.push = push, .fetch = fetch, .id_fate = id_fate, .rewrites = true, .edits = true};
    join.fetcher = fetcher_new(join.foreign);
    join.keys = g_array_new(false, false, sizeof(Value));
    join.documents = g_array_new(false, false, sizeof(Value));
    return compiler_own(compiler, g_memdup2(&join, sizeof join), destroy);
}
