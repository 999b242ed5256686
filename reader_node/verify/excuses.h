// The items that a step has stored as rejects, of which the target rightly has no results.
#pragma once

#include "reader_node/repository/step_record.h"
#include "shared/step/assignment.h"

typedef struct Excuses Excuses;

Excuses *excuses_read(const Execution *execution, const bson_t *record, Error *error);
void excuses_destroy(Excuses *excuses);

int64_t excuses_count(const Excuses *excuses);

// Whether the item, or with DUTY_MERGE the group, is among them. A reject excuses one item, as a file may
// have the same record twice. Any thread may ask.
bool excuses_take(Excuses *excuses, Duty duty, Value item);

// Gives back all that were taken.
void excuses_restore(Excuses *excuses);
