// One shape is tried for all placeholders first. From there one is changed at a time, and a change is
// followed up only if it moves the error to a new place.
#include "reader_node/job/stand_ins.h"

#include "reader_node/job/late.h"
#include "reader_node/job/scalar.h"

constexpr int MAX_TRIES = 400;
constexpr int64_t START_OF_2024 = 1'704'067'200'000;
constexpr int64_t START_OF_2025 = 1'735'689'600'000;

typedef enum : char {
    SHAPE_DOTTED = 'a', // passes for a collection and for a file
    SHAPE_NUMBER,
    SHAPE_DATE,
    SHAPE_LATER_DATE,
    SHAPE_LIST,
    SHAPE_BOOL,
    SHAPE_CSV,
    SHAPE_WORD, // passes for a name and for an ObjectId
    SHAPES_END,
} Shape;

typedef struct {
    StepTemplate *template;
    const char *shapes; // one for each placeholder
    bson_t *holder;
    GPtrArray *leads;   // of shapes
    GHashTable *places; // of the errors so far
    int tries;
    Error blame;
    bool blames_stand_in;
} Search;

static void hold_shape(bson_t *holder, Shape shape, size_t number) {
    g_autofree char *dotted = g_strdup_printf("late%zu.%s", number, shape == SHAPE_CSV ? "csv" : "jsonl");
    g_autofree char *word = g_strdup_printf("a%023zu", number);
    switch (shape) {
    case SHAPE_NUMBER:
        BSON_APPEND_INT32(holder, HELD, (int32_t)number + 1);
        break;
    case SHAPE_DATE:
    case SHAPE_LATER_DATE:
        BSON_APPEND_DATE_TIME(holder, HELD, shape == SHAPE_DATE ? START_OF_2024 : START_OF_2025);
        break;
    case SHAPE_LIST:
        BCON_APPEND(holder, HELD, "[", BCON_UTF8(word), "]");
        break;
    case SHAPE_BOOL:
        BSON_APPEND_BOOL(holder, HELD, true);
        break;
    default:
        BSON_APPEND_UTF8(holder, HELD, shape == SHAPE_WORD ? word : dotted);
    }
}

static Value stand_in(const Placeholder *placeholder, size_t number, void *data,
                      [[maybe_unused]] Error *error) {
    Search *search = data;
    Shape shape = (Shape)search->shapes[number];
    if (g_str_equal(placeholder->scope, "steps")) {
        shape = g_str_equal(late_count_name(placeholder), "exit_status") ? SHAPE_WORD : SHAPE_NUMBER;
    }
    bson_reinit(search->holder);
    hold_shape(search->holder, shape, number);
    return held_value(search->holder);
}

static bool is_on_line_of_placeholder(const GPtrArray *placeholders, const Error *error) {
    for (guint number = 0; number < placeholders->len; number++) {
        Position position = ((const Placeholder *)placeholders->pdata[number])->position;
        g_autofree char *line = g_strdup_printf("%s:%d:", position.path, position.line);
        if (g_str_has_prefix(error->message, line)) {
            return true;
        }
    }
    return false;
}

// The error to show is one that no stand-in caused, if there is any.
static void note_failure(Search *search, const Error *error) {
    const char *cause = strstr(error->message, ": ");
    char *place = g_strndup(error->message, cause ? (size_t)(cause - error->message) : 0);
    if (!g_hash_table_add(search->places, place)) {
        return;
    }
    g_ptr_array_add(search->leads, g_strdup(search->shapes));
    if (search->leads->len == 1 || search->blames_stand_in) {
        bool on_line = is_on_line_of_placeholder(search->template->late, error);
        search->blame = search->leads->len == 1 || !on_line ? *error : search->blame;
        search->blames_stand_in = on_line;
    }
}

static bool try_shapes(Search *search, const char *shapes) {
    Error error = {};
    search->shapes = shapes;
    search->tries++;
    g_autoptr(bson_t) values = late_values(search->template->late, stand_in, search, &error);
    if (values && step_template_settle(search->template, value_of_bson(values), &error)) {
        return true;
    }
    note_failure(search, &error);
    return false;
}

static bool try_changes(Search *search, const char *lead) {
    for (size_t number = 0; lead[number] && search->tries < MAX_TRIES; number++) {
        g_autofree char *shapes = g_strdup(lead);
        for (shapes[number] = SHAPE_DOTTED; shapes[number] < SHAPES_END; shapes[number]++) {
            if (shapes[number] != lead[number] && try_shapes(search, shapes)) {
                return true;
            }
        }
    }
    return false;
}

bool stand_ins_choose(StepTemplate *template, Error *error) {
    if (template->late->len == 0) {
        return step_template_settle(template, (Value){}, error);
    }
    g_autoptr(bson_t) holder = bson_new();
    g_autoptr(GPtrArray) leads = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    Search search = {.template = template, .holder = holder, .leads = leads, .places = places};
    bool found = false;
    for (char shape = SHAPE_DOTTED; !found && shape < SHAPES_END; shape++) {
        g_autofree char *shapes = g_strnfill(template->late->len, shape);
        found = try_shapes(&search, shapes);
    }
    for (guint index = 0; !found && index < leads->len; index++) {
        found = try_changes(&search, leads->pdata[index]);
    }
    if (!found) {
        *error = search.blame;
    }
    return found;
}
