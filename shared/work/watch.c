// The broker passes on only the header of a HOLDING or a RETURNED, so the times take three of its fields that
// mean nothing else in a worker's message about a unit.
#include "shared/work/watch.h"

void watch_tell(const UnitWatch *watch, Header *header) {
    header->items = (uint64_t)watch->committed_items;
    header->bytes = watch->microseconds[TIME_READING];
    header->flags = watch->microseconds[TIME_PROCESSING];
    header->lease_ms = watch->microseconds[TIME_WRITING];
}

TimeUse header_time_use(const Header *header) {
    return (TimeUse){{[TIME_READING] = (double)header->bytes / G_USEC_PER_SEC,
                      [TIME_PROCESSING] = (double)header->flags / G_USEC_PER_SEC,
                      [TIME_WRITING] = (double)header->lease_ms / G_USEC_PER_SEC}};
}
