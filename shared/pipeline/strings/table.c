#include "shared/pipeline/expression/forms.h"

const Operator STRING_OPERATORS[] = {
    {},
};
