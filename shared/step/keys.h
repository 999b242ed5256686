// Reads the keys of a definition, with errors that point at the key or at its value.
#pragma once

#include "shared/base/error.h"
#include "shared/value/value.h"

// The words that may stand in one place. The list ends with nullptr.
typedef struct {
    const char *what; // as in "unknown key of `read`"
    const char *const *known;
} Vocabulary;

#define WORD_LIST(...) ((const char *const[]){__VA_ARGS__, nullptr})

// Finds the word among the known ones. `index` may be nullptr.
bool vocabulary_find(const Vocabulary *vocabulary, const char *word, const void *at, size_t *index,
                     Error *error);

bool keys_check(Value mapping, const Vocabulary *keys, Error *error);

// The name of a key that the mapping has, as an error's `at`.
const void *key_place(Value mapping, const char *key);

bool key_require(Value mapping, const char *key, const char *example, Error *error);

// These leave the result as it is if the key is absent.
bool key_typed(Value mapping, const char *key, bson_type_t type, Value *value, Error *error);
bool key_text(Value mapping, const char *key, const char **text, Error *error);
bool key_integer(Value mapping, const char *key, int64_t least, int64_t most, int64_t *number, Error *error);

// Whether the text can name a job or a step.
bool name_check(const char *name, const void *at, Error *error);

// Whether the value is text that names a field, with dots and without `$`.
bool field_path_valid(Value value);
