#include "shared/pipeline/stage/stage.h"

Stage *lua_compile([[maybe_unused]] Compiler *compiler, const Field *call, Error *error) {
    error_set(error, ERROR_USAGE, call->name, "this stage is not supported by this release");
    return nullptr;
}
