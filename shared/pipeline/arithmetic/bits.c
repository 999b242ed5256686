// Bitwise operators. An int that meets a long is widened with its sign.
#include "shared/pipeline/arithmetic/operand.h"

bool step_bit_and(Operand *left, const Operand *right, Error *) {
    return become_whole(left, wider_kind(left, right), left->whole & right->whole);
}

bool step_bit_or(Operand *left, const Operand *right, Error *) {
    return become_whole(left, wider_kind(left, right), left->whole | right->whole);
}

bool step_bit_xor(Operand *left, const Operand *right, Error *) {
    return become_whole(left, wider_kind(left, right), left->whole ^ right->whole);
}

bool step_bit_not(Operand *left, const Operand *, Error *) {
    return become_whole(left, left->kind, ~left->whole);
}
