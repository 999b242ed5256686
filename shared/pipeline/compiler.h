// The state of compiling one pipeline. It owns all that stages and expressions allocate, so none of them
// needs a destructor, or any cleaning up after an error.
#pragma once

#include "shared/base/error.h"
#include "shared/pipeline/surroundings.h"

// The server's limit on levels of documents and arrays, and so on the parts of a path.
constexpr int MAX_NESTING = 200;

typedef struct Binding Binding;

// It starts as `(Compiler){}`.
typedef struct {
    GArray *owned;
    int nesting;       // of the expression in hand
    Binding *bindings; // the variables in scope there, from the innermost
    bool past_group;
    Surroundings surroundings; // filled in after compiling, so keep its address

    // What expressions read of the item, up to and including a `$group`:
    GHashTable *inputs; // top-level names
    bool reads_whole_item;
} Compiler;

void compiler_release(Compiler *compiler);

// Returns `object`, which now lives as long as the pipeline.
void *compiler_own(Compiler *compiler, void *object, GDestroyNotify destroy);

// Zeroed memory that lives as long as the pipeline.
#define COMPILER_NEW(compiler, Type, count) ((Type *)compiler_own(compiler, g_new0(Type, count), g_free))

// Notes that a top-level field is read, or the whole item if `name` is nullptr. `name` outlives the pipeline.
// Field paths do so themselves; a stage that reads a field in another way must call this.
void compiler_note_input(Compiler *compiler, const char *name);

uint32_t count_fields(Value container);

bool nests_deeper_than(Value value, uint32_t levels);

// Refuses a `name` that is not among `known`. `what` is "stage", "operator" or the like.
void refuse_unknown(const char *what, const char *name, const char *const *known, const void *at,
                    Error *error);
