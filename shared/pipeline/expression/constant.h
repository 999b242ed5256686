// Works out, while compiling, what does not depend on the item, as the server's optimizer does.
#pragma once

#include "shared/pipeline/expression/arguments.h"

// `node`, or a constant with its value if all its `arguments` are constants. If working that out fails, the
// call is refused. `node` must depend on nothing but its arguments.
const Expression *constant_fold(Compiler *compiler, const Call *call, const Expression *node,
                                Arguments arguments, Error *error);
