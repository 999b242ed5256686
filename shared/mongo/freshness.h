// A secondary may lag, and a shard may not yet have applied a commit that another shard has. A read of either
// would miss what an earlier step wrote, so it waits for the time that the primary has reached.
#pragma once

#include "shared/mongo/client.h"

// Call it before each read of the collection, with the options of that read, to which it may add. The read
// then sees all that the primary had at the client's first call, and all that the client has read since. The
// client has no session of its own.
bool freshness_await(Client *client, const char *database, const char *collection, ReadFrom from,
                     bson_t *options, Error *error);
