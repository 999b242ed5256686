// The broker and the workers of `chunkline run`. One that dies is started again, and none outlives the
// command, however that ends.
#pragma once

#include "shared/node/settings.h"

typedef struct Children Children;

Children *children_new(const Settings *settings, Error *error);
void children_destroy(Children *children);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Children, children_destroy)

const char *children_endpoint(const Children *children);
