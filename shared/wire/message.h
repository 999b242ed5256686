// The messages of docs/protocol.md: a msgpack header, then up to two frames that the broker never opens.
#pragma once

#include <glib.h>
#include <stdint.h>

constexpr uint64_t PROTOCOL_VERSION = 3;
constexpr int64_t HEARTBEAT_MS = 250;
// A chunk holds at most one item of 16 MiB, or several that are smaller together.
constexpr size_t MAX_FRAME_BYTES = 32 << 20;

typedef enum {
    MESSAGE_UNREADABLE,    // never sent
    MESSAGE_OTHER_VERSION, // never sent; `version` is all that is known
    MESSAGE_READER_ALIVE,
    MESSAGE_WORKER_ALIVE,
    MESSAGE_BROKER_ALIVE,
    MESSAGE_GOODBYE,
    MESSAGE_OFFER,
    MESSAGE_WITHDRAW,
    MESSAGE_GRANT,
    MESSAGE_WORK,
    MESSAGE_HOLDING,
    MESSAGE_RESULT,
    MESSAGE_RECALL,
    MESSAGE_RETURNED,
    MESSAGE_LOST,
    MESSAGE_ROLL_CALL,
    MESSAGE_TYPE_COUNT,
} MessageType;

typedef enum {
    UNIT_NO_QUEUE = 1, // it needs a free thread
    UNIT_ALONE = 2,    // it needs a whole worker, because it may have killed one
} UnitFlag;

typedef struct {
    uint64_t version;
    MessageType type;
    uint64_t reader;
    uint64_t unit;
    uint64_t attempt;
    uint64_t bytes;
    uint64_t items;
    uint64_t flags;
    uint64_t threads;
    uint64_t lease_ms;
    uint64_t reading_us; // the time that an attempt has spent so far
    uint64_t processing_us;
    uint64_t writing_us;
    char name[96];
} Header;

typedef struct {
    Header header;
    GBytes *body;  // one BSON document, or nullptr
    GBytes *items; // BSON documents end to end or a part of a file, or nullptr
} Message;

Message message_copy(const Message *message); // it shares the frames
void message_release(Message *message);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Message, message_release)

// The version that is written is always ours.
GBytes *header_encode(const Header *header);
Header header_decode(GBytes *frame);

// A header of another type about the same delivery of the same unit.
Header header_about(const Header *delivery, MessageType type);
