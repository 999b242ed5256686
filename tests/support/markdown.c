#include "tests/support/markdown.h"

#include <string.h>

static void block_free(void *pointer) {
    Block *block = pointer;
    g_free(block->language);
    g_free(block->text);
    g_free(block);
}

GPtrArray *markdown_blocks(const char *page) {
    GPtrArray *blocks = g_ptr_array_new_with_free_func(block_free);
    g_auto(GStrv) lines = g_strsplit(page, "\n", 0);
    unsigned count = g_strv_length(lines);
    // The last of them is what follows the last line break.
    for (unsigned index = 0; index + 1 < count; index++) {
        // A block within a list is indented.
        size_t indent = strspn(lines[index], " ");
        if (!g_str_has_prefix(lines[index] + indent, "```")) {
            continue;
        }
        Block *block = g_new(Block, 1);
        *block = (Block){.language = g_strdup(lines[index] + indent + strlen("```")), .line = index + 1};
        GString *text = g_string_new("");
        for (index++; index + 1 < count && !g_str_has_suffix(lines[index], "```"); index++) {
            g_string_append_printf(text, "%s\n", lines[index] + strnlen(lines[index], indent));
        }
        block->text = g_string_free(text, false);
        g_ptr_array_add(blocks, block);
    }
    return blocks;
}

static int by_name(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

GPtrArray *docs_ending_in(const char *ending) {
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(paths, g_strdup("README.md"));
    g_ptr_array_add(paths, g_strdup("docs"));
    for (unsigned index = 0; index < paths->len; index++) {
        const char *path = paths->pdata[index];
        g_autoptr(GDir) folder = g_dir_open(path, 0, nullptr);
        for (const char *name; folder && (name = g_dir_read_name(folder));) {
            g_ptr_array_add(paths, g_build_filename(path, name, nullptr));
        }
        if (g_str_has_suffix(path, ending)) {
            g_ptr_array_add(found, g_strdup(path));
        }
    }
    g_ptr_array_sort(found, by_name);
    return found;
}

char *first_capture(const char *text, const char *pattern) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, nullptr);
    g_autoptr(GMatchInfo) match = nullptr;
    return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : nullptr;
}
