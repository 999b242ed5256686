#include <chunkline_plugin.h>

const ChunklinePlugin chunkline_plugin = {.abi = CHUNKLINE_PLUGIN_ABI + 1};
