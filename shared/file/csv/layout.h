// What the head of a file and the settings decide, so that every slab is parsed alike. It is stored in the
// repository, so later releases must read it.
#pragma once

#include "shared/file/csv/numbers.h"
#include "shared/step/columns.h"

// Its texts belong to someone else.
typedef struct {
    const char *name;        // empty for a column that has neither a name nor values
    const char *heading;     // as the file spells it, by which a repeated header is known
    const char *date_format; // or nullptr
    ColumnType type;
    bool declared; // else it is a string, but for mongoexport's `ObjectId(...)`
} Column;

typedef struct {
    Dialect dialect;
    Notation notation;
    Column *columns;
    size_t count;
    size_t most_cells; // a row may have empty cells past the columns, up to this many in all
    bool has_id;
} Layout;

bson_t *layout_store(const Layout *layout);

// Its texts lie within `stored`.
Layout layout_load(Value stored);
Dialect layout_dialect(Value stored);

void layout_release(Layout *layout);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Layout, layout_release)
