// One pass over the item's bytes. Neighbouring fields that stay as they are go out in a single copy; then
// come the computed fields that the item lacks, in the order of the rules.
#include "shared/pipeline/stage/reshape.h"

typedef struct {
    Stage base;
    Rule *root;
    Others others;
} Reshape;

typedef struct {
    Scope scope;
    Buffer *output;
    bool keeps_others;
    Error *error;
} Pass;

static bool write_document(const Pass *pass, Rule *rule, Value document, int level);

// The type of what descending by `rule` makes of `value`, or EOD for nothing. A scalar that is in the way
// of a computed field gives way to a document.
static bson_type_t type_after(const Pass *pass, const Rule *rule, Value value) {
    if (value.type == BSON_TYPE_DOCUMENT || value.type == BSON_TYPE_ARRAY) {
        return value.type;
    }
    if (rule->computes) {
        return BSON_TYPE_DOCUMENT;
    }
    return pass->keeps_others ? value.type : BSON_TYPE_EOD;
}

// Writes the bytes of a value of `type`. The rule applies to each element of an array, however nested.
static bool write_value(const Pass *pass, Rule *rule, Value value, bson_type_t type, int level) {
    if (type == BSON_TYPE_DOCUMENT) {
        return write_document(pass, rule, value, level);
    }
    if (type != BSON_TYPE_ARRAY) {
        buffer_append(pass->output, value.data, value.size);
        return true;
    }
    if (level > MAX_NESTING) {
        return FAIL(pass->error, ERROR_ITEM, "the item nests more than %d levels deep", MAX_NESTING);
    }
    size_t start = buffer_open_document(pass->output);
    uint32_t count = 0;
    FOR_EACH_FIELD (element, value) {
        bson_type_t element_type = type_after(pass, rule, element.value);
        if (element_type == BSON_TYPE_EOD) {
            continue;
        }
        buffer_append_index(pass->output, element_type, count++);
        if (!write_value(pass, rule, element.value, element_type, level + 1) ||
            !scratch_admits(pass->output->size, pass->error)) {
            return false;
        }
    }
    buffer_close_document(pass->output, start);
    return true;
}

// Writes what `rule` makes of a field that holds `value`.
static bool write_field(const Pass *pass, Rule *rule, Value value, int level) {
    if (rule->action == RULE_COMPUTE) {
        return expression_append_field(rule->expression, &pass->scope, rule->name, rule->name_length,
                                       pass->output, pass->error);
    }
    bson_type_t type = type_after(pass, rule, value);
    if (type == BSON_TYPE_EOD) {
        return true;
    }
    buffer_append_name(pass->output, type, rule->name, rule->name_length);
    return write_value(pass, rule, value, type, level + 1);
}

// `$set` computes a field in its old place, but `$project` puts it last.
static bool is_written_in_place(const Pass *pass, const Rule *rule) {
    return rule->action == RULE_DESCEND || (rule->action == RULE_COMPUTE && pass->keeps_others);
}

// Anything but a document stands for an empty one.
static bool write_document(const Pass *pass, Rule *rule, Value document, int level) {
    size_t start = buffer_open_document(pass->output);
    uint64_t visit = ++rule->visits;
    const uint8_t *run = nullptr;
    size_t run_size = 0;
    FOR_EACH_FIELD (field, document) {
        Rule *child = rule_child(rule, field.name, field.name_length);
        if (child ? child->action == RULE_KEEP : pass->keeps_others) {
            run = run_size > 0 ? run : (const uint8_t *)field.name - 1;
            run_size += field.name_length + 2 + field.value.size;
            continue;
        }
        buffer_append(pass->output, run, run_size);
        run_size = 0;
        if (child && is_written_in_place(pass, child)) {
            child->visit = visit;
            if (!write_field(pass, child, field.value, level)) {
                return false;
            }
        }
    }
    buffer_append(pass->output, run, run_size);
    for (guint index = 0; rule->computes && index < rule->children->len; index++) {
        Rule *child = rule->children->pdata[index];
        if (child->computes && child->visit != visit && !write_field(pass, child, (Value){}, level)) {
            return false;
        }
    }
    buffer_close_document(pass->output, start);
    return true;
}

static bool push(Stage *self, Value item, Error *error) {
    const Reshape *reshape = (const Reshape *)self;
    Pass pass = {{item, self->scratch}, self->output, reshape->others == OTHERS_KEPT, error};
    self->output->size = 0;
    return write_document(&pass, reshape->root, item, 1) && scratch_admits(self->output->size, error) &&
           self->next->push(self->next, value_document(self->output->data), error);
}

static IdFate id_fate(const Rule *root, Others others) {
    const Rule *rule = rule_child(root, "_id", strlen("_id"));
    if (!rule) {
        return others == OTHERS_KEPT ? ID_KEPT : ID_DROPPED;
    }
    const char *source = value_text(rule->spec);
    if (rule->action == RULE_KEEP || g_strcmp0(source, "$_id") == 0) {
        return ID_KEPT;
    }
    return rule->action == RULE_DROP || g_strcmp0(source, "$$REMOVE") == 0 ? ID_DROPPED : ID_COMPUTED;
}

Stage *reshape_new(Compiler *compiler, Rule *root, Others others) {
    Reshape *reshape = COMPILER_NEW(compiler, Reshape, 1);
    *reshape = (Reshape){
        {.push = push, .id_fate = id_fate(root, others), .rewrites = true, .edits = others == OTHERS_KEPT},
        root,
        others};
    return &reshape->base;
}
