// `$exists`, `$type` and `$mod`.
#include "shared/pipeline/expression/arguments.h"
#include "shared/pipeline/logic/truth.h"
#include "shared/pipeline/query/clause.h"
#include "shared/pipeline/strings/text.h"

static Verdict test_presence(const Leaf *, Value value, const Scope *, Error *) {
    return !value_missing(value);
}

const Query *query_exists(Compiler *compiler, const Clause *clause, Error *) {
    Leaf *leaf = COMPILER_NEW(compiler, Leaf, 1);
    *leaf = leaf_of(clause, test_presence);
    return value_is_true(clause->operand) ? &leaf->base : query_negate(compiler, &leaf->base);
}

typedef struct {
    Leaf base;
    bool admitted[UINT8_MAX + 1];
} TypeSet;

static Verdict test_type(const Leaf *self, Value value, const Scope *, Error *) {
    return ((const TypeSet *)self)->admitted[(uint8_t)value.type];
}

static bool names_type(Value name, int code) {
    Value sample = {.type = (uint8_t)code};
    Error ignored;
    int64_t number = 0;
    if (name.type != BSON_TYPE_UTF8) {
        return argument_whole_number(name, &number, &ignored) && number == code;
    }
    const char *word = argument_word(name, &ignored);
    return word && (g_str_equal(word, value_type_name(sample)) ||
                    (g_str_equal(word, "number") && value_is_number(sample)));
}

static bool admit_type(TypeSet *set, Value name, const void *at, Error *error) {
    // The server's numbers are BSON's, except minKey's.
    static const int8_t CODES[] = {-1, 1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                   11, 12, 13, 14, 15, 16, 17, 18, 19, 127};
    bool known = false;
    for (size_t index = 0; index < G_N_ELEMENTS(CODES); index++) {
        if (names_type(name, CODES[index])) {
            known = set->admitted[(uint8_t)CODES[index]] = true;
        }
    }
    g_autofree char *excerpt = known ? nullptr : value_excerpt(name);
    return known ||
           FAIL_AT(error, at,
                   "`$type` needs a type's number or its name, such as `string`, `number`, `date` or "
                   "`\"null\"`, not %s",
                   excerpt);
}

const Query *query_type(Compiler *compiler, const Clause *clause, Error *error) {
    TypeSet *set = COMPILER_NEW(compiler, TypeSet, 1);
    set->base = leaf_of(clause, test_type);
    if (clause->operand.type != BSON_TYPE_ARRAY || value_empty(clause->operand)) {
        return admit_type(set, clause->operand, clause->name, error) ? &set->base.base : nullptr;
    }
    FOR_EACH_FIELD (element, clause->operand) {
        if (!admit_type(set, element.value, element.name, error)) {
            return nullptr;
        }
    }
    return &set->base.base;
}

typedef struct {
    Leaf base;
    int64_t divisor;
    int64_t remainder;
} Modulus;

static Verdict test_remainder(const Leaf *self, Value value, const Scope *, Error *) {
    const Modulus *node = (const Modulus *)self;
    int64_t dividend = 0;
    // The least long divided by -1 would trap.
    return number_to_long(value, DECIMALS_CUT, &dividend) &&
           (node->divisor == -1 ? 0 : dividend % node->divisor) == node->remainder;
}

const Query *query_remainder(Compiler *compiler, const Clause *clause, Error *error) {
    Modulus *node = COMPILER_NEW(compiler, Modulus, 1);
    node->base = leaf_of(clause, test_remainder);
    Value pair = clause->operand;
    if (pair.type != BSON_TYPE_ARRAY || count_fields(pair) != 2 ||
        !number_to_long(value_field(pair, "0"), DECIMALS_CUT, &node->divisor) ||
        !number_to_long(value_field(pair, "1"), DECIMALS_CUT, &node->remainder)) {
        return REFUSE(error, clause->name,
                      "`$mod` needs `[divisor, remainder]`, two numbers that fit a long");
    }
    if (node->divisor == 0) {
        return REFUSE(error, clause->name, "the divisor of `$mod` may not be 0, nor be cut to 0");
    }
    return &node->base.base;
}
