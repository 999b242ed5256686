#include "shared/base/spelling.h"

#include <glib.h>

constexpr size_t COMPARED_LENGTH = 64;

static size_t edit_distance(const char *left, const char *right) {
    size_t columns = strnlen(right, COMPARED_LENGTH);
    size_t row[COMPARED_LENGTH + 1] = {};
    for (size_t column = 0; column <= columns; column++) {
        row[column] = column;
    }
    for (size_t line = 0; line < COMPARED_LENGTH && left[line]; line++) {
        size_t diagonal = row[0]++;
        for (size_t column = 0; column < columns; column++) {
            size_t replaced = diagonal + (g_ascii_tolower(left[line]) != g_ascii_tolower(right[column]));
            diagonal = row[column + 1];
            size_t shifted = MIN(row[column], diagonal) + 1;
            row[column + 1] = MIN(replaced, shifted);
        }
    }
    return row[columns];
}

const char *spelling_nearest(const char *name, const char *const *known) {
    const char *nearest = known[0];
    for (; *known; known++) {
        if (edit_distance(name, *known) < edit_distance(name, nearest)) {
            nearest = *known;
        }
    }
    return nearest;
}

char *spelling_hint(const char *name, const char *const *known) {
    const char *nearest = spelling_nearest(name, known);
    if (!nearest) {
        return g_strdup("none is expected");
    }
    if (edit_distance(name, nearest) <= 1 + (strlen(nearest) / 4)) {
        return g_strdup_printf("did you mean `%s`?", nearest);
    }
    g_autofree char *list = g_strjoinv(", ", (char **)known);
    return g_strconcat("expected one of: ", list, nullptr);
}
