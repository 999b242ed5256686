#include <lauxlib.h>
#include <lualib.h>

#include "shared/pipeline/pipeline.h"
#include "tests/support/files.h"
#include "tests/support/job_text.h"
#include "tests/support/random_values.h"
#include "tests/support/seeds.h"

#define DECIMAL(digits) "{'$numberDecimal': '" digits "'}"
#define LONG(digits) "{'$numberLong': '" digits "'}"

typedef struct {
    bson_t *definition;
    bson_t *params;
    Pipeline *pipeline;
    Error error;
} Script;

static void script_release(Script *script) {
    pipeline_destroy(script->pipeline);
    bson_destroy(script->definition);
    bson_destroy(script->params);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Script, script_release)

// `body` is that of `process`, and starts on line 2.
static Script script_of(const char *body, bool keeps_fields) {
    g_autofree char *source = g_strdup_printf("function process(doc, ctx)\n%s\nend", body);
    Script script = {.definition = BCON_NEW("process", "[", "{", "lua", BCON_UTF8(source), "}", "]"),
                     .params = json("{'rate': " DECIMAL("0.10") "}")};
    script.pipeline = pipeline_new(value_field(value_of_bson(script.definition), "process"), &script.error);
    assert_string_equal(script.error.message, "");
    pipeline_surround(script.pipeline, &(Surroundings){.now = 1000,
                                                       .job = "j",
                                                       .instance = "i",
                                                       .step = "s",
                                                       .params = value_of_bson(script.params),
                                                       .keeps_fields = keeps_fields});
    return script;
}

static bool keep_result(void *context, Value result, Error *) {
    g_autofree char *position = g_strdup_printf("%u", bson_count_keys(context));
    value_append_to(context, position, result);
    return true;
}

// The list of results, or nullptr.
static bson_t *apply(Script *script, const bson_t *item) {
    g_autoptr(bson_t) results = bson_new();
    bool applied =
        pipeline_apply(script->pipeline, value_of_bson(item), keep_result, results, &script->error);
    return applied ? g_steal_pointer(&results) : nullptr;
}

static void assert_script_gives(Script *script, const char *item, const char *expected) {
    g_autoptr(bson_t) input = json("%s", item);
    g_autoptr(bson_t) wanted = json("[%s]", expected);
    g_autoptr(bson_t) results = apply(script, input);
    if (!results || !bson_equal(results, wanted)) {
        fail_msg("%s gave %s, not %s", item,
                 results ? bson_as_canonical_extended_json(results, nullptr) : script->error.message,
                 expected);
    }
}

static void assert_script_fails(Script *script, const char *item, const char *message) {
    g_autoptr(bson_t) input = json("%s", item);
    g_autoptr(bson_t) results = apply(script, input);
    assert_null(results);
    assert_int_equal(script->error.kind, ERROR_ITEM);
    assert_contains(script->error.message, message);
}

static void assert_gives(const char *body, const char *item, const char *expected) {
    g_auto(Script) script = script_of(body, false);
    assert_script_gives(&script, item, expected);
    assert_script_gives(&script, item, expected);
}

static void assert_evaluates(const char *expressions, const char *expected) {
    g_autofree char *body = g_strdup_printf("local D = bson.decimal; return {x = {%s}}", expressions);
    g_autofree char *result = g_strdup_printf("{'x': [%s]}", expected);
    assert_gives(body, "{}", result);
}

// The item after the one that fails is served as usual.
static void assert_fails(const char *body, const char *message) {
    g_autofree char *guarded = g_strdup_printf("if doc.good then return doc end %s", body);
    g_auto(Script) script = script_of(guarded, false);
    assert_script_fails(&script, "{'list': [1, 2], 'none': null}", message);
    assert_script_gives(&script, "{'good': true}", "{'good': true}");
}

