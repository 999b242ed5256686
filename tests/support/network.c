#include "tests/support/network.h"

const char *free_tcp_endpoint(Fixture *fixture) {
    return fixture_text(fixture, "tcp://127.0.0.1:%d", free_loopback_port());
}

const char *use_tcp(Fixture *fixture) {
    Process *secret = start_chunkline(fixture, "secret");
    assert_exits(secret, 0);
    const char *endpoint = free_tcp_endpoint(fixture);
    fixture_set(fixture, "CHUNKLINE_SECRET=%s", process_output(secret));
    fixture_set(fixture, "CHUNKLINE_BROKER=%s", endpoint);
    return endpoint;
}
