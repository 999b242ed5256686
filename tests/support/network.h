// Nodes that meet over TCP on the loopback interface.
#pragma once

#include "tests/support/fixture.h"

const char *free_tcp_endpoint(Fixture *fixture);

// Sets CHUNKLINE_BROKER and a new CHUNKLINE_SECRET for the processes to come. Returns the endpoint.
const char *use_tcp(Fixture *fixture);
