// A socket that plays a node, to say what no real one would.
#pragma once

#include "shared/wire/socket.h"

typedef struct {
    zsock_t *socket;
    zsock_t *hang_ups;
} MockPeer;

// It is not connected yet, so that the test may set up its security.
MockPeer mock_peer_new(int type, const char *endpoint);
void mock_peer_release(MockPeer *peer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MockPeer, mock_peer_release)

MockPeer mock_peer_connect(const char *endpoint);

// To the broker. Consumes the frames.
void mock_peer_say(const MockPeer *peer, Message message);

// Passes over messages of other types.
Message mock_peer_await(const MockPeer *peer, MessageType type);

void mock_peer_await_hang_up(const MockPeer *peer);
