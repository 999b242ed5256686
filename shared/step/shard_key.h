// The key of a sharded collection, such as {account: 1}. That of any other collection is missing or empty.
#pragma once

#include "shared/value/value.h"

// Whether two shards may each hold a document with one `_id`, as only each shard's own index checks that.
bool shard_key_lets_ids_repeat(Value key);

// The conditions that, with its `_id`, lead to this document and to no other shard's. nullptr if it needs
// none.
bson_t *shard_key_address(Value key, Value document);

// Whether the result has another shard key than the stored document, and so may belong on another shard.
bool shard_key_changes(Value key, Value stored, Value result);
