// A client of a node's CHUNKLINE_METRICS, on the loopback interface.
#pragma once

#include "tests/support/fixture.h"

// "CHUNKLINE_METRICS=127.0.0.1:PORT"
const char *metrics_at(Fixture *fixture, int port);

// A connected socket, or -1.
int connect_to_port(int port);

// The whole response, or "" if there is none. It is valid until the next call.
const char *http_request(int port, const char *method, const char *path);

// Of a GET; 0 if there is no response.
int http_status(int port, const char *path);

// The value of a series as it is served, such as `name{label="value"}`; NAN if there is none.
double scraped(int port, const char *series);

void assert_promtool_accepts(Fixture *fixture, int port);
