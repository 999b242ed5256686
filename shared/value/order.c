#include "shared/value/order.h"

#include <math.h>

#include "shared/value/number.h"

// Deeper than any server nests. Below it bytes decide, so that no input can exhaust the stack.
constexpr int DEEPEST_LEVEL = 256;

// Values of different ranks never compare equal.
typedef enum {
    RANK_MIN_KEY,
    RANK_UNDEFINED,
    RANK_NULL,
    RANK_NUMBER,
    RANK_STRING,
    RANK_DOCUMENT,
    RANK_ARRAY,
    RANK_BINARY,
    RANK_OBJECT_ID,
    RANK_BOOL,
    RANK_DATE,
    RANK_TIMESTAMP,
    RANK_REGEX,
    RANK_DB_POINTER,
    RANK_CODE,
    RANK_SCOPED_CODE,
    RANK_MAX_KEY,
} Rank;

static Rank rank_of(Value value) {
    static const uint8_t RANKS[UINT8_MAX + 1] = {
        [BSON_TYPE_MINKEY] = RANK_MIN_KEY,
        [BSON_TYPE_EOD] = RANK_UNDEFINED,
        [BSON_TYPE_UNDEFINED] = RANK_UNDEFINED,
        [BSON_TYPE_NULL] = RANK_NULL,
        [BSON_TYPE_INT32] = RANK_NUMBER,
        [BSON_TYPE_INT64] = RANK_NUMBER,
        [BSON_TYPE_DOUBLE] = RANK_NUMBER,
        [BSON_TYPE_DECIMAL128] = RANK_NUMBER,
        [BSON_TYPE_UTF8] = RANK_STRING,
        [BSON_TYPE_SYMBOL] = RANK_STRING,
        [BSON_TYPE_DOCUMENT] = RANK_DOCUMENT,
        [BSON_TYPE_ARRAY] = RANK_ARRAY,
        [BSON_TYPE_BINARY] = RANK_BINARY,
        [BSON_TYPE_OID] = RANK_OBJECT_ID,
        [BSON_TYPE_BOOL] = RANK_BOOL,
        [BSON_TYPE_DATE_TIME] = RANK_DATE,
        [BSON_TYPE_TIMESTAMP] = RANK_TIMESTAMP,
        [BSON_TYPE_REGEX] = RANK_REGEX,
        [BSON_TYPE_DBPOINTER] = RANK_DB_POINTER,
        [BSON_TYPE_CODE] = RANK_CODE,
        [BSON_TYPE_CODEWSCOPE] = RANK_SCOPED_CODE,
        [BSON_TYPE_MAXKEY] = RANK_MAX_KEY,
    };
    return RANKS[(uint8_t)value.type];
}

// False if the lengths inside the value do not add up.
static bool split_scoped_code(Value value, Value *code, Value *scope) {
    constexpr uint32_t FRAME = 4 + 4 + 5; // two lengths and an empty scope
    if (value.size <= FRAME || read_uint32(value.data + 4) - 1 >= value.size - FRAME) {
        return false;
    }
    *code = (Value){value.data + 4, read_uint32(value.data + 4) + 4, BSON_TYPE_CODE};
    *scope = (Value){code->data + code->size, value.size - 4 - code->size, BSON_TYPE_DOCUMENT};
    return true;
}

static int compare_bytes(Value left, Value right, uint32_t skipped) {
    uint32_t common = MIN(left.size, right.size) - skipped;
    int order = common > 0 ? memcmp(left.data + skipped, right.data + skipped, common) : 0;
    return order ? order : THREE_WAY(left.size, right.size);
}

static int compare_at(Value left, Value right, int level);

// Field by field: first the rank, then the name, and only then the value.
static int compare_containers(Value left, Value right, int level) {
    Field ours = {};
    Field theirs = {};
    while (value_next_field(left, &ours)) {
        if (!value_next_field(right, &theirs)) {
            return 1;
        }
        int order = (int)rank_of(ours.value) - (int)rank_of(theirs.value);
        if (!order && left.type == BSON_TYPE_DOCUMENT) {
            order = strcmp(ours.name, theirs.name);
        }
        order = order ? order : compare_at(ours.value, theirs.value, level + 1);
        if (order) {
            return order;
        }
    }
    return value_next_field(right, &theirs) ? -1 : 0;
}

