// Tests whose fixture leads to the router of a private cluster, with two shards and no balancer.
#pragma once

#include "tests/support/tally.h"

// As RUN_END_TO_END.
#define RUN_ON_SHARDS(tests)                                                                                 \
    (cmocka_set_test_filter(g_getenv("TEST_FILTER")),                                                        \
     cmocka_run_group_tests(tests, shards_start, shards_stop))

int shards_start(void **state);
int shards_start_guarded(void **state); // with authentication; the fixture is root
int shards_stop(void **state);

// Shards a collection by the field. The values from `cut` on, which is JSON, are to lie on the other shard.
// What the collection held of them stays behind on the first shard too, as orphans.
void shard_by_range(Fixture *fixture, const char *collection, const char *field, const char *cut);

// Shards an empty collection by the hash of the field, half on each shard.
void shard_by_hash(Fixture *fixture, const char *collection, const char *field);

// Moves the values from `cut` up to the next cut off the shard that holds the test's database.
void shard_move_range(Fixture *fixture, const char *collection, const char *field, const char *cut);
