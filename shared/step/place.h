// A collection on some connection. With its UUID, one that was put in its place is not mistaken for it.
#pragma once

#include "shared/value/value.h"

typedef struct {
    const char *database;
    const char *collection;
    Value uuid;
} Place;
