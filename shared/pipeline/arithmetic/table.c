#include "shared/pipeline/expression/forms.h"

const Operator ARITHMETIC_OPERATORS[] = {
    {},
};
