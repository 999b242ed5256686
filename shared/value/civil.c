// Years start in March here, so that a leap day is the last of its year, its four years and its century.
#include "shared/value/civil.h"

#include <glib.h>

constexpr int64_t MARCH_OF_YEAR_0 = -719'468;
constexpr int64_t DAYS_PER_CENTURY = 36'524;
constexpr int64_t DAYS_PER_4_YEARS = 1461;

static const int DAYS_SINCE_MARCH[] = {0, 31, 61, 92, 122, 153, 184, 214, 245, 275, 306, 337, 366};

const char *const MONTH_NAMES[] = {"January", "February", "March",     "April",   "May",      "June",
                                   "July",    "August",   "September", "October", "November", "December"};

CivilDate civil_date(int64_t day) {
    int64_t cycles = floor_divide(day - MARCH_OF_YEAR_0, DAYS_PER_400_YEARS);
    int64_t rest = day - MARCH_OF_YEAR_0 - (cycles * DAYS_PER_400_YEARS);
    int64_t centuries = MIN(rest / DAYS_PER_CENTURY, 3);
    rest -= centuries * DAYS_PER_CENTURY;
    int64_t leap_years = rest / DAYS_PER_4_YEARS;
    rest -= leap_years * DAYS_PER_4_YEARS;
    int64_t years = MIN(rest / 365, 3);
    rest -= years * 365;
    int months = (int)(rest / 31);
    months += rest >= DAYS_SINCE_MARCH[months + 1];
    return (CivilDate){
        .year = (cycles * 400) + (centuries * 100) + (leap_years * 4) + years + (months >= 10),
        .month = ((months + 2) % 12) + 1,
        .day = (int)rest - DAYS_SINCE_MARCH[months] + 1,
    };
}

int64_t civil_month_start(int64_t year, int64_t month) {
    int64_t years = year + floor_divide(month - 3, 12);
    int64_t leap_days = floor_divide(years, 4) - floor_divide(years, 100) + floor_divide(years, 400);
    return MARCH_OF_YEAR_0 + (years * 365) + leap_days + DAYS_SINCE_MARCH[floor_remainder(month - 3, 12)];
}

static int64_t days_since_new_year(int64_t day) {
    return day - civil_month_start(civil_date(day).year, 1);
}

static int64_t days_since_sunday(int64_t day) {
    return floor_remainder(day + FIRST_DAY_AFTER_SUNDAY, 7);
}

static int64_t days_since_monday(int64_t day) {
    return days_since_sunday(day - 1);
}

// An ISO week belongs to the year of its Thursday.
static int64_t thursday_of(int64_t day) {
    return day - days_since_monday(day) + 3;
}

int64_t civil_iso_day(int64_t year, int64_t week, int64_t day) {
    int64_t in_first_week = civil_month_start(year, 1) + 3;
    return in_first_week - days_since_monday(in_first_week) + ((week - 1) * 7) + day - 1;
}

int64_t civil_part(DatePart part, int64_t milliseconds, int32_t offset) {
    int64_t seconds = floor_divide(milliseconds, 1000) + offset;
    int64_t day = floor_divide(seconds, SECONDS_PER_DAY);
    switch (part) {
    case PART_YEAR:
        return civil_date(day).year;
    case PART_MONTH:
        return civil_date(day).month;
    case PART_DAY_OF_MONTH:
        return civil_date(day).day;
    case PART_HOUR:
        return floor_remainder(seconds, SECONDS_PER_DAY) / 3600;
    case PART_MINUTE:
        return floor_remainder(seconds, 3600) / 60;
    case PART_SECOND:
        return floor_remainder(seconds, 60);
    case PART_MILLISECOND:
        return floor_remainder(milliseconds, 1000);
    case PART_DAY_OF_YEAR:
        return days_since_new_year(day) + 1;
    case PART_DAY_OF_WEEK:
        return days_since_sunday(day) + 1;
    case PART_WEEK:
        return (days_since_new_year(day) - days_since_sunday(day) + 7) / 7;
    case PART_ISO_WEEK_YEAR:
        return civil_date(thursday_of(day)).year;
    case PART_ISO_WEEK:
        return (days_since_new_year(thursday_of(day)) / 7) + 1;
    case PART_ISO_DAY_OF_WEEK:
        return days_since_monday(day) + 1;
    }
    g_assert_not_reached();
}
