// The grammar of a query: which objects hold fields, which hold operators, and which are values.
#include "shared/base/spelling.h"
#include "shared/pipeline/path.h"
#include "shared/pipeline/query/clause.h"

constexpr int MAX_PATH_PARTS = 180; // the server's limit

static bool has_field(Value object, const char *name) {
    return !value_missing(value_field(object, name));
}

bool has_db_ref_field(Value object) {
    return has_field(object, "$ref") || has_field(object, "$id") || has_field(object, "$db");
}

bool holds_operators(Value value) {
    return expression_operator(value) && !(has_field(value, "$ref") && has_field(value, "$id"));
}

static const Query *refuse_operator(const char *name, Error *error) {
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (const QueryOperator *row = QUERY_OPERATORS; row->name; row++) {
        g_ptr_array_add(known, (char *)row->name);
    }
    g_ptr_array_add(known, nullptr);
    g_autofree char *hint = spelling_hint(name, (const char *const *)known->pdata);
    return REFUSE(error, name,
                  "`%s` is not a supported query operator; if the server has it, put it in `read.filter`; %s",
                  name, hint);
}

static const Query *operator_compile(Compiler *compiler, Clause *clause, bool alone, Error *error) {
    const QueryOperator *row = query_operator(clause->name);
    if (!row) {
        return refuse_operator(clause->name, error);
    }
    if (row->stands_alone != alone) {
        return REFUSE(error, clause->name, "`%s` belongs %s", clause->name,
                      alone ? "under a field's name" : "in the place of a field, not under one");
    }
    clause->variant = row->variant;
    return row->compile(compiler, clause, error);
}

static const Query *equality_compile(Compiler *compiler, Clause clause, Error *error) {
    clause.variant = PASS_EQUAL;
    return query_comparison(compiler, &clause, error);
}

const Query *query_plain(Compiler *compiler, const Clause *clause, Error *error) {
    return clause->operand.type == BSON_TYPE_REGEX ? query_regex_value(compiler, clause, error)
                                                   : equality_compile(compiler, *clause, error);
}

// Unlike an expression's, a query's path may have empty names, and later ones that start with `$`.
static bool note_path(Compiler *compiler, const Clause *clause, Error *error) {
    int parts = 1;
    for (const char *dot = clause->path; (dot = strchr(dot, '.')); dot++) {
        parts++;
    }
    if (parts > MAX_PATH_PARTS) {
        return FAIL_AT(error, clause->path, "a query's path may have at most %d parts", MAX_PATH_PARTS);
    }
    if (!clause->nested) {
        char *first = compiler_own(compiler, g_strndup(clause->path, strcspn(clause->path, ".")), g_free);
        // No projection can ask for such a name.
        compiler_note_input(compiler, first);
    }
    return true;
}

static const Query *field_compile(Compiler *compiler, Clause *clause, Error *error) {
    bool in_db_ref = path_starts_in_db_ref(clause->name) && !strchr(clause->name, '.');
    if (*clause->name == '$' && !in_db_ref) {
        return operator_compile(compiler, clause, true, error);
    }
    clause->path = clause->name;
    if (!note_path(compiler, clause, error)) {
        return nullptr;
    }
    if (in_db_ref) {
        return equality_compile(compiler, *clause, error);
    }
    return (holds_operators(clause->operand) ? query_operators : query_plain)(compiler, clause, error);
}

static const Query *members_compile(Compiler *compiler, const Clause *outer, bool of_fields, Error *error) {
    if (outer->operand.type != BSON_TYPE_DOCUMENT) {
        return REFUSE(error, outer->name, "`%s` needs an object, not %s", outer->name,
                      value_type_name(outer->operand));
    }
    if (compiler->nesting == MAX_NESTING) {
        return REFUSE(error, outer->name, "a query may nest at most %d levels deep", MAX_NESTING);
    }
    Junction *all = junction_new(compiler, JOIN_AND, count_fields(outer->operand));
    bool compiled = true;
    compiler->nesting++;
    for (Field field = {}; compiled && value_next_field(outer->operand, &field);) {
        Clause clause = {field.name, field.value, outer->operand, 0, outer->path, outer->nested};
        compiled = junction_add(all, of_fields ? field_compile(compiler, &clause, error)
                                               : operator_compile(compiler, &clause, false, error));
    }
    compiler->nesting--;
    return compiled ? junction_finish(all) : nullptr;
}

const Query *query_fields(Compiler *compiler, const Clause *clause, Error *error) {
    return members_compile(compiler, clause, true, error);
}

const Query *query_operators(Compiler *compiler, const Clause *clause, Error *error) {
    return members_compile(compiler, clause, false, error);
}

const Query *query_compile(Compiler *compiler, const Field *call, Error *error) {
    return query_fields(compiler, &(Clause){.name = call->name, .operand = call->value}, error);
}
