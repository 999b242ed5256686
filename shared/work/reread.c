#include "shared/work/reread.h"

#include "shared/work/key_list.h"

typedef struct {
    Tray *tray;
    guint first;
    bool *found; // by the key's number, which is the item's place after `first`
    bool changed;
} Reread;

static bool take_stored(void *context, Value stored, guint number, Error *error) {
    Reread *reread = context;
    if (number != NO_KEY) {
        if (reread->found[number]) {
            return fail_on_twins(stored, error);
        }
        reread->found[number] = true;
        reread->changed |= tray_refresh(reread->tray, reread->first + number, stored);
    }
    return true;
}

bool reread_items(const Sink *sink, Tray *tray, guint first, guint end, bool *changed, Error *error) {
    g_auto(KeyList) ids = key_list_new(ID_KEY);
    for (guint index = first; index < end; index++) {
        if (key_list_add(&ids, tray_item(tray, index)) != index - first) {
            g_autofree char *id = value_excerpt(value_field(tray_item(tray, index), "_id"));
            return FAIL(error, ERROR_PERMANENT, "the _id %s does not name one document", id);
        }
    }
    g_autofree bool *found = g_new0(bool, end - first);
    Reread reread = {tray, first, found, false};
    if (!key_list_look_up(&ids, &sink->destination, sink->step->filter, nullptr, take_stored, &reread,
                          error)) {
        return false;
    }
    for (guint index = first; index < end; index++) {
        reread.changed |= !found[index - first] && tray_refresh(tray, index, (Value){});
    }
    *changed = reread.changed;
    return true;
}
