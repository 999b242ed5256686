// An example plugin. It replaces `card`, a card number, with its last four digits, and rejects an item whose
// number has the wrong check digit. The job's parameter `mask`, if any, goes in front of the digits.
#include <bson/bson.h>
#include <chunkline_plugin.h>

// The state is a document to build results in, so that no item allocates.
static void *create() {
    return bson_new();
}

static void destroy(void *state) {
    bson_destroy(state);
}

// Luhn's formula.
static bool is_card_number(const char *digits, size_t length) {
    int sum = 0;
    for (size_t place = 0; place < length; place++) {
        int digit = digits[length - 1 - place] - '0';
        sum += place % 2 ? (digit * 2 % 10) + (digit / 5) : digit;
    }
    return length >= 12 && strspn(digits, "0123456789") == length && sum % 10 == 0;
}

static const char *mask_of(const ChunklineCall *call) {
    bson_iter_t field;
    bool given = bson_iter_init_from_data(&field, call->params, call->params_size) &&
                 bson_iter_find(&field, "mask") && BSON_ITER_HOLDS_UTF8(&field);
    return given ? bson_iter_utf8(&field, nullptr) : "";
}

static void process(void *state, ChunklineCall *call) {
    bson_t *result = state;
    bson_reinit(result);
    bson_iter_t field;
    bson_iter_init_from_data(&field, call->item, call->item_size);
    while (bson_iter_next(&field)) {
        if (strcmp(bson_iter_key(&field), "card") != 0) {
            bson_append_iter(result, nullptr, 0, &field);
            continue;
        }
        uint32_t length = 0;
        const char *digits = BSON_ITER_HOLDS_UTF8(&field) ? bson_iter_utf8(&field, &length) : "";
        if (!is_card_number(digits, length)) {
            call->reject(call, "`card` is not a card number");
            return;
        }
        char masked[64];
        bson_snprintf(masked, sizeof masked, "%.32s%s", mask_of(call), digits + length - 4);
        BSON_APPEND_UTF8(result, "card", masked);
    }
    call->emit(call, bson_get_data(result), result->len);
}

const ChunklinePlugin chunkline_plugin = {
    .abi = CHUNKLINE_PLUGIN_ABI, .create = create, .process = process, .destroy = destroy};