static void process_changes_filters_and_multiplies(void **) {
    assert_gives("doc.z = 1; doc.a = doc.a + 1; doc.b = nil; doc.y = 'x'; doc.b = 0; doc.c = nil; return doc",
                 "{'b': 1, 'a': 1, 'c': 1, 'k': 1.0}", "{'a': 2, 'k': 1.0, 'z': 1, 'y': 'x', 'b': 0}");
    assert_gives("return nil", "{}", "");
    assert_gives("", "{}", "");
    assert_gives("return {}", "{}", "");
    assert_gives("return doc, nil, {b = 1, a = {2}}", "{}", "{}, {'a': [2], 'b': 1}");
    assert_gives("return doc.rows", "{'rows': [{'a': 1}, {}, {'b': 2}]}", "{'a': 1}, {}, {'b': 2}");
    assert_gives("local other = bson.copy(doc); other.in_.n = 2; return {doc, other}", "{'in_': {'n': 1}}",
                 "{'in_': {'n': 1}}, {'in_': {'n': 2}}");
    assert_evaluates("ctx.job_name, ctx.instance_id, ctx.step_name, ctx.now, ctx.params.rate, ctx.partition",
                     "'j', 'i', 's', {'$date': " LONG("1000") "}, " DECIMAL("0.10") ", {}");
}

static void values_keep_their_types(void **) {
    assert_gives(
        "doc.l = doc.l + 1; doc.i = doc.i + 1; doc.d = doc.d * 2; doc.a = {}; doc.o = {}; return doc",
        "{'l': " LONG("1") ", 'i': 2147483647, 'd': 1.0, 'a': [1], 'o': 1}",
        "{'l': " LONG("2") ", 'i': 2147483648, 'd': 2.0, 'a': [], 'o': {}}");
    assert_gives("table.insert(doc.a, 1, 2); return doc", "{'a': [" LONG("1") "]}",
                 "{'a': [" LONG("2") ", " LONG("1") "]}");
    assert_evaluates(
        "bson.null, bson.array(), bson.document(), bson.long(1), bson.long(1) + 1, bson.binary('a', 128), "
        "tostring(bson.objectid('0000000000000000000000FF')), bson.binary('ab'):bytes()",
        "null, [], {}, " LONG("1") ", 2, {'$binary': {'base64': 'YQ==', 'subType': '80'}}, "
                                   "'0000000000000000000000ff', 'ab', 0");
    assert_gives(
        "return {x = {doc.n == bson.null, doc.m == nil, bson.type(doc.n), bson.type(doc.m), type(doc), "
        "bson.type(doc.a), bson.compare(doc.a, {1.0}), bson.compare(nil, 1)}}",
        "{'n': null, 'a': [1]}", "{'x': [true, true, 'null', 'missing', 'table', 'array', 0, -1]}");
}

static void decimals_are_exact(void **) {
    assert_evaluates(
        "D'0.10' + D'0.20', D'19.99' * 3, 1 - D'0.9', D'100' * 1.1, D(1) / 8, -D'1.0', D'-7' % 2, D'-7' // 2",
        DECIMAL("0.30") "," DECIMAL("59.97") "," DECIMAL("0.1") "," DECIMAL("110.0") "," DECIMAL(
            "0.125") "," DECIMAL("-1.0") "," DECIMAL("1") "," DECIMAL("-4"));
    assert_evaluates(
        "D'2.345':round(2) .. '', tostring(D'2.345':round(2, 'half_up')), D'-1.5':abs():number()",
        "'2.34', '2.35', 1.5");
    assert_evaluates(
        "D'1.0' == D'1.00', D'0.1' <= 0.1, D'0.1' >= 0.1, 9007199254740993 > D'9007199254740992.5'",
        "true, true, true, true");
    assert_fails("return bson.decimal(1) / 0", "script:2: attempt to divide a decimal by zero");
    assert_fails("return bson.decimal('1,5')", "`1,5` is not a decimal");
    assert_fails("return doc.none + 1", "script:2: attempt to perform arithmetic on null and number");
}

