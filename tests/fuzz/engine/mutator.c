#include "tests/fuzz/engine/mutator.h"

#include "shared/value/buffer.h"
#include "shared/value/well_formed.h"

constexpr size_t TEXT_ROOM = 256;
constexpr size_t DONORS = 256;

typedef enum {
    CHANGE_BYTES,
    CHANGE_NAME,
    GRAFT_VALUE,
    GRAFT_NAME,
    GRAFT_FIELD,
    DROP,
    CHANGES
} Change;

typedef struct {
    const char *victim; // the name of the field that changes
    Change change;
    Field donor;
    Buffer output;
} Mutation;

static bool is_container(Value value) {
    return value.type == BSON_TYPE_DOCUMENT || value.type == BSON_TYPE_ARRAY;
}

static void list_fields(Value container, GArray *fields) {
    FOR_EACH_FIELD (field, container) {
        g_array_append_val(fields, field);
        list_fields(field.value, fields);
    }
}

static size_t mutate_text(char text[static TEXT_ROOM], const void *original, size_t length) {
    length = MIN(length, TEXT_ROOM - 1);
    memcpy(text, original, length);
    length = LLVMFuzzerMutate((uint8_t *)text, length, TEXT_ROOM - 1);
    text[length] = '\0';
    return length;
}

static void append_with_other_bytes(Buffer *output, Field field) {
    Value value = field.value;
    buffer_append_name(output, value.type, field.name, field.name_length);
    if (value.type == BSON_TYPE_UTF8) {
        char text[TEXT_ROOM];
        size_t size = mutate_text(text, value.data + 4, value.size - 5) + 1;
        buffer_append(output, &(uint32_t){GUINT32_TO_LE((uint32_t)size)}, 4);
        buffer_append(output, text, size);
    } else if (value.size > 0) {
        buffer_append(output, value.data, value.size);
        LLVMFuzzerMutate(output->data + output->size - value.size, value.size, value.size);
    }
}

static void append_changed(Mutation *mutation, Field field) {
    Buffer *output = &mutation->output;
    Field donor = mutation->donor;
    char name[TEXT_ROOM];
    if (mutation->change == CHANGE_BYTES && !is_container(field.value)) {
        append_with_other_bytes(output, field);
    } else if (mutation->change == CHANGE_NAME) {
        mutate_text(name, field.name, field.name_length);
        buffer_append_field(output, name, strlen(name), field.value);
    } else if (mutation->change == GRAFT_NAME) {
        buffer_append_field(output, donor.name, donor.name_length, field.value);
    } else if (mutation->change == GRAFT_FIELD) {
        buffer_append_field(output, donor.name, donor.name_length, donor.value);
        buffer_append_field(output, field.name, field.name_length, field.value);
    } else if (mutation->change != DROP) {
        buffer_append_field(output, field.name, field.name_length, donor.value);
    }
}

static void copy_container(Mutation *mutation, Value container) {
    Buffer *output = &mutation->output;
    size_t start = buffer_open_document(output);
    FOR_EACH_FIELD (field, container) {
        if (field.name == mutation->victim) {
            append_changed(mutation, field);
        } else if (is_container(field.value)) {
            buffer_append_name(output, field.value.type, field.name, field.name_length);
            copy_container(mutation, field.value);
        } else {
            buffer_append_field(output, field.name, field.name_length, field.value);
        }
    }
    buffer_close_document(output, start);
}

static Field pick_field(GRand *random, const GArray *fields) {
    return g_array_index(fields, Field, g_rand_int_range(random, 0, (gint32)fields->len));
}

// Each input leaves a field here, so that inputs cross.
static Field swap_donor(GRand *random, Field given) {
    static Buffer donors[DONORS];
    Buffer *kept = &donors[g_rand_int(random) % DONORS];
    kept->size = 0;
    size_t start = buffer_open_document(kept);
    buffer_append_field(kept, given.name, given.name_length, given.value);
    buffer_close_document(kept, start);
    const Buffer *taken = &donors[g_rand_int(random) % DONORS];
    Field donor = {};
    return taken->size > 0 && value_next_field(value_document(taken->data), &donor) ? donor : given;
}

size_t mutate_document(uint8_t *data, size_t size, size_t room, unsigned seed) {
    if (!document_is_well_formed(data, size, CHECKED_LEVELS) || value_empty(value_document(data))) {
        return 0;
    }
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GArray) fields = g_array_new(false, false, sizeof(Field));
    list_fields(value_document(data), fields);
    Field own = pick_field(random, fields);
    Mutation mutation = {.victim = pick_field(random, fields).name,
                         .change =
                             g_rand_boolean(random) ? CHANGE_BYTES : (Change)(g_rand_int(random) % CHANGES),
                         .donor = g_rand_boolean(random) ? own : swap_donor(random, own)};
    copy_container(&mutation, value_document(data));
    g_auto(Buffer) output = mutation.output;
    if (output.size > room) {
        return 0;
    }
    memcpy(data, output.data, output.size);
    return output.size;
}