static int compare_scoped_code(Value left, Value right, int level) {
    Value code[2];
    Value scope[2];
    if (!split_scoped_code(left, &code[0], &scope[0]) || !split_scoped_code(right, &code[1], &scope[1])) {
        return compare_bytes(left, right, 0);
    }
    int order = compare_at(code[0], code[1], level);
    return order ? order : compare_at(scope[0], scope[1], level);
}

static int compare_at(Value left, Value right, int level) {
    Rank rank = rank_of(left);
    if (rank != rank_of(right)) {
        return (int)rank - (int)rank_of(right);
    }
    switch (rank) {
    case RANK_NUMBER:
        return number_compare(left, right);
    case RANK_STRING:
    case RANK_CODE:
        return compare_bytes(left, right, 4);
    case RANK_DOCUMENT:
    case RANK_ARRAY:
        return level < DEEPEST_LEVEL ? compare_containers(left, right, level) : compare_bytes(left, right, 0);
    case RANK_BINARY:
    case RANK_DB_POINTER:
        return left.size != right.size ? THREE_WAY(left.size, right.size) : compare_bytes(left, right, 4);
    case RANK_DATE:
        return THREE_WAY((int64_t)read_uint64(left.data), (int64_t)read_uint64(right.data));
    case RANK_TIMESTAMP:
        return THREE_WAY(read_uint64(left.data), read_uint64(right.data));
    case RANK_SCOPED_CODE:
        return compare_scoped_code(left, right, level);
    default:
        return compare_bytes(left, right, 0);
    }
}

int value_compare(Value left, Value right) {
    return compare_at(left, right, 0);
}

// Both halves of a wide product, so that every bit of the word reaches every bit of the hash.
static uint64_t hash_word(uint64_t hash, uint64_t word) {
    unsigned _BitInt(128) product = (unsigned _BitInt(128))(hash ^ word) * 0x9e3779b97f4a7c15;
    return ((uint64_t)product ^ (uint64_t)(product >> 64)) + 0x632be59bd9b4e019;
}

// `tag` tells apart what else might have the same bytes.
static inline uint64_t hash_bytes(uint64_t hash, uint8_t tag, const uint8_t *bytes, size_t size) {
    hash += (size << 8 | tag) * 0xd6e8feb86659fd93;
    if (size >= 8) {
        for (size_t offset = 0; offset + 8 < size; offset += 8) {
            hash = hash_word(hash, read_uint64(bytes + offset));
        }
        return hash_word(hash, read_uint64(bytes + size - 8));
    }
    if (size >= 4) {
        return hash_word(hash, (uint64_t)read_uint32(bytes) << 32 | read_uint32(bytes + size - 4));
    }
    return hash_word(hash, size ? (uint64_t)(bytes[0] << 16 | bytes[size / 2] << 8 | bytes[size - 1]) : 0);
}

static bool equals_only_its_bytes(Rank rank) {
    return rank != RANK_NUMBER && rank != RANK_DOCUMENT && rank != RANK_ARRAY && rank != RANK_SCOPED_CODE;
}

static uint64_t hash_at(uint64_t hash, Value value, int level);

static uint64_t hash_container(uint64_t hash, Value container, int level) {
    FOR_EACH_FIELD (field, container) {
        Rank rank = rank_of(field.value);
        bool plain = equals_only_its_bytes(rank);
        // A name and its value are neighbours, so one run of bytes mostly covers both.
        const uint8_t *start =
            container.type == BSON_TYPE_ARRAY ? field.value.data : (const uint8_t *)field.name;
        size_t size = (size_t)(field.value.data - start) + (plain ? field.value.size : 0);
        hash = hash_bytes(hash, (uint8_t)rank, start, size);
        hash = plain ? hash : hash_at(hash, field.value, level + 1);
    }
    return hash_word(hash, container.type);
}

