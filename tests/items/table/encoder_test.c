/* Both forms of every value must store what the server stores when it reads the same text itself. */
#include "core/chunk.h"
#include "items/write/table/send.h"
#include "tests/support/sandbox.h"

#define VALUES 1500

TestSuite(encoder, .init = database_up, .fini = database_down);

static GRand *dice;

static int roll(int from, int to)
{
    return g_rand_int_range(dice, from, to + 1);
}

/* One of "a|b|c". */
static const char *pick(const char *choices)
{
    char **list = kept(g_strsplit(choices, "|", -1), (GDestroyNotify)g_strfreev);

    return list[roll(0, (int)g_strv_length(list) - 1)];
}

static const char *letters(const char *alphabet, int count)
{
    char *text = kept(g_malloc0((size_t)count + 1), g_free);

    for (int i = 0; i < count; i++)
        text[i] = alphabet[roll(0, (int)strlen(alphabet) - 1)];
    return text;
}

static const char *digits(int most)
{
    return letters("00123456789", roll(0, most));
}

static const char *any_integer(void)
{
    const char *edges = "32767|32768|2147483647|2147483648|9223372036854775807|9223372036854775808|"
                        "18446744073709551617|000000000000000000000012";

    return text_of("%s%s%s%s", pick("||| "), pick("||-|+"), roll(0, 5) ? digits(roll(1, 20)) : pick(edges),
                   pick("||||||| |x|.5"));
}

static const char *any_number(void)
{
    const char *edges = "NaN|nan|Infinity|-inf|+INF|-0|-0.00|1e400|1e-400|4.9e-324|1e-45|3.4028235e38|3.5e38|"
                        "16777217|9007199254740993|0e999|99.995|.|e5|1e|1e+";

    if (roll(0, 9) == 0)
        return pick(edges);
    return text_of("%s%s%s%s%s", pick("||-|+| "), digits(roll(0, 200) ? roll(1, 18) : 600), pick(".|.|"),
                   digits(roll(1, 18)), roll(0, 3) ? "" : text_of("%s%d", pick("e|E|e+|e-|E-"), roll(0, 40)));
}

static const char *any_time(void)
{
    const char *fraction = roll(0, 1) ? text_of(".%d%s", roll(0, 9), roll(0, 9) ? digits(11) : "999995") : "";

    if (roll(0, 19) == 0)
        return pick("24:00:00|23:59:60|24:00:01|23:59:60.5|00:00:00|12:00 AM|12:30 pm|13:00 PM|10:60:00");
    if (roll(0, 4) == 0)
        return text_of("%d:%02d%s", roll(0, 13), roll(0, 59), pick("| AM| pm"));
    return text_of("%02d:%02d:%02d%s", roll(0, 1) ? roll(0, 3) : roll(0, 24), roll(0, 59), roll(0, 60),
                   fraction);
}

static const char *any_date(void)
{
    int year = roll(0, 3) ? roll(1880, 2060) : roll(0, roll(0, 9) ? 9999 : 290000);
    const char *month = pick("Jan|feb|MARCH|Apr|May|June|Sept|October|Dec");

    switch (year > 9999 ? 0 : roll(0, 9)) {
    case 1:
        return text_of("%04d/%d/%d", year, roll(1, 12), roll(1, 31));
    case 2:
        return text_of("%d-%s-%04d", roll(1, 31), month, year);
    case 3:
        return text_of("%s %d, %04d", month, roll(1, 31), year);
    case 4:
        return text_of("%04d%02d%02d", year, roll(1, 12), roll(1, 31));
    case 5: /* days on which clocks changed */
        return pick("2026-03-29|2026-10-25|2026-03-08|2026-11-01|2026-04-05|2026-10-04|2011-12-30|2099-03-29|"
                    "9999-03-28|1945-05-24|1893-04-01");
    default:
        return text_of("%04d-%02d-%02d", year, roll(1, 13), roll(0, 31));
    }
}

static const char *any_timestamp(void)
{
    const char *zones = "Z|+00|-00|+02|-03:30|+0545| +01| UTC|+15:59:59|+16|-1| EST| Europe/Paris| nowhere";

    if (roll(0, 39) == 0)
        return pick("infinity|-Infinity|epoch|soon|0001-01-01 BC|0044-03-15 12:00:00+01 BC|0005-02-29 BC");
    if (roll(0, 4) == 0)
        return any_date();
    const char *time = any_time();

    return text_of("%s%s%s%s%s", any_date(), pick(" | | |T"), time, strpbrk(time, "mM") ? " " : "",
                   roll(0, 2) ? "" : pick(zones));
}

