// Hints for misspelt names.
#pragma once

// The entry of a nullptr-terminated list that is fewest edits from `name`, ignoring case.
const char *spelling_nearest(const char *name, const char *const *known);

// "did you mean `x`?" if one is close, else "expected one of: ...". The caller frees it.
char *spelling_hint(const char *name, const char *const *known);
