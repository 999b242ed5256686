// Emits the bytes of each binary field of the item, whatever they are.
#include <bson/bson.h>
#include <chunkline_plugin.h>

static void process(void *, ChunklineCall *call) {
    bson_iter_t field;
    bson_iter_init_from_data(&field, call->item, call->item_size);
    while (bson_iter_next(&field)) {
        if (BSON_ITER_HOLDS_BINARY(&field)) {
            const uint8_t *bytes = nullptr;
            uint32_t size = 0;
            bson_iter_binary(&field, nullptr, &size, &bytes);
            if (!call->emit(call, bytes, size)) {
                call->reject(call, "this comes too late to count");
            }
        }
    }
}

const ChunklinePlugin chunkline_plugin = {.abi = CHUNKLINE_PLUGIN_ABI, .process = process};
