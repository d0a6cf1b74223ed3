#include "items/write/tables.h"
#include "tests/support/sandbox.h"

TestSuite(tables, .init = database_up, .fini = database_down);

/* Each table's name, followed by what is true of it. */
static const char *described(const char *write)
{
    g_autoptr(Host) host = host_new(NULL, "tranche");
    g_autoptr(GString) text = g_string_new(NULL);
    size_t index;
    json_t *table;

    host->transaction = test_db();
    g_autoptr(json_t) tables = tables_describe(host, json_of(write), NULL);

    cr_assert_not_null(tables);
    json_array_foreach (tables, index, table) {
        const char *key;
        json_t *value;

        g_string_append_printf(text, "%s%s", index ? "; " : "", context_string(table, "table"));
        json_object_foreach (table, key, value) {
            if (json_is_true(value))
                g_string_append_printf(text, " %s", key);
        }
    }
    return text_of("%s", text->str);
}

Test(tables, only_a_key_that_comes_from_the_input_counts)
{
    sql("CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE \"B b\" (id serial PRIMARY KEY, code text "
        "UNIQUE); "
        "INSERT INTO \"B b\" DEFAULT VALUES; CREATE VIEW v AS TABLE a");

    cr_assert_str_eq(
        described("{'type':'multi','writers':[{'write':{'type':'table','table':'A'}},"
                  "{'write':{'type':'csv'}},{'write':{'type':'table','table':'B b','drained':true}},"
                  "{'write':{'type':'table','table':'v'}},{'write':{'type':'table','table':'x'}}]}"),
        "public.a exists keyed empty; public.\"B b\" exists drained; public.v exists empty; \"x\"");
    cr_assert_str_eq(described("{'type':'csv'}"), "");
}

Test(tables, a_table_that_the_role_cannot_read_is_not_empty)
{
    sql("CREATE TABLE a (id int PRIMARY KEY); SET ROLE pg_write_all_data");

    cr_assert_str_eq(described("{'type':'table','table':'a'}"), "public.a exists keyed");
}
