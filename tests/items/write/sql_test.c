#include "tests/support/loading.h"

TestSuite(sql_rows, .init = database_up, .fini = database_down);

static const char *statement(const char *text)
{
    return text_of("'type':'sql','sql':'%s'", text);
}

static const char *lookup(const char *query)
{
    return text_of(SKIPPING ",'process':[{'type':'sql','sql':'%s'}]", query);
}

Test(sql_rows, the_writer_binds_fields_and_parameters)
{
    sql("CREATE TABLE t (name text PRIMARY KEY, total numeric, day date, run date)");
    const char *csv = "Item Name;amount;day\n') --;1,5;31/01/2026\n') --;1.000;03/04/2026\nb;;\n";

    assert_exit(
        0,
        load(csv,
             statement(
                 "INSERT INTO t VALUES (:item_name, :amount, :day, :run.date) ON CONFLICT (name) DO UPDATE "
                 "SET total = t.total + :amount, day = :day;"),
             .job = "'parameters':{'run.date':{'type':'date','default':'2026-05-06'}}"));
    assert_query("SELECT * FROM t ORDER BY total",
                 "') --|1001.5|2026-04-03|2026-05-06\nb|NULL|NULL|2026-05-06");
}

Test(sql_rows, the_writer_names_the_row_that_is_refused)
{
    sql("CREATE TABLE t (n int, address inet)");

    assert_contains(rejects_of(load(numbered_csv("n,address", "#,::1", 2500),
                                    statement("INSERT INTO t VALUES (:n + 0 / (:n - 1700), :address)"),
                                    .step = SKIPPING)),
                    "1701: division by zero");
    assert_query("SELECT count(*), count(DISTINCT n) FROM t", "2499|2499");
}

Test(sql_rows, a_wrong_statement_is_refused_before_any_row)
{
    sql("CREATE TABLE t (n int)");

    assert_refused(2, load("n\n1\n", statement("INSERT INTO t VALUES (:m)")),
                   ":m, which is neither a field (n)");
    assert_refused(2, load("n\n1\n", statement("INSERT INTO u VALUES (:n)")),
                   "relation \"u\" does not exist");
    assert_refused(2, load("n\n1\n", statement("INSERT INTO t VALUES ($1)")), "write a parameter as :name");
    assert_refused(2, load("n\n1\n", statement("SELECT 1; SELECT 2")), "must be one statement");
    assert_refused(2, load("n\n1\n", .step = lookup("SELECT :n::int + 1")), "result column 1 has no name");
}

Test(sql_rows, the_processor_looks_up_computes_and_filters)
{
    sql("CREATE TABLE countries (code char(2), name text, vat numeric); CREATE TABLE t (country text, price "
        "numeric, tax numeric);"
        "INSERT INTO countries VALUES ('DE', 'Germany', 0.19), ('CH', 'Switzerland', NULL)");
    Program *run = load(
        "country;price\nDE;10,5\nXX;1\nCH;2\nDE;dear\n",
        .step = lookup("SELECT name AS country, :price * vat AS tax FROM countries WHERE code = :country"));

    cr_assert_str_eq(rejects_of(run), "5 price: \"dear\" is not a number");
    assert_counts(run, "read=4 written=2 filtered=1 skipped=1");
    assert_query("TABLE t", "Germany|10.5|1.995\nSwitzerland|2|NULL");
}

Test(sql_rows, the_processor_rejects_a_row_that_raises_a_data_error)
{
    sql("CREATE TABLE t (n int, share int)");

    cr_assert_str_eq(
        rejects_of(load(numbered_csv("n", "#", 1000), .step = lookup("SELECT 1 / (:n % 400) AS share"))),
        "401: division by zero\n801: division by zero");
    assert_query("SELECT count(*) FROM t", "998");
    assert_refused(1, load("n\n1\n", .step = lookup("SELECT 1 / 0 AS share")), "division by zero");
}

Test(sql_rows, the_processor_runs_for_each_row_and_multiplies_none)
{
    sql("CREATE TABLE t (n int, id uuid)");

    assert_exit(0, load("n\n1\n1\n1\n", .step = lookup("SELECT gen_random_uuid() AS id")));
    assert_query("SELECT count(DISTINCT id) FROM t", "3");
    assert_refused(1, load("n\n1\n2\n", .step = lookup("SELECT generate_series(1, :n::int) AS n")),
                   "in.csv:3: the \"sql\" processor's query gives more than one row");
}
