#include "tests/support/comparison.h"

#include "tests/support/database.h"
#include "tests/support/driver.h"
#include "tests/support/give_up.h"

static mongoc_cursor_t *in_id_order(mongoc_database_t *db, const char *collection, const char *stages) {
    g_autofree char *sorted = g_strdup_printf("%s%s{'$sort': {'_id': 1}}", stages, *stages ? ", " : "");
    return db_aggregate(db, collection, sorted);
}

// Canonical JSON, in which a difference of type shows too.
static const char *shown(const bson_t *document) {
    return document ? bson_as_canonical_extended_json(document, nullptr) : "no more documents";
}

static int64_t compare(mongoc_database_t *db, const char *collection, mongoc_cursor_t *expectation) {
    g_autoptr(mongoc_cursor_t) contents = in_id_order(db, collection, "");
    for (int64_t compared = 0;; compared++) {
        const bson_t *found = db_next(contents);
        const bson_t *expected = db_next(expectation);
        if (!found && !expected) {
            return compared;
        }
        if (!found || !expected || !bson_equal(found, expected)) {
            give_up("%s differs after %" PRId64 " documents\n  expected %.1000s\n  found    %.1000s",
                    collection, compared, shown(expected), shown(found));
        }
    }
}

int64_t assert_same_documents(mongoc_database_t *db, const char *collection, mongoc_database_t *expected_db,
                              const char *expected_collection) {
    g_autoptr(mongoc_cursor_t) expectation = in_id_order(expected_db, expected_collection, "");
    return compare(db, collection, expectation);
}

int64_t assert_equals_pipeline(mongoc_database_t *db, const char *collection, const char *source,
                               const char *stages) {
    g_autoptr(mongoc_cursor_t) expectation = in_id_order(db, source, stages);
    return compare(db, collection, expectation);
}
