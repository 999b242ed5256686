#include "shared/lua/decimals.h"

#include <float.h>

#include "shared/value/decimal.h"

constexpr uint64_t STEPS_PER_OPERATION = 8;

static Decimal shortest_decimal(double real) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        g_snprintf(text, sizeof text, "%.*g", digits, real);
        if (g_ascii_strtod(text, nullptr) == real) {
            break;
        }
    }
    return bid128_from_string(text, BID_ROUNDING_TO_NEAREST, &(_IDEC_flags){});
}

bool exact_number_at(lua_State *lua, int index, Number *number) {
    if (lua_type(lua, index) == LUA_TNUMBER) {
        *number = lua_isinteger(lua, index) ? number_of_long(lua_tointeger(lua, index))
                                            : number_of_decimal(shortest_decimal(lua_tonumber(lua, index)));
        return true;
    }
    Value value = boxed_at(lua, index);
    if (!value_is_number(value)) {
        return false;
    }
    *number = (Number){.size = value.size, .type = value.type};
    memcpy(number->bytes, value.data, value.size);
    return true;
}

static int push_decimal(lua_State *lua, Decimal decimal) {
    sandbox_spend(lua, STEPS_PER_OPERATION);
    Number number = number_of_decimal(decimal);
    push_boxed(lua, number_value(&number));
    return 1;
}

// As for Lua's own numbers, it has the sign of the divisor.
static Decimal floored_remainder(Decimal left, Decimal right) {
    Decimal remainder = bid128_fmod(left, right, &(_IDEC_flags){});
    bool crosses = !bid128_isZero(remainder) && bid128_isSigned(remainder) != bid128_isSigned(right);
    return crosses ? decimal_add(remainder, right) : remainder;
}

static Decimal operate(int operation, Decimal left, Decimal right) {
    _IDEC_flags flags = 0;
    switch (operation) {
    case LUA_OPADD:
        return decimal_add(left, right);
    case LUA_OPSUB:
        return decimal_add(left, bid128_negate(right));
    case LUA_OPMUL:
        return bid128_mul(left, right, BID_ROUNDING_TO_NEAREST, &flags);
    case LUA_OPDIV:
        return bid128_div(left, right, BID_ROUNDING_TO_NEAREST, &flags);
    case LUA_OPIDIV:
        return bid128_round_integral_negative(bid128_div(left, right, BID_ROUNDING_DOWN, &flags), &flags);
    case LUA_OPMOD:
        return floored_remainder(left, right);
    default:
        return bid128_negate(left);
    }
}

bool number_calculate(lua_State *lua, int operation) {
    if (boxed_at(lua, 1).type != BSON_TYPE_DECIMAL128 && boxed_at(lua, 2).type != BSON_TYPE_DECIMAL128) {
        // A boxed long counts as the integer that it holds.
        for (int operand = 1; operand <= (operation == LUA_OPUNM ? 1 : 2); operand++) {
            if (boxed_at(lua, operand).type == BSON_TYPE_INT64) {
                push_scalar(lua, boxed_at(lua, operand));
            } else if (lua_type(lua, operand) == LUA_TNUMBER) {
                lua_pushvalue(lua, operand);
            } else {
                return false;
            }
        }
        lua_arith(lua, operation);
        return true;
    }
    Number left;
    Number right;
    if (!exact_number_at(lua, 1, &left) || !exact_number_at(lua, 2, &right)) {
        return false;
    }
    bool divides = operation == LUA_OPDIV || operation == LUA_OPIDIV || operation == LUA_OPMOD;
    if (divides && number_is_zero(number_value(&right))) {
        script_fail(lua, "attempt to divide a decimal by zero");
    }
    push_decimal(
        lua, operate(operation, number_decimal(number_value(&left)), number_decimal(number_value(&right))));
    return true;
}

int decimal_new(lua_State *lua) {
    Number number;
    if (exact_number_at(lua, 1, &number)) {
        return push_decimal(lua, number_decimal(number_value(&number)));
    }
    size_t length = 0;
    const char *text = luaL_checklstring(lua, 1, &length);
    bson_decimal128_t parsed;
    if (strlen(text) != length || !bson_decimal128_from_string(text, &parsed)) {
        script_fail(lua, "`%s` is not a decimal of at most 34 digits", text);
    }
    return push_decimal(lua, (Decimal){{parsed.low, parsed.high}});
}

static Decimal check_decimal(lua_State *lua) {
    return number_decimal(check_boxed(lua, 1, BSON_TYPE_DECIMAL128));
}

int decimal_round(lua_State *lua) {
    static const char *const NAMES[] = {"half_even", "half_up", "floor", "ceiling", "truncate", nullptr};
    static const _IDEC_round MODES[] = {BID_ROUNDING_TO_NEAREST, BID_ROUNDING_TIES_AWAY, BID_ROUNDING_DOWN,
                                        BID_ROUNDING_UP, BID_ROUNDING_TO_ZERO};
    Decimal decimal = check_decimal(lua);
    lua_Integer places = luaL_optinteger(lua, 2, 0);
    luaL_argcheck(lua, places >= -100 && places <= 100, 2, "places go from -100 to 100");
    _IDEC_round mode = MODES[luaL_checkoption(lua, 3, NAMES[0], NAMES)];
    if (!bid128_isFinite(decimal)) {
        return push_decimal(lua, decimal);
    }
    _IDEC_flags flags = 0;
    Decimal unit = bid128_scalbn(bid128_from_int32(1), (int)-places, mode, &flags);
    Decimal rounded = bid128_quantize(decimal, unit, mode, &flags);
    if (bid128_isNaN(rounded)) {
        script_fail(lua, "with %d places, this decimal would have more than 34 digits", (int)places);
    }
    return push_decimal(lua, rounded);
}

int decimal_absolute(lua_State *lua) {
    return push_decimal(lua, bid128_abs(check_decimal(lua)));
}

int decimal_to_float(lua_State *lua) {
    lua_pushnumber(lua, number_double(check_boxed(lua, 1, BSON_TYPE_DECIMAL128)));
    return 1;
}
