/* The query reader by itself, where a test can resume from every position that it gives. */
#include "core/chunk.h"
#include "items/host.h"
#include "items/settings.h"
#include "tests/support/sandbox.h"

extern const ReaderType query_reader;

TestSuite(query, .init = database_up, .fini = database_down);

static Env *env_of(const char *settings)
{
    Env *env = kept(g_new0(Env, 1), g_free);
    g_autoptr(Error) error = NULL;

    env->settings = settings_apply_item(ROLE_READER, json_of(settings), NULL, "read", &error);
    cr_assert(env->settings, "%s", error ? error->message : "");
    kept((void *)env->settings, (GDestroyNotify)json_decref);
    env->plan = json_of("{}");
    env->values = json_of("{'least': '3', 'nasty': 'x`); DROP TABLE t; --'}");
    env->host = kept(host_new(g_getenv("TRANCHE_DB"), "tranche"), (GDestroyNotify)host_free);
    return env;
}

static void append_rows(GString *out, const Chunk *chunk)
{
    for (uint32_t i = 0; i < chunk->count * chunk->width; i++) {
        Cell cell = chunk->cells[i];

        g_string_append(out, i % chunk->width ? "|" : out->len ? "\n" : "");
        g_string_append_len(out, cell_is_null(cell) ? "NULL" : chunk_text(chunk, cell),
                            cell_is_null(cell) ? -1 : (gssize)cell.len);
    }
}

/* Reads a range as sql() prints rows, opening it anew at each checkpoint. Returns how many there were. */
static int read_range(Env *env, Context *position, uint32_t chunk_rows, GString *out)
{
    int checkpoints = 0;

    for (bool done = false; !done; checkpoints++) {
        g_autoptr(Error) error = NULL;
        g_autoptr(Schema) schema = schema_new();
        void *reader = query_reader.open(env, position, schema, &error);

        cr_assert(reader, "%s", error ? error->message : "");
        g_autoptr(Chunk) chunk = chunk_new(schema, 0);

        do {
            chunk_reset(chunk, chunk_rows, 1 << 24);
            cr_assert(query_reader.read(reader, chunk, position, &done, &error), "%s",
                      error ? error->message : "");
            append_rows(out, chunk);
        } while (chunk->open_ended);
        query_reader.close(reader);
    }
    return checkpoints;
}

static const char *read_all(const char *settings, uint32_t chunk_rows)
{
    GString *out = g_string_new(NULL);

    read_range(env_of(settings), json_of("{}"), chunk_rows, out);
    return kept(g_string_free(out, FALSE), g_free);
}

static json_t *split(Env *env, int wanted, bool automatic)
{
    g_autoptr(Error) error = NULL;
    Ranges ranges = {json_of("[]")};

    cr_assert(query_reader.split(env, wanted, automatic, &ranges, &error), "%s", error ? error->message : "");
    return ranges.list;
}

static int count_lines(const char *text)
{
    int count = *text != '\0';

    while ((text = strchr(text, '\n')) && text++)
        count++;
    return count;
}