static void dates_count_in_milliseconds(void **) {
    assert_evaluates(
        "tostring(bson.date('2024-03-01', 'Asia/Seoul') + 1), bson.date(5) - bson.date(2), "
        "bson.date(-1):millis(), bson.date(1) < bson.date(2), "
        "bson.date('2024-02-29T15:00Z'):parts('Asia/Seoul')",
        "'2024-02-29T15:00:00.001Z', 3, -1, true, {'day': 1, 'hour': 0, 'min': 0, 'month': 3, 'ms': 0, "
        "'sec': 0, 'wday': 6, 'yday': 61, 'year': 2024}");
    assert_fails("return bson.date(1) < 2", "attempt to compare date with number");
    assert_fails("return bson.date(1) + math.maxinteger", "the date overflows");
}

static void documents_and_arrays_act_as_tables(void **) {
    assert_gives(
        "table.insert(doc.a, 0); table.sort(doc.a); doc.gone = table.remove(doc.a, 2); doc.n = #doc.a\n"
        "for i, v in ipairs(doc.a) do doc.a[i] = v * 2 end doc.text = table.concat(doc.a, ','); return doc",
        "{'a': [3, 1, 2]}", "{'a': [0, 4, 6], 'gone': 1, 'n': 3, 'text': '0,4,6'}");
    assert_gives("for k, v in pairs(doc) do doc[k] = nil; doc[k .. k] = v end return doc", "{'b': 1, 'a': 2}",
                 "{'bb': 1, 'aa': 2}");
    assert_gives("for k in next, doc do doc[k] = nil end doc.empty = next(doc) == nil; return doc",
                 "{'b': 1, 'a': 2}", "{'empty': true}");
    assert_gives("for i = 1, 500 do doc['k' .. i] = i end for i = 1, 499 do doc['k' .. i] = nil end\n"
                 "doc.k1 = doc.k500; doc.k1 = doc.k1 + doc.a; return doc",
                 "{'a': 1}", "{'a': 1, 'k500': 500, 'k1': 501}");
}

static void nothing_differs_between_runs(void **) {
    assert_gives(
        "local t, x = {b = 1, a = 1, [2] = 1, [1.5] = 1, [true] = 1}, {}\n"
        "for k in pairs(t) do x[#x + 1] = k end for k in next, t do x[#x + 1] = k end return {x = x}",
        "{}", "{'x': [1.5, 2, 'a', 'b', true, 1.5, 2, 'a', 'b', true]}");
    assert_evaluates("tostring({}), ('%d%% %5s'):format(1, print), tostring(bson.array{1})",
                     "'table', '1% function', '[ 1 ]'");
    assert_gives(
        "local t = {} for i = 1, 999 do t[i] = i end table.sort(t, function(a, b) return a % 2 < b % 2 end)\n"
        "for i = 1, 999 do assert(t[i] == (i < 500 and 2 * i or 2 * i - 999)) end",
        "{}", "");
    assert_fails("return ('%p'):format(doc)", "`%p` is not available");
    assert_fails("setmetatable({}, {__gc = print})", "`__gc` is not available");
    assert_evaluates("io or os or require or package or debug or load or dofile or loadfile or coroutine or "
                     "collectgarbage or string.dump or math.random or false",
                     "false");
}

