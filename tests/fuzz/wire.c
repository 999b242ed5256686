// What one node may send another: headers, a broker's whole conversation, and the bodies.
#include "broker/dispatch.h"
#include "shared/step/assignment.h"
#include "shared/step/definition.h"
#include "tests/fuzz/samples.h"
#include "tests/fuzz/target.h"
#include "tests/support/testing.h"

static void sow_headers(GPtrArray *seeds) {
    for (MessageType type = MESSAGE_READER_ALIVE; type < MESSAGE_TYPE_COUNT; type++) {
        g_ptr_array_add(seeds,
                        header_encode(&(Header){.type = type, .unit = 1ULL << (4 * type), .name = "node"}));
    }
}

static void run_header(GBytes *input) {
    Header header = header_decode(input);
    if (header.type > MESSAGE_OTHER_VERSION) {
        g_autoptr(GBytes) encoded = header_encode(&header);
        Header again = header_decode(encoded);
        g_autoptr(GBytes) encoded_again = header_encode(&again);
        REQUIRE(g_bytes_equal(encoded, encoded_again));
    }
}

const FuzzTarget HEADER_TARGET = {"header", sow_headers, run_header, false};

// A message in few bytes, so that mutations often keep it about the same peers and units.
typedef struct {
    uint8_t from, type, reader, unit, attempt, bytes, items, flags, threads, lease_ms;
} Utterance;

static void sow_conversation(GPtrArray *seeds) {
    static const Utterance CHUNK[] = {
        {1, MESSAGE_READER_ALIVE, .lease_ms = 12},
        {2, MESSAGE_WORKER_ALIVE, .bytes = 20, .threads = 1, .lease_ms = 12},
        {1, MESSAGE_OFFER, .unit = 1, .bytes = 9},
        {1, MESSAGE_WORK, .unit = 1, .attempt = 1},
        {2, MESSAGE_HOLDING, .reader = 1, .unit = 1, .attempt = 1, .items = 1},
        {.type = MESSAGE_UNREADABLE},
        {2, MESSAGE_RESULT, .reader = 1, .unit = 1, .attempt = 1},
        {.from = 2, .type = MESSAGE_GOODBYE},
    };
    g_ptr_array_add(seeds, g_bytes_new(CHUNK, sizeof CHUNK));
}

static uint64_t ones(uint8_t count) {
    return (1ULL << (count % 64)) - 1;
}

static void require_readable(void *, PeerId, const Header *header) {
    g_autoptr(GBytes) frame = header_encode(header);
    REQUIRE(header_decode(frame).type == header->type);
}

static void ignore_change(void *, PeerChange, bool, const char *) {
}

// The two types that are never sent stand for a heartbeat's time and for a hang-up.
static void run_broker(GBytes *input) {
    g_autoptr(Dispatch) dispatch =
        dispatch_new((DispatchOutput){require_readable, ignore_change, nullptr}, 500);
    size_t size = 0;
    const Utterance *utterances = g_bytes_get_data(input, &size);
    int64_t now = 0;
    for (size_t index = 0; index < size / sizeof(Utterance); index++) {
        Utterance said = utterances[index];
        Header header = {.type = said.type % MESSAGE_TYPE_COUNT,
                         .reader = said.reader % 8,
                         .unit = said.unit % 8,
                         .attempt = said.attempt % 4,
                         .bytes = ones(said.bytes),
                         .items = ones(said.items),
                         .flags = said.flags,
                         .threads = ones(said.threads),
                         .lease_ms = ones(said.lease_ms)};
        if (header.type == MESSAGE_UNREADABLE) {
            dispatch_tick(dispatch, now += HEARTBEAT_MS);
        } else if (header.type == MESSAGE_OTHER_VERSION) {
            dispatch_disconnected(dispatch, said.from % 8, now);
        } else if (said.from % 8 != NO_PEER) {
            g_autoptr(GBytes) frame = header_encode(&header);
            header = header_decode(frame);
            dispatch_receive(dispatch, said.from % 8, &header, now);
        }
    }
}

const FuzzTarget BROKER_TARGET = {"broker", sow_conversation, run_broker, false};

static void sow_bodies(GPtrArray *seeds) {
    g_autoptr(bson_t) item = json("%s", EXTREME_ITEM);
    Value any = value_of_bson(item);
    g_autoptr(GPtrArray) pipelines = sample_pipelines();
    for (guint index = 0; index < pipelines->len; index += 8) {
        g_autoptr(bson_t) step = json(
            "{'name': 's', 'read': {'collection': 'a.b'}, 'process': %s, 'write': {'collection': 'a.c'}}",
            (const char *)pipelines->pdata[index]);
        g_ptr_array_add(seeds, assignment_encode(&(Assignment){.job = "j",
                                                               .instance = "i",
                                                               .step = value_of_bson(step),
                                                               .repository = "r",
                                                               .source = {"a", "b", {}},
                                                               .destination = {"a", "c", {}},
                                                               .id_seed = "s",
                                                               .plan = "p",
                                                               .range = {POSITION_OPEN, POSITION_OPEN}}));
    }
    g_ptr_array_add(seeds, report_encode(&(Report){.counts.read = 1, .reached = any}));
    g_ptr_array_add(seeds, report_encode(&(Report){.error = "no", .rejects = value_field(any, "a")}));
}

static void run_body(GBytes *input) {
    Report report = report_decode(input);
    g_bytes_unref(report_encode(&report));
    bson_destroy(report_resume(&report));
    Assignment assignment;
    Error error = {};
    g_autoptr(StepDefinition) step = assignment_decode(input, &assignment, &error)
                                         ? step_definition_new(assignment.step, &error)
                                         : nullptr;
    if (!step) {
        require_explained(&error);
        return;
    }
    g_autoptr(GBytes) encoded = assignment_encode(&assignment);
    REQUIRE(assignment_decode(encoded, &assignment, &error));
}

const FuzzTarget BODY_TARGET = {"body", sow_bodies, run_body, true};
