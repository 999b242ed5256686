// Passes each item on after ITEM_MICROSECONDS, so that a small job lasts long at no cost in CPU.
#include <chunkline_plugin.h>
#include <stdlib.h>
#include <unistd.h>

static void process(void *, ChunklineCall *call) {
    const char *pause = getenv("ITEM_MICROSECONDS");
    if (pause) {
        usleep((useconds_t)strtoul(pause, nullptr, 10));
    }
    call->emit(call, call->item, call->item_size);
}

const ChunklinePlugin chunkline_plugin = {.abi = CHUNKLINE_PLUGIN_ABI, .process = process};
