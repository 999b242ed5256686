// `$mergeObjects`, `$arrayToObject` and `$objectToArray`.
#include "shared/pipeline/accumulator/accumulator.h"
#include "shared/pipeline/arrays/arrays.h"
#include "shared/pipeline/arrays/builder.h"
#include "shared/pipeline/expression/result.h"
#include "shared/pipeline/lookup.h"
#include "shared/pipeline/objects/objects.h"

typedef struct {
    Value value;
    Place next;
    uint8_t name[]; // a BSON string
} Member;

// The fields of an object in the making. A name that comes again keeps its place, and takes the new value.
typedef struct {
    Arena *arena;
    Lookup by_name; // an entry is a member's place
    Place first;
    Place *link; // where the next member's place goes
    size_t size; // in BSON
    Buffer *name;
} Members;

typedef struct {
    Listed listed;
    Arena *arena;
} Collector;

static Value string_in(Buffer *buffer, const char *text, size_t length) {
    buffer->size = 0;
    buffer_extend(buffer, 4);
    buffer_append(buffer, text, length);
    return result_close_string(buffer);
}

static Value name_at(const void *arena, Place place) {
    const Member *member = arena_at(arena, place);
    return (Value){member->name, 4 + read_uint32(member->name), BSON_TYPE_UTF8};
}

static bool members_put(Members *members, Value name, Value value, Error *error) {
    uint32_t hash = (uint32_t)value_hash(name);
    Place place = lookup_find(&members->by_name, members->arena, name, hash, name_at, members->arena);
    if (!place) {
        place = arena_take(members->arena, sizeof(Member) + name.size);
        Member *added = arena_at(members->arena, place);
        *added = (Member){};
        memcpy(added->name, name.data, name.size);
        lookup_add(&members->by_name, members->arena, hash, place);
        *members->link = place;
        members->link = &added->next;
        members->size += name.size - 3;
    }
    Member *member = arena_at(members->arena, place);
    members->size = members->size - member->value.size + value.size;
    member->value = value;
    return scratch_admits(members->size, error);
}

static Value members_write(const Members *members, Buffer *output) {
    size_t start = buffer_open_document(output);
    for (Place place = members->first; place;) {
        const Member *member = arena_at(members->arena, place);
        Value name = name_at(members->arena, place);
        buffer_append_field(output, value_text(name), name.size - 5, member->value);
        place = member->next;
    }
    return buffer_close_document(output, start);
}

// The operands of `$mergeObjects`.
static bool put_fields(const Listed *node, Value object, void *context, Error *error) {
    Members *members = context;
    if (!argument_is_null(object) && !expect_type(node->name, object, BSON_TYPE_DOCUMENT, error)) {
        return false;
    }
    FOR_EACH_FIELD (field, object) {
        if (!members_put(members, string_in(members->name, field.name, field.name_length), field.value,
                         error)) {
            return false;
        }
    }
    return true;
}

static bool read_pair(Value element, Value pair[static 2]) {
    if (element.type == BSON_TYPE_ARRAY) {
        return read_elements(element, pair, 2) == 2;
    }
    pair[0] = value_field(element, "k");
    pair[1] = value_field(element, "v");
    return count_fields(element) == 2 && !value_missing(pair[0]) && !value_missing(pair[1]);
}

static bool put_pairs(const Listed *node, Value array, Members *members, Error *error) {
    bson_type_t form = BSON_TYPE_EOD;
    FOR_EACH_FIELD (element, array) {
        form = form ? form : element.value.type;
        Value pair[2];
        if (element.value.type != form || !read_pair(element.value, pair)) {
            g_autofree char *excerpt = value_excerpt(element.value);
            return FAIL(
                error, ERROR_ITEM,
                "%s: the elements must all be `[NAME, VALUE]` or all `{k: NAME, v: VALUE}`, but one is %s",
                node->name, excerpt);
        }
        if (!argument_word(pair[0], error)) {
            return FAIL_WITHIN(error, "%s: a name", node->name);
        }
        if (!members_put(members, pair[0], pair[1], error)) {
            return false;
        }
    }
    return true;
}

// Makes an object of the pairs in `array`, or of the node's operands if that is missing.
static bool collect(const Collector *node, Value array, const Scope *scope, Value *result, Error *error) {
    Buffer *output = scratch_take(scope->scratch, error);
    if (!output) {
        return false;
    }
    uint32_t taken = scope->scratch->taken;
    Members members = {.arena = node->arena, .link = &members.first, .name = output};
    bool collected = value_missing(array) ? listed_visit(&node->listed, scope, put_fields, &members, error)
                                          : put_pairs(&node->listed, array, &members, error);
    if (collected) {
        output->size = 0;
        *result = members_write(&members, output);
    }
    arena_reset(node->arena);
    scratch_rewind(scope->scratch, taken);
    return collected;
}

static bool merge(const Expression *self, const Scope *scope, Value *result, Error *error) {
    return collect((const Collector *)self, (Value){}, scope, result, error);
}

static bool array_to_object(const Expression *self, const Scope *scope, Value *result, Error *error) {
    const Collector *node = (const Collector *)self;
    Value array;
    if (!listed_argument(&node->listed, 0, scope, &array, error)) {
        return false;
    }
    return argument_is_null(array) ? result_null(result)
                                   : expect_type(node->listed.name, array, BSON_TYPE_ARRAY, error) &&
                                         collect(node, array, scope, result, error);
}

static void destroy_arena(void *arena) {
    arena_release(arena);
    g_free(arena);
}

static const Expression *collector_new(Compiler *compiler, const Expression *listed) {
    if (!listed) {
        return nullptr;
    }
    Collector *node = COMPILER_NEW(compiler, Collector, 1);
    *node = (Collector){*(const Listed *)listed, compiler_own(compiler, g_new0(Arena, 1), destroy_arena)};
    return &node->listed.base;
}

const Expression *merge_objects_compile(Compiler *compiler, const Call *call, Error *error) {
    return collector_new(compiler, listed_compile(compiler, call, 0, UINT32_MAX, merge, error));
}

const Expression *array_to_object_compile(Compiler *compiler, const Call *call, Error *error) {
    return collector_new(compiler, listed_compile(compiler, call, 1, 1, array_to_object, error));
}

static bool object_to_array(const Expression *self, const Scope *scope, Value *result, Error *error) {
    const Listed *node = (const Listed *)self;
    Value object;
    if (!listed_argument(node, 0, scope, &object, error)) {
        return false;
    }
    if (argument_is_null(object)) {
        return result_null(result);
    }
    ArrayBuilder builder;
    if (!expect_type(node->name, object, BSON_TYPE_DOCUMENT, error) ||
        !builder_open(&builder, scope->scratch, error)) {
        return false;
    }
    Buffer *name = scratch_take(scope->scratch, error);
    Buffer *pair = name ? scratch_take(scope->scratch, error) : nullptr;
    if (!pair) {
        return false;
    }
    FOR_EACH_FIELD (field, object) {
        pair->size = 0;
        size_t start = buffer_open_document(pair);
        buffer_append_field(pair, "k", 1, string_in(name, field.name, field.name_length));
        buffer_append_field(pair, "v", 1, field.value);
        if (!builder_add(&builder, buffer_close_document(pair, start), error)) {
            return false;
        }
    }
    builder_rewind(&builder);
    return builder_close(&builder, result);
}

const Expression *object_to_array_compile(Compiler *compiler, const Call *call, Error *error) {
    return listed_compile(compiler, call, 1, 1, object_to_array, error);
}
