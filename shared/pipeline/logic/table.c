#include "shared/pipeline/expression/forms.h"

const Operator LOGIC_OPERATORS[] = {
    {"$literal", literal_operator_compile, 0, "its argument as it is written, even `$5`"},
    {},
};
