#include "shared/pipeline/expression/forms.h"

const Operator TYPE_OPERATORS[] = {
    {},
};
