#include "shared/wire/message.h"
#include "tests/support/testing.h"

static Header decode(const void *bytes, size_t size) {
    g_autoptr(GBytes) frame = g_bytes_new(bytes, size);
    return header_decode(frame);
}

#define DECODE(literal) decode(literal, sizeof(literal) - 1)

// A WORK with the numbers 1 to 11, up to its name.
#define UP_TO_NAME "\x9e\x03\x09\x01\x02\x03\x04\x05\x06\x07\x08\x09\x0a\x0b"

static void the_bytes_on_the_wire_are_fixed(void **) {
    static const char WIRE[] = UP_TO_NAME "\xa2hi";
    Header header = DECODE(WIRE);
    assert_int_equal(header.type, MESSAGE_WORK);
    const uint64_t numbers[] = {header.reader,     header.unit,          header.attempt,   header.bytes,
                                header.items,      header.flags,         header.threads,   header.lease_ms,
                                header.reading_us, header.processing_us, header.writing_us};
    for (size_t index = 0; index < G_N_ELEMENTS(numbers); index++) {
        assert_int_equal(numbers[index], index + 1);
    }
    assert_string_equal(header.name, "hi");
    g_autoptr(GBytes) frame = header_encode(&header);
    assert_int_equal(g_bytes_get_size(frame), sizeof WIRE - 1);
    assert_memory_equal(g_bytes_get_data(frame, nullptr), WIRE, sizeof WIRE - 1);
}

static GBytes *largest_header() {
    Header header = {.type = MESSAGE_LOST, .unit = INT64_MAX};
    memset(header.name, 'x', sizeof header.name - 1);
    return header_encode(&header);
}

static void the_largest_values_survive(void **) {
    g_autoptr(GBytes) frame = largest_header();
    Header header = header_decode(frame);
    assert_int_equal(header.unit, INT64_MAX);
    assert_int_equal(strlen(header.name), sizeof header.name - 1);
}

static void a_header_cut_anywhere_is_unreadable(void **) {
    g_autoptr(GBytes) frame = largest_header();
    for (size_t size = 0; size < g_bytes_get_size(frame); size++) {
        assert_int_equal(decode(g_bytes_get_data(frame, nullptr), size).type, MESSAGE_UNREADABLE);
    }
}

static void malformed_headers_are_unreadable(void **) {
    g_autoptr(GBytes) too_large = header_encode(&(Header){.type = MESSAGE_WORK, .bytes = UINT64_MAX});
    g_autoptr(GBytes) too_many =
        header_encode(&(Header){.type = MESSAGE_WORKER_ALIVE, .threads = 1ULL << 32});
    char long_name[sizeof UP_TO_NAME + 1 + sizeof((Header){}).name] = UP_TO_NAME "\xd9\x60";
    const Header malformed[] = {
        header_decode(too_large),
        header_decode(too_many),
        decode(long_name, sizeof long_name),
        DECODE("GET / HTTP/1.1"),
        DECODE(UP_TO_NAME "\xa0\x00"),                                          // a byte too many
        DECODE(UP_TO_NAME "\x08"),                                              // a number for the name
        DECODE("\x9d\x03\x09\x01\x02\x03\x04\x05\x06\x07\x08\x09\x0a\x0b\xa0"), // the wrong count
        DECODE("\x9e\x03\x09\xff\x02\x03\x04\x05\x06\x07\x08\x09\x0a\x0b\xa0"), // a negative number
        DECODE("\x9e\x03\x7f\x01\x02\x03\x04\x05\x06\x07\x08\x09\x0a\x0b\xa0"), // an unknown type
        DECODE("\x9e\x03\x01\x01\x02\x03\x04\x05\x06\x07\x08\x09\x0a\x0b\xa0"), // a type that is never sent
    };
    for (size_t index = 0; index < G_N_ELEMENTS(malformed); index++) {
        assert_int_equal(malformed[index].type, MESSAGE_UNREADABLE);
    }
}

static int64_t peak_address_space_kb() {
    g_autofree char *status = nullptr;
    assert_true(g_file_get_contents("/proc/self/status", &status, nullptr, nullptr));
    const char *peak = strstr(status, "VmPeak:");
    return peak ? g_ascii_strtoll(peak + strlen("VmPeak:"), nullptr, 10) : -1;
}

static void a_huge_claimed_length_reserves_no_memory(void **) {
    int64_t before = peak_address_space_kb();
    assert_true(before > 0);
    assert_int_equal(DECODE("\xdd\x05\x00\x00\x00").type, MESSAGE_UNREADABLE);
    assert_int_equal(DECODE("\x9e\xdd\x05\x00\x00\x00").type, MESSAGE_UNREADABLE);
    assert_int_equal(DECODE("\x9e\x03\x09\xdf\x02\x00\x00\x00").type, MESSAGE_UNREADABLE);
    assert_int_equal(DECODE(UP_TO_NAME "\xdb\x7f\xff\xff\xff").type, MESSAGE_UNREADABLE);
    assert_in_range(peak_address_space_kb() - before, 0, 100'000);
}

static void another_version_is_recognized_whatever_follows(void **) {
    Header header = DECODE("\x92\x01\xc0");
    assert_int_equal(header.type, MESSAGE_OTHER_VERSION);
    assert_int_equal(header.version, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_bytes_on_the_wire_are_fixed),
        cmocka_unit_test(the_largest_values_survive),
        cmocka_unit_test(a_header_cut_anywhere_is_unreadable),
        cmocka_unit_test(malformed_headers_are_unreadable),
        cmocka_unit_test(a_huge_claimed_length_reserves_no_memory),
        cmocka_unit_test(another_version_is_recognized_whatever_follows),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
