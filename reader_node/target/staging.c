#include "reader_node/target/staging.h"

#include "reader_node/step/sharding.h"
#include "shared/source/position.h"

static const char EXPIRY[] = "expireAfterSeconds";
constexpr int SERVER_INDEX_NOT_FOUND = 27;

static bson_t *without_expiry(Value document) {
    bson_t *copy = bson_new();
    FOR_EACH_FIELD (field, document) {
        if (strcmp(field.name, EXPIRY) != 0) {
            value_append_to(copy, field.name, field.value);
        }
    }
    return copy;
}

static bool option_is(const Catalog *target, const char *name, const char *text) {
    return g_strcmp0(value_text(value_field(catalog_options(target), name)), text) == 0;
}

Value staging_enforced_validator(const Catalog *target) {
    bool enforced =
        !option_is(target, "validationLevel", "off") && !option_is(target, "validationAction", "warn");
    return enforced ? value_field(catalog_options(target), "validator") : (Value){};
}

bson_t *staging_options(const Catalog *target, Value scope) {
    g_autoptr(bson_t) options = without_expiry(catalog_options(target));
    if (value_missing(scope)) {
        return g_steal_pointer(&options);
    }
    g_autoptr(bson_t) validator =
        filter_both(value_to_bson(scope), value_to_bson(staging_enforced_validator(target)));
    bson_t *scoped = BCON_NEW("validator", BCON_DOCUMENT(validator), "validationLevel", "strict",
                              "validationAction", "error");
    bson_copy_to_excluding_noinit(options, scoped, "validator", "validationLevel", "validationAction",
                                  nullptr);
    return scoped;
}

static bool mirror_options(const Catalog *staging, Value options, Mirror mirror, Error *error) {
    g_autoptr(bson_t) defaults =
        BCON_NEW("validator", "{", "}", "validationLevel", "strict", "validationAction", "error");
    if (mirror == MIRROR_ALL_INDEXES) {
        BSON_APPEND_UTF8(defaults, EXPIRY, "off");
    }
    g_autoptr(bson_t) command = BCON_NEW("collMod", BCON_UTF8(staging->collection.name));
    FOR_EACH_FIELD (option, value_of_bson(defaults)) {
        Value wanted = value_field(options, option.name);
        if (!value_identical(wanted, value_field(catalog_options(staging), option.name))) {
            value_append_to(command, option.name, value_missing(wanted) ? option.value : wanted);
        }
    }
    return bson_count_keys(command) == 1 ||
           store_run(staging->collection, g_steal_pointer(&command), 0, error);
}

// A compound index refuses parallel arrays, and one of a special kind has rules of its own.
static bool is_picky(const bson_t *index) {
    int fields = 0;
    FOR_EACH_FIELD (field, value_field(value_of_bson(index), "key")) {
        if (fields++ > 0 || value_text(field.value)) {
            return true;
        }
    }
    return false;
}

static GPtrArray *wanted_indexes(const Catalog *target, Mirror mirror) {
    GPtrArray *wanted = document_list_new();
    for (guint number = 0; number < target->indexes->len; number++) {
        const bson_t *index = target->indexes->pdata[number];
        if (mirror == MIRROR_ALL_INDEXES) {
            g_ptr_array_add(wanted, bson_copy(index));
        } else if ((mirror != MIRROR_NO_INDEXES && index_is_unique(index)) ||
                   (mirror == MIRROR_PICKY_INDEXES && is_picky(index))) {
            g_ptr_array_add(wanted, without_expiry(value_of_bson(index)));
        }
    }
    return wanted;
}

static bool holds(GPtrArray *indexes, const bson_t *index) {
    for (guint number = 0; number < indexes->len; number++) {
        if (bson_equal(indexes->pdata[number], index)) {
            return true;
        }
    }
    return false;
}

// By default a build waits for every member, and so for ever if one is down. A standalone server takes no
// quorum.
static bool build_on_majority(const Catalog *staging, const bson_t *specs, Error *error) {
    Collection collection = staging->collection;
    g_autoptr(bson_t) hello = hello_ask(collection.connection, error);
    if (!hello) {
        return false;
    }
    bson_t *command = BCON_NEW("createIndexes", BCON_UTF8(collection.name), "indexes", BCON_ARRAY(specs));
    value_append_to(command, "collectionUUID", catalog_uuid(staging));
    if (bson_has_field(hello, "setName") || hello_is_from_router(value_of_bson(hello))) {
        BSON_APPEND_UTF8(command, "commitQuorum", "majority");
    }
    return store_run(collection, command, 0, error);
}

static bool mirror_indexes(const Catalog *staging, const Catalog *target, Mirror mirror, Error *error) {
    Collection collection = staging->collection;
    g_autoptr(GPtrArray) wanted = wanted_indexes(target, mirror);
    for (guint number = 0; number < staging->indexes->len; number++) {
        const bson_t *index = staging->indexes->pdata[number];
        const char *name = value_text(value_field(value_of_bson(index), "name"));
        if (!holds(wanted, index) &&
            !store_run(collection,
                       BCON_NEW("dropIndexes", BCON_UTF8(collection.name), "index", BCON_UTF8(name)),
                       SERVER_INDEX_NOT_FOUND, error)) {
            return false;
        }
    }
    if (wanted->len == 0) {
        return true;
    }
    // Those that exist are asked for too: that waits for a build which a killed reader started.
    g_autoptr(bson_t) specs = bson_new();
    for (guint number = 0; number < wanted->len; number++) {
        bson_t *spec = bson_copy(wanted->pdata[number]);
        // An index that is listed with no collation has none, but would be made with the collection's.
        if (catalog_is_collated(target) && !bson_has_field(spec, "collation")) {
            BCON_APPEND(spec, "collation", "{", "locale", "simple", "}");
        }
        array_push(specs, number, spec);
    }
    return build_on_majority(staging, specs, error);
}

bool staging_mirror(const Catalog *staging, const Catalog *target, Value scope, Mirror mirror, Error *error) {
    g_autoptr(bson_t) options = mirror == MIRROR_ALL_INDEXES ? value_to_bson(catalog_options(target))
                                                             : staging_options(target, scope);
    return (mirror_options(staging, value_of_bson(options), mirror, error) &&
            mirror_indexes(staging, target, mirror, error)) ||
           FAIL_WITHIN(error, "cannot copy the indexes and the validator of %s.%s",
                       target->collection.database, target->collection.name);
}
