// Faults of the nodes, their hosts and their disk. See Fault.
#pragma once

#include "tests/chaos/faults.h"

bool kill_node(Scene *scene);
void restart_node(Scene *scene);

bool freeze_node(Scene *scene);
void wake_node(Scene *scene);
void start_second_reader(Scene *scene);
void wake_old_reader(Scene *scene);

bool unplug_node(Scene *scene);
void plug_node_in(Scene *scene);
bool cut_database_off(Scene *scene);
void let_database_through(Scene *scene);

bool fill_disk(Scene *scene);
