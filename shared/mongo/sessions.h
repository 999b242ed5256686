// How one node ends the transaction that another has left open, though they may be different users.
#pragma once

#include "shared/mongo/client.h"

// What session_kill needs to know of the client's session, in which no transaction is open.
bson_t *session_identify(Client *client, Error *error);

// Without the privilege to kill another user's session it only warns, as the server ends the transaction
// itself after a minute.
bool session_kill(Client *client, Value session, Error *error);
