/* Other people's files give the results that are published with them. */
#include "tests/support/program.h"

TestSuite(file_samples, .init = database_up, .fini = database_down);

static Program *import_headless(const char *sample, const char *table, const char *skip_limit)
{
    return assert_exit(0, tranche("import", sample_path(sample), table, "--set", "header=false",
                                  "--skip-limit", skip_limit, "--partitions", "3", "--json"));
}

/* Compares a query's rows, in any order, with a file in COPY's text format. */
static void assert_equals_dump(const char *query, const char *sample)
{
    const char *dump = file_text(sample_path(sample));
    PGconn *conn = db_conn(test_db());

    sql(text_of("CREATE TABLE got AS %s; CREATE TABLE expected (LIKE got)", query));
    PQclear(PQexec(conn, "COPY expected FROM STDIN"));
    cr_assert(PQputCopyData(conn, dump, (int)strlen(dump)) == 1 && PQputCopyEnd(conn, NULL) == 1);
    for (PGresult *result; (result = PQgetResult(conn)); PQclear(result))
        cr_assert_eq(PQresultStatus(result), PGRES_COMMAND_OK, "%s", PQresultErrorMessage(result));
    assert_query("SELECT array_agg(got::text ORDER BY got::text) = "
                 "(SELECT array_agg(expected::text ORDER BY expected::text) FROM expected) FROM got",
                 "t");
}

Test(file_samples, csv_spectrum)
{
    g_autoptr(GDir) folder = g_dir_open(sample_path("csv-spectrum/csvs"), 0, NULL);
    int count = 0;

    for (const char *name; (name = g_dir_read_name(folder)); count++) {
        const char *table = text_of("%.*s", (int)strcspn(name, "."), name);
        const char *expected = text_of("$json$%s$json$::jsonb",
                                       file_text(sample_path(text_of("csv-spectrum/json/%s.json", table))));

        sql(text_of(
            "CREATE TABLE %s (%s)", table,
            sql(text_of("SELECT string_agg(format('%%I text', key), ',') FROM jsonb_object_keys(%s -> 0) key",
                        expected))));
        assert_exit(0, tranche("import", sample_path(text_of("csv-spectrum/csvs/%s", name)), table));
        cr_assert_str_eq(sql(text_of("SELECT jsonb_agg(t) FROM %s t", table)),
                         sql(text_of("SELECT %s", expected)));
    }
    cr_assert_eq(count, 11);
}

Test(file_samples, tracks)
{
    sql("CREATE TABLE track (trackid bigint, track text, album text, media text, genre text, composer text, "
        "milliseconds bigint, bytes bigint, unitprice numeric)");
    import_headless("pgloader/track.csv", "track", "0");
    assert_query("SELECT count(*), count(*) - count(composer) FROM track", "3503|978");
    assert_equals_dump("TABLE track", "pgloader/csv-guess.out");
}

Test(file_samples, districts)
{
    sql("CREATE TABLE districts (usps text, geoid text, aland bigint, awater bigint, aland_sqmi float8, "
        "awater_sqmi float8, intptlat float8, intptlong float8)");
    assert_exit(0, tranche("import", sample_path("pgloader/2013_Gaz_113CDs_national.txt"), "districts"));
    assert_equals_dump("SELECT usps, geoid, aland, awater, aland_sqmi, awater_sqmi, point(intptlong, "
                       "intptlat) FROM districts",
                       "pgloader/csv-districts.out");
}

Test(file_samples, football)
{
    sql("CREATE TABLE players (id text, last_name text, first_name text, position text, birth_year int, "
        "debut_year int);"
        "CREATE TABLE some_players (LIKE players);"
        "CREATE TABLE games (id text, year int, team text, week int, opponent text, completes int, attempts "
        "int, passing_yards int, "
        "passing_td int, interceptions int, rushes int, rush_yards int, receptions int, reception_yards int, "
        "total_td int)");
    import_headless("spring-batch/football/player.csv", "players", "0");
    assert_query("SELECT count(*), sum(birth_year) FROM players", "4320|8451374");
    import_headless("spring-batch/football/games.csv", "games", "0");
    assert_query("SELECT count(*), sum(passing_yards), count(DISTINCT (id, year)), count(*) - count(DISTINCT "
                 "(id, year, week)) FROM games",
                 "56377|1320538|5939|17");

    Program *run =
        import_headless("spring-batch/football/player-containsBadRecords.csv", "some_players", "4");
    const char *rejects =
        assert_exit(
            0, tranche("rejects", text_of("%d", (int)context_long(program_json(run), "execution_id", 0))))
            ->out;

    assert_counts(run, "read=20 written=16 filtered=0 skipped=4");
    for (const int *line = (const int[]){7, 9, 11, 17, 0}; *line; line++)
        assert_contains(rejects, text_of(".csv:%d:", *line));
}

Test(file_samples, cities)
{
    sql("CREATE TABLE cities (name text, country text, subcountry text, geonameid bigint UNIQUE)");
    assert_exit(0,
                tranche("import", sample_path("open-data/world-cities.csv"), "cities", "--partitions", "4"));
    assert_query("SELECT count(*), sum(geonameid) FROM cities", "34032|116701561565");
}

static void load_fixed(const char *sample, const char *settings)
{
    assert_exit(
        0,
        tranche(
            "run",
            given_job(text_of(
                "{'name': 'load', 'steps': [{'name': 'load', 'write': {'type': 'table', 'table': 'records'},"
                "'read': {'type': 'fixed', 'path': '%s', %s}}]}",
                sample_path(sample), settings))));
}

Test(file_samples, fixed_width)
{
    sql("CREATE TABLE records (isin text, quantity int, price numeric, customer text)");
    load_fixed("spring-batch/trades-fixed.txt",
               "'columns': [{'name': 'isin', 'to': 12}, {'name': 'quantity', 'to': 15}, {'name': 'price', "
               "'to': 20}, {'name': 'customer', 'to': 29}]");
    assert_query("SELECT count(*), max(isin), sum(quantity), sum(price), max(customer) FROM records",
                 "5|UK21341EAH45|1065|165.55|customer5");
}

Test(file_samples, several_kinds_of_record)
{
    sql("CREATE TABLE records (kind text, id int, customer text, credit int, isin text, quantity int, price "
        "numeric)");
    load_fixed(
        "spring-batch/multiRecordType.txt",
        "'layouts': [{'prefix': 'CUST', 'columns': [{'name': 'kind', 'to': 4}, {'name': 'id', 'to': 9}, "
        "{'name': 'customer', 'to': 18}, {'name': 'credit', 'to': 26}]},"
        "{'prefix': 'TRAD', 'columns': [{'name': 'kind', 'to': 4}, {'name': 'isin', 'to': 16}, {'name': "
        "'quantity', 'to': 19}, {'name': 'price', 'to': 25}, {'name': 'customer', 'to': 34}]}]");
    assert_query(
        "SELECT kind, count(*), max(id), sum(price), max(customer) FROM records GROUP BY 1 ORDER BY 1",
        "CUST|6|42006|NULL|customer6\nTRAD|6|NULL|394.33|customer6");
}

Test(file_samples, json_array)
{
    sql("CREATE TABLE trades (id int, isin text, quantity int, price numeric, customer text, version int)");
    assert_exit(0, tranche("import", sample_path("spring-batch/trades.json"), "trades"));
    assert_query("SELECT count(*), sum(quantity), sum(price), min(customer) FROM trades", "3|30|61.5|bar");
}
