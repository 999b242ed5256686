#include "reader_node/step/catalog.h"

static Value first_batch(const bson_t *reply) {
    return value_at_path(value_of_bson(reply), "cursor.firstBatch");
}

bool catalog_read(Catalog *catalog, Collection collection, Error *error) {
    catalog_release(catalog);
    catalog->collection = collection;
    catalog->indexes = document_list_new();
    g_autoptr(bson_t) listing = store_read(
        collection,
        BCON_NEW("listCollections", BCON_INT32(1), "filter", "{", "name", BCON_UTF8(collection.name), "}"),
        error);
    if (!listing) {
        return false;
    }
    catalog->entry = value_to_bson(value_field(first_batch(listing), "0"));
    if (g_strcmp0(catalog_type(catalog), "collection") != 0) {
        return true;
    }
    // A collection has at most 64, so they fit in one batch.
    g_autoptr(bson_t) indexes =
        store_read(collection, BCON_NEW("listIndexes", BCON_UTF8(collection.name)), error);
    FOR_EACH_FIELD (index, indexes ? first_batch(indexes) : (Value){}) {
        if (g_strcmp0(value_text(value_field(index.value, "name")), "_id_") != 0 &&
            value_missing(value_field(index.value, "clustered"))) {
            g_ptr_array_add(catalog->indexes, value_to_bson(index.value));
        }
    }
    return indexes;
}

void catalog_release(Catalog *catalog) {
    g_clear_pointer(&catalog->entry, bson_destroy);
    g_clear_pointer(&catalog->indexes, g_ptr_array_unref);
}

bool catalog_ensure(Catalog *catalog, Collection collection, Value options, Error *error) {
    if (!catalog_read(catalog, collection, error)) {
        return false;
    }
    if (catalog_exists(catalog)) {
        return true;
    }
    bson_t *command = BCON_NEW("create", BCON_UTF8(collection.name));
    g_autoptr(bson_t) others = value_to_bson(options);
    bson_concat(command, others);
    return (store_run(collection, command, SERVER_NAMESPACE_EXISTS, error) &&
            catalog_read(catalog, collection, error)) ||
           FAIL_WITHIN(error, "cannot create %s.%s", collection.database, collection.name);
}

bool collection_drop(Collection collection, Error *error) {
    return store_run(collection, BCON_NEW("drop", BCON_UTF8(collection.name)), SERVER_NAMESPACE_NOT_FOUND,
                     error);
}

char *collection_new_name(const char *prefix) {
    g_autofree char *unique = g_uuid_string_random();
    return g_strconcat(prefix, g_strdelimit(unique, "-", '_'), nullptr);
}

Place catalog_place(const Catalog *catalog) {
    return (Place){catalog->collection.database, catalog->collection.name, catalog_uuid(catalog)};
}

bool catalog_exists(const Catalog *catalog) {
    return !bson_empty(catalog->entry);
}

Value catalog_uuid(const Catalog *catalog) {
    return value_at_path(value_of_bson(catalog->entry), "info.uuid");
}

Value catalog_options(const Catalog *catalog) {
    return value_field(value_of_bson(catalog->entry), "options");
}

const char *catalog_type(const Catalog *catalog) {
    return value_text(value_field(value_of_bson(catalog->entry), "type"));
}

bool catalog_is_collated(const Catalog *catalog) {
    return !value_missing(value_field(catalog_options(catalog), "collation"));
}

bool index_is_unique(const bson_t *index) {
    return value_integer(value_field(value_of_bson(index), "unique")) ||
           value_integer(value_field(value_of_bson(index), "prepareUnique"));
}

bool catalog_is_clustered(const Catalog *catalog) {
    return !value_missing(value_field(catalog_options(catalog), "clusteredIndex"));
}

bool catalog_has_unique_index(const Catalog *catalog) {
    for (guint index = 0; index < catalog->indexes->len; index++) {
        if (index_is_unique(catalog->indexes->pdata[index])) {
            return true;
        }
    }
    return false;
}
