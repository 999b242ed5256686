#include "tests/fuzz/samples.h"

#include "shared/pipeline/grouping.h"
#include "tests/fuzz/target.h"

const char SAMPLE_ITEM[] =
    "{'_id': 1, 'i': 2, 'l': {'$numberLong': '7'}, 'f': 1.5, 'm': {'$numberDecimal': '12.50'}, 's': 'a é,b', "
    "'n': '12', 't': {'$date': '2024-03-10T07:30:00Z'}, 'a': [3, 1], 'o': {'k': 'x', 'v': [{'k': 1}]}}";

const char EXTREME_ITEM[] =
    "{'_id': {'$oid': '0123456789abcdef01234567'}, 'i': -2147483648, 'f': {'$numberDouble': 'NaN'}, "
    "'l': {'$numberLong': '-9223372036854775808'}, 'm': {'$numberDecimal': '9.9E+6144'}, 'n': '1e308', "
    "'t': {'$date': {'$numberLong': '9223372036854775807'}}, 's': {'$symbol': '=x'}, "
    "'a': [null, true, 1e308, {'$numberLong': '9223372036854775807'}, {'$minKey': 1}, {'$undefined': true}], "
    "'o': {'b': {'$binary': {'base64': 'AAECAwQFBgcICQoLDA0ODw==', 'subType': '04'}}, "
    "'c': {'$code': 'x', '$scope': {'y': 1}}, 'j': {'$code': 'x'}, 'z': {'$timestamp': {'t': 1, 'i': 2}}, "
    "'r': {'$regularExpression': {'pattern': 'a+', 'options': 'i'}}, "
    "'p': {'$dbPointer': {'$ref': 'c', '$id': {'$oid': '0123456789abcdef01234567'}}}}}";

// Each of the operators is called with the arguments.
static const struct {
    const char *operators;
    const char *arguments;
} CALLS[] = {
    {"add subtract multiply divide mod round trunc cmp eq ne gt gte lt lte and or ifNull", "['$m', '$i']"},
    {"add subtract multiply divide mod pow log round sum avg min max bitAnd bitOr bitXor", "['$l', '$i']"},
    {"abs ceil floor sqrt exp ln log10 not type isNumber toBool toInt toLong toDouble toDecimal toString",
     "'$f'"},
    {"bitNot toDate toString", "'$l'"},
    {"add subtract", "['$t', '$f']"},
    {"size isArray first last reverseArray anyElementTrue allElementsTrue stdDevPop stdDevSamp sum", "'$a'"},
    {"indexOfArray arrayElemAt slice", "['$a', '$i']"},
    {"concatArrays in", "['$a', '$a']"},
    {"range", "[0, '$l', '$i']"},
    {"map", "{'input': '$a', 'as': 'x', 'in': ['$$x', '$$NOW']}"},
    {"filter", "{'input': '$a', 'cond': '$$this', 'limit': '$i'}"},
    {"reduce", "{'input': '$a', 'initialValue': '$o', 'in': ['$$value', '$$this']}"},
    {"year month dayOfMonth hour minute second millisecond dayOfYear dayOfWeek week isoWeekYear isoWeek "
     "isoDayOfWeek dateToParts",
     "{'date': '$t', 'timezone': 'America/New_York'}"},
    {"dateTrunc", "{'date': '$t', 'unit': 'week', 'binSize': '$l', 'startOfWeek': 'mon', 'timezone': '+09'}"},
    {"dateTrunc", "{'date': '$t', 'unit': 'month', 'binSize': '$i', 'timezone': 'Asia/Seoul'}"},
    {"dateAdd dateSubtract",
     "{'startDate': '$t', 'unit': 'day', 'amount': '$l', 'timezone': 'Europe/Paris'}"},
    {"dateDiff", "{'startDate': '$t', 'endDate': '$$NOW', 'unit': 'quarter'}"},
    {"dateToString", "{'date': '$t', 'format': '%Y %b %j %V %H:%M:%S.%L %z', 'onNull': 1}"},
    {"dateFromString", "{'dateString': '2024-03-01 12', 'format': '%Y-%m-%d %H', 'onError': 1}"},
    {"dateFromParts", "{'year': 2024, 'month': '$l', 'day': '$i', 'millisecond': '$l'}"},
    {"dateFromParts", "{'isoWeekYear': 2024, 'isoWeek': '$l', 'isoDayOfWeek': '$i'}"},
    {"cond", "['$i', '$o', '$$REMOVE']"},
    {"switch", "{'branches': [{'case': '$i', 'then': '$o.v.k'}], 'default': {'$literal': '$x'}}"},
    {"let", "{'vars': {'x': '$o'}, 'in': '$$x.k'}"},
    {"mergeObjects", "['$o', '$$ROOT']"},
    {"arrayToObject", "{'$objectToArray': '$o'}"},
    {"getField unsetField", "{'field': 'k', 'input': '$o'}"},
    {"setField", "{'field': 'k', 'input': '$o', 'value': '$a'}"},
    {"toLower toUpper strLenBytes strLenCP", "'$s'"},
    {"concat strcasecmp indexOfBytes indexOfCP split", "['$s', ',']"},
    {"substr substrBytes substrCP", "['$s', '$i', '$l']"},
    {"trim ltrim rtrim", "{'input': '$s', 'chars': '$n'}"},
    {"replaceOne replaceAll", "{'input': '$s', 'find': '$n', 'replacement': '$s'}"},
    {"regexMatch regexFind regexFindAll", "{'input': '$s', 'regex': '(a)|(.?)', 'options': 'i'}"},
    {"toInt toDouble toDecimal", "'$n'"},
    {"convert", "{'input': '$o.b', 'to': 'string', 'onError': 0, 'onNull': 1}"},
    {"toObjectId", "'0123456789abcdef01234567'"},
    {"toUUID", "'01234567-89ab-4def-8123-456789abcdef'"},
};

