#include "shared/pipeline/objects/objects.h"

const Operator OBJECT_OPERATORS[] = {
    {"$let", let_compile, 0, "an expression with variables"},
    {"$mergeObjects", merge_objects_compile, 0, "the fields of several objects in one"},
    {"$objectToArray", object_to_array_compile, 0, "an object's fields, each as `{k: NAME, v: VALUE}`"},
    {"$arrayToObject", array_to_object_compile, 0,
     "an object from such fields, or from `[NAME, VALUE]` pairs"},
    {"$getField", get_field_compile, 0, "a field by its name, which may hold dots or start with `$`"},
    {"$setField", set_field_compile, true, "an object with such a field added or replaced"},
    {"$unsetField", set_field_compile, false, "an object without such a field"},
    {},
};
