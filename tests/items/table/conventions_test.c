#include "tests/support/loading.h"

TestSuite(conventions, .init = database_up, .fini = database_down);

Test(conventions, proved_ones_are_used_and_reported)
{
    sql("CREATE TABLE t (day date, amount numeric, count int, price numeric)");
    const char *csv = "day;amount;count;price\n03/04/2026;1.234;1,234;5 €\n31/01/2026;1,5;1,234,567;6 "
                      "€\n01/01/2026;1;1;$7\n";
    Program *run = load(csv, .step = SKIPPING);

    assert_contains(rejects_of(run), "4 price: \"$7\" has a currency sign");
    assert_query("TABLE t", "2026-04-03|1234|1234|5\n2026-01-31|1.5|1234567|6");
    assert_contains(run->err, "column \"day\": dates put the day first");
    assert_contains(run->err, "column \"amount\": numbers have a decimal comma");
    assert_contains(run->err, "column \"count\": numbers have a decimal point and thousands separators");
    assert_contains(run->err, "column \"price\": the sign € is left out");
}

Test(conventions, a_value_that_reads_two_ways_fails_the_step_until_a_setting_decides)
{
    sql("CREATE TABLE t (day date, address inet)");

    assert_refused(1, load("day,address\n2026-01-01,\n03/04/2026,::1\n", .step = SKIPPING),
                   "in.csv:3: column \"day\": \"03/04/2026\" could be 3 April or 4 March; set "
                   "\"date_format\" (for example \"%d/%m/%Y\")");
    assert_query("TABLE t", "");
    assert_exit(0, load_again(.read = "'date_format':'%d/%m/%Y'"));
    assert_query("TABLE t", "2026-01-01|NULL\n2026-04-03|::1");
}

Test(conventions, contrary_proofs_settle_nothing)
{
    sql("CREATE TABLE t (day date, a numeric, b numeric)");

    assert_refused(1, load("day\n31/01/2026\n01/31/2026\n03/04/2026\n"), "in.csv:4: column \"day\"");
    assert_refused(1, load("a;b\n1.234;1,5\n"),
                   "column \"a\": \"1.234\" could be 1234 or 1.234; set \"decimal\"");
}

Test(conventions, a_doubt_past_the_sample_is_no_skip_either)
{
    sql("CREATE TABLE t (n int, amount numeric)");

    assert_refused(1, load(text_of("%s0;1,234\n", numbered_csv("n;amount", "#;7", 12000)), .step = SKIPPING),
                   "in.csv:12002: column \"amount\": \"1,234\" could be 1234 or 1.234");
}

Test(conventions, hold_in_every_partition_and_after_a_restart)
{
    sql("CREATE TABLE t (n int CHECK (n > 0), day date)");
    const char *rest = numbered_csv("", "#,03/04/2026", 12000);

    assert_exit(1, load(text_of("n,day\n0,31/01/2026%s", rest), .step = "'partitions':3"));
    /* The only proof goes with the bad line. */
    remove("in.csv");
    given_file("in.csv", text_of("n,day%s", rest));
    assert_exit(0, load_again(.step = "'partitions':3"));
    assert_query("SELECT day, count(*) FROM t GROUP BY day", "2026-04-03|12000");
}

Test(conventions, time_zones_come_from_the_value_the_reader_or_the_session)
{
    sql("CREATE TABLE t (a timestamptz, b timestamptz, c timestamptz); SET TimeZone = UTC");
    const char *csv = "a,b,c\n2026-07-01 12:00Z,2026-07-01 12:00,2026-07-01 12:00\n";

    g_setenv("PGTZ", "America/New_York", TRUE);
    assert_exit(0, load(csv, .read = "'fields':{'b':{'timezone':'Europe/Berlin'}}"));
    assert_query("TABLE t", "2026-07-01 12:00:00+00|2026-07-01 10:00:00+00|2026-07-01 16:00:00+00");
    assert_refused(2, load(csv, .read = "'timezone':'Europe/Berlim'"),
                   "\"Europe/Berlim\" is not a time zone");
}
