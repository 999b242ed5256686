#include <chunkline_plugin.h>

const ChunklinePlugin plugin = {.abi = CHUNKLINE_PLUGIN_ABI};
