#include "shared/file/decoder.h"

const Decoder *decoder_of(FileFormat format) {
    static const Decoder *const DECODERS[] = {
        [FORMAT_CSV] = &CSV_DECODER,   [FORMAT_TSV] = &CSV_DECODER,   [FORMAT_JSONL] = &JSON_DECODER,
        [FORMAT_JSON] = &JSON_DECODER, [FORMAT_BSON] = &BSON_DECODER,
    };
    return DECODERS[format];
}
