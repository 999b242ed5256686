// Tells what each result would do to a target collection, after the results before it. It only reads.
#pragma once

#include "reader_node/step/survey.h"
#include "shared/work/batch.h"

typedef enum {
    EFFECT_INSERTED,
    EFFECT_REPLACED,
    EFFECT_UPDATED,
    EFFECT_DELETED,
    EFFECT_WRITTEN, // to a file
    EFFECT_UNCHANGED,
    EFFECT_ABSENT,    // there is nothing to delete
    EFFECT_REWRITTEN, // by a rebuild, as it is
    EFFECT_COUNT,
} Effect;

typedef struct {
    Effect effect;
    Value result; // as it would be stored
    Value former; // the target's document that it takes the place of, or missing
    Value record; // its bytes in a file, or missing
} Ruling;

typedef struct Judge Judge;

Judge *judge_new(const Survey *survey);
void judge_destroy(Judge *judge);

// The batch holds one item's results. Appends a Ruling for each, which is valid until the next call. If the
// target would refuse one, that is ERROR_ITEM, and none of them takes effect.
bool judge_item(Judge *judge, Value item, const Batch *batch, GArray *rulings, Error *error);

// That it holds of the target and of the results so far.
size_t judge_bytes(const Judge *judge);
