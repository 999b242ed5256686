// Faults of the database. See Fault.
#pragma once

#include "tests/chaos/faults.h"

bool kill_primary(Scene *scene);
bool freeze_primary(Scene *scene);
bool step_primary_down(Scene *scene);
void await_election(Scene *scene);
void restart_member(Scene *scene);
void wake_member(Scene *scene);

bool kill_cursors(Scene *scene);
bool fail_write_concern(Scene *scene);
bool refuse_writes(Scene *scene);
bool lose_commit_replies(Scene *scene);
bool lose_write_replies(Scene *scene);
