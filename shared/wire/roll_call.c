#include "shared/wire/roll_call.h"

#include "shared/value/well_formed.h"
#include "shared/wire/security.h"
#include "shared/wire/socket.h"

struct RollCall {
    char *endpoint;
    const char *secret;
    zsock_t *socket; // nullptr after a failure, since ZeroMQ never retries after a refusal
    zsock_t *failures;
};

RollCall *roll_call_new(const Settings *settings, Error *error) {
    char *endpoint = security_client_endpoint(settings, error);
    if (!endpoint) {
        return nullptr;
    }
    RollCall *call = g_new(RollCall, 1);
    *call = (RollCall){.endpoint = endpoint, .secret = settings->secret};
    return call;
}

static void connect_socket(RollCall *call) {
    call->socket = socket_new(ZMQ_DEALER, call->endpoint);
    socket_identify(call->socket, peer_id_new());
    zsock_set_linger(call->socket, 0);
    security_protect_client(call->socket, call->endpoint, call->secret);
    call->failures = socket_watch(call->socket, ZMQ_EVENT_CONNECT_RETRIED | ZMQ_EVENT_DISCONNECTED);
    zsock_connect(call->socket, "%s", call->endpoint);
}

void roll_call_destroy(RollCall *call) {
    if (call->socket) {
        socket_close_watched(&call->socket, &call->failures);
    }
    g_free(call->endpoint);
    g_free(call);
}

static bson_t *newest_answer(zsock_t *socket) {
    bson_t *workers = nullptr;
    for (Message answer = {}; socket_receive(socket, nullptr, &answer); message_release(&answer)) {
        Value listed = value_field(document_in(answer.body), "workers");
        if (answer.header.type == MESSAGE_ROLL_CALL && listed.type == BSON_TYPE_ARRAY) {
            bson_destroy(workers);
            workers = value_to_bson(listed);
        }
    }
    return workers;
}

bson_t *roll_call_ask(RollCall *call, int64_t patience_ms) {
    if (!call->socket) {
        connect_socket(call);
    }
    socket_send(call->socket, NO_PEER, &(Message){.header.type = MESSAGE_ROLL_CALL});
    zmq_pollitem_t sources[] = {{.socket = zsock_resolve(call->socket), .events = ZMQ_POLLIN},
                                {.socket = zsock_resolve(call->failures), .events = ZMQ_POLLIN}};
    zmq_poll(sources, G_N_ELEMENTS(sources), patience_ms);
    bson_t *workers = newest_answer(call->socket);
    if (sources[1].revents) {
        socket_close_watched(&call->socket, &call->failures);
    }
    return workers;
}
