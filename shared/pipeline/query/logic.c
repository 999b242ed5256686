// `$and`, `$or`, `$nor`, `$not`, `$expr` and `$comment`.
#include "shared/pipeline/logic/truth.h"
#include "shared/pipeline/query/clause.h"

struct Junction {
    Query base;
    const Query **members;
    uint32_t count;
    int join;
};

static Verdict test_junction(const Query *self, Value subject, const Scope *scope, Error *error) {
    const Junction *junction = (const Junction *)self;
    Verdict undecided = junction->join == JOIN_AND;
    for (uint32_t index = 0; index < junction->count; index++) {
        const Query *member = junction->members[index];
        Verdict verdict = member->test(member, subject, scope, error);
        if (verdict != undecided) {
            return verdict == VERDICT_FAILED ? verdict : junction->join == JOIN_OR;
        }
    }
    return junction->join != JOIN_OR;
}

Junction *junction_new(Compiler *compiler, int join, uint32_t count) {
    Junction *junction = COMPILER_NEW(compiler, Junction, 1);
    *junction = (Junction){{.test = test_junction}, COMPILER_NEW(compiler, const Query *, count), 0, join};
    return junction;
}

bool junction_add(Junction *junction, const Query *member) {
    if (!member) {
        return false;
    }
    junction->members[junction->count++] = member;
    junction->base.computes |= member->computes;
    return true;
}

static int computing_last(const void *left, const void *right, void *) {
    return (*(const Query *const *)left)->computes - (*(const Query *const *)right)->computes;
}

const Query *junction_finish(Junction *junction) {
    // So plain conditions shield an expression from items that would fail it. The sort is stable.
    g_qsort_with_data(junction->members, (int)junction->count, sizeof *junction->members, computing_last,
                      nullptr);
    return junction->count == 1 && junction->join != JOIN_NOR ? junction->members[0] : &junction->base;
}

const Query *query_negate(Compiler *compiler, const Query *query) {
    Junction *none = junction_new(compiler, JOIN_NOR, 1);
    return junction_add(none, query) ? junction_finish(none) : nullptr;
}

const Query *query_junction(Compiler *compiler, const Clause *clause, Error *error) {
    if (clause->operand.type != BSON_TYPE_ARRAY || value_empty(clause->operand)) {
        return REFUSE(error, clause->name, "`%s` needs a list of one or more queries", clause->name);
    }
    Junction *junction = junction_new(compiler, clause->variant, count_fields(clause->operand));
    FOR_EACH_FIELD (element, clause->operand) {
        Clause member = {.name = clause->name, .operand = element.value, .nested = clause->nested};
        if (!junction_add(junction, query_fields(compiler, &member, error))) {
            return nullptr;
        }
    }
    return junction_finish(junction);
}

const Query *query_not(Compiler *compiler, const Clause *clause, Error *error) {
    if (clause->operand.type == BSON_TYPE_REGEX) {
        return query_negate(compiler, query_regex_value(compiler, clause, error));
    }
    if (!expression_operator(clause->operand)) {
        return REFUSE(error, clause->name, "`$not` needs operators or a regex; for a value, use `$ne`");
    }
    return query_negate(compiler, query_operators(compiler, clause, error));
}

const Query *query_ignored(Compiler *compiler, const Clause *, Error *) {
    return junction_finish(junction_new(compiler, JOIN_AND, 0));
}

typedef struct {
    Query base;
    const Expression *expression;
} Computed;

static Verdict test_computed(const Query *self, Value, const Scope *scope, Error *error) {
    const Expression *expression = ((const Computed *)self)->expression;
    uint32_t taken = scope->scratch->taken;
    Value value;
    if (!expression->evaluate(expression, scope, &value, error)) {
        return VERDICT_FAILED;
    }
    Verdict verdict = value_is_true(value);
    scratch_rewind(scope->scratch, taken);
    return verdict;
}

const Query *query_expression(Compiler *compiler, const Clause *clause, Error *error) {
    if (clause->nested) {
        return REFUSE(error, clause->name, "`$expr` reads the whole item, so it cannot be in `$elemMatch`");
    }
    Computed *node = COMPILER_NEW(compiler, Computed, 1);
    *node =
        (Computed){{test_computed, .computes = true}, expression_compile(compiler, clause->operand, error)};
    return node->expression ? &node->base : nullptr;
}
