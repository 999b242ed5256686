#include "shared/pipeline/query/clause.h"

const QueryOperator QUERY_OPERATORS[] = {
    {"$eq", query_comparison, PASS_EQUAL, false, "the field equals the value"},
    {"$ne", query_not_equal, PASS_EQUAL, false, "`$eq` does not match"},
    {"$gt", query_comparison, PASS_GREATER, false, "the field is greater"},
    {"$gte", query_comparison, PASS_GREATER | PASS_EQUAL, false, "the field is greater or equal"},
    {"$lt", query_comparison, PASS_LESS, false, "the field is less"},
    {"$lte", query_comparison, PASS_LESS | PASS_EQUAL, false, "the field is less or equal"},
    {"$in", query_in, 0, false, "the field equals a value in the list, or matches a regex in it"},
    {"$nin", query_not_in, 0, false, "`$in` does not match"},
    {"$not", query_not, 0, false, "the operators or the regex under it do not match"},
    {"$exists", query_exists, 0, false, "the field is there, even as null; with `false`, it is not"},
    {"$type", query_type, 0, false, "the field has the type, or one of a list; by name or number"},
    {"$mod", query_remainder, 0, false,
     "`[divisor, remainder]` fits the field; all are cut to whole numbers"},
    {"$regex", query_regex, 0, false, "the regular expression is found in the field"},
    {"$options", query_regex_options, 0, false, "(the options of the `$regex` next to it)"},
    {"$all", query_all, 0, false, "every value or `$elemMatch` in the list matches"},
    {"$elemMatch", query_element_match, 0, false, "one element of the array meets all the conditions"},
    {"$size", query_size, 0, false, "the array has that many elements"},
    {"$and", query_junction, JOIN_AND, true, "every query in the list matches"},
    {"$or", query_junction, JOIN_OR, true, "a query in the list matches"},
    {"$nor", query_junction, JOIN_NOR, true, "no query in the list matches"},
    {"$expr", query_expression, 0, true, "the expression is true"},
    {"$comment", query_ignored, 0, true, "always"},
    {},
};

const QueryOperator *query_operator(const char *name) {
    for (const QueryOperator *row = QUERY_OPERATORS; row->name; row++) {
        if (g_str_equal(name, row->name)) {
            return row;
        }
    }
    return nullptr;
}