static void errors_name_the_line_or_the_field(void **) {
    assert_fails("\nerror('too dear')", "script:3: too dear");
    assert_fails("error({message = 'too dear'})", "script:2: too dear");
    assert_fails("return doc.a.b", "script:2: attempt to index a nil value (field 'a')");
    assert_fails("doc.list[4] = 1", "script:2: this array takes the positions 1 to 3");
    assert_fails("doc['a\\0'] = 1", "script:2: a field's name must be");
    assert_fails("ctx.params.rate = 1", "script:2: this table cannot be changed");
    assert_fails("doc.list[1] = nil; return doc", "`list` holds an array with a gap");
    assert_fails("return {a = {1, b = 2}}", "`a` holds a table whose keys");
    assert_fails("return {a = print}", "`a` holds a function");
    assert_fails("return {a = ('é'):sub(1, 1)}", "`a` holds a string that is not UTF-8");
    assert_fails("doc.me = doc; return doc", "`me` holds a table that contains itself");
    assert_fails("return true", "must return documents or nil, not bool");
    assert_fails("return doc.list", "not a list with int");
    assert_evaluates(
        "pcall(error, 'x'), select(2, xpcall(error, string.upper, 'x')), xpcall(math.abs, print, -1)",
        "false, 'X', true, 1");
}

static void a_document_does_not_outlive_its_item(void **) {
    g_auto(Script) script = script_of("kept = kept or {doc.a, bson.copy(doc).a}; return kept[doc.n]", false);
    assert_script_gives(&script, "{'n': 1, 'a': {'b': 1}}", "{'b': 1}");
    assert_script_fails(&script, "{'n': 1}", "this document belongs to an earlier item");
    assert_script_gives(&script, "{'n': 2}", "{'b': 1}");
}

static void an_update_returns_its_own_document(void **) {
    g_auto(Script) script =
        script_of("doc.a = nil; return ({doc, {b = 1}, {doc}})[doc.n], doc.twice and doc", true);
    assert_script_gives(&script, "{'n': 1, 'a': 1}", "{'n': 1}");
    assert_script_gives(&script, "{'n': 4}", "");
    assert_script_fails(&script, "{'n': 2}", "must return the document that it was given");
    assert_script_fails(&script, "{'n': 3}", "must return the document that it was given");
    assert_script_fails(&script, "{'n': 1, 'twice': true}", "must return the document that it was given");
}

static void limits_cannot_be_caught(void **) {
    static const char TIME[] = "script:2: the script ran past its time limit";
    static const char MEMORY[] = "the script grew past its memory limit of 24 MiB";
    assert_fails("local function spin() while true do end end while true do xpcall(function() "
                 "local _ <close> = setmetatable({}, {__close = spin}) spin() end, spin) end",
                 TIME);
    assert_fails("pcall(string.find, ('a'):rep(100), ('a*'):rep(20) .. 'b') return doc", TIME);
    assert_fails("table.move({}, 1, 1 << 60, 1)", TIME);
    assert_fails("table.insert(setmetatable({}, {__len = function() return 1 << 60 end}), 1, 1)", TIME);
    assert_fails("pcall(string.rep, 'x', 1 << 30) return doc", MEMORY);
    assert_fails("hoard = {} while true do pcall(function() hoard[#hoard + 1] = ('x'):rep(1000) end) end",
                 MEMORY);
    assert_fails("local t = {('x'):rep(1 << 20)} for i = 1, 60 do t = {t, t} end return {t = t}",
                 "larger than 32 MiB");
    assert_fails("local function f() return 1 + f() end f()", "script:2: ");
    assert_evaluates("(''):rep(1 << 62)", "''");
}

static void garbage_does_not_count_against_the_memory_limit(void **) {
    assert_gives(
        "local kept = {} for i = 1, 16 do kept[i] = ('x'):rep(1 << 10):rep(1 << 10) end\n"
        "for i = 1, 20 do local _ = kept[1] .. i, kept[2] .. i; _ = #('y'):rep(3 << 10):rep(1 << 10) end",
        "{}", "");
}

static void the_largest_document_passes(void **) {
    g_autofree char *text = g_strnfill(MAX_DOCUMENT_BYTES - 100, 'a');
    g_autoptr(bson_t) item = BCON_NEW("text", BCON_UTF8(text));
    g_auto(Script) script = script_of("doc.text = doc.text:upper(); return doc", false);
    for (int round = 0; round < 2; round++) {
        g_autoptr(bson_t) results = apply(&script, item);
        assert_string_equal(script.error.message, "");
        assert_int_equal(strspn(value_text(value_at_path(value_of_bson(results), "0.text")), "A"),
                         strlen(text));
    }
}

