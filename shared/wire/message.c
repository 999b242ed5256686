#include "shared/wire/message.h"

#include <msgpack.h>

// The numbers that follow the version and the type, in their order on the wire.
static const size_t NUMBERS[] = {
    offsetof(Header, reader),        offsetof(Header, unit),      offsetof(Header, attempt),
    offsetof(Header, bytes),         offsetof(Header, items),     offsetof(Header, flags),
    offsetof(Header, threads),       offsetof(Header, lease_ms),  offsetof(Header, reading_us),
    offsetof(Header, processing_us), offsetof(Header, writing_us)};
constexpr size_t ELEMENTS = G_N_ELEMENTS(NUMBERS) + 3;

Message message_copy(const Message *message) {
    return (Message){message->header, message->body ? g_bytes_ref(message->body) : nullptr,
                     message->items ? g_bytes_ref(message->items) : nullptr};
}

void message_release(Message *message) {
    g_clear_pointer(&message->body, g_bytes_unref);
    g_clear_pointer(&message->items, g_bytes_unref);
}

Header header_about(const Header *delivery, MessageType type) {
    return (Header){
        .type = type, .reader = delivery->reader, .unit = delivery->unit, .attempt = delivery->attempt};
}

static int append_packed(void *array, const char *bytes, size_t size) {
    g_byte_array_append(array, (const guint8 *)bytes, (guint)size);
    return 0;
}

GBytes *header_encode(const Header *header) {
    GByteArray *frame = g_byte_array_sized_new(64);
    msgpack_packer packer;
    msgpack_packer_init(&packer, frame, append_packed);
    msgpack_pack_array(&packer, ELEMENTS);
    msgpack_pack_uint64(&packer, PROTOCOL_VERSION);
    msgpack_pack_uint64(&packer, header->type);
    for (size_t index = 0; index < G_N_ELEMENTS(NUMBERS); index++) {
        msgpack_pack_uint64(&packer, G_STRUCT_MEMBER(uint64_t, header, NUMBERS[index]));
    }
    msgpack_pack_str_with_body(&packer, header->name, strlen(header->name));
    return g_byte_array_free_to_bytes(frame);
}

typedef struct {
    const char *data;
    size_t size;
    size_t offset;
} Unpacking;

// msgpack-c reserves memory for whatever length an array or a map claims, so it is shown scalars only.
static bool unpack_scalar(Unpacking *input, msgpack_object_type type, msgpack_object *scalar) {
    if (input->offset >= input->size) {
        return false;
    }
    uint8_t marker = (uint8_t)input->data[input->offset];
    if ((marker >= 0x80 && marker <= 0x9f) || (marker >= 0xdc && marker <= 0xdf)) {
        return false;
    }
    msgpack_unpacked unpacked;
    msgpack_unpacked_init(&unpacked);
    bool good =
        msgpack_unpack_next(&unpacked, input->data, input->size, &input->offset) == MSGPACK_UNPACK_SUCCESS;
    *scalar = unpacked.data;
    msgpack_unpacked_destroy(&unpacked);
    return good && scalar->type == type;
}

Header header_decode(GBytes *frame) {
    Unpacking input = {.offset = 1};
    input.data = g_bytes_get_data(frame, &input.size);
    msgpack_object scalar;
    if (input.size == 0 || (input.data[0] & 0xf0) != 0x90 ||
        !unpack_scalar(&input, MSGPACK_OBJECT_POSITIVE_INTEGER, &scalar)) {
        return (Header){};
    }
    Header header = {.version = scalar.via.u64, .type = MESSAGE_OTHER_VERSION};
    if (header.version != PROTOCOL_VERSION) {
        return header;
    }
    if ((input.data[0] & 0x0f) != ELEMENTS ||
        !unpack_scalar(&input, MSGPACK_OBJECT_POSITIVE_INTEGER, &scalar) ||
        scalar.via.u64 <= MESSAGE_OTHER_VERSION || scalar.via.u64 >= MESSAGE_TYPE_COUNT) {
        return (Header){};
    }
    header.type = (MessageType)scalar.via.u64;
    for (size_t index = 0; index < G_N_ELEMENTS(NUMBERS); index++) {
        if (!unpack_scalar(&input, MSGPACK_OBJECT_POSITIVE_INTEGER, &scalar) || scalar.via.u64 > INT64_MAX) {
            return (Header){};
        }
        G_STRUCT_MEMBER(uint64_t, &header, NUMBERS[index]) = scalar.via.u64;
    }
    if (!unpack_scalar(&input, MSGPACK_OBJECT_STR, &scalar) || scalar.via.str.size >= sizeof header.name ||
        input.offset != input.size) {
        return (Header){};
    }
    // The broker adds up the workers' threads, and must be able to send the sum.
    if (header.type != MESSAGE_BROKER_ALIVE && header.threads > UINT32_MAX) {
        return (Header){};
    }
    if (scalar.via.str.size > 0) {
        memcpy(header.name, scalar.via.str.ptr, scalar.via.str.size);
    }
    return header;
}
