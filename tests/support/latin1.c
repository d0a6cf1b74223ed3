#include "tests/support/latin1.h"

#include "repo/db.h"

const char *given_latin1_database(const char *statements)
{
    const char *conninfo = given_database("_latin1");
    const char *name = strrchr(conninfo, '=') + 1;

    sql(text_of("DROP DATABASE %s", name));
    sql(text_of("CREATE DATABASE %s ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0", name));
    g_autoptr(Db) db = db_open(conninfo, NULL);

    cr_assert(db && (!statements || db_exec(db, statements, NULL)));
    return conninfo;
}