Test(query, values_are_spelled_as_the_server_spells_them)
{
    sql("CREATE TYPE mood AS ENUM ('calm'); CREATE DOMAIN cents AS numeric(12, 2); SELECT setseed(0.5);"
        "CREATE TABLE t AS SELECT (random() * 65534 - 32767)::int2 AS small, (random() * 4e9 - 2e9)::int4 AS "
        "mid,"
        " ((random() - 0.5) * 10 ^ (i % 20))::int8 AS big, i % 2 = 0 AS flag, md5(i::text)::uuid AS id,"
        " round(((random() - 0.5) * 10 ^ (i % 40 - 20))::numeric, i % 29 - 4) AS exact, (i / 7.0)::cents AS "
        "price,"
        " '2000-01-01'::date + (random() * 6e6 - 2.4e6)::int AS day, '1899-12-01'::date + i AS near,"
        " '2000-01-01'::timestamp + (random() * 6e6 - 2.4e6) * interval '1 day' AS stamp,"
        " date_trunc('milliseconds', now() + random() * interval '1 year') AS instant, random() AS real,"
        " 'é' || i AS words, 'a'::char(3) AS padded, jsonb_build_object('k', i) AS doc, '{ }'::json AS loose,"
        " '10.0.0.1'::inet AS host, '\\x00ff'::bytea AS bytes, ARRAY[i, NULL] AS list, 'calm'::mood,"
        " i * interval '1 hour' AS span FROM generate_series(1, 3000) AS i;"
        "INSERT INTO t (small, mid, big, exact, day, stamp, instant, words) VALUES"
        " (-32768, -2147483648, -9223372036854775808, 'NaN', 'infinity', 'infinity', 'infinity', ''),"
        " (32767, 2147483647, 9223372036854775807, 'Infinity', '-infinity', '-infinity', '-infinity', NULL),"
        " (0, 10, 100, '-Infinity', '4714-11-24 BC', '4714-11-24 BC', '0001-12-31 23:59:59.000001+00 BC', ' "
        "'),"
        " (-1, 9, 99, 1e300, '5874897-12-31', '294276-12-31 23:59:59.999999', '0001-01-01+00', 'x'),"
        " (1, 1, 1, 0.000, '2000-02-29', '1999-12-31 23:59:59.5', '2400-02-29+00', 'x')");
    const char *const zones[] = {"UTC", "Europe/Berlin"};

    for (size_t i = 0; i < G_N_ELEMENTS(zones); i++) {
        const char *expected = sql(text_of("SET timezone = '%s'; TABLE t", zones[i]));

        g_setenv("PGTZ", zones[i], TRUE);
        cr_assert(strcmp(read_all("{'type': 'query', 'table': 't'}", 500), expected) == 0);
        cr_assert(strcmp(read_all("{'type': 'query', 'sql': 'SELECT * FROM t WHERE :least > 0'}", 500),
                         expected) == 0);
    }
}

Test(query, parameters_are_bound_and_names_may_repeat)
{
    cr_assert_str_eq(
        read_all("{'type': 'query', 'sql': 'SELECT i, :nasty AS i FROM generate_series(1, 4) AS i "
                 "WHERE i >= :least ORDER BY 1 DESC; -- done'}",
                 1),
        "4|x'); DROP TABLE t; --\n3|x'); DROP TABLE t; --");
}

Test(query, resuming_at_every_checkpoint_reads_each_row_once)
{
    static const char *const keys[] = {"i",
                                       "i / 4",
                                       "nullif(i % 5, 0)",
                                       "NULL::int",
                                       "round(i / 4, i % 3)",
                                       "(i % 6 || '''\\')",
                                       "nullif(repeat('a', i % 3), 'a')",
                                       "(ARRAY['a', 'A', 'b', 'B'])[i % 4 + 1] COLLATE loose"};

    sql("CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level2', deterministic = false)");
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        sql(text_of(
            "DROP TABLE IF EXISTS t; CREATE TABLE t AS SELECT i, %s AS k FROM generate_series(1, 14) AS i",
            keys[i]));
        const char *rows = read_all("{'type': 'query', 'table': 't', 'key': 'k'}", 3);

        cr_assert_eq(count_lines(rows), 14, "%s:\n%s", keys[i], rows);
        assert_query(
            text_of("SELECT count(DISTINCT line) FROM string_to_table($$%s$$, E'\\n') AS line", rows), "14");
    }
}

Test(query, keys_that_repeat_still_give_checkpoints_and_no_key_gives_one)
{
    g_autoptr(GString) out = g_string_new(NULL);

    sql("CREATE TABLE t AS SELECT i / 7 AS k FROM generate_series(0, 69) AS i");
    cr_assert_eq(read_range(env_of("{'type': 'query', 'table': 't', 'key': 'k'}"), json_of("{}"), 10, out),
                 5);
    cr_assert_eq(read_range(env_of("{'type': 'query', 'table': 't'}"), json_of("{}"), 10, out), 1);
}

Test(query, a_finished_range_gives_nothing_more)
{
    Env *env = env_of("{'type': 'query', 'sql': 'SELECT 1'}");
    Context *position = json_of("{}");
    g_autoptr(GString) out = g_string_new(NULL);

    read_range(env, position, 10, out);
    read_range(env, position, 10, out);
    cr_assert_str_eq(out->str, "1");
}