static void random_documents_come_back_with_their_bytes(void **) {
    static const char *const BODIES[] = {"local function read(t) for _, v in pairs(t) do if type(v) == "
                                         "'table' then read(v) end end end read(doc) return doc",
                                         "local function write(t) for k, v in pairs(t) do t[k] = type(v) == "
                                         "'table' and write(v) or v end return t end "
                                         "return write(bson.copy(doc))"};
    Seeds seeds = oracle_seeds();
    for (uint32_t run = 0; run < seeds.count * G_N_ELEMENTS(BODIES); run++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seeds.first + run);
        g_auto(Script) script = script_of(BODIES[run % G_N_ELEMENTS(BODIES)], false);
        for (int serial = 0; serial < 100; serial++) {
            g_autoptr(GString) item = g_string_new("");
            random_item(random, item, serial);
            assert_script_gives(&script, item->str, item->str);
        }
    }
}

static char *random_text(GRand *random, const char *const *parts, int part_count, int most) {
    GString *text = g_string_new("");
    for (int left = g_rand_int_range(random, 0, most); left > 0; left--) {
        g_string_append(text, parts[g_rand_int_range(random, 0, part_count)]);
    }
    return g_string_free(text, false);
}

static void percent_z_is_the_nul_character(void **) {
    assert_evaluates("(('a\\0z'):gsub('%z', '-')), (('a\\0z'):gsub('[%Z]', '')) == '\\0'", "'a-z', true");
}

static void patterns_match_as_in_the_standard_library(void **) {
    static const char TRY[] =
        "local s, p, i = ...; local out = {}\n"
        "local function note(good, ...) out[#out + 1] = good and table.concat({...}, ',') or 'error' end\n"
        "note(pcall(string.find, s, p, i)) note(pcall(string.find, s, p, i, true)) note(pcall(string.match, "
        "s, p, i))\n"
        "note(pcall(string.gsub, s, p, '<%0%1%%>')) note(pcall(string.gsub, s, p, {a = 1}, i))\n"
        "note(pcall(string.gsub, s, p, function(a, b) return b end))\n"
        "note(pcall(function() for a, b in s:gmatch(p, i) do note(true, a, b) end end))\n"
        "return table.concat(out, '|')";
    static const char *const LETTERS[] = {"a", "a", "b", "B", "1", " ", "\v", "(", ")", "]", "-", "^", "_"};
    static const char *const ATOMS[] = {"a",  "b",    ".",      "%a",     "%S",     "%d",   "%p", "%u",
                                        "%W", "[ab]", "[^a]",   "[%d-]",  "[]a-c]", "*",    "+",  "-",
                                        "?",  "(",    ")",      "()",     "(.-)",   "(a*)", "^",  "$",
                                        "%1", "%b()", "%f[%w]", "%f[^a]", "%",      "[",    "]"};
    g_autofree char *body = g_strdup_printf("return {r = (function(...) %s end)(doc.s, doc.p, doc.i)}", TRY);
    g_auto(Script) script = script_of(body, false);
    lua_State *standard = luaL_newstate();
    luaL_openlibs(standard);
    assert_int_equal(luaL_loadstring(standard, TRY), LUA_OK);
    g_autoptr(GRand) random = g_rand_new_with_seed(oracle_seeds().first);
    for (uint32_t run = 0; run < oracle_seeds().count * 500; run++) {
        g_autofree char *subject = random_text(random, LETTERS, G_N_ELEMENTS(LETTERS), 9);
        g_autofree char *pattern = random_text(random, ATOMS, G_N_ELEMENTS(ATOMS), 6);
        int position = g_rand_int_range(random, -3, 4);
        lua_settop(standard, 1);
        lua_pushvalue(standard, 1);
        lua_pushstring(standard, subject);
        lua_pushstring(standard, pattern);
        lua_pushinteger(standard, position);
        lua_call(standard, 3, 1);
        g_autoptr(bson_t) item =
            BCON_NEW("s", BCON_UTF8(subject), "p", BCON_UTF8(pattern), "i", BCON_INT32(position));
        g_autoptr(bson_t) results = apply(&script, item);
        assert_string_equal(script.error.message, "");
        const char *ours = value_text(value_at_path(value_of_bson(results), "0.r"));
        if (!g_str_equal(ours, lua_tostring(standard, -1))) {
            fail_msg("`%s` on `%s` from %d gave %s, not %s", pattern, subject, position, ours,
                     lua_tostring(standard, -1));
        }
    }
    lua_close(standard);
}