static const char *any_uuid(void)
{
    const char *braces = pick("{}|  |  |  |  |  |{ ");
    g_autoptr(GString) text = g_string_new(NULL);

    for (int i = 0, groups = roll(0, 19) ? 8 : roll(7, 9); i < groups; i++)
        g_string_append_printf(text, "%s%s", letters("0123456789abcdefABCDEF", 4),
                               pick(i < 7 ? "|-" : "|||||-|g"));
    return g_strstrip((char *)text_of("%c%s%c", braces[0], text->str, braces[1]));
}

static const char *any_bool(void)
{
    return roll(0, 1) ? pick("t|TRUE|tru|f|false|Yes|n|NO|on|OFF|of|o|1|0| t |10|truex")
                      : letters("tfynoe10 Q\x11", roll(1, 3));
}

static const char *any_text(void)
{
    return text_of("%s%s%s", letters("ab \t\n\r\\.N\"", roll(0, 5)), pick("||é|\\.|\\N|木木"), pick("|   "));
}

static const char *any_json(void)
{
    return text_of("%s%s", pick("{\"a\": 1.50, \"a\":[\"\\\"\\n\"]}|[1,\t2]| null|\"é\\\\\"|1e3"),
                   roll(0, 49) ? "" : ",");
}

static const char *array_of(const char *(*element)(void))
{
    g_autoptr(GString) text = g_string_new("{");

    for (int i = 0, count = roll(0, 3); i < count; i++) {
        const char *quote = pick("|\"");

        g_string_append_printf(text, "%s%s%s%s", i ? pick(",|, ") : "", quote,
                               roll(0, 5) ? element() : "NULL", quote);
    }
    return text_of("%s%s", text->str, roll(0, 49) ? "}" : ",}");
}

static const char *any_word(void)
{
    return pick("a|b c| d |é|null|x\\\\y|e|f|g|h|");
}

static const char *any_mood(void)
{
    return roll(0, 49) ? pick("sad|so so") : "SAD";
}

static const char *any_words(void)
{
    return array_of(any_word);
}

static const char *any_moods(void)
{
    return array_of(any_mood);
}

static const char *any_day(void)
{
    return text_of("2024-%02d-%02d", roll(1, 12), roll(1, 29));
}

static const char *any_days(void)
{
    return roll(0, 19) ? array_of(any_day) : "[0:0][1:1]={{2026-01-31}}";
}

static void copy_into(const char *table, Encoder *encoder, Chunk *chunk, bool binary)
{
    const char *copy = text_of("COPY %s FROM STDIN", table);
    Tuples tuples = {0};
    Refusal refusal;
    g_autoptr(Error) error = NULL;

    cr_assert(encoder_run(encoder, chunk, &tuples, &error), "%s", error ? error->message : "");
    cr_assert_eq(tuples.binary, binary);
    for (uint32_t from = 0; from < chunk->count;) {
        Span span = {from, MIN(from + 100, chunk->count)};
        Outcome outcome = send_copy(test_db(), copy, (Batch){chunk, &tuples, span}, 0, &refusal, &error);

        cr_assert_neq(outcome, WRITE_FAILED, "%s", error ? error->message : "");
        if (outcome == WRITE_REFUSED)
            chunk_reject(chunk, (uint32_t)refusal.row, REJECT_DATABASE, NULL, "%s", refusal.reason);
        else
            from = span.to;
    }
    tuples_clear(&tuples);
}

/* Gives the server each text, and notes in `doubtful` those that we do not send in binary. */
static void fill(ValueRules rules, const char *(*generate)(void), Chunk *sure, Chunk *all)
{
    g_autoptr(json_t) texts = json_array();
    Value value;

    while (all->count < VALUES) {
        const char *text = generate();
        Verdict verdict = value_parse(&rules, text, strlen(text), &value);

        if (verdict == VALUE_AMBIGUOUS || verdict == VALUE_NULL)
            continue;
        uint32_t row = chunk_add_row(all, 0, 0);

        chunk_add_row(sure, 0, 0);
        chunk_cells(all, row)[0] = chunk_put(all, text, strlen(text));
        chunk_cells(sure, row)[0] = chunk_put(sure, text, strlen(text));
        sure->rows[row].fate = verdict == VALUE_UNSURE ? ROW_FILTERED : ROW_LIVE;
        json_array_append_new(
            texts, json_pack("{si,ss,sb}", "n", (int)row, "written", text, "sure", verdict != VALUE_UNSURE));
    }
    PQclear(db_query(test_db(), "INSERT INTO input SELECT * FROM json_populate_recordset(NULL::input, $1)",
                     DB_ARGS(kept(json_format(texts), g_free)), NULL));
    sql("DO $$ DECLARE r input; BEGIN FOR r IN TABLE input LOOP BEGIN "
        "EXECUTE format('INSERT INTO by_server VALUES (%L, %s)', r.written, r.n); "
        "EXCEPTION WHEN data_exception THEN END; END LOOP; END $$");
}

