#include "shared/file/csv/dates.h"

#include "shared/file/csv/numbers.h"
#include "shared/step/columns.h"
#include "shared/value/civil.h"
#include "shared/value/date_reading.h"
#include "shared/value/date_steps.h"

constexpr size_t MAX_DATE_BYTES = 100;
constexpr int64_t MS_PER_HOUR = 3'600'000;
constexpr int64_t MS_PER_DAY = 24 * MS_PER_HOUR;
constexpr int64_t FIRST_SHORT_YEAR = 69; // of the 1900s, as in POSIX

// Those in which the day and the month cannot be mixed up.
static const char *const PLAIN_FORMATS[] = {
    "%Y-%m-%d", "%Y/%m/%d",  "%Y.%m.%d",  "%Y. %m. %d.", "%Y. %m. %d", "%d %b %Y",       "%d-%b-%Y",
    "%d/%b/%Y", "%d. %b %Y", "%b %d, %Y", "%b %d %Y",    "%Y-%b-%d",   "%Y년 %m월 %d일", "%Y年%m月%d日",
};

// What a clock shows, in milliseconds since 1970; an instant if the text had an offset.
typedef struct {
    int64_t milliseconds;
    bool zoned;
} Wall;

static bool has_letter(const char *format, const char *letters) {
    for (const char *sign = strchr(format, '%'); sign && sign[1]; sign = strchr(sign + 2, '%')) {
        if (strchr(letters, sign[1])) {
            return true;
        }
    }
    return false;
}

// Puts the format in the letters that the server has. `half` stands for `%p`.
static bool read_with_half(const char *text, const char *format, const char *half, int64_t *milliseconds) {
    char plain[MAX_DATE_FORMAT_BYTES + 1];
    size_t size = g_strlcpy(plain, format, sizeof plain);
    for (char *sign = strchr(plain, '%'); sign && sign[1]; sign = strchr(sign + 2, '%')) {
        if (sign[1] == 'p') {
            memcpy(sign, half, 2);
        } else if (sign[1] == 'y' || sign[1] == 'I') {
            sign[1] = sign[1] == 'y' ? 'Y' : 'H';
        }
    }
    return size < sizeof plain && date_from_format(text, plain, &(Zone){}, milliseconds) == VERDICT_TAKEN;
}

static bool apply_half(int64_t hour, bool afternoon, int64_t *milliseconds) {
    *milliseconds += ((afternoon ? 12 : 0) - (hour == 12 ? 12 : 0)) * MS_PER_HOUR;
    return hour >= 1 && hour <= 12;
}

static bool read_twelve_hours(const char *text, const char *format, int64_t *milliseconds) {
    static const char *const HALVES[] = {"AM", "PM", "am", "pm"};
    for (size_t i = 0; i < G_N_ELEMENTS(HALVES); i++) {
        if (read_with_half(text, format, HALVES[i], milliseconds)) {
            return apply_half(civil_part(PART_HOUR, *milliseconds, 0), i % 2 == 1, milliseconds);
        }
    }
    return false;
}

// The server's `%Y` would take the 24 of 03/04/24 for a year in antiquity.
static bool settle_year(const char *format, int64_t *milliseconds) {
    CivilDate date = civil_date(floor_divide(*milliseconds, MS_PER_DAY));
    if (!has_letter(format, "y")) {
        return date.year >= 1000;
    }
    int64_t year = date.year + (date.year < FIRST_SHORT_YEAR ? 2000 : 1900);
    *milliseconds +=
        (civil_month_start(year, date.month) - civil_month_start(date.year, date.month)) * MS_PER_DAY;
    return date.year < 100;
}

static bool read_formatted(const char *text, const char *format, Wall *wall) {
    wall->zoned = has_letter(format, "zZ");
    return (has_letter(format, "p") ? read_twelve_hours(text, format, &wall->milliseconds)
                                    : read_with_half(text, format, "AM", &wall->milliseconds)) &&
           settle_year(format, &wall->milliseconds);
}

static bool read_seconds(Reading *reading, int64_t *milliseconds) {
    if (reading_digits(reading, 2, &reading->second) != 2) {
        return false;
    }
    if (reading_skip(reading, '.') || reading_skip(reading, ',')) {
        int count = reading_digits(reading, 3, milliseconds);
        for (int i = count; i < 3; i++) {
            *milliseconds *= 10;
        }
        reading->rest += strspn(reading->rest, "0123456789");
        return count > 0;
    }
    return true;
}

// `9:30`, `09:30:15.25` or `9:30 PM`, each also with an offset.
static bool read_time(const char *text, Wall *time) {
    Reading reading = reading_start(text);
    if (reading_digits(&reading, 2, &reading.hour) == 0 || !reading_skip(&reading, ':') ||
        reading_digits(&reading, 2, &reading.minute) != 2 ||
        (reading_skip(&reading, ':') && !read_seconds(&reading, &time->milliseconds))) {
        return false;
    }
    reading_skip(&reading, ' ');
    bool afternoon = g_ascii_strncasecmp(reading.rest, "pm", 2) == 0;
    if (afternoon || g_ascii_strncasecmp(reading.rest, "am", 2) == 0) {
        reading.rest += 2;
        reading_skip(&reading, ' ');
        if (!apply_half(reading.hour, afternoon, &time->milliseconds)) {
            return false;
        }
    }
    if (*reading.rest && (!reading_zone(&reading) || *reading.rest)) {
        return false;
    }
    time->milliseconds +=
        ((reading.hour * 3600) + (reading.minute * 60) + reading.second - reading.offset) * 1000;
    time->zoned = reading.zoned;
    return reading_has_valid_time(&reading);
}

