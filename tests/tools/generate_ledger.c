// Fills a collection with the ledger that tests/support/ledger.h describes.
#include "tests/support/arguments.h"
#include "tests/support/database.h"
#include "tests/support/driver.h"
#include "tests/support/give_up.h"
#include "tests/support/ledger.h"

int main(int count, char **arguments) {
    if (count < 4 || count > 6 || !strchr(arguments[2], '.')) {
        give_up("usage: generate_ledger URI DATABASE.COLLECTION ENTRIES [ACCOUNTS [DAYS]]");
    }
    LedgerShape shape = {
        .entries = argument_count("ENTRIES", arguments[3], 0),
        .accounts = argument_count("ACCOUNTS", count > 4 ? arguments[4] : nullptr, 0),
        .days = argument_count("DAYS", count > 5 ? arguments[5] : nullptr, 0),
    };
    g_auto(GStrv) names = g_strsplit(arguments[2], ".", 2);
    g_autoptr(mongoc_client_t) client = db_connect(arguments[1]);
    g_autoptr(mongoc_database_t) db = mongoc_client_get_database(client, names[0]);
    ledger_generate(db, names[1], shape);
    return EXIT_SUCCESS;
}