// The stage is on line 7.
#define JOB                                                                                                  \
    "job: j\nsteps:\n- name: s\n  read: {collection: a.b}\n  write: {collection: a.c}\n  process:\n  - "

static void a_job_file_checks_its_scripts(void **) {
    assert_job_refused(JOB "lua: |\n      function process(doc)\n        return doc +\n      end\n",
                       (Given){}, "job.yaml:7:5: lua: script:3: unexpected symbol near 'end'");
    assert_job_refused(JOB "lua: error('no')\n", (Given){}, "script:1: no");
    assert_job_refused(JOB "lua: local function process() end\n", (Given){},
                       "must define `function process(doc, ctx)`");
    assert_job_refused(JOB "lua: \"\\eLua\"\n", (Given){}, "attempt to load a binary chunk");
    assert_job_refused(JOB "lua: {a: 1}\n", (Given){}, "`lua` takes the text of a script");
    assert_job_refused(JOB "lua_file: absent.lua\n", (Given){}, "absent.lua: cannot read the script");
    assert_job_refused(JOB "lua_file: ${params.x}\n", (Given){}, "never the choice of a script");
    assert_step_has(JOB "lua: function process() end -- ${partition.x} $${\n", (Given){}, "process",
                    "[{'lua': 'function process() end -- ${partition.x} $${'}]");
}

static void a_script_file_travels_in_the_step(void **) {
    char *folder = scratch_new();
    g_autofree char *path = file_put(folder, "a.lua", "\ufeff#!lua\r\nfunction process() end -- ${x}\r\n");
    g_autofree char *job = g_strdup_printf(JOB "&stage {lua_file: %s}\n  - *stage\n", path);
    const char *stage = "{'lua': {'name': 'a.lua', 'source': '--#!lua\\nfunction process() end -- ${x}\\n'}}";
    g_autofree char *stages = g_strdup_printf("[%s, %s]", stage, stage);
    assert_step_has(job, (Given){}, "process", stages);
    scratch_remove(folder);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(process_changes_filters_and_multiplies),
        cmocka_unit_test(values_keep_their_types),
        cmocka_unit_test(decimals_are_exact),
        cmocka_unit_test(dates_count_in_milliseconds),
        cmocka_unit_test(documents_and_arrays_act_as_tables),
        cmocka_unit_test(nothing_differs_between_runs),
        cmocka_unit_test(errors_name_the_line_or_the_field),
        cmocka_unit_test(a_document_does_not_outlive_its_item),
        cmocka_unit_test(an_update_returns_its_own_document),
        cmocka_unit_test(limits_cannot_be_caught),
        cmocka_unit_test(garbage_does_not_count_against_the_memory_limit),
        cmocka_unit_test(the_largest_document_passes),
        cmocka_unit_test(random_documents_come_back_with_their_bytes),
        cmocka_unit_test(percent_z_is_the_nul_character),
        cmocka_unit_test(patterns_match_as_in_the_standard_library),
        cmocka_unit_test(a_job_file_checks_its_scripts),
        cmocka_unit_test(a_script_file_travels_in_the_step),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
