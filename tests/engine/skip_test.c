#include "tests/support/rows.h"

TestSuite(skip, .init = database_up, .fini = database_down);

#define import_rows(...) tranche("import", "rows.csv", "rows", "--json", __VA_ARGS__)

static const char *stored_rejects(void)
{
    return sql("SELECT string_agg(concat_ws(':', line, kind, sqlstate), ' ' ORDER BY line) FROM "
               "tranche.tranche_reject");
}

Test(skip, limit_allows_exactly_that_many_across_partitions_and_restarts)
{
    sql(ROWS_TABLE);
    edit_file(given_rows(4000), "250,", "25o,");

    assert_contains(
        assert_exit(1, import_rows("--partitions", "4", "--chunk", "100", "--skip-limit", "3"))->err,
        "past the skip limit of 3");
    assert_query("SELECT count(*) FROM tranche.tranche_reject", "3");
    assert_exit(1, tranche("restart", "1"));

    Program *last = assert_exit(0, tranche("restart", "2", "--skip-limit", "4", "--json"));

    assert_counts(last, "read=4000 written=3996 filtered=0 skipped=4");
    cr_assert_str_eq(context_string(program_json(last), "exit_code"), "COMPLETED WITH SKIPS");
    assert_query("SELECT count(*) FROM rows", "3996");
}

Test(skip, every_kind_of_bad_row_is_found_in_one_transaction)
{
    sql("CREATE TABLE names (name text PRIMARY KEY); INSERT INTO names SELECT 'row ' || generate_series(1, "
        "999);"
        "DELETE FROM names WHERE name = 'row 400';"
        "CREATE TABLE rows (id int CHECK (id <> 300) UNIQUE DEFERRABLE INITIALLY DEFERRED, name text "
        "REFERENCES names);"
        "CREATE FUNCTION veto() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'vetoed'; END $$;"
        "CREATE TRIGGER veto AFTER INSERT ON rows FOR EACH ROW WHEN (NEW.id = 600) EXECUTE FUNCTION veto()");
    edit_file(given_rows(999), "\n100,row 100", "\n100");
    edit_file("rows.csv", "\n200,", "\ntwo hundred,");
    edit_file("rows.csv", "\n500,", "\n5,");
    given_job("{'name': 'j', 'steps': [{'name': 'load', 'read': {'type': 'csv', 'path': '../rows.csv'}, "
              "'process': {'type': 'validate', 'fields': 'name', 'pattern': '^(?!row 700).*'}, "
              "'write': {'type': 'table', 'table': 'rows'}, 'skip': {'limit': 7}}]}");

    assert_counts(assert_exit(0, tranche("run", "j", "--json")), "read=999 written=992 filtered=0 skipped=7");
    cr_assert_str_eq(stored_rejects(), "101:parse 201:conversion:22P02 301:database:23514 401:database:23503 "
                                       "501:database:23505 601:database:P0001 701:process");
    assert_query("SELECT commit_count, read_count, read_skip_count, process_skip_count, write_skip_count "
                 "FROM tranche.batch_step_execution",
                 "1|998|1|1|5");
    assert_query("SELECT count(*), min(name) FILTER (WHERE id = 5) FROM rows", "992|row 5");
}

Test(skip, seeded_mixes_of_refused_rows_leave_just_the_good_ones)
{
    GRand *random = kept(g_rand_new_with_seed(3), (GDestroyNotify)g_rand_free);

    given_rows(400);
    for (const double *share = (const double[]){0.01, 0.2, 0.9, 1, 0}; *share > 0; share++) {
        g_autoptr(GString) checked = g_string_new("0");
        g_autoptr(GString) unknown = g_string_new("0");

        for (int id = 1; id <= 400; id++) {
            if (g_rand_double(random) < *share)
                g_string_append_printf(g_rand_boolean(random) ? checked : unknown, ",%d", id);
        }
        sql(text_of("DROP TABLE IF EXISTS rows, ids; CREATE TABLE ids (id int PRIMARY KEY);"
                    "INSERT INTO ids SELECT id FROM generate_series(1, 400) AS id WHERE id NOT IN (%s);"
                    "CREATE TABLE rows (id int REFERENCES ids CHECK (id NOT IN (%s)), name text)",
                    unknown->str, checked->str));
        assert_exit(0, import_rows("--again", "--chunk", "150", "--skip-limit", "unlimited"));
        assert_query(
            "SELECT array_agg(id ORDER BY id) FROM rows",
            sql(text_of("SELECT array_agg(id ORDER BY id) FROM ids WHERE id NOT IN (%s)", checked->str)));
    }
}

