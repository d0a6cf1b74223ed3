#include "tests/support/loading.h"

#include <unistd.h>

static const char *role;

/* Roles belong to the server, not to the test's database. */
static void target_down(void)
{
    g_unsetenv("PGOPTIONS");
    if (role)
        sql(text_of("DROP OWNED BY %s CASCADE; DROP ROLE %s", role, role));
    database_down();
}

TestSuite(table_target, .init = database_up, .fini = target_down);

/* From now on, the program runs as a role that owns the repository's schema and has these grants. */
static void given_role(const char *grant)
{
    role = text_of("loader_%d_%08x", getpid(), g_random_int());
    sql(text_of("CREATE ROLE %s; CREATE SCHEMA tranche AUTHORIZATION %s; GRANT %s TO %s", role, role, grant,
                role));
    g_setenv("PGOPTIONS", text_of("-c role=%s", role), TRUE);
}

Test(table_target, fields_match_columns_loosely)
{
    sql("CREATE TABLE t (first_name text, \"Größe\" int, note text DEFAULT 'none', empty text, number int)");

    assert_exit(
        0, load("GRÖSSE,First Name,extra,empty,number\n7, Ada ,x,\"\",\"\"\n,,x,,3.0\n", "'ignore':'Extra'"));
    assert_query("TABLE t", " Ada |7|none||NULL\nNULL|NULL|none|NULL|3");
    assert_exit(0, load("note,extra\na,x\n", "'ignore':'*'"));
    assert_refused(2, load("note,extra\na,x\n"),
                   "field \"extra\" has no column in table \"t\" (first_name, ");
    assert_refused(2, load("firstName,first name\na,b\n"), "both match column \"first_name\"");
    assert_query("SELECT count(*) FROM t", "3");
}

Test(table_target, names_are_read_as_in_sql_or_as_spelled)
{
    sql("CREATE SCHEMA \"My Shop\"; CREATE TABLE \"My Shop\".\"Order \"\"Lines\" (\"a\"\"@%s\" int PRIMARY "
        "KEY, \"order\" int);"
        "CREATE TABLE \"Orders\" (a int); CREATE TABLE items (a int)");

    assert_exit(0, load("as,order\n1,1\n", "'table':'\\'My Shop\\'.\\'Order \\'\\'Lines\\''"));
    assert_exit(0, load("as,order\n1,2\n2,2\n", "'table':'My Shop.Order \\'Lines','mode':'sync'"));
    assert_query("TABLE \"My Shop\".\"Order \"\"Lines\"", "1|2\n2|2");
    assert_exit(0, load("a\n1\n", "'table':'Orders'"));
    assert_exit(0, load("a\n1\n", "'table':'Public.ITEMS'"));
    assert_refused(2, load("a\n1\n", "'table':'items; DROP TABLE items'"), "does not exist");
    assert_query("SELECT * FROM \"Orders\", items", "1|1");
}

Test(table_target, a_required_column_without_a_field_is_no_fault_of_the_rows)
{
    sql("CREATE TABLE t (a int, b int NOT NULL)");

    assert_refused(2, load("a\n1\n", .step = SKIPPING), "column \"b\" of table \"t\" needs a value");
}

Test(table_target, identity_and_generated_columns)
{
    sql("CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, n int, twice int GENERATED ALWAYS "
        "AS (n * 2) STORED)");

    assert_exit(0, load("id,n,twice\n40,1,0\n7,2,0\n"));
    assert_exit(0, load("n\n3\n"));
    assert_exit(0, load("id,n\n7,4\n50,5\n", "'mode':'upsert'"));
    assert_exit(0, load("id,n\n60,6\n", "'atomic':true"));
    assert_exit(0, load("id,n\n1,7\n"));
    assert_query("INSERT INTO t (n) VALUES (8); SELECT * FROM t ORDER BY id",
                 "1|7|14\n7|4|8\n40|1|2\n41|3|6\n50|5|10\n60|6|12\n61|8|16");
}

Test(table_target, a_sequence_never_moves_back)
{
    sql("CREATE TABLE t (id bigserial, address inet); ALTER SEQUENCE t_id_seq RESTART 1000");

    assert_exit(0, load("id,address\n5,\n"));
    assert_query("SELECT nextval('t_id_seq') >= 1000", "t");
    assert_exit(0, load(numbered_csv("id,address", "#,::1", 3000), .step = "'partitions':3,'chunk':100"));
    assert_query("SELECT nextval('t_id_seq')", "3001");
}

