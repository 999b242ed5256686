#include "reader_node/replay/reject_reader.h"

#include "shared/receipt/reject.h"
#include "shared/source/position.h"

// The server also ends a page at 16 MiB.
constexpr int32_t PAGE_PARTS = 2000;

bool reject_reader_open(RejectReader *reader, const Execution *execution, const bson_t *step_record,
                        Error *error) {
    *reader = (RejectReader){
        .rejects = rejects_in(step_record_target(step_record, error), execution->settings->repository),
        .filter = rejects_of_step(execution->instance, step_record_name(step_record)),
        .page = bson_new(),
        .head = bson_new(),
        .item = g_byte_array_new()};
    return reader->rejects.connection || FAIL_WITHIN(error, "step `%s`", step_record_name(step_record));
}

void reject_reader_release(RejectReader *reader) {
    bson_destroy(reader->filter);
    bson_destroy(reader->page);
    bson_destroy(reader->head);
    g_clear_pointer(&reader->item, g_byte_array_unref);
}

static bool step_in_page(RejectReader *reader) {
    return value_next_field(value_at_path(value_of_bson(reader->page), "cursor.firstBatch"), &reader->place);
}

static bson_t *ids_after(Value last) {
    g_autoptr(bson_t) id = value_to_bson(last);
    return value_missing(last) ? bson_new() : BCON_NEW("_id", "{", "$gt", BCON_DOCUMENT(id), "}");
}

// `*part` is missing at the end.
static bool next_part(RejectReader *reader, Value *part, Error *error) {
    Value last = value_field(reader->place.value, "_id");
    if (step_in_page(reader)) {
        *part = reader->place.value;
        return true;
    }
    g_autoptr(bson_t) filter = filter_both(bson_copy(reader->filter), ids_after(last));
    bson_t *command = BCON_NEW("find", BCON_UTF8(reader->rejects.name), "filter", BCON_DOCUMENT(filter),
                               "sort", "{", "_id", BCON_INT32(1), "}");
    BCON_APPEND(command, "batchSize", BCON_INT32(PAGE_PARTS), "singleBatch", BCON_BOOL(true));
    bson_t *page = store_read(reader->rejects, command, error);
    if (!page) {
        return FAIL_WITHIN(error, "cannot read the skipped items");
    }
    bson_destroy(reader->page);
    reader->page = page;
    reader->place = (Field){};
    *part = step_in_page(reader) ? reader->place.value : (Value){};
    return true;
}

// A replay may have taken the reject between two pages.
static bool check_is_gone(const RejectReader *reader, Error *error) {
    Value id = value_field(value_of_bson(reader->head), "_id");
    g_autoptr(bson_t) left = store_find_one(reader->rejects, reject_parts(id), nullptr, error);
    g_autofree char *name = value_json(id);
    return left && (bson_empty(left) || FAIL(error, ERROR_PERMANENT,
                                             "the reject with _id %s in %s.%s is damaged; delete its parts",
                                             name, reader->rejects.database, reader->rejects.name));
}

static void take_part(RejectReader *reader, Value part) {
    constexpr uint32_t HEADER = 5; // the length and the subtype
    Value data = value_field(part, "data");
    if (data.type == BSON_TYPE_BINARY) {
        g_byte_array_append(reader->item, data.data + HEADER, data.size - HEADER);
    }
}

static void start_reject(RejectReader *reader, Value part) {
    bson_reinit(reader->head);
    g_byte_array_set_size(reader->item, 0);
    FOR_EACH_FIELD (field, part) {
        if (strcmp(field.name, "data") != 0) {
            value_append_to(reader->head, field.name, field.value);
        }
    }
}

static bool is_whole(const RejectReader *reader) {
    const GByteArray *item = reader->item;
    return item->len >= 5 && item->len == read_uint32(item->data);
}

bool reject_reader_next(RejectReader *reader, StoredReject *reject, Error *error) {
    *reject = (StoredReject){};
    start_reject(reader, (Value){});
    while (!is_whole(reader)) {
        Value part = {};
        if (!next_part(reader, &part, error)) {
            return false;
        }
        if (bson_empty(reader->head) || value_integer(value_at_path(part, "_id.part")) == 0) {
            if (!bson_empty(reader->head) && !check_is_gone(reader, error)) {
                return false;
            }
            if (value_missing(part)) {
                return true;
            }
            start_reject(reader, part);
        }
        take_part(reader, part);
    }
    Value head = value_of_bson(reader->head);
    *reject = (StoredReject){value_field(head, "_id"), value_text(value_field(head, "phase")),
                             value_text(value_field(head, "error")), value_field(head, "partition"),
                             value_document(reader->item->data)};
    return true;
}
