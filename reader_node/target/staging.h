// A rebuild's private collection, which is made to look like the target.
#pragma once

#include "reader_node/step/catalog.h"

typedef enum {
    MIRROR_NO_INDEXES,
    MIRROR_UNIQUE_INDEXES, // during the load, so that a clash is an error of its item; none expires yet
    MIRROR_PICKY_INDEXES,  // all that can refuse a row; none expires
    MIRROR_ALL_INDEXES,
} Mirror;

// The target's validator if it refuses what fails it, else missing.
Value staging_enforced_validator(const Catalog *target);

// The target's options, less any that would make documents expire during the load. With a `scope`, the
// validator admits only what lies within it.
bson_t *staging_options(const Catalog *target, Value scope);

// Gives the staging collection the validator and the indexes that the target has now.
bool staging_mirror(const Catalog *staging, const Catalog *target, Value scope, Mirror mirror, Error *error);
