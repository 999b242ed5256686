// Random values of every BSON type, as Extended JSON for json(). Names and values come from small pools, so
// that they often meet.
#pragma once

#include <glib.h>

#define RANDOM_PICK(random, array) (array)[g_rand_int_range(random, 0, G_N_ELEMENTS(array))]

// Appends something random to `text`, nested at most `levels` deep.
typedef void Generate(GRand *random, GString *text, int levels);

static inline bool random_chance(GRand *random, int percent) {
    return g_rand_int_range(random, 0, 100) < percent;
}

const char *random_name(GRand *random);

Generate random_number;
Generate random_scalar;
Generate random_value;

// Containers of what `member` generates one level down. A document's names differ.
void random_array(GRand *random, GString *text, int levels, Generate *member);
void random_document(GRand *random, GString *text, int levels, Generate *member);

// A document that the server can store, with `serial` in its `_id`.
void random_item(GRand *random, GString *text, int serial);

// Texts in which `@` and a letter is a gap for that letter's forms.
typedef struct {
    const char *const *forms;
    int count;
    int leaves; // the first forms, which have no gaps
    char letter;
} Kind;

// Appends `form` with its gaps filled, at most `levels` deep.
void random_expand(GRand *random, GString *text, const Kind *kinds, const char *form, int levels);
