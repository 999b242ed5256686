// What a process's threads have fetched, within one bound in bytes. Entries are never evicted singly: a shelf
// that has to give way is retired whole, and stays as it is for those who hold it. So a key that was there
// when a chunk was prepared is still there when the chunk is processed.
#pragma once

#include "shared/value/value.h"

typedef struct Shelf Shelf;

// The shelf of that name, or a new one. One that nobody has held for some seconds is freed.
Shelf *shelf_hold(const char *name);
void shelf_let_go(Shelf *shelf);

// Missing if the key is not there; else valid while the shelf is held.
Value shelf_get(const Shelf *shelf, Value key);

// False if all shelves together have no room for it within `most_bytes`.
bool shelf_put(Shelf *shelf, Value key, Value value, size_t most_bytes);
