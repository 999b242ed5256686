#include "shared/pipeline/dates/date.h"
#include "shared/value/civil.h"

const Operator DATE_OPERATORS[] = {
    {"$dateTrunc", date_trunc_compile, 0, "the start of the bin in which a date lies"},
    {"$dateToString", date_to_string_compile, 0, "a date as text"},
    {"$dateFromString", date_from_string_compile, 0, "a date from text"},
    {"$dateAdd", date_add_compile, 1, "a date some units later"},
    {"$dateSubtract", date_add_compile, -1, "a date some units earlier"},
    {"$dateDiff", date_diff_compile, 0, "how many units begin between two dates, as a long"},
    {"$dateFromParts", date_from_parts_compile, 0, "a date from its year, month and so on"},
    {"$dateToParts", date_to_parts_compile, 0, "an object of a date's year, month and so on"},
    {"$year", date_part_compile, PART_YEAR, "the year"},
    {"$month", date_part_compile, PART_MONTH, "the month, 1 to 12"},
    {"$dayOfMonth", date_part_compile, PART_DAY_OF_MONTH, "the day of the month, 1 to 31"},
    {"$hour", date_part_compile, PART_HOUR, "the hour, 0 to 23"},
    {"$minute", date_part_compile, PART_MINUTE, "the minute, 0 to 59"},
    {"$second", date_part_compile, PART_SECOND, "the second, 0 to 59"},
    {"$millisecond", date_part_compile, PART_MILLISECOND, "the millisecond, 0 to 999"},
    {"$dayOfYear", date_part_compile, PART_DAY_OF_YEAR, "the day of the year, 1 to 366"},
    {"$dayOfWeek", date_part_compile, PART_DAY_OF_WEEK, "1 for Sunday to 7 for Saturday"},
    {"$week", date_part_compile, PART_WEEK, "the week, 0 to 53; week 1 starts on the year's first Sunday"},
    {"$isoWeekYear", date_part_compile, PART_ISO_WEEK_YEAR, "the year of the ISO 8601 week, as a long"},
    {"$isoWeek", date_part_compile, PART_ISO_WEEK, "the ISO 8601 week, 1 to 53"},
    {"$isoDayOfWeek", date_part_compile, PART_ISO_DAY_OF_WEEK, "1 for Monday to 7 for Sunday"},
    {},
};
