// Input far past a limit is refused in bounded memory, and the same broker and worker serve the next job.
// Unit tests show where exactly each limit lies.
#include "shared/step/assignment.h"
#include "tests/support/copying.h"
#include "tests/support/mock_peer.h"
#include "tests/support/nesting.h"
#include "tests/support/slabs.h"

constexpr size_t MIB = 1 << 20;
constexpr size_t MEMORY_CAP = 400 * MIB;
constexpr uint32_t ENDLESS_LEVELS = 500'000;

typedef struct {
    Fixture *fixture;
    Process *broker;
    Process *worker;
    const char *endpoint;
} Cluster;

static Cluster cluster_start(Fixture *fixture) {
    // ASan would keep 256 MiB of what is freed. It also ends a node that runs away.
    const char *inherited = g_getenv("ASAN_OPTIONS");
    fixture_set(fixture, "ASAN_OPTIONS=%s:quarantine_size_mb=16:hard_rss_limit_mb=%zu",
                inherited ? inherited : "", 2 * MEMORY_CAP / MIB);
    Cluster cluster = {fixture, start_broker(fixture), start_worker(fixture, "CHUNKLINE_THREADS=1"), nullptr};
    event_await(cluster.broker, "worker.joined");
    cluster.endpoint = fixture_text(fixture, "%s", event_text(cluster.broker, "broker.started", "endpoint"));
    return cluster;
}

static void assert_within_cap(const Process *ended) {
    assert_in_range(process_peak_bytes(ended), 1, MEMORY_CAP);
}

static void assert_serves_the_next_job(const Cluster *cluster) {
    db_insert(cluster->fixture->db, "next", "{'_id': 1}");
    assert_completed(start_reader(cluster->fixture, COPY_JOB(cluster->fixture, .source = "@db.next")), 1, 0);
    assert_int_equal(event_count(cluster->broker, "worker.joined"), 1);
    assert_int_equal(process_stop(cluster->worker, SIGTERM), 0);
    assert_int_equal(process_stop(cluster->broker, SIGTERM), 0);
    assert_within_cap(cluster->worker);
    assert_within_cap(cluster->broker);
}

static GBytes *bytes_of(bson_t *consumed) {
    g_autoptr(bson_t) document = consumed;
    return g_bytes_new(bson_get_data(document), document->len);
}

static GBytes *zeros(size_t size) {
    return g_bytes_new_take(g_malloc0(size), size);
}

#define FROM_COLLECTION "'read': {'collection': 'a.b'}, "
#define TO_FILE "'write': {'file': 'a.jsonl'}"

// A unit whose results come back, as that needs no receipt.
static GBytes *assignment_with(const char *read_and_write, Duty duty, Value params) {
    g_autoptr(bson_t) step =
        json("{'name': 's', 'process': [{'$set': {'n': {'$toInt': '$n'}}}], %s}", read_and_write);
    return assignment_encode(&(Assignment){.job = "mock",
                                           .instance = "mock",
                                           .step = value_of_bson(step),
                                           .params = params,
                                           .repository = "r",
                                           .duty = duty,
                                           .source = {"a", "b", {}},
                                           .path = PATH_RETURN,
                                           .id_seed = "s",
                                           .plan = "p",
                                           .range = {POSITION_OPEN, POSITION_OPEN}});
}

static GBytes *assignment_of(Value params) {
    return assignment_with(FROM_COLLECTION TO_FILE, DUTY_WRITE, params);
}

