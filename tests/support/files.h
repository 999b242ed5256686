// Scratch folders and whole files. The caller frees each returned string.
#pragma once

// A new private folder under TMPDIR.
char *scratch_new(void);

// Removes the folder and all that it holds, and frees its name.
void scratch_remove(char *folder);

char *file_text(const char *path);

// Returns the file's path.
char *file_put(const char *folder, const char *name, const char *text);

// A path in the build folder that holds the running program, such as "bin/chunkline".
char *built_path(const char *relative);
