// The keys of one `$group` are alike: most bytes of their sort prefixes, such as field names, are the same in
// all. So a radix sort on the first few bytes that vary leaves value_compare little to do.
#include "shared/pipeline/group/key_sort.h"

constexpr size_t MAX_DIGITS = sizeof(SortedKey){}.digits;

typedef struct {
    ValueOfEntry *value_of;
    const void *context;
} Keys;

static Value key_of(const Keys *keys, const SortedKey *key) {
    return keys->value_of(keys->context, key->entry);
}

// Returns how many positions it found.
static size_t find_varying(const Keys *keys, const SortedKey *all, size_t count,
                           uint8_t positions[static MAX_DIGITS]) {
    uint8_t first[SORT_PREFIX_BYTES];
    uint8_t varies[SORT_PREFIX_BYTES] = {};
    value_sort_prefix(key_of(keys, all), first);
    for (size_t index = 1; index < count; index++) {
        uint8_t prefix[SORT_PREFIX_BYTES];
        value_sort_prefix(key_of(keys, &all[index]), prefix);
        for (size_t position = 0; position < SORT_PREFIX_BYTES; position++) {
            varies[position] |= prefix[position] ^ first[position];
        }
    }
    size_t found = 0;
    for (size_t position = 0; position < SORT_PREFIX_BYTES && found < MAX_DIGITS; position++) {
        if (varies[position]) {
            positions[found++] = (uint8_t)position;
        }
    }
    return found;
}

// Returns how many digits each key has.
static size_t fill_digits(const Keys *keys, SortedKey *all, size_t count) {
    uint8_t positions[MAX_DIGITS];
    size_t digits = find_varying(keys, all, count, positions);
    for (size_t index = 0; index < count; index++) {
        uint8_t prefix[SORT_PREFIX_BYTES];
        value_sort_prefix(key_of(keys, &all[index]), prefix);
        for (size_t digit = 0; digit < digits; digit++) {
            all[index].digits[digit] = prefix[positions[digit]];
        }
    }
    return digits;
}

static void distribute(const SortedKey *from, SortedKey *to, size_t count, size_t digit) {
    uint32_t starts[UINT8_MAX + 2] = {};
    for (size_t index = 0; index < count; index++) {
        starts[from[index].digits[digit] + 1]++;
    }
    for (size_t byte = 1; byte <= UINT8_MAX; byte++) {
        starts[byte] += starts[byte - 1];
    }
    for (size_t index = 0; index < count; index++) {
        to[starts[from[index].digits[digit]]++] = from[index];
    }
}

static int compare_keys(const void *left, const void *right, void *keys) {
    return value_compare(key_of(keys, left), key_of(keys, right));
}

static void settle_ties(Keys *keys, SortedKey *all, size_t count) {
    for (size_t start = 0, end = 1; start < count; start = end++) {
        while (end < count && memcmp(all[start].digits, all[end].digits, MAX_DIGITS) == 0) {
            end++;
        }
        if (end - start > 1) {
            qsort_r(all + start, end - start, sizeof *all, compare_keys, keys);
        }
    }
}

SortedKey *key_sort(const uint32_t *entries, size_t count, ValueOfEntry *value_of, const void *context) {
    if (count == 0) {
        return nullptr;
    }
    SortedKey *all = g_new(SortedKey, count);
    for (size_t index = 0; index < count; index++) {
        all[index] = (SortedKey){.entry = entries[index]};
    }
    Keys keys = {value_of, context};
    SortedKey *spare = g_new(SortedKey, count);
    for (size_t digit = fill_digits(&keys, all, count); digit-- > 0;) {
        distribute(all, spare, count, digit);
        SortedKey *distributed = spare;
        spare = all;
        all = distributed;
    }
    g_free(spare);
    settle_ties(&keys, all, count);
    return all;
}