static uint64_t hash_at(uint64_t hash, Value value, int level) {
    Rank rank = rank_of(value);
    Value code;
    Value scope;
    if (rank == RANK_NUMBER) {
        uint8_t key[NUMBER_KEY_BYTES];
        return hash_bytes(hash, RANK_NUMBER, key, number_key(value, key));
    }
    if ((rank == RANK_DOCUMENT || rank == RANK_ARRAY) && level < DEEPEST_LEVEL) {
        return hash_container(hash, value, level);
    }
    if (rank == RANK_SCOPED_CODE && split_scoped_code(value, &code, &scope)) {
        return hash_at(hash_at(hash, code, level), scope, level);
    }
    return hash_bytes(hash, (uint8_t)rank, value.data, value.size);
}

uint64_t value_hash(Value value) {
    return hash_word(hash_at(0x2545f4914f6cdd1d, value, 0), 0);
}

// The part of a sort prefix that is still to be written. Each `put` returns whether more may follow. What is
// left stays 0xFF, which puts a value that was cut short after any whole one that starts the same.
typedef struct {
    uint8_t *next;
    uint8_t *end;
} Prefix;

static bool put_bytes(Prefix *prefix, const void *bytes, size_t size) {
    if (size > (size_t)(prefix->end - prefix->next)) {
        memcpy(prefix->next, bytes, (size_t)(prefix->end - prefix->next));
        return false;
    }
    memcpy(prefix->next, bytes, size);
    prefix->next += size;
    return true;
}

static bool put_byte(Prefix *prefix, int byte) {
    return put_bytes(prefix, &(uint8_t){(uint8_t)byte}, 1);
}

static bool put_word(Prefix *prefix, uint64_t word) {
    return put_bytes(prefix, &(uint64_t){GUINT64_TO_BE(word)}, sizeof word);
}

constexpr uint64_t SIGN_BIT = UINT64_C(1) << 63;

static bool put_number(Prefix *prefix, Value number) {
    double floor;
    bool exact = number_floor(number, &floor);
    if (isnan(floor)) {
        return put_word(prefix, 0);
    }
    uint64_t bits;
    memcpy(&bits, &floor, sizeof bits);
    return put_word(prefix, floor < 0 ? ~bits : bits | SIGN_BIT) && exact;
}

// The value alone, without its rank. Each level takes a byte, which bounds the recursion.
static bool put_value(Prefix *prefix, Value value) {
    switch (rank_of(value)) {
    case RANK_MIN_KEY:
    case RANK_UNDEFINED:
    case RANK_NULL:
    case RANK_MAX_KEY:
        return true;
    case RANK_NUMBER:
        return put_number(prefix, value);
    case RANK_STRING: {
        size_t length = strnlen((const char *)value.data + 4, value.size - 5);
        return put_bytes(prefix, value.data + 4, length + 1) && length == value.size - 5;
    }
    case RANK_DOCUMENT:
    case RANK_ARRAY:
        FOR_EACH_FIELD (field, value) {
            if (!put_byte(prefix, (int)rank_of(field.value) + 1) ||
                (value.type == BSON_TYPE_DOCUMENT && !put_bytes(prefix, field.name, field.name_length + 1)) ||
                !put_value(prefix, field.value)) {
                return false;
            }
        }
        return put_byte(prefix, 0);
    case RANK_BINARY:
        return put_word(prefix, value.size) && put_bytes(prefix, value.data + 4, value.size - 4);
    case RANK_OBJECT_ID:
    case RANK_BOOL:
        return put_bytes(prefix, value.data, value.size);
    case RANK_DATE:
        return put_word(prefix, read_uint64(value.data) ^ SIGN_BIT);
    case RANK_TIMESTAMP:
        return put_word(prefix, read_uint64(value.data));
    default:
        return false;
    }
}

void value_sort_prefix(Value value, uint8_t bytes[static SORT_PREFIX_BYTES]) {
    memset(bytes, UINT8_MAX, SORT_PREFIX_BYTES);
    bytes[0] = (uint8_t)rank_of(value);
    Prefix prefix = {bytes + 1, bytes + SORT_PREFIX_BYTES};
    if (put_value(&prefix, value)) {
        put_byte(&prefix, 0);
    }
}