// Cuts the time of day, if there is one, off the text.
static bool take_time(char *text, Wall *time) {
    char *start = strchr(text, ':');
    if (!start) {
        return true;
    }
    while (start > text && g_ascii_isdigit(start[-1])) {
        start--;
    }
    bool valid = read_time(start, time);
    while (start > text && strchr(" ,T", start[-1])) {
        start--;
    }
    *start = 0;
    return valid;
}

// Beside a format such as `%Y-%d-%m`, no spelling speaks for itself.
static bool admits_plain(const char *format) {
    const char *day = format ? strstr(format, "%d") : nullptr;
    return !day || !has_letter(day, "m") || has_letter(day, "Yy");
}

static bool read_day_and_time(char *text, const char *format, Wall *wall) {
    Wall time = {};
    if (!take_time(text, &time)) {
        return false;
    }
    bool found = format && !has_letter(format, "HIzZ") && read_formatted(text, format, wall);
    for (size_t i = 0; !found && i < G_N_ELEMENTS(PLAIN_FORMATS) && admits_plain(format); i++) {
        found = read_formatted(text, PLAIN_FORMATS[i], wall);
    }
    *wall = (Wall){wall->milliseconds + time.milliseconds, time.zoned};
    return found;
}

// Text with an offset of its own is refused in any zone but UTC.
static bool read_iso(const char *text, size_t size, Zone *zone, int64_t *instant) {
    return date_from_iso(text, size, zone, instant) == VERDICT_TAKEN ||
           (!zone_is_utc(zone) && date_from_iso(text, size, &(Zone){}, instant) == VERDICT_TAKEN);
}

static bool read_date(char *text, size_t size, const char *format, Zone *zone, int64_t *instant) {
    Wall wall = {};
    if (!format || !read_formatted(text, format, &wall)) {
        // Digits alone are ISO 8601 only where no format says otherwise.
        if ((!format || (admits_plain(format) && strchr(text, '-'))) && read_iso(text, size, zone, instant)) {
            return true;
        }
        if (!read_day_and_time(text, format, &wall)) {
            return false;
        }
    }
    return date_of_reading(floor_divide(wall.milliseconds, 1000),
                           floor_remainder(wall.milliseconds, 1000) * 1000, wall.zoned ? &(Zone){} : zone,
                           instant);
}

const char *csv_date(Span text, const char *format, Zone *zone, int64_t *instant) {
    char copy[MAX_DATE_BYTES + 1];
    if (text.size <= MAX_DATE_BYTES && !memchr(text.data, 0, text.size)) {
        *(char *)mempcpy(copy, text.data, text.size) = 0;
        if (read_date(copy, text.size, format, zone, instant)) {
            return nullptr;
        }
    }
    if (!format && csv_is_number(text)) {
        return "is not a date but a number, such as a spreadsheet's count of days; save the column as dates, "
               "or set `date_format`";
    }
    return format ? "is not a date of the calendar, or does not match `date_format`"
                  : "is not a date that can be read in only one way; set `date_format`, such as \"%d/%m/%Y\" "
                    "or \"%m/%d/%Y\"";
}

char *csv_format_of_go_layout(const char *layout) {
    // A longer one comes before those that it starts with.
    static const char *const PARTS[][2] = {
        {"2006", "%Y"},   {"January", "%B"}, {"Jan", "%b"},   {"Z07:00", "%z"}, {"Z0700", "%z"},
        {"-07:00", "%z"}, {"-0700", "%z"},   {".000", ".%L"}, {"002", nullptr}, {"Mon", nullptr},
        {"MST", nullptr}, {"01", "%m"},      {"02", "%d"},    {"03", "%I"},     {"04", "%M"},
        {"05", "%S"},     {"06", "%y"},      {"15", "%H"},    {"1", "%m"},      {"2", "%d"},
        {"3", "%I"},      {"PM", "%p"},      {"pm", "%p"},    {"%", "%%"},
    };
    g_autoptr(GString) format = g_string_new(nullptr);
    while (*layout) {
        size_t i = 0;
        while (i < G_N_ELEMENTS(PARTS) && !g_str_has_prefix(layout, PARTS[i][0])) {
            i++;
        }
        if (i < G_N_ELEMENTS(PARTS) ? !PARTS[i][1] : g_ascii_isdigit(*layout)) {
            return nullptr;
        }
        if (i < G_N_ELEMENTS(PARTS)) {
            g_string_append(format, PARTS[i][1]);
            layout += strlen(PARTS[i][0]);
        } else {
            g_string_append_c(format, *layout++);
        }
    }
    return date_format_check(format->str, nullptr, &(Error){}) ? g_strdup(format->str) : nullptr;
}