Test(skip, only_listed_causes_are_skipped)
{
    sql("CREATE TABLE rows (id int PRIMARY KEY, name text NOT NULL)");
    const char *job = given_job(
        "{'name': 'j', 'steps': [{'name': 'load', 'read': {'type': 'csv', 'path': '../rows.csv'}, "
        "'write': {'type': 'table', 'table': 'rows'}, 'skip': {'limit': 9, 'on': ['parse', '23505']}}]}");

    given_file("rows.csv", "id,name\n1,ash\n1,birch\n2\n3,\n");
    Program *run = assert_exit(1, tranche("run", "j"));

    assert_contains(run->err, "rows.csv:5: column \"name\": ");
    assert_contains(run->err, "(\"skip.on\" does not list this cause)");
    edit_file(job, "23505", "23");
    assert_counts(assert_exit(0, tranche("run", "j", "--json")), "read=4 written=1 filtered=0 skipped=3");
}

Test(skip, error_that_is_not_about_the_row_is_never_skipped)
{
    sql(ROWS_TABLE
        "; CREATE FUNCTION broken() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM FROM absent; END $$;"
        "CREATE TRIGGER broken BEFORE INSERT ON rows FOR EACH ROW EXECUTE FUNCTION broken()");
    given_rows(5);

    assert_contains(assert_exit(1, import_rows("--skip-limit", "unlimited"))->err,
                    "\"absent\" does not exist");
    assert_query("SELECT count(*) FROM tranche.tranche_reject", "0");
}

Test(skip, rejects_are_listed_grouped_and_loadable_once_fixed)
{
    sql(ROWS_TABLE);
    given_file("rows.csv", "id;name\n1;\"two\nlines\"\nx;\"a;b\"\n3;c;d\ny;\x1b[0m\n");
    assert_exit(0, import_rows("--skip-limit", "3"));

    g_auto(GStrv) lines = g_strsplit(assert_exit(0, tranche("rejects", "1", "--json"))->out, "\n", -1);
    g_autoptr(json_t) first = json_loads(lines[0], 0, NULL);

    cr_assert_eq(g_strv_length(lines), 4);
    cr_assert(g_str_has_suffix(context_string(first, "source"), "/rows.csv"));
    cr_assert_eq(context_long(first, "line", 0), 4);
    cr_assert_str_eq(context_string(first, "column"), "id");
    cr_assert_str_eq(context_string(first, "raw"), "x;\"a;b\"");
    assert_contains(assert_exit(0, tranche("rejects", "1"))->out, "    y;\\x1b[0m\n");
    assert_contains(assert_exit(0, tranche("rejects", "1", "--summary"))->out,
                    "    2  conversion  22P02     id");

    given_file("fixed.csv", assert_exit(0, tranche("rejects", "1", "--raw"))->out);
    edit_file("fixed.csv", "x;", "2;");
    edit_file("fixed.csv", "c;d", "c");
    edit_file("fixed.csv", "y;", "4;");
    assert_exit(0, tranche("import", "fixed.csv", "rows"));
    assert_all_rows(4);
}

Test(skip, sample_with_bad_records_gives_its_listed_result)
{
    const char *path = sample_path("spring-batch/football/player-containsBadRecords.csv");

    sql("CREATE TABLE players (id text, last_name text, first_name text, position text, birth_year int, "
        "debut_year int)");
    assert_exit(1, tranche("import", path, "players", "--set", "header=false", "--skip-limit", "3"));
    assert_counts(assert_exit(0, tranche("import", path, "players", "--set", "header=false", "--skip-limit",
                                         "4", "--json")),
                  "read=20 written=16 filtered=0 skipped=4");
    cr_assert_str_eq(stored_rejects(), "7:parse 9:parse 11:parse 17:conversion:22P02");
}

Test(skip, a_chunk_of_many_rejects_stores_all_of_them_or_none)
{
    g_autoptr(GString) text = g_string_new("id,name\n1,good\n");

    sql(ROWS_TABLE);
    for (int n = 0; n < 1700; n++)
        g_string_append(text, "x,bad\n");
    given_file("rows.csv", text->str);
    assert_contains(assert_exit(1, import_rows("--skip-limit", "1699"))->out, "rows.csv:1702: ");
    sql("ALTER TABLE tranche.tranche_reject ADD CONSTRAINT full_up CHECK (line < 1600)");
    assert_exit(1, import_rows("--skip-limit", "1700"));
    assert_query("SELECT count(*) FROM tranche.tranche_reject", "0");
    sql("ALTER TABLE tranche.tranche_reject DROP CONSTRAINT full_up");

    assert_counts(assert_exit(0, import_rows("--skip-limit", "1700")),
                  "read=1701 written=1 filtered=0 skipped=1700");
    assert_query("SELECT count(*), count(DISTINCT line) FROM tranche.tranche_reject", "1700|1700");
    assert_query("SELECT skipped FROM tranche.tranche_load WHERE NOT discarded", "1700");
}
