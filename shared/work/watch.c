#include "shared/work/watch.h"

void watch_tell(const UnitWatch *watch, Header *header) {
    header->items = (uint64_t)watch->committed_items;
    header->reading_us = watch->microseconds[TIME_READING];
    header->processing_us = watch->microseconds[TIME_PROCESSING];
    header->writing_us = watch->microseconds[TIME_WRITING];
}

TimeUse header_time_use(const Header *header) {
    return (TimeUse){{[TIME_READING] = (double)header->reading_us / G_USEC_PER_SEC,
                      [TIME_PROCESSING] = (double)header->processing_us / G_USEC_PER_SEC,
                      [TIME_WRITING] = (double)header->writing_us / G_USEC_PER_SEC}};
}
