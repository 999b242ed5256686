// Dotted paths, such as `address.city`, and the server's rules for the names in them.
#pragma once

#include "shared/pipeline/compiler.h"

// The names along `path`, ending in nullptr, which live as long as the pipeline. An error points to `at`.
const char *const *path_split(Compiler *compiler, const char *path, const void *at, Error *error);

// Whether the first name is `$ref`, `$id` or `$db`, the only ones that may start with `$`.
bool path_starts_in_db_ref(const char *path);

// The text of a string that is to be read as a path; anything else is an error.
const char *path_text(Value string, Error *error);

// Whether a field's name is one part of a path, and no more.
bool path_check_name(const Field *field, Error *error);
