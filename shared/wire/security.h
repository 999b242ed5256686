// Who may connect. TCP uses CURVE, with both key pairs derived from the one shared secret. A local socket
// is guarded by its file's permissions.
#pragma once

#include "shared/node/settings.h"

#include <czmq.h>

// The broker's endpoint: the configured one, or the user's own socket. The caller frees it.
char *security_endpoint(const Settings *settings, Error *error);

// The same for a node that connects to it.
char *security_client_endpoint(const Settings *settings, Error *error);

// An endpoint in a folder that only this user can enter.
char *security_private_endpoint(const char *name, Error *error);

void security_protect_client(zsock_t *socket, const char *endpoint, const char *secret);

// Returns the gate that admits clients, which the caller must close after the socket; nullptr if the
// endpoint needs none.
zactor_t *security_protect_server(zsock_t *socket, const char *endpoint, const char *secret);

// A new value for CHUNKLINE_SECRET. The caller frees it.
char *security_new_secret();
