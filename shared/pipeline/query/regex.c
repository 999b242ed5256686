// `$regex` with its `$options`, and a regex in the place of a value.
#include "shared/pipeline/query/clause.h"
#include "shared/pipeline/strings/pattern.h"

typedef struct {
    Leaf base;
    PatternText written;
    Pattern *pattern;
} RegexTest;

static Verdict test_regex(const Leaf *self, Value value, const Scope *, Error *error) {
    const RegexTest *node = (const RegexTest *)self;
    if (value.type == BSON_TYPE_REGEX) {
        PatternText stored = pattern_text_of(value);
        return text_equal(stored.source, node->written.source) &&
               text_equal(stored.options, node->written.options);
    }
    if (value.type != BSON_TYPE_UTF8 && value.type != BSON_TYPE_SYMBOL) {
        return VERDICT_NO;
    }
    Error reason; // bad text is no match here, and no error
    Search search = pattern_search(node->pattern, text_of(value), 0, &reason);
    if (search == SEARCH_FAILED) {
        error_set(error, ERROR_ITEM, nullptr, "$match: %s", reason.message);
        return VERDICT_FAILED;
    }
    return search == SEARCH_FOUND;
}

static const Query *test_compile(Compiler *compiler, const Clause *clause, PatternText written,
                                 Error *error) {
    RegexTest *node = COMPILER_NEW(compiler, RegexTest, 1);
    *node = (RegexTest){leaf_of(clause, test_regex), written, pattern_new(compiler)};
    return pattern_fix(node->pattern, written, clause->operand.data, error) ? &node->base.base : nullptr;
}

const Query *query_regex_value(Compiler *compiler, const Clause *clause, Error *error) {
    return test_compile(compiler, clause, pattern_text_of(clause->operand), error);
}

const Query *query_regex(Compiler *compiler, const Clause *clause, Error *error) {
    Value regex = clause->operand;
    if (regex.type != BSON_TYPE_UTF8 && regex.type != BSON_TYPE_REGEX) {
        return REFUSE(error, clause->name, "`$regex` needs a string or a regex, not %s",
                      value_type_name(regex));
    }
    PatternText written = pattern_text_of(regex);
    Value options = value_field(clause->siblings, "$options");
    // The server overlooks empty options only if they come first.
    if (options.type == BSON_TYPE_UTF8 && (text_of(options).length > 0 || options.data > regex.data)) {
        if (written.options.length > 0) {
            return REFUSE(error, options.data, "both the regex and `$options` give options; keep one");
        }
        written.options = text_of(options);
    }
    return test_compile(compiler, clause, written, error);
}

const Query *query_regex_options(Compiler *compiler, const Clause *clause, Error *error) {
    if (value_missing(value_field(clause->siblings, "$regex"))) {
        return REFUSE(error, clause->name, "`$options` needs a `$regex` next to it");
    }
    if (clause->operand.type != BSON_TYPE_UTF8) {
        return REFUSE(error, clause->name, "`$options` needs a string, not %s",
                      value_type_name(clause->operand));
    }
    return query_ignored(compiler, clause, error);
}
