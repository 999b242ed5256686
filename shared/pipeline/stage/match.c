// `$match`.
#include "shared/pipeline/query/query.h"
#include "shared/pipeline/stage/stage.h"

typedef struct {
    Stage base;
    const Query *query;
} Match;

static bool push(Stage *self, Value item, Error *error) {
    const Query *query = ((const Match *)self)->query;
    Verdict verdict = query->test(query, item, &(Scope){.root = item, .scratch = self->scratch}, error);
    return verdict == VERDICT_YES ? self->next->push(self->next, item, error) : verdict == VERDICT_NO;
}

Stage *match_compile(Compiler *compiler, const Field *call, Error *error) {
    Match *match = COMPILER_NEW(compiler, Match, 1);
    // It is not one that `rewrites`: its result lies in the buffer of a stage before it.
    match->base = (Stage){.push = push, .id_fate = ID_KEPT, .edits = true};
    match->query = query_compile(compiler, call, error);
    return match->query ? &match->base : nullptr;
}
