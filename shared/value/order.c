#include "shared/value/order.h"

#include <sodium.h>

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

// Gathers bytes that are the same for equal values, so that a small value costs one call of SipHash.
typedef struct {
    size_t size;
    uint8_t bytes[128];
} Digest;

static uint64_t hash_bytes(const uint8_t *bytes, size_t size) {
    static const uint8_t KEY[crypto_shorthash_KEYBYTES] = "chunkline.value";
    uint8_t hash[crypto_shorthash_BYTES];
    crypto_shorthash(hash, bytes, size, KEY);
    return read_uint64(hash);
}

static void digest_bytes(Digest *digest, const void *bytes, size_t size) {
    if (size > sizeof digest->bytes - digest->size) {
        uint64_t folded[] = {GUINT64_TO_LE(hash_bytes(digest->bytes, digest->size)),
                             GUINT64_TO_LE(hash_bytes(bytes, size))};
        memcpy(digest->bytes, folded, sizeof folded);
        digest->size = sizeof folded;
    } else if (size > 0) {
        memcpy(digest->bytes + digest->size, bytes, size);
        digest->size += size;
    }
}

static void digest_value(Digest *digest, Value value, int level) {
    uint8_t rank = (uint8_t)rank_of(value);
    digest_bytes(digest, &rank, 1);
    Value code;
    Value scope;
    if (rank == RANK_NUMBER) {
        uint8_t key[NUMBER_KEY_BYTES];
        digest_bytes(digest, key, number_key(value, key));
    } else if ((rank == RANK_DOCUMENT || rank == RANK_ARRAY) && level < DEEPEST_LEVEL) {
        FOR_EACH_FIELD (field, value) {
            digest_value(digest, field.value, level + 1);
            digest_bytes(digest, field.name, rank == RANK_DOCUMENT ? field.name_length + 1 : 0);
        }
        constexpr uint8_t END = UINT8_MAX;
        digest_bytes(digest, &END, 1);
    } else if (rank == RANK_SCOPED_CODE && split_scoped_code(value, &code, &scope)) {
        digest_value(digest, code, level);
        digest_value(digest, scope, level);
    } else {
        digest_bytes(digest, value.data, value.size);
    }
}

uint64_t value_hash(Value value) {
    Digest digest;
    digest.size = 0;
    digest_value(&digest, value, 0);
    return hash_bytes(digest.bytes, digest.size);
}
