// Automatic clean-up for libmongoc's handles.
#pragma once

#include <glib.h>
#include <mongoc/mongoc.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(mongoc_client_t, mongoc_client_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mongoc_database_t, mongoc_database_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mongoc_collection_t, mongoc_collection_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mongoc_cursor_t, mongoc_cursor_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mongoc_bulk_operation_t, mongoc_bulk_operation_destroy)
