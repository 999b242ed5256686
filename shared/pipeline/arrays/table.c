#include "shared/pipeline/expression/forms.h"

const Operator ARRAY_OPERATORS[] = {
    {},
};
