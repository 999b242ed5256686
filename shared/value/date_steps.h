// Adding units of time to an instant, and counting them between two. Instants are in milliseconds. Each
// function is false where the result does not fit in 64 bits.
#pragma once

#include "shared/value/time_unit.h"
#include "shared/value/zone.h"

// Hours and less have a fixed length. Days and more keep the time on the zone's clocks, and months and more
// keep the day too, or end on the last of a shorter month.
bool date_add(int64_t instant, TimeUnit unit, int64_t amount, Zone *zone, int64_t *sum);

// How many units begin after `start`, up to and including `end`. `week_start` is the days after Sunday.
bool date_difference(int64_t start, int64_t end, TimeUnit unit, int week_start, Zone *zone, int64_t *count);

// The instant at which the zone's clocks show `wall` seconds and some microseconds, of any size.
bool date_of_reading(int64_t wall, int64_t microseconds, Zone *zone, int64_t *instant);
