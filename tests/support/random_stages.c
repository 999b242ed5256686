#include "tests/support/random_stages.h"

static void append_path(GRand *random, GString *text) {
    static const char *const ODD_NAMES[] = {"", "$a", "$id", "$db", "a$", "a b"};
    for (int parts = 1;; parts++) {
        g_string_append(text,
                        random_chance(random, 2) ? RANDOM_PICK(random, ODD_NAMES) : random_name(random));
        if (parts == 3 || random_chance(random, 60)) {
            return;
        }
        g_string_append_c(text, '.');
    }
}

static void quoted_path(GRand *random, GString *text, int) {
    g_string_append_c(text, '\'');
    append_path(random, text);
    g_string_append_c(text, '\'');
}

static void reference(GRand *random, GString *text, int) {
    static const char *const WHOLE[] = {"$$ROOT", "$$CURRENT", "$$REMOVE", "$$REMOVE", "$_id", "$absent"};
    static const char *const STARTS[] = {"$$ROOT.", "$$CURRENT.", "$$REMOVE."};
    g_string_append_c(text, '\'');
    if (random_chance(random, 25)) {
        g_string_append(text, RANDOM_PICK(random, WHOLE));
    } else if (random_chance(random, 15)) {
        g_string_append(g_string_append(text, RANDOM_PICK(random, STARTS)), random_name(random));
    } else {
        append_path(random, g_string_append_c(text, '$'));
    }
    g_string_append_c(text, '\'');
}

static void expression(GRand *random, GString *text, int levels) {
    static const char *const BAD[] = {"'$'",
                                      "'$$'",
                                      "'$$root'",
                                      "'$$ROOT.'",
                                      "'$a\\u0000b'",
                                      "{'$nope': 1}",
                                      "{'$literal': 1, 'a': 1}",
                                      "{'a': 1, '$literal': 1}",
                                      "[{'a.b': 1}]",
                                      "[{'': 1}]",
                                      "[{'a': 1, 'a': 2}]"};
    int choice = g_rand_int_range(random, 0, levels > 0 ? 100 : 75);
    if (choice < 1) {
        g_string_append(text, RANDOM_PICK(random, BAD));
    } else if (choice < 45) {
        reference(random, text, 0);
    } else if (choice < 65) {
        random_scalar(random, text, 0);
    } else if (choice < 75) {
        g_string_append(text, "{'$literal': ");
        (random_chance(random, 70) ? random_value : reference)(random, text, 1);
        g_string_append_c(text, '}');
    } else if (choice < 90) {
        random_array(random, text, levels, expression);
    } else {
        random_document(random, text, levels, expression);
    }
}

// An object of paths, each with a `leaf` or another such object.
static void paths(GRand *random, GString *text, int levels, Generate *leaf) {
    g_string_append_c(text, '{');
    for (int left = random_chance(random, 2) ? 0 : g_rand_int_range(random, 1, 4); left > 0; left--) {
        if (random_chance(random, 10)) {
            g_string_append(text, random_chance(random, 50) ? "'_id': 0" : "'_id': true");
        } else {
            quoted_path(random, text, 0);
            g_string_append(text, ": ");
            if (levels > 0 && random_chance(random, 15)) {
                paths(random, text, levels - 1, leaf);
            } else {
                leaf(random, text, 2);
            }
        }
        g_string_append(text, left > 1 ? ", " : "");
    }
    g_string_append_c(text, '}');
}

static void inclusion(GRand *random, GString *text, int) {
    static const char *const TRUTHS[] = {"1", "true", "-0.5", "{'$numberDecimal': 'NaN'}"};
    g_string_append(text, RANDOM_PICK(random, TRUTHS));
}

static void exclusion(GRand *random, GString *text, int) {
    static const char *const FALSEHOODS[] = {"0", "false", "-0.0", "{'$numberDecimal': '0.00'}"};
    g_string_append(text, random_chance(random, 4) ? "1" : RANDOM_PICK(random, FALSEHOODS));
}

static void inclusion_or_expression(GRand *random, GString *text, int levels) {
    (random_chance(random, 40) ? inclusion : expression)(random, text, levels);
}

void random_stage(GRand *random, GString *text) {
    static const struct {
        const char *name;
        Generate *leaf;
    } STAGES[] = {
        {"$set", expression},
        {"$addFields", expression},
        {"$project", inclusion},
        {"$project", exclusion},
        {"$project", inclusion_or_expression},
        {"$project", inclusion_or_expression},
        {"$unset", nullptr},
    };
    auto stage = RANDOM_PICK(random, STAGES);
    g_string_append_printf(text, "{'%s': ", stage.name);
    if (random_chance(random, 2)) {
        random_value(random, text, 1);
    } else if (stage.leaf) {
        paths(random, text, 2, stage.leaf);
    } else if (random_chance(random, 40)) {
        quoted_path(random, text, 0);
    } else {
        random_array(random, text, 1, quoted_path);
    }
    g_string_append_c(text, '}');
}