Test(query, key_ranges_are_balanced_and_lose_nothing)
{
    static const char *const keys[] = {"i::int8 * i * i", "'2020-01-01'::date + (1e5 / i)::int + i / 9",
                                       "md5(i::text)::uuid", "'same prefix ' || i"};

    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        Env *env = env_of("{'type': 'query', 'table': 't', 'key': 'k'}");
        g_autoptr(GString) out = g_string_new(NULL);
        size_t index;
        json_t *position;

        sql(text_of("DROP TABLE IF EXISTS t; CREATE TABLE t AS SELECT CASE WHEN i > 20 THEN %s END AS k"
                    " FROM generate_series(1, 16000) AS i",
                    keys[i]));
        const json_t *ranges = split(env, 4, false);

        cr_assert_eq(json_array_size(ranges), 4);
        json_array_foreach (ranges, index, position) {
            read_range(env, position, 2500, out);
            cr_assert(labs(context_long(position, "rows", 0) - 4000) < 500, "%s", keys[i]);
        }
        cr_assert(strcmp(out->str, sql("SELECT k FROM t ORDER BY k")) == 0, "%s", keys[i]);
    }
}

Test(query, a_large_table_is_split_from_a_sample_of_its_pages_by_its_primary_key)
{
    sql("CREATE UNLOGGED TABLE t (id int PRIMARY KEY, filler char(500) DEFAULT '') WITH (fillfactor = 10);"
        "INSERT INTO t SELECT generate_series(1, 10500)");
    const json_t *ranges = split(env_of("{'type': 'query', 'table': 't'}"), 2, false);

    cr_assert_str_eq(context_string(json_array_get(ranges, 1), "key"), "id");
    cr_assert(labs(strtol(context_string(json_array_get(ranges, 1), "after"), NULL, 10) - 5250) < 500);
}

Test(query, it_stays_whole_unless_asked)
{
    sql("CREATE TABLE t AS SELECT generate_series(1, 100) AS k");
    cr_assert_eq(json_array_size(split(env_of("{'type': 'query', 'table': 't', 'key': 'k'}"), 4, true)), 0);
}

#define READERS                                                                                              \
    "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND backend_xmin IS NOT NULL " \
    "AND query LIKE 'COPY%'"

/* Of some 1,500 pages, with a stretch of empty ones. */
static void given_large_table(void)
{
    sql("CREATE TABLE large (id int, name text) WITH (fillfactor = 10);"
        "INSERT INTO large SELECT n, 'row ' || n FROM generate_series(1, 27000) AS n;"
        "DELETE FROM large WHERE id BETWEEN 5000 AND 11000");
}

/* Reads it while every row changes, and gives how many connections did. */
static const char *read_large_table_as_it_changes(void)
{
    const char *before = sql("TABLE large");
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(Schema) schema = schema_new();
    Context *position = json_of("{}");
    void *reader = query_reader.open(env_of("{'type': 'query', 'table': 'large'}"), position, schema, NULL);
    g_autoptr(Chunk) chunk = chunk_new(schema, 0);
    const char *readers = NULL;

    sql("UPDATE large SET name = 'changed'");
    for (bool done = false; !done;) {
        chunk_reset(chunk, 1000, 1 << 24);
        cr_assert(query_reader.read(reader, chunk, position, &done, NULL));
        append_rows(out, chunk);
        readers = readers ? readers : sql(READERS);
    }
    query_reader.close(reader);
    cr_assert(strcmp(out->str, before) == 0);
    return readers;
}

Test(query, several_connections_read_a_large_table_in_order_and_in_one_snapshot)
{
    given_large_table();

    cr_assert_str_eq(read_large_table_as_it_changes(), "3");
}

Test(query, a_large_table_is_read_with_the_rows_that_inherit_from_it)
{
    given_large_table();
    sql("CREATE TABLE child () INHERITS (large) WITH (fillfactor = 10);"
        "INSERT INTO child SELECT n, 'child' FROM generate_series(1, 40000) AS n");

    cr_assert_str_eq(read_large_table_as_it_changes(), "1");
}

Test(query, a_large_table_is_read_alone_while_a_lock_waits_for_it)
{
    g_autoptr(Schema) schema = schema_new();
    g_autoptr(Db) rival = db_open(g_getenv("TRANCHE_DB"), NULL);
    Context *position = json_of("{}");
    bool done = false;

    given_large_table();
    void *reader = query_reader.open(env_of("{'type': 'query', 'table': 'large'}"), position, schema, NULL);
    g_autoptr(Chunk) chunk = chunk_new(schema, 0);

    PQsendQuery(db_conn(rival), "TRUNCATE large");
    await_query("SELECT count(*) FROM pg_locks WHERE relation = 'large'::regclass AND NOT granted", "1");
    chunk_reset(chunk, 100000, 1 << 24);

    cr_assert(query_reader.read(reader, chunk, position, &done, NULL) && done);
    cr_assert_eq(chunk->count, 20999);
    query_reader.close(reader);
}
