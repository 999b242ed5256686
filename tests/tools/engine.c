// The engine with no database: the real delivery sends generated chunks through the real broker to the real
// worker's loop, whose units discard them. Beside it, the same frames through a bare ZeroMQ proxy.
#include "reader_node/delivery/delivery.h"
#include "reader_node/handler/channel.h"
#include "shared/mongo/connection.h"
#include "shared/node/stop.h"
#include "shared/source/position.h"
#include "shared/wire/socket.h"
#include "shared/work/unit.h"
#include "tests/support/give_up.h"
#include "worker_node/worker.h"

constexpr size_t CHUNK_BYTES = 1 << 20;
constexpr size_t BODY_BYTES = 1024;
// As many as a reader holds by default.
constexpr int HELD_CHUNKS = 21;

static Settings settings;

// Takes the place of the product's.
Message unit_run(const Message *work, UnitWatch *) {
    Report report = {.counts.read = (int64_t)g_bytes_get_size(work->items)};
    return (Message){.header = header_about(&work->header, MESSAGE_RESULT), .body = report_encode(&report)};
}

static GBytes *filler(size_t size) {
    return g_bytes_new_take(g_strnfill(size, 'x'), size);
}

static void require(bool succeeded, const Error *error) {
    if (!succeeded) {
        give_up("%s", error->message);
    }
}

static void work(int64_t) {
    Error error = {};
    stop_on_signals();
    require(connections_load("engine", &error), &error);
    g_autoptr(Link) link = link_new(&settings, MESSAGE_WORKER_ALIVE, "worker", &error);
    require(link, &error);
    worker_run(link, &settings);
}

static void send_to_channel(void *context, const Header *header, const Chunk *chunk) {
    Channel *channel = context;
    g_auto(Message) message = {*header, chunk ? filler(BODY_BYTES) : nullptr,
                               chunk ? g_bytes_ref(chunk->items) : nullptr};
    channel->send(channel, &message);
}

static void refuse_redelivery(void *, const Chunk *) {
    give_up("a chunk went out twice");
}

static void ignore_partition(void *, const Partition *) {
}

static bool take_in(void *, const Chunk *, const Report *, int64_t *file_bytes) {
    *file_bytes = 0;
    return true;
}

static bson_t *edge(int64_t number, int64_t chunks) {
    return number == 0 || number == chunks ? bson_new() : BCON_NEW("id", BCON_INT64(number));
}

static Chunk *cut(const Partition *partition, GBytes *items, int64_t number, int64_t chunks) {
    g_autoptr(bson_t) from = edge(number, chunks);
    g_autoptr(bson_t) to = edge(number + 1, chunks);
    Chunk *chunk = chunk_new(partition, (Range){value_of_bson(from), value_of_bson(to)},
                             (Range){POSITION_OPEN, POSITION_OPEN});
    chunk->ticket = ticket_of(1, number + 1);
    chunk->items = g_bytes_ref(items);
    chunk->bytes = CHUNK_BYTES;
    chunk->is_slab = true;
    return chunk;
}

static void generate(int64_t chunks) {
    Error error = {};
    LogScope scope = {.job = "engine"};
    g_autoptr(Channel) channel = broker_channel_open(&settings, &scope, bell_new(), &error);
    require(channel, &error);
    g_autoptr(Plan) plan = plan_new("engine");
    Partition *partition = plan_add_partition(plan, nullptr, bson_new());
    plan_add_range(plan, partition, (Range){POSITION_OPEN, POSITION_OPEN});
    g_autoptr(Delivery) delivery = delivery_new(
        plan, (DeliveryLimits){.bytes = HELD_CHUNKS * CHUNK_BYTES},
        (DeliveryOutput){send_to_channel, refuse_redelivery, ignore_partition, take_in, channel});
    g_autoptr(GBytes) items = filler(CHUNK_BYTES);
    for (int64_t added = 0; plan_unfinished(plan) > 0;) {
        for (; added < chunks && delivery_has_room(delivery, CHUNK_BYTES); added++) {
            delivery_add(delivery, cut(partition, items, added, chunks));
        }
        g_auto(Message) message = {};
        LinkEvent event = channel->wait(channel, &message);
        if (event == LINK_HEARTBEAT_DUE) {
            require(channel->heartbeat(channel, &error), &error);
            delivery_heartbeat(delivery);
        }
        require(event != LINK_MESSAGE || delivery_receive(delivery, &message, &error), &error);
    }
    printf("%" PRId64 "\n", plan_counts(plan).read);
}

// `side` is where it meets the proxy. czmq binds after an `@` and connects after a `>`.
static zsock_t *bare_socket(int type, char way, const char *side) {
    g_autofree char *endpoint = g_strdup_printf("%cipc://%s/%s.sock", way, g_get_tmp_dir(), side);
    zsock_t *socket = zsock_new(type);
    zsock_set_sndhwm(socket, HELD_CHUNKS / 4);
    zsock_set_rcvhwm(socket, HELD_CHUNKS / 4);
    if (zsock_attach(socket, endpoint, false) != 0) {
        give_up("cannot attach %s", endpoint);
    }
    return socket;
}

static void proxy(int64_t) {
    zmq_proxy(zsock_resolve(bare_socket(ZMQ_PULL, '@', "in")),
              zsock_resolve(bare_socket(ZMQ_PUSH, '@', "out")), nullptr);
}

static void push(int64_t chunks) {
    zsock_t *socket = bare_socket(ZMQ_PUSH, '>', "in");
    Message message = {{.type = MESSAGE_WORK}, filler(BODY_BYTES), filler(CHUNK_BYTES)};
    for (int64_t sent = 0; sent < chunks;) {
        zmq_poll(&(zmq_pollitem_t){.socket = zsock_resolve(socket), .events = ZMQ_POLLOUT}, 1, -1);
        sent += socket_send(socket, NO_PEER, &message) == SEND_QUEUED;
    }
    pause();
}

static void pull(int64_t chunks) {
    zsock_t *socket = bare_socket(ZMQ_PULL, '>', "out");
    size_t bytes = 0;
    for (int64_t taken = 0; taken < chunks; taken++) {
        zmsg_t *frames = zmsg_recv(socket);
        bytes += zframe_size(zmsg_last(frames));
        zmsg_destroy(&frames);
    }
    printf("%zu\n", bytes);
    zsock_destroy(&socket);
}

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        void (*play)(int64_t chunks);
    } ROLES[] = {{"reader", generate}, {"worker", work}, {"push", push}, {"proxy", proxy}, {"pull", pull}};
    Error error = {};
    zsys_handler_set(nullptr);
    require(startup(NODE_WORKER, &settings, &error), &error);
    for (size_t index = 0; count == 3 && index < G_N_ELEMENTS(ROLES); index++) {
        if (g_str_equal(arguments[1], ROLES[index].name)) {
            ROLES[index].play(g_ascii_strtoll(arguments[2], nullptr, 10));
            return EXIT_SUCCESS;
        }
    }
    give_up("usage: engine reader|worker|push|proxy|pull CHUNKS; the end that counts prints the bytes");
}
