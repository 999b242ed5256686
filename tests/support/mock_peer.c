#include "tests/support/mock_peer.h"

#include "tests/support/testing.h"
#include "tests/support/waiting.h"

MockPeer mock_peer_new(int type, const char *endpoint) {
    zsock_t *socket = socket_new(type, endpoint);
    socket_identify(socket, peer_id_new());
    zsock_set_linger(socket, 0);
    return (MockPeer){socket, socket_watch(socket, ZMQ_EVENT_DISCONNECTED)};
}

void mock_peer_release(MockPeer *peer) {
    socket_close_watched(&peer->socket, &peer->hang_ups);
}

MockPeer mock_peer_connect(const char *endpoint) {
    MockPeer peer = mock_peer_new(ZMQ_DEALER, endpoint);
    assert_int_equal(zsock_connect(peer.socket, "%s", endpoint), 0);
    return peer;
}

void mock_peer_say(const MockPeer *peer, Message message) {
    assert_int_equal(socket_send(peer->socket, NO_PEER, &message), SEND_QUEUED);
    message_release(&message);
}

static bool receive(const MockPeer *peer, MessageType type, Message *message) {
    while (socket_receive(peer->socket, nullptr, message)) {
        if (message->header.type == type) {
            return true;
        }
        message_release(message);
    }
    return false;
}

Message mock_peer_await(const MockPeer *peer, MessageType type) {
    Message message = {};
    WAIT_UNTIL(receive(peer, type, &message));
    return message;
}

void mock_peer_await_hang_up(const MockPeer *peer) {
    WAIT_UNTIL(socket_next_event(peer->hang_ups));
}
