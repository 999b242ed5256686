// Runs one database command, in Extended JSON where ' stands for ", and prints the reply; or, if that is a
// cursor, the documents of its first batch.
#include "tests/support/database.h"
#include "tests/support/driver.h"
#include "tests/support/give_up.h"

static void print_json(Value document) {
    g_autofree char *text = value_json(document);
    puts(text);
}

int main(int count, char **arguments) {
    if (count != 4) {
        give_up("usage: run_command URI DATABASE COMMAND");
    }
    g_autoptr(mongoc_client_t) client = db_connect(arguments[1]);
    g_autoptr(mongoc_database_t) db = mongoc_client_get_database(client, arguments[2]);
    g_autoptr(bson_t) reply = db_ask(db, "%s", arguments[3]);
    Value batch = value_at_path(value_of_bson(reply), "cursor.firstBatch");
    if (value_missing(batch)) {
        print_json(value_of_bson(reply));
    }
    FOR_EACH_FIELD (document, batch) {
        print_json(document.value);
    }
    return EXIT_SUCCESS;
}
