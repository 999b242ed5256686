// The names and types of a CSV file's columns, as a job file or a header gives them.
#pragma once

#include "shared/base/error.h"
#include "shared/value/value.h"

constexpr uint32_t MAX_COLUMNS = 20'000;
constexpr size_t MAX_COLUMN_NAME_BYTES = 1000;
constexpr size_t MAX_DATE_FORMAT_BYTES = 100;

// Layouts store these numbers.
typedef enum {
    COLUMN_STRING,
    COLUMN_INT,
    COLUMN_LONG,
    COLUMN_DOUBLE,
    COLUMN_DECIMAL,
    COLUMN_BOOL,
    COLUMN_DATE,
    COLUMN_OBJECT_ID,
    COLUMN_AUTO, // mongoimport's `name.auto()`; `types` has no word for it
} ColumnType;

// From a value in `types`.
bool column_type_read(Value word, ColumnType *type, Error *error);

// The name without spaces at its ends, and with one space for each run within. The caller frees it.
char *column_name_tidy(const char *name);

// Equal for names that differ only in spaces, letter case or Unicode composition. The caller frees it.
char *column_name_key(const char *name);

// Whether the names, which end with nullptr, can all be fields of one document. Empty ones pass.
bool column_names_check(const char *const *names, Error *error);

// Whether its dots make it a path, as in `address.city`. Those of `No.` and `Amt. due` do not.
bool column_name_nests(const char *name);

// Whether it can be a `date_format`: the letters of `$dateFromString` but `%j`, and `%y`, `%I` and `%p`.
bool date_format_check(const char *format, const void *at, Error *error);
