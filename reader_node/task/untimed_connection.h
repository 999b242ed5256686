// A connection's twin without `socketTimeoutMS`, for commands that may take hours.
#pragma once

#include "shared/mongo/connection.h"

// It lasts as long as the process, as the connection does. Any thread may call this.
Connection *connection_untimed(Connection *connection, Error *error);
