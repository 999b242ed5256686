#include "shared/pipeline/expression/forms.h"

const Operator OBJECT_OPERATORS[] = {
    {},
};
