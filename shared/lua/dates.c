#include "shared/lua/dates.h"

#include <inttypes.h>
#include <stdckdint.h>

#include "shared/value/calendar.h"
#include "shared/value/civil.h"
#include "shared/value/zone.h"

constexpr uint64_t STEPS_PER_PARSE = 1000;

void push_date(lua_State *lua, int64_t milliseconds) {
    Number number = number_of_long(milliseconds);
    number.type = BSON_TYPE_DATE_TIME;
    push_boxed(lua, number_value(&number));
}

void push_date_text(lua_State *lua, int64_t milliseconds) {
    CivilDate date = civil_date(floor_divide(milliseconds, SECONDS_PER_DAY * 1000));
    int time = (int)floor_remainder(milliseconds, SECONDS_PER_DAY * 1000);
    char text[64];
    g_snprintf(text, sizeof text, "%04" PRId64 "-%02d-%02dT%02d:%02d:%02d.%03dZ", date.year, date.month,
               date.day, time / 3'600'000, time / 60'000 % 60, time / 1000 % 60, time % 1000);
    lua_pushstring(lua, text);
}

bool date_calculate(lua_State *lua, int operation) {
    bool is_date[2];
    int64_t operands[2];
    for (int side = 0; side < 2; side++) {
        Value boxed = boxed_at(lua, side + 1);
        is_date[side] = boxed.type == BSON_TYPE_DATE_TIME;
        int whole = is_date[side] || boxed.type == BSON_TYPE_INT64;
        operands[side] = lua_type(lua, side + 1) == LUA_TNUMBER ? lua_tointegerx(lua, side + 1, &whole)
                                                                : value_integer(boxed);
        if (!whole) {
            return false;
        }
    }
    bool both = is_date[0] && is_date[1];
    if (operation == LUA_OPADD ? both : operation != LUA_OPSUB || !is_date[0]) {
        return false;
    }
    int64_t result = 0;
    if (operation == LUA_OPADD ? ckd_add(&result, operands[0], operands[1])
                               : ckd_sub(&result, operands[0], operands[1])) {
        script_fail(lua, "the date overflows");
    }
    if (both) {
        lua_pushinteger(lua, result);
    } else {
        push_date(lua, result);
    }
    return true;
}

static bool parse(const char *text, const char *zone_name, int64_t *milliseconds, Error *error) {
    Moment moment = {};
    g_autoptr(GTimeZone) zone =
        moment_parse(text, &moment, error) ? zone_find(zone_name, nullptr, error) : nullptr;
    *milliseconds = zone ? moment_instant(moment, zone) : 0;
    return zone;
}

int date_new(lua_State *lua) {
    int64_t milliseconds = 0;
    Error error;
    if (lua_type(lua, 1) != LUA_TSTRING) {
        milliseconds = luaL_checkinteger(lua, 1);
    } else if (parse(lua_tostring(lua, 1), luaL_optstring(lua, 2, "UTC"), &milliseconds, &error)) {
        sandbox_spend(lua, STEPS_PER_PARSE);
    } else {
        script_fail(lua, "%s", error.message);
    }
    push_date(lua, milliseconds);
    return 1;
}

int date_milliseconds(lua_State *lua) {
    lua_pushinteger(lua, value_integer(check_boxed(lua, 1, BSON_TYPE_DATE_TIME)));
    return 1;
}

int date_parts(lua_State *lua) {
    static const struct {
        const char *name;
        DatePart part;
    } PARTS[] = {{"year", PART_YEAR},      {"month", PART_MONTH},      {"day", PART_DAY_OF_MONTH},
                 {"hour", PART_HOUR},      {"min", PART_MINUTE},       {"sec", PART_SECOND},
                 {"ms", PART_MILLISECOND}, {"wday", PART_DAY_OF_WEEK}, {"yday", PART_DAY_OF_YEAR}};
    int64_t milliseconds = value_integer(check_boxed(lua, 1, BSON_TYPE_DATE_TIME));
    Zone zone = {};
    Error error;
    if (!lua_isnoneornil(lua, 2) && !zone_parse(luaL_checkstring(lua, 2), &zone, &error)) {
        script_fail(lua, "%s", error.message);
    }
    int32_t offset = zone_span(&zone, floor_divide(milliseconds, 1000)).offset;
    lua_createtable(lua, 0, G_N_ELEMENTS(PARTS));
    for (size_t row = 0; row < G_N_ELEMENTS(PARTS); row++) {
        lua_pushinteger(lua, civil_part(PARTS[row].part, milliseconds, offset));
        lua_setfield(lua, -2, PARTS[row].name);
    }
    return 1;
}