Test(table_target, domains_enums_arrays_and_other_types)
{
    sql("CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE DOMAIN price AS numeric(5,2) CHECK (VALUE > 0);"
        "CREATE TABLE t (m mood, p price, a int[], i interval, j jsonb, c money, v tsvector)");
    const char *csv = "m,p,a,i,j,c,v\n"
                      "sad,\"1,5\",\"{1,2}\",1 day,\"{\"\"a\"\":\"\"\\\"\"\"\"}\",\"1,5\",a\n"
                      "mad,1,,,,,\n,0,,,,,\n,1000,,,,,\n,,{x},,,,\n,,,,{,,\n,,,,,,a:0x\n";

    assert_counts(assert_exit(0, load(csv, .step = SKIPPING)), "read=7 written=1 filtered=0 skipped=6");
    assert_query("SELECT m, p, a, i, j, c::numeric, v FROM t",
                 "sad|1.50|{1,2}|1 day|{\"a\": \"\\\"\"}|1.50|'a'");
}

Test(table_target, rows_that_the_server_refuses)
{
    sql("CREATE TABLE p AS SELECT 1 AS id; ALTER TABLE p ADD PRIMARY KEY (id);"
        "CREATE TABLE t (id int PRIMARY KEY, p int NOT NULL REFERENCES p DEFERRABLE INITIALLY DEFERRED) "
        "PARTITION BY RANGE (id);"
        "CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10);"
        "CREATE FUNCTION veto() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RAISE 'not five' USING ERRCODE = "
        "'U0005'; END$$;"
        "CREATE TRIGGER veto BEFORE INSERT ON low FOR EACH ROW WHEN (NEW.id = 5) EXECUTE FUNCTION veto()");
    const char *rejects =
        rejects_of(load("id,p\n1,1\nx,1\n1,1\n2,\n3,9\n5,1\n10,1\n4,1\n", .step = SKIPPING));

    assert_contains(rejects,
                    "3 id: \"x\" is not a number\n4: duplicate key value violates unique constraint");
    assert_contains(rejects, "\n5 p: null value in column \"p\"");
    assert_contains(rejects, "\n6: insert or update on table \"low\" violates foreign key");
    assert_contains(rejects, "\n7: not five\n8: no partition of relation \"t\" found");
    assert_query("TABLE t", "1|1\n4|1");
}

Test(table_target, an_error_that_is_not_about_a_row_is_never_skipped)
{
    sql("CREATE TABLE t (id serial, n int); ALTER SEQUENCE t_id_seq MAXVALUE 2");
    assert_refused(1, load("n\n1\n2\n3\n", .step = SKIPPING), "reached maximum value");

    sql("CREATE FUNCTION broken() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN DELETE FROM gone; END$$;"
        "CREATE TRIGGER broken BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION broken()");
    assert_refused(1, load("id\n1\n", .step = SKIPPING), "relation \"gone\" does not exist");
}

Test(table_target, a_statement_trigger_that_raises_is_no_fault_of_the_rows)
{
    sql("CREATE TABLE t (n int);"
        "CREATE FUNCTION closed() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RAISE 'books are closed'; "
        "END$$;"
        "CREATE TRIGGER closed BEFORE INSERT ON t EXECUTE FUNCTION closed()");

    assert_refused(1, load("n\n1\n2\n", .step = SKIPPING), "books are closed");
}

Test(table_target, views_take_small_and_large_chunks)
{
    sql("CREATE TABLE base (id serial, n int); CREATE VIEW t AS SELECT n FROM base WHERE n <> 400 WITH CHECK "
        "OPTION");

    assert_contains(rejects_of(load(numbered_csv("n", "#", 1000), .step = SKIPPING)),
                    "401: new row violates check option");
    assert_exit(0, load("n\n1001\n"));
    assert_query("SELECT count(*), array_agg(n ORDER BY id) = array_agg(n ORDER BY n) FROM base", "1000|t");
}

Test(table_target, row_level_security_applies)
{
    sql("CREATE TABLE t (n int); ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY small ON t WITH "
        "CHECK (n < 500);"
        "DO $$BEGIN EXECUTE format('REVOKE TEMPORARY ON DATABASE %I FROM PUBLIC', current_database()); "
        "END$$");
    given_role("INSERT ON t");

    assert_contains(rejects_of(load(numbered_csv("n", "#", 500), .step = SKIPPING)),
                    "501: new row violates row-level security");
    assert_query("SELECT count(*) FROM t", "499");
}

Test(table_target, a_role_with_only_insert)
{
    sql("CREATE TABLE p (id int PRIMARY KEY); CREATE TABLE t (id serial PRIMARY KEY, p int REFERENCES p)");
    given_role("INSERT ON t");

    assert_contains(assert_exit(0, load("id\n1\n1\n", .step = SKIPPING))->err,
                    "sequence t_id_seq is not moved");
    assert_exit(0, load("id,p\n2,\n", "'atomic':true"));
    assert_refused(1, load("id\n3\n", "'table':'p'", .step = SKIPPING), "permission denied");
    assert_query("SELECT id FROM t", "1\n2");
}
