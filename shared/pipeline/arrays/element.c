// `$arrayElemAt`, `$first`, `$last` and `$size`. BSON can only be walked from the start, so a loop that reads
// another array by index would take quadratic time. An array that stays the same throughout a loop is
// therefore walked once, and its elements' places are kept.
#include "shared/pipeline/arrays/arrays.h"
#include "shared/pipeline/expression/result.h"
#include "shared/pipeline/expression/variable.h"

typedef struct {
    uint32_t offset;
    uint32_t size;
    bson_type_t type;
} Spot;

typedef struct {
    Listed listed;
    const Binding *loop; // throughout which the array stays the same, or nullptr
    uint64_t run;        // of that loop, for which `spots` holds
    Buffer spots;
} Reader;

static uint32_t count_elements(Reader *reader, Value array) {
    if (!reader->loop) {
        return count_fields(array);
    }
    if (reader->run != reader->loop->runs) {
        reader->run = reader->loop->runs;
        scratch_recycle(&reader->spots);
        FOR_EACH_FIELD (element, array) {
            Spot spot = {(uint32_t)(element.value.data - array.data), element.value.size, element.value.type};
            buffer_append(&reader->spots, &spot, sizeof spot);
        }
    }
    return (uint32_t)(reader->spots.size / sizeof(Spot));
}

// A negative index counts from the end. Past either end the element is missing.
static Value element_at(Reader *reader, Value array, int64_t index) {
    int64_t before = index < 0 ? index + count_elements(reader, array) : index;
    if (reader->loop) {
        if (before < 0 || before >= count_elements(reader, array)) {
            return (Value){};
        }
        Spot spot = ((const Spot *)reader->spots.data)[before];
        return (Value){array.data + spot.offset, spot.size, spot.type};
    }
    FOR_EACH_FIELD (element, array) {
        if (before-- == 0) {
            return element.value;
        }
    }
    return (Value){};
}

static bool size(const Expression *self, const Scope *scope, Value *result, Error *error) {
    Value array;
    return listed_array((const Listed *)self, 0, scope, &array, error) &&
           result_int(scope, (int32_t)count_elements((Reader *)self, array), result, error);
}

static bool pick(const Expression *self, const Scope *scope, Value *result, Error *error) {
    const Listed *node = (const Listed *)self;
    bool computed = node->arguments.count == 2;
    Value array;
    Value position = {};
    if (!listed_argument(node, 0, scope, &array, error) ||
        (computed && !listed_argument(node, 1, scope, &position, error))) {
        return false;
    }
    if (argument_is_null(array) || (computed && argument_is_null(position))) {
        return result_null(result);
    }
    int64_t index = node->variant;
    if (!expect_type(node->name, array, BSON_TYPE_ARRAY, error) ||
        (computed && !expect_int(node->name, "the index", position, INT32_MIN, &index, error))) {
        return false;
    }
    *result = element_at((Reader *)self, array, index);
    return true;
}

static void destroy(void *reader) {
    buffer_release(&((Reader *)reader)->spots);
    g_free(reader);
}

static const Expression *reader_new(Compiler *compiler, const Expression *listed) {
    if (!listed) {
        return nullptr;
    }
    Reader *reader = compiler_own(compiler, g_new0(Reader, 1), destroy);
    reader->listed = *(const Listed *)listed;
    reader->loop = field_path_steady_loop(compiler, reader->listed.arguments.items[0]);
    return &reader->listed.base;
}

const Expression *size_compile(Compiler *compiler, const Call *call, Error *error) {
    return reader_new(compiler, listed_compile(compiler, call, 1, 1, size, error));
}

const Expression *element_at_compile(Compiler *compiler, const Call *call, Error *error) {
    return reader_new(compiler, listed_compile(compiler, call, 2, 2, pick, error));
}

const Expression *end_element_compile(Compiler *compiler, const Call *call, Error *error) {
    return reader_new(compiler, listed_compile(compiler, call, 1, 1, pick, error));
}