static void assert_as_the_server(const char *type, const char *(*generate)(void))
{
    g_autoptr(Host) host = host_new(NULL, NULL);
    g_autoptr(Schema) schema = schema_new();
    g_autoptr(json_t) slots = json_array();
    Env env = {.host = host};

    dice = kept(g_rand_new_with_seed(g_str_hash(type)), (GDestroyNotify)g_rand_free);
    sql(text_of(
        "SET synchronous_commit = off; DROP TABLE IF EXISTS input, by_server, by_binary, by_text;"
        "CREATE TABLE input (n int, written text, sure bool); CREATE TABLE by_server (v %s, n bigint);"
        "CREATE TABLE by_binary (LIKE by_server); CREATE TABLE by_text (LIKE by_server)",
        type));
    g_autoptr(PGresult) column = db_query(
        test_db(),
        "SELECT atttypid, atttypmod FROM pg_attribute WHERE attrelid = 'by_text'::regclass AND attnum = 1",
        DB_NO_ARGS, NULL);
    json_t *slot = slots_add(slots, "v", NULL, (Oid)db_long(column, 0, 0), (int32_t)db_long(column, 0, 1));

    schema_add(schema, "v")->spelling.decimal = '.';
    cr_assert(slots_resolve(slots, test_db(), NULL));
    g_autoptr(Encoder) encoder = encoder_new(&env, slots, schema, test_db(), NULL);
    g_autoptr(Chunk) sure = chunk_new(schema, 0);
    g_autoptr(Chunk) all = chunk_new(schema, 0);
    g_autoptr(Zone) zone = zone_new_for_session(sql("SHOW TimeZone"));
    ValueRules rules = slot_rules(slot);

    rules.decimal = '.';
    rules.zone = zone;
    fill(rules, generate, sure, all);
    copy_into("by_binary", encoder, sure, true);
    encoder_use_text(encoder);
    copy_into("by_text", encoder, all, false);

    const char *differences =
        sql("SELECT written, s.v, b.v, t.v FROM input LEFT JOIN by_server s USING (n) LEFT JOIN by_binary b "
            "USING (n) "
            "LEFT JOIN by_text t USING (n) WHERE (s.n IS NOT NULL AND s.v::text IS DISTINCT FROM t.v::text) "
            "OR (sure AND b.v::text IS DISTINCT FROM t.v::text) LIMIT 5");

    cr_expect_str_empty(differences, "%s in %s, as written|by the server|binary|text:\n%s", type,
                        sql("SHOW TimeZone"), differences);
    cr_expect_str_eq(sql("SELECT count(*) > 100 FROM by_binary JOIN by_server USING (n)"), "t", "%s", type);
}

Test(encoder, numbers)
{
    assert_as_the_server("smallint", any_integer);
    assert_as_the_server("integer", any_integer);
    assert_as_the_server("bigint", any_integer);
    assert_as_the_server("real", any_number);
    assert_as_the_server("double precision", any_number);
    assert_as_the_server("numeric", any_number);
    assert_as_the_server("numeric(12,2)", any_number);
}

Test(encoder, dates_and_times)
{
    assert_as_the_server("date", any_timestamp);
    assert_as_the_server("time", any_time);
    assert_as_the_server("timestamp", any_timestamp);
    assert_as_the_server("timestamp(0)", any_timestamp);
}

Test(encoder, time_zones)
{
    /* From version 18, a server in the zone UTC+3 takes the word UTC in a value for that zone. We never do.
     */
    const char *posix = PQserverVersion(db_conn(test_db())) < 180000 ? "UTC+3" : "ABC+3";
    const char *const zones[] = {
        "UTC", "Europe/Berlin", "America/New_York", "Australia/Lord_Howe", "Pacific/Apia", posix};

    for (size_t i = 0; i < G_N_ELEMENTS(zones); i++) {
        sql(text_of("SET TimeZone = '%s'", zones[i]));
        assert_as_the_server("timestamptz", any_timestamp);
    }
}

Test(encoder, other_types)
{
    sql("CREATE TYPE mood AS ENUM ('sad', 'so so'); CREATE DOMAIN code AS varchar(4); CREATE DOMAIN short AS "
        "code");
    assert_as_the_server("bool", any_bool);
    assert_as_the_server("uuid", any_uuid);
    assert_as_the_server("text", any_text);
    assert_as_the_server("char(4)", any_text);
    assert_as_the_server("short", any_text);
    assert_as_the_server("json", any_json);
    assert_as_the_server("jsonb", any_json);
    assert_as_the_server("mood", any_mood);
    assert_as_the_server("text[]", any_words);
    assert_as_the_server("short[]", any_words);
    assert_as_the_server("mood[]", any_moods);
    assert_as_the_server("date[]", any_days);
}