static const char *const STAGES[] = {
    "{'$match': {'$or': [{'a': {'$all': [1], '$size': 2}}, {'o.v': {'$elemMatch': {'k': {'$gte': 1}}}}]}}",
    "{'$match': {'s': {'$regex': '^a', '$options': 'i'}, 'l': {'$mod': [2, 1], '$nin': [1, 'x']}}}",
    "{'$match': {'$nor': [{'o.v.0.k': {'$not': {'$type': 'int'}}}], 'm': {'$exists': true}, '$expr': '$i'}}",
    "{'$project': {'o.v.k': 1, 'x.y': '$s'}}, {'$unset': ['o.k']}, {'$addFields': {'o.v.z': 1}}",
    "{'$unwind': {'path': '$o.v', 'includeArrayIndex': 'x', 'preserveNullAndEmptyArrays': true}}",
    "{'$replaceRoot': {'newRoot': '$o'}}, {'$replaceWith': {'x': '$$ROOT'}}",
    "{'$lookup': {'from': 'c', 'localField': 'a', 'foreignField': 'a', 'as': 'o.x'}}",
    "{'$group': {'_id': {'k': '$o', 'm': '$m'}, 'a': {'$sum': '$m'}, 'b': {'$avg': '$f'}, 'c': {'$count': "
    "{}}, "
    "'d': {'$min': '$s'}, 'e': {'$max': '$o'}, 'f': {'$first': '$t'}, 'g': {'$last': '$a'}, "
    "'h': {'$push': '$l'}, 'i': {'$addToSet': '$o'}, 'j': {'$stdDevPop': '$i'}, 'k': {'$stdDevSamp': "
    "'$l'}}}",
    "{'lua': 'local function copy(t) if type(t) ~= [[table]] and not pcall(pairs, t) then return "
    "tostring(t) "
    "end local c = {} for k, v in pairs(t) do c[k] = copy(v) end return c end "
    "function process(doc) doc.x = copy(doc) doc.i = nil return doc end'}",
};

GPtrArray *sample_pipelines(void) {
    GPtrArray *pipelines = g_ptr_array_new_with_free_func(g_free);
    for (size_t index = 0; index < G_N_ELEMENTS(STAGES); index++) {
        g_ptr_array_add(pipelines, g_strdup_printf("[%s]", STAGES[index]));
    }
    for (size_t index = 0; index < G_N_ELEMENTS(CALLS); index++) {
        g_auto(GStrv) names = g_strsplit(CALLS[index].operators, " ", 0);
        for (char **name = names; *name; name++) {
            g_ptr_array_add(pipelines,
                            g_strdup_printf("[{'$set': {'x': {'$%s': %s}}}]", *name, CALLS[index].arguments));
        }
    }
    return pipelines;
}

static bool find_all(void *foreign, const char *, Value, Found found, void *context, Error *) {
    FOR_EACH_FIELD (entry, *(Value *)foreign) {
        if (entry.value.type == BSON_TYPE_DOCUMENT && !found(context, entry.value)) {
            break;
        }
    }
    return true;
}

void surround_with_samples(Pipeline *pipeline, Value *foreign) {
    pipeline_surround(pipeline, &(Surroundings){.now = 1'700'000'000'000,
                                                .database = {find_all, foreign, .cache_scope = "fuzz"}});
}

typedef struct {
    Pipeline *pipeline;
    Emit emit;
} Finishing;

static bool merge_with_itself(void *context, Value partial, Error *error) {
    const Finishing *finishing = context;
    Grouping *grouping = pipeline_grouping(finishing->pipeline);
    for (int copy = 0; copy < 2; copy++) {
        if (!grouping_merge(grouping, partial, error)) {
            return false;
        }
    }
    return grouping_take_merged(grouping, &partial, error) &&
           pipeline_finish(finishing->pipeline, partial, finishing->emit, nullptr, error);
}

bool run_to_the_end(Pipeline *pipeline, Value item, Emit emit, Error *error) {
    Grouping *grouping = pipeline_grouping(pipeline);
    bool passed =
        pipeline_prepare(pipeline, &item, 1, false, error) &&
        pipeline_apply(pipeline, item, emit, nullptr, error) &&
        (!grouping || grouping_drain(grouping, merge_with_itself, &(Finishing){pipeline, emit}, error));
    if (!passed) {
        require_explained(error);
    }
    return passed;
}