static void submit(const MockPeer *reader, GBytes *body, GBytes *items) {
    static uint64_t unit;
    unit++;
    mock_peer_say(reader, (Message){.header = {.type = MESSAGE_READER_ALIVE, .lease_ms = 60'000}});
    mock_peer_say(reader, (Message){.header = {.type = MESSAGE_OFFER, .unit = unit}});
    g_auto(Message) grant = mock_peer_await(reader, MESSAGE_GRANT);
    assert_int_equal(grant.header.unit, unit);
    mock_peer_say(reader, (Message){{.type = MESSAGE_WORK, .unit = unit, .attempt = 1}, body, items});
}

static void assert_answer(const MockPeer *reader, GBytes *body, GBytes *items, const char *part) {
    submit(reader, body, items);
    g_auto(Message) result = mock_peer_await(reader, MESSAGE_RESULT);
    const char *error = report_decode(result.body).error;
    assert_contains(error ? error : "done", part);
}

static void damaged_and_oversized_frames_fail_only_their_unit(Fixture *fixture) {
    static const char UNENDED_TEXT[] = "\x0e\0\0\0\x02n\0\x02\0\0\0"
                                       "12";
    // The server stores the old subtype of binary data without the length that should come first.
    static const char ODD_BINARY[] = "\x0e\0\0\0\x05x\0\x01\0\0\0\x02?";
    Cluster cluster = cluster_start(fixture);
    g_auto(MockPeer) reader = mock_peer_connect(cluster.endpoint);
    g_autoptr(bson_t) deep = deeply_nested(BSON_TYPE_DOCUMENT, ENDLESS_LEVELS);
    assert_answer(&reader, assignment_of((Value){}), bytes_of(json("{'n': '1'}")), "done");
    assert_answer(&reader, assignment_of((Value){}), g_bytes_new(ODD_BINARY, sizeof ODD_BINARY), "done");
    assert_answer(&reader, assignment_of((Value){}), zeros(9), "the chunk is damaged at byte 0");
    assert_answer(&reader, assignment_of((Value){}), g_bytes_new(UNENDED_TEXT, sizeof UNENDED_TEXT),
                  "item 1 of the chunk is damaged");
    assert_answer(&reader, assignment_of((Value){}), bytes_of(bson_copy(deep)), "more than 400 levels");
    assert_answer(&reader, assignment_of(value_of_bson(deep)), zeros(0), "assignment is incomplete");
    assert_answer(&reader, zeros(3), nullptr, "assignment is incomplete");
    GBytes *misfits[] = {
        assignment_with(FROM_COLLECTION TO_FILE, DUTY_MERGE, (Value){}),
        assignment_with(FROM_COLLECTION "'write': {'collection': 'a.c'}", DUTY_WRITE, (Value){}),
        assignment_with("'read': {'file': 'a.csv'}, " TO_FILE, DUTY_WRITE, (Value){})};
    for (size_t index = 0; index < G_N_ELEMENTS(misfits); index++) {
        assert_answer(&reader, misfits[index], bytes_of(bson_new()), "does not fit its step");
    }

    assert_answer(&reader, assignment_of((Value){}), zeros(MAX_FRAME_BYTES + 1), "assignment is incomplete");
    assert_contains(event_text(cluster.broker, "peer.refused", "message"), "a frame of more than 32 MiB");
    zstr_send(reader.socket, "GET / HTTP/1.1");
    event_await_count(cluster.broker, "peer.refused", 2);
    assert_contains(event_text(cluster.broker, "peer.refused", "message"), "not in Chunkline's protocol");
    mock_peer_say(&reader, (Message){.header.type = MESSAGE_WORK, .body = zeros(2 * MEMORY_CAP)});
    mock_peer_await_hang_up(&reader);
    assert_serves_the_next_job(&cluster);
}

static const char *repeated(Fixture *fixture, char character, size_t count) {
    g_autofree char *text = g_strnfill(count, character);
    return fixture_text(fixture, "%s", text);
}

static void assert_job_file_refused(Fixture *fixture, const char *path, const char *part) {
    assert_within_cap(assert_usage_error(start_reader(fixture, path), part));
}

static void job_files_past_the_limits_are_refused(Fixture *fixture) {
    const char *huge = fixture_file(fixture, "huge.yaml", "job: huge\n");
    assert_int_equal(truncate(huge, 4 * MEMORY_CAP), 0);
    assert_job_file_refused(fixture, huge, "larger than 1 MiB");
    assert_job_file_refused(fixture,
                            fixture_file(fixture, "deep.yaml", "%s", repeated(fixture, '[', ENDLESS_LEVELS)),
                            "nested more than 64 levels");
    g_autoptr(GString) bomb = g_string_new("- &a0 x\n");
    for (int level = 0; level < 50; level++) {
        g_string_append_printf(bomb, "- &a%d [*a%d, *a%d, *a%d]\n", level + 1, level, level, level);
    }
    assert_job_file_refused(fixture, fixture_file(fixture, "bomb.yaml", "%s", bomb->str),
                            "aliases expand to more than 1 MiB");
}

static void assert_step_fails(Fixture *fixture, const char *read, const char *process, const char *part) {
    static int serial;
    const char *job = fixture_file(
        fixture, "past.yaml",
        "job: past-%d\nsteps: [{name: s, read: {%s}, process: [%s], write: {collection: @db.never}}]",
        ++serial, read, process);
    Process *reader = start_reader(fixture, job);
    assert_within_cap(assert_fails(reader, part));
}

static void scripts_past_the_limits_fail_only_their_job(Fixture *fixture) {
    Cluster cluster = cluster_start(fixture);
    db_insert(fixture->db, "source", "{'_id': 1}");
    const char *read = "collection: @db.source";
    assert_step_fails(fixture, read, "{lua: 'function process() while true do end end'}", "time limit");
    assert_step_fails(fixture, read,
                      "{lua: 'function process() local s = [[x]] while s do s = s .. s end end'}",
                      "memory limit of 24 MiB");
    assert_step_fails(fixture, read, "{$set: {a: {$range: [0, 2000000000]}}}", "64 MiB");
    assert_step_fails(
        fixture, read,
        "{$set: {a: {$reduce: {input: {$range: [0, 500000]}, initialValue: 1, in: [$$value]}}}}",
        "400 levels");
    assert_serves_the_next_job(&cluster);
}

static void put_bytes(const Fixture *fixture, const char *name, const void *bytes, size_t size) {
    shelf_put(&(Shelf){.folder = fixture->folder}, name, bytes, size);
}

// After `start` comes one line that unpacks to more than the cap.
static void put_bomb(Fixture *fixture, const char *name, const char *start) {
    g_autoptr(GString) member = g_string_new("");
    gzip_append(member, repeated(fixture, 'x', MIB), MIB);
    g_autoptr(GString) packed = g_string_new("");
    gzip_append(packed, start, strlen(start));
    for (size_t size = 0; size <= MEMORY_CAP; size += MIB) {
        g_string_append_len(packed, member->str, (gssize)member->len);
    }
    put_bytes(fixture, name, packed->str, packed->len);
}

static void records_past_the_limits_fail_only_their_job(Fixture *fixture) {
    Cluster cluster = cluster_start(fixture);
    fixture_file(fixture, "deep.jsonl", "{}\n{\"a\": %s%s}\n", repeated(fixture, '[', ENDLESS_LEVELS),
                 repeated(fixture, ']', ENDLESS_LEVELS));
    assert_step_fails(fixture, "file: deep.jsonl", "", "more than 180 levels");
    g_autoptr(bson_t) deep = deeply_nested(BSON_TYPE_ARRAY, ENDLESS_LEVELS);
    put_bytes(fixture, "deep.bson", bson_get_data(deep), deep->len);
    assert_step_fails(fixture, "file: deep.bson", "", "nested far too deeply");
    put_bomb(fixture, "quote.csv.gz", "word\nfine\n\"");
    assert_step_fails(fixture, "file: quote.csv.gz", "", "line 3: the record does not end within the limit");
    put_bomb(fixture, "line.jsonl.gz", "{}\n{\"a\": \"");
    assert_step_fails(fixture, "file: line.jsonl.gz", "", "line 2: the record does not end within the limit");
    assert_serves_the_next_job(&cluster);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(damaged_and_oversized_frames_fail_only_their_unit),
        END_TO_END(job_files_past_the_limits_are_refused),
        END_TO_END(scripts_past_the_limits_fail_only_their_job),
        END_TO_END(records_past_the_limits_fail_only_their_job),
    };
    return RUN_END_TO_END(tests);
}
